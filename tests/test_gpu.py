"""The GPU's results against the CPU's, on random weights, so that nothing is downloaded.

Run `make test-gpu`, or `pytest -rsP tests/test_gpu.py` in any environment that has the
dependencies; hypgcd itself need not be installed. Without a usable GPU the tests run on the pretend
device of `pretend_gpu.py`, with noise in place of a GPU's different rounding. So far they have been
run only in that way, and the tolerances were set from it.
"""

import contextlib
import itertools
import os
import sys
import time
from functools import partial
from pathlib import Path
from typing import get_args
from unittest import mock

import numpy as np
import pandas as pd
import pytest
import torch
from PIL import Image
from pretend_gpu import pretend_gpu
from safetensors.torch import load_file
from sklearn.metrics import adjusted_rand_score
from torch.nn.functional import cosine_similarity

sys.path.insert(0, str(Path(__file__).parent.parent))

from hypgcd.app.discover import discover
from hypgcd.app.predict import predict
from hypgcd.backbone.cache import _record_type, open_tokens
from hypgcd.backbone.network import Backbone, load_backbone, tiny_backbone
from hypgcd.backbone.views import Transform
from hypgcd.data.collection import Images
from hypgcd.devices import device_name, pick_device, send
from hypgcd.training import loop
from hypgcd.training.model import fit, load_model, pretrained, tokens_for
from hypgcd.training.parameters import Config
from hypgcd.training.recipes import resolve, stems
from hypgcd.training.runs import load_problem, run, toy

NAME, STAND_IN = "cuda", pick_device("auto").type == "cpu"
pytestmark = pytest.mark.filterwarnings("ignore:.* has no effect")  # see EAGER
needs_a_real_gpu = pytest.mark.skipif(STAND_IN, reason="This needs a real GPU.")

RECIPES = {name: ([name], {}) for name in stems("methods") if name != "mtmc"} | {
    "mtmc": (["gcd-lorentz", "mtmc"], {"learn_curvature": True}),
    "entailment": (["gcd-lorentz"], {"entailment_weight": 0.1}),
    "riemannian": (["hyp-simgcd"], {"head_optimizer": "riemannian-adam"}),
    "int8-tokens": (["gcd-lorentz"], {"cache_storage": "int8"}),
    "two-blocks": (["gcd-lorentz"], {"trained_blocks": 2}),
    "sampled-tokens": (["simgcd-euclidean"], {"sampled_tokens": 3}),
    # So short a run leaves the points of CMS's head too close together to cluster reproducibly.
    "cms": (["cms"], {"predictor": "backbone"}),
    "live": (["cms"], {"predictor": "backbone", "views": "live", "score_every": 1}),
    "live-sampled": (["simgcd-euclidean"], {"views": "live", "sampled_tokens": 3}),
    "one-view": (["gcd-lorentz"], {"views": 1}),
    "estimated-k": (["simgcd-euclidean"], {"n_clusters": "auto"}),
}
# Every part of a method must have its turn within two epochs.
EAGER = {"views": 3, "level_epochs": 1, "start_epochs": 1, "fine_tune": True}
# Only the backbone runs in mixed precision, and these recipes cover every way through it.
MIXED = {"gcd-lorentz", "int8-tokens", "two-blocks", "sampled-tokens", "live", "sptnet"}
ROUNDING = 1e-5  # the stand-in's relative noise: about a hundred roundings of float32
EXACT = {"frozen_precision": "float32", "mixed_precision": False}
# The error in the trained features as a share of what training changed, and that in the loss.
# The first is three to four times the largest that the stand-in shows.
TOLERANCES = {"float32": (0.15, 0.01), "mixed": (0.5, 0.05)}


@pytest.fixture(autouse=True)
def gpu(monkeypatch, tmp_path):
    """Provide the device, and fail if the host waits for it within a step of training."""
    monkeypatch.chdir(tmp_path)  # a kernel drops the working directory from its path
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent.parent), prepend=os.pathsep)

    def step_without_waiting(*arguments, step=loop.train_step):
        if STAND_IN:
            pretend.waits.clear()
            terms = step(*arguments)
            assert not pretend.waits
            return terms
        torch.cuda.set_sync_debug_mode("error")
        try:
            return step(*arguments)
        finally:
            torch.cuda.set_sync_debug_mode("default")

    monkeypatch.setattr(loop, "train_step", step_without_waiting)
    with pretend_gpu() if STAND_IN else contextlib.nullcontext() as pretend:
        yield pretend


@pytest.fixture
def on(tmp_path, monkeypatch):
    """Give each side its own folder and cache, lest one read what the other computed."""

    def rounded_otherwise(*arguments):
        h = block(*arguments)
        return h * (1 + ROUNDING * send(torch.randn(h.shape, generator=noise), h.device))

    block, noise = Backbone.last_block, torch.Generator().manual_seed(0)

    def place(side, config, **keys):
        if STAND_IN:
            monkeypatch.setattr(
                Backbone, "last_block", block if side == "cpu" else rounded_otherwise
            )
        monkeypatch.setenv("HYPGCD_CACHE", str(tmp_path / f"cache-{side}"))
        device = "cpu" if side == "cpu" else NAME
        return config.replace(device=device, out=tmp_path / side, **keys)

    return place


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    """Make runs on eight noisy colours: groups so distinct that rounding cannot change them."""
    folder, rng = tmp_path_factory.mktemp("small"), np.random.default_rng(0)
    for number, colour in enumerate(itertools.product((48, 208), repeat=3)):
        (group := folder / "colours" / f"colour-{number}").mkdir(parents=True)
        for i, noise in enumerate(rng.integers(-24, 25, size=(12, 16, 16, 3))):
            Image.fromarray((noise + colour).astype(np.uint8)).save(group / f"{i}.png")
    fixed = EAGER | EXACT | {"dataset": folder / "colours", "known_classes": 4, "kmeans_starts": 5}

    def make(*sources, **keys):
        config = toy(folder, *sources, **(fixed | keys))
        # Under `divide`, these few steps amplify rounding several times over.
        return config.replace(gradient_rule=config.gradient_rule.replace("divide", "rescale"))

    return make


def features(folder):
    return load_file(folder / "embeddings.safetensors")["features"]


def assert_alike(done, expected, config, precision):
    """Compare two runs by what training changed: untrained features would agree anyway."""
    config, (drift, loss) = config.replace(device="cpu"), TOLERANCES[precision]
    with torch.no_grad():
        tokens = tokens_for(config, pretrained(config), load_problem(config).train)
        before = torch.stack([tokens.embed(view) for view in range(config.mean_views)]).mean(0)
    found, wanted = features(done.folder), features(expected.folder)
    error = float((found - wanted).norm() / (wanted - before).norm())
    losses = [[line["loss"] for line in side.history] for side in (done, expected)]
    print(f"{precision}: features off by {error:.2g} of their change; losses {losses}")
    assert error < drift
    assert losses[0] == pytest.approx(losses[1], rel=loss, abs=loss) and losses[0]


def large_backbone(folder, width):
    """Write a random ViT/14 with the twelve blocks of ViT-S and ViT-B; the stand-in's has two."""
    shape = {"embed_dim": width, "num_heads": width // 64, "depth": 2 if STAND_IN else 12}
    return tiny_backbone(folder / "large.safetensors", patch_size=14, **shape)


def pictures(n):
    pixels = np.random.default_rng(0).integers(256, size=(n, 16, 16, 3), dtype=np.uint8)
    return Images.from_arrays(list(pixels.repeat(16, 1).repeat(16, 2)))


@pytest.mark.parametrize("recipe", RECIPES)
def test_a_method_trains_as_on_the_cpu(recipe, on, small, monkeypatch):
    sources, keys = RECIPES[recipe]
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)
    monkeypatch.setattr("hypgcd.training.runs._parents", lambda *_: torch.tensor([0, 0, 1, 1]))
    config = small(*sources, **keys)
    with torch._C.DisableTorchFunction():  # which spares the reference the pretend device's cost
        expected = run(on("cpu", config))
    exact = run(on("gpu", config))
    assert exact.metrics["device"]["type"] == NAME
    assert_alike(exact, expected, config, "float32")
    labels = [load_file(r.folder / "embeddings.safetensors")["labels"] for r in (exact, expected)]
    agreement = adjusted_rand_score(*labels)

    images = load_problem(config).train
    there = load_model(exact.folder, NAME).predict_proba(images)
    on("cpu", config)
    here = load_model(exact.folder, "cpu").predict_proba(images)
    apart = float((there - here).abs().sum(1).mean())
    print(f"adjusted Rand index {agreement:.2f}; reloaded, the probabilities differ by {apart:.2g}")
    assert agreement > 0.8 and apart < 0.02

    if recipe in MIXED or not STAND_IN:
        assert_alike(run(on("mixed", config, mixed_precision=True)), expected, config, "mixed")


@pytest.mark.parametrize("recipe", ["gcd-lorentz", "discovery"])  # SGD and AdamW
def test_an_interrupted_run_resumes(recipe, on, small, monkeypatch, capsys):
    def interrupt(method, optimisers, batch, ranks, step=loop.train_step):
        if batch.epoch == 1:
            raise KeyboardInterrupt
        return step(method, optimisers, batch, ranks)

    config = small(recipe)
    expected = run(on("whole", config))
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(loop, "train_step", interrupt)
        run(on("cut", config))
    assert_alike(run(on("cut", config)), expected, config, "float32")
    assert "Resuming after epoch 1." in capsys.readouterr().out


@needs_a_real_gpu
@pytest.mark.parametrize("processes", [1, 2])
def test_the_training_notebook_gives_the_result_of_the_cpu(processes, on, small, capsys):
    pytest.importorskip("papermill"), pytest.importorskip("ipykernel")
    from hypgcd.experiments.launch import execute

    if processes > torch.cuda.device_count():
        pytest.skip("Two ranks need two GPUs.")
    config = small("cms", views="live")
    expected = run(on("cpu", config))
    capsys.readouterr()
    done = execute(on("gpu", config, processes=processes))
    assert capsys.readouterr().out.count("epoch 2/2") == 1
    assert done.metrics["device"]["type"] == NAME and (done.folder / "train.ipynb").exists()
    assert_alike(done, expected, config, "float32")


@pytest.mark.parametrize("fine_tune", [False, True])
def test_discover_and_predict_find_the_colours(fine_tune, small, tmp_path):
    config = small("discovery")
    known = (f"colour-{c}/{i}.png,colour-{c}" for c in range(4) for i in range(6))
    (tmp_path / "labels.csv").write_text("\n".join(["path,label", *known]))
    keys = {"backbone": config.backbone, "image_size": 14, "fine_tune": fine_tune, "device": NAME}
    summary = discover(config.dataset, "labels.csv", out="found", clusters=8, **keys)
    assert device_name(pick_device(NAME)) in str(summary["device"])
    for device in (NAME, "cpu"):
        predict("found", config.dataset, out=f"{device}.csv", device=device)
        table = pd.read_csv(f"{device}.csv")
        assert adjusted_rand_score(table.path.str.extract(r"colour-(\d)")[0], table.label) > 0.9


@pytest.mark.parametrize("precision", get_args(Config.model_fields["frozen_precision"].annotation))
def test_the_frozen_pass_gives_the_features_of_the_cpu(precision, on, tmp_path):
    def embed(config):
        return tokens_for(config, pretrained(config), pictures(8)).embed().cpu()

    width, size = (64, 28) if STAND_IN else (384, 224)
    config = toy(tmp_path, backbone=large_backbone(tmp_path, width), image_size=size, **EXACT)
    expected = embed(on("cpu", config))
    centre = expected.mean(0)  # a random network gives all pictures much the same features
    for views, blocks in [("live", 1), (2, 1), (2, 0)]:
        keys = {"views": views, "trained_blocks": blocks, "frozen_precision": precision}
        found = embed(on("gpu", config, **keys))
        cosine = float(cosine_similarity(found - centre, expected - centre).mean())
        print(f"{keys}: mean cosine with the CPU's float32 is {cosine:.6f}")
        assert cosine > (0.999 if precision == "float32" else 0.98)


@needs_a_real_gpu
@pytest.mark.parametrize("recipe", ["gcd-lorentz", "sptnet"])
def test_time_a_step_at_full_size(recipe, on, tmp_path, monkeypatch):
    """Time ViT-B/14 at 224 px on batches of 128 images. Each epoch ends by waiting for the GPU."""
    width, size, batch, steps = 768, 224, 128, 4
    monkeypatch.setattr("hypgcd.methods.sptnet.SPTNet.begin", lambda *_: None)  # skip its SimGCD
    keys = {"backbone": large_backbone(tmp_path, width), "image_size": size, "batch_size": batch}
    config = resolve(recipe, "digits", epochs=3, kmeans_starts=1, phase_steps=1, **keys)
    images, y = pictures(batch * steps), (torch.arange(batch * steps) % 4 - 2).clamp(min=-1)
    for views in ["live"] if recipe == "sptnet" else ["live", 2]:
        start, keys = time.perf_counter(), {"views": views, "frozen_precision": "float32"}
        history = fit(
            on("gpu", config, **keys), images, y, ["a", "b"], 4, tmp_path / str(views)
        ).history
        step = min(line["seconds"] for line in history[1:]) / steps
        assert (
            np.isfinite(history[-1]["loss"]) and 0 < 2 * steps * step < time.perf_counter() - start
        )
        name = device_name(pick_device(NAME))
        print(f"{recipe}, views={views}, on {name}: {1000 * step:.1f} ms a step")


@pytest.mark.parametrize(("storage", "blocks"), [("float16", 1), ("int8", 1), ("float16", 2)])
def test_features_are_the_same_however_much_of_the_cache_fits(storage, blocks, tmp_path, capsys):
    backbone = load_backbone(tiny_backbone(tmp_path / "tiny.safetensors"), 14, blocks)
    images = pictures(20).take([*range(3, 20), 5])
    size = 34 * _record_type(backbone.cut, storage).itemsize
    requests = [(rows, rows % 2) for rows in torch.arange(18).flip(0).split(6)]

    def read(device, free=0):
        options = {"device": device, "storage": storage, "root": tmp_path}
        source = open_tokens(backbone, images, Transform(14), 2, **options)
        room = mock.patch.object(torch.cuda, "mem_get_info", return_value=(free, free))
        with room, source.expecting(requests):
            found = [source.features(*request) for request in (*requests, requests[0])]
        return torch.cat([*found, source.embed(1)]).cpu(), str(source.feeder)

    expected, _ = read("cpu")
    with mock.patch("hypgcd.backbone.cache._say_once", print):
        whole, said = read(NAME, free=2 * size)
    assert "holds all 34 cached views" in said and said in capsys.readouterr().out
    torch.testing.assert_close(whole, expected, rtol=1e-3, atol=1e-3)
    for free, held in [(size, 17), (0, 1)]:
        found, said = read(NAME, free)
        assert torch.equal(found, whole) and f"holds {held} of the 34 cached views" in said


@pytest.mark.parametrize("how", ["crop", "whole"])
def test_crops_are_the_same_whether_or_not_the_pictures_fit(how, tmp_path):
    rng, backbone = (
        np.random.default_rng(0),
        load_backbone(tiny_backbone(tmp_path / "t.safetensors"), 14),
    )
    shapes = [(16, 16), (9, 31), (50, 23), (40, 60), (2, 200)]
    images = Images.from_arrays([rng.integers(256, size=(*s, 3), dtype=np.uint8) for s in shapes])
    rows, views = torch.arange(4).repeat(8), torch.arange(1, 33)
    requests = [(rows, views), (rows, views - 1)]  # the second has a view 0, which the host makes

    def read(device, n, free):
        source = open_tokens(
            backbone, images.take(range(n)), Transform(14, how), "live", device=device
        )
        with mock.patch.object(torch.cuda, "mem_get_info", return_value=(free, free)):
            expecting = source.expecting(requests)
        with expecting:
            return torch.cat([source.pixels(*r) for r in requests]).cpu(), str(source._cropper)

    expected, _ = read("cpu", 4, 0)
    square = 3 * 4 * 16 * 16 * 3  # just enough for four square pictures
    for n, free, fits in [
        (4, 2**20, True),
        (4, 0, False),
        (4, square, how == "whole"),
        (5, 2**20, how == "whole"),
    ]:
        found, said = read(NAME, n, free)
        assert ("holds the resized pictures" in said) == fits
        levels = (found - expected).abs() * 255 * backbone.std[0]
        assert levels.max() < 1.01 and levels.mean() < 0.01


@pytest.mark.skipif(not hasattr(torch.backends.cudnn, "conv"), reason="This needs PyTorch 2.9.")
def test_the_float32_pass_turns_tf32_off_and_restores_it(tmp_path, request):
    owners, seen = (torch.backends.cudnn.conv, torch.backends.cuda.matmul), []
    backbone = load_backbone(tiny_backbone(tmp_path / "tiny.safetensors"), 14)
    backbone.model.blocks[0].register_forward_hook(
        lambda *_: seen.append([owner.fp32_precision for owner in owners])
    )
    for settings in (["ieee", "tf32"], ["tf32", "ieee"]):
        for owner, value in zip(owners, settings, strict=True):
            request.addfinalizer(partial(setattr, owner, "fp32_precision", owner.fp32_precision))
            owner.fp32_precision = value
        open_tokens(backbone, pictures(2), Transform(14), "live", device=NAME).embed()
        assert seen.pop() == ["ieee", "ieee"]
        assert [owner.fp32_precision for owner in owners] == settings


@pytest.mark.skipif(not STAND_IN, reason="The GPU is real.")
def test_the_pretend_device_notices_faults_and_waits(gpu):
    host, there = torch.arange(4), torch.arange(4, device=NAME)
    for fault in (
        lambda: host + there,
        lambda: host[there],
        lambda: (2 * there).numpy(),
        lambda: torch.rand(2, device=NAME, generator=torch.Generator()),
    ):
        with pytest.raises((RuntimeError, TypeError), match="device"):
            fault()
    for call, waits in [
        (lambda: bool(there.sum()), 1),
        (lambda: there.cpu(), 1),
        (lambda: there[there > 1], 1),
        (lambda: there[host], 1),
        (lambda: there.new_tensor([1]), 1),
        (lambda: host.to(NAME, non_blocking=True), 1),
        (lambda: torch.linalg.svdvals(there.float()[None]), 1),
        (lambda: there[send(host, there.device)] * torch.tensor(2), 0),
    ]:
        gpu.waits.clear()
        call()
        assert len(gpu.waits) == waits
