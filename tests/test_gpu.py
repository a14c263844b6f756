"""The GPU's results against the CPU's, on random weights, so that nothing is downloaded.

Run `make test-gpu`, or `pytest -rsP tests/test_gpu.py` in any environment that has the
dependencies; hypgcd itself need not be installed. Without a usable GPU every test is skipped.

`HYPGCD_TEST_DEVICE=cpu` checks the tests themselves: the CPU stands in for the GPU, with mixed
precision and with noise in place of a GPU's different rounding. So far they have been run only in
that way, and the tolerances were set from it.
"""

import itertools
import os
import sys
import time
from pathlib import Path
from typing import get_args

import numpy as np
import pytest
import torch
from PIL import Image
from safetensors.torch import load_file
from sklearn.metrics import adjusted_rand_score
from torch.nn.functional import cosine_similarity

sys.path.insert(0, str(Path(__file__).parent.parent))

from hypgcd.backbone.network import Backbone, tiny_backbone
from hypgcd.basics import UserError
from hypgcd.data.collection import Images
from hypgcd.devices import device_name, pick_device
from hypgcd.training import loop, optimisation
from hypgcd.training.model import fit, load_model, pretrained, tokens_for
from hypgcd.training.parameters import Config
from hypgcd.training.recipes import resolve, stems
from hypgcd.training.runs import load_problem, run, toy

NAME = os.environ.get("HYPGCD_TEST_DEVICE", "cuda")
STAND_IN = NAME == "cpu"
try:
    DEVICE = pick_device(NAME)
except UserError as error:
    pytestmark = pytest.mark.skip(str(error).removesuffix(" Try device=cpu."))

RECIPES = {name: ([name], {}) for name in stems("methods") if name != "mtmc"} | {
    "mtmc": (["gcd-lorentz", "mtmc"], {"learn_curvature": True}),
    "riemannian": (["hyp-simgcd"], {"head_optimizer": "riemannian-adam"}),
    "int8-tokens": (["gcd-lorentz"], {"cache_storage": "int8"}),
    "two-blocks": (["gcd-lorentz"], {"trained_blocks": 2}),
    "sampled-tokens": (["simgcd-euclidean"], {"sampled_tokens": 3}),
    # So short a run leaves the points of CMS's head too close together to cluster reproducibly.
    "cms": (["cms"], {"predictor": "backbone"}),
    "live": (["cms"], {"predictor": "backbone", "views": "live", "score_every": 1}),
    "estimated-k": (["simgcd-euclidean"], {"n_clusters": "auto"}),
}
# Every part of a method must have its turn within two epochs.
EAGER = {"views": 3, "level_epochs": 1, "start_epochs": 1, "fine_tune": True}
ROUNDING = 1e-5  # the stand-in's relative noise: about a hundred roundings of float32
EXACT = {"frozen_precision": "float32", "mixed_precision": False}
# The error in the trained features as a share of what training changed, and that in the loss.
# The first is three to four times the largest that the stand-in shows.
TOLERANCES = {"float32": (0.15, 0.01), "mixed": (0.5, 0.05)}


@pytest.fixture(autouse=True)
def machine(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)  # a kernel drops the working directory from its path
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent.parent), prepend=os.pathsep)
    if STAND_IN:
        monkeypatch.setattr(optimisation, "_trains_in_bfloat16", lambda _: True)


@pytest.fixture
def on(tmp_path, monkeypatch):
    """Give each side its own folder and cache, lest one read what the other computed."""

    def rounded_otherwise(*arguments):
        h = block(*arguments)
        return h * (1 + ROUNDING * torch.randn(h.shape, generator=noise))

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
    return lambda *sources, **keys: toy(folder, *sources, **(fixed | keys))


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
    if recipe == "riemannian":
        pytest.importorskip("geoopt")
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)
    config = small(*sources, **keys)
    expected = run(on("cpu", config))
    exact = run(on("gpu", config))
    assert exact.metrics["device"]["type"] == DEVICE.type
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


@pytest.mark.parametrize("processes", [1, 2])
def test_the_training_notebook_gives_the_result_of_the_cpu(processes, on, small, capsys):
    pytest.importorskip("papermill"), pytest.importorskip("ipykernel")
    from hypgcd.experiments.launch import execute

    if not STAND_IN and processes > torch.cuda.device_count():
        pytest.skip("Two ranks need two GPUs.")
    config = small("cms", views="live")
    expected = run(on("cpu", config))
    capsys.readouterr()
    done = execute(on("gpu", config, processes=processes))
    assert capsys.readouterr().out.count("epoch 2/2") == 1
    assert done.metrics["device"]["type"] == DEVICE.type and (done.folder / "train.ipynb").exists()
    assert_alike(done, expected, config, "float32")


@pytest.mark.parametrize("precision", get_args(Config.model_fields["frozen_precision"].annotation))
def test_the_frozen_pass_gives_the_features_of_the_cpu(precision, on, tmp_path):
    def embed(config):
        return tokens_for(config, pretrained(config), pictures(8)).embed().cpu()

    config = toy(tmp_path, backbone=large_backbone(tmp_path, 384), image_size=224, **EXACT)
    expected = embed(on("cpu", config))
    centre = expected.mean(0)  # a random network gives all pictures much the same features
    for views, blocks in [("live", 1), (2, 1), (2, 0)]:
        keys = {"views": views, "trained_blocks": blocks, "frozen_precision": precision}
        found = embed(on("gpu", config, **keys))
        cosine = float(cosine_similarity(found - centre, expected - centre).mean())
        print(f"{keys}: mean cosine with the CPU's float32 is {cosine:.6f}")
        assert cosine > (0.999 if precision == "float32" else 0.98)


@pytest.mark.parametrize("recipe", ["gcd-lorentz", "sptnet"])
def test_time_a_step_at_full_size(recipe, on, tmp_path, monkeypatch):
    """Time ViT-B/14 at 224 px on batches of 128 images. Each epoch ends by waiting for the GPU."""
    width, size, batch, steps = (64, 56, 8, 2) if STAND_IN else (768, 224, 128, 4)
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
        print(f"{recipe}, views={views}, on {device_name(DEVICE)}: {1000 * step:.1f} ms a step")
