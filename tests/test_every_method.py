"""What every shipped recipe must do, on a tiny backbone and cached views."""

import csv
import os
import subprocess
import sys
import threading
from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image
from safetensors.torch import load_file
from sklearn.datasets import load_digits

from hypgcd import load_model
from hypgcd.backbone.views import Views
from hypgcd.data.datasets import load_dataset
from hypgcd.training import identity, loop, runs
from hypgcd.training.recipes import resolve, stems

METHODS = [name for name in stems("methods") if name != "mtmc"]
RECIPES = [*METHODS, "gcd-lorentz mtmc", "selex mtmc", "hyp-simgcd riemannian"]
EAGER = {"views": 3, "level_epochs": 1, "start_epochs": 1, "fine_tune": True}


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    """Write 90 digits twice: sorted by class, and shuffled under other names."""
    digits = load_digits()
    orders = np.argsort(digits.target[:90]), np.random.default_rng(0).permutation(90)
    files = []
    for number, order in enumerate(orders):
        folder = tmp_path_factory.mktemp("images")
        rows = [(f"{number}-{place:02}.png", digits.target[i]) for place, i in enumerate(order)]
        for (name, _), i in zip(rows, order, strict=True):
            Image.fromarray((15 * digits.images[i]).astype(np.uint8)).save(folder / name)
        with open(folder / "digits.csv", "w", newline="") as file:
            csv.writer(file).writerows([("path", "label"), *rows])
        files.append(folder / "digits.csv")
    return files


def outcome(config):
    folder = runs.run(config).folder
    weights = load_file(folder / "model" / "weights.safetensors")
    return weights | {"labels": load_file(folder / "embeddings.safetensors")["labels"]}


def assert_identical(a, b):
    torch.testing.assert_close(a, b, rtol=0, atol=0)


@pytest.mark.parametrize("recipe", RECIPES)
def test_reload_resume_hidden_labels_and_row_order(recipe, tables, tmp_path, monkeypatch):
    def config(out, table=tables[0], **keys):
        keys |= {"dataset": table, "known_classes": 5, "out": tmp_path / out}
        if recipe.endswith("riemannian"):
            keys["head_optimizer"] = "riemannian-adam"
        return runs.toy(tmp_path, *recipe.removesuffix("riemannian").split(), **EAGER, **keys)

    def keep(*args):
        fitted.append(fit(*args))
        return fitted[-1]

    fitted, fit = [], runs.fit
    monkeypatch.setattr(runs, "fit", keep)
    expected = outcome(config("plain"))

    images = load_dataset(tables[0], known_classes=5).train
    reloaded = load_model(tmp_path / "plain" / "model", "cpu")
    assert_identical(reloaded.predict_proba(images), fitted[0].model.predict_proba(images))

    def die_in_the_second_epoch(method, optimisers, batch, ranks):
        terms = step(method, optimisers, batch, ranks)
        if batch.epoch == 1:
            raise KeyboardInterrupt
        return terms

    step = loop.train_step
    if reloaded.method.trains:
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(loop, "train_step", die_in_the_second_epoch)
            runs.run(config("killed"))
        assert list((tmp_path / "killed").rglob("checkpoint.safetensors"))
        assert_identical(outcome(config("killed")), expected)

    assert_identical(outcome(config("shuffled", tables[1])), expected)

    estimated = outcome(config("estimated", n_clusters="auto"))
    assert fitted[-1].clusters["source"] == "estimated"

    def with_false_hidden_labels(*args, **keys):
        data = load_dataset(*args, **keys)
        false = np.random.default_rng(0).integers(10, size=len(data.y))
        return replace(data, truth=np.where(data.y < 0, false, data.y))

    monkeypatch.setattr(identity, "load_dataset", with_false_hidden_labels)
    assert_identical(outcome(config("false", score_every=1)), expected)
    assert_identical(outcome(config("false-estimated", n_clusters="auto")), estimated)


@pytest.mark.parametrize("recipe", ["cms", "selex", "sptnet"])
def test_training_decodes_every_view_ahead(recipe, tmp_path, monkeypatch):
    """SPTNet reads pixels although its tokens are cached; the others are given live views."""

    def crops(self, rows, views, crops=Views.crops):
        if views.any():  # view 0 is the evaluation view
            in_the_loop.append(threading.current_thread() is threading.main_thread())
        return crops(self, rows, views)

    keys = EAGER | ({"mean_views": 2} if recipe == "sptnet" else {"views": "live"})
    in_the_loop = []
    monkeypatch.setattr(Views, "crops", crops)
    runs.run(runs.toy(tmp_path, recipe, **keys))
    assert in_the_loop and not any(in_the_loop)


ON_TWO_RANKS = """
import sys, torch
from hypgcd import devices
from hypgcd.backbone.cache import TokenSource
from hypgcd.training import method, runs
from hypgcd.training.parameters import Config

def count(self, rows, views, features=TokenSource.features):
    if not torch.is_grad_enabled() and views.any():  # the final embedding is of view 0
        seen.append(len(rows))
    return features(self, rows, views)

devices.usable_cores, method._PIECE, TokenSource.features = lambda: 6, 16, count
ranks = runs.Ranks.join(torch.device("cpu"))
assert torch.get_num_threads() == 3
torch.set_num_threads(1)
for text, views in zip(sys.argv[1:], [2 * 97, 97, 0]):
    seen = []
    runs.run(Config.model_validate_json(text))
    assert sum(seen) == 2 * len(range(ranks.rank, views, 2)), seen
"""


def test_two_ranks_share_the_cores_and_the_whole_set_passes(tmp_path):
    """With 97 images and pieces of 16, SelEx's last piece leaves the second rank no row."""
    keys = EAGER | {"views": "live", "max_images": 97, "frozen_precision": "float32"}
    one = [
        runs.toy(tmp_path, name, out=tmp_path / name, **keys) for name in ("cms", "selex", "sptnet")
    ]
    two = [config.replace(out=f"{config.out}-two") for config in one]
    (tmp_path / "ranks.py").write_text(ON_TWO_RANKS)
    command = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--nproc-per-node=2"]
    command += ["--local-addr=127.0.0.1", tmp_path / "ranks.py"]
    unset = {key: value for key, value in os.environ.items() if key != "OMP_NUM_THREADS"}
    subprocess.run(
        [*command, *(c.model_dump_json() for c in two)], env=unset, check=True, timeout=300
    )
    for alone, shared in zip(one, two, strict=True):
        torch.testing.assert_close(outcome(shared), outcome(alone), rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("recipe", [*METHODS, "simgcd-euclidean mtmc"])
def test_a_smoke_run_is_well_above_chance(recipe, tmp_path):
    """Downloads DINOv2-S once. Random labels score about 0.15 after matching."""
    done = runs.run(resolve(*recipe.split(), "digits", "smoke", out=tmp_path))
    assert done.metrics["unlabelled"]["all"] > 0.3
