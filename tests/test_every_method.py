"""What every shipped recipe must do, mostly on a tiny backbone and cached views."""

import copy
import csv
import os
import subprocess
import sys
import threading
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path
from tempfile import mkdtemp
from unittest import mock

import numpy as np
import pytest
import torch
from PIL import Image
from safetensors.torch import load_file
from sklearn.datasets import load_digits
from torch.nn.functional import normalize

from hypgcd import load_model
from hypgcd.backbone.network import load_backbone, tiny_backbone
from hypgcd.backbone.views import Views
from hypgcd.backbone.weights import find, write
from hypgcd.cluster.metrics import gcd_accuracy
from hypgcd.data.collection import Images
from hypgcd.data.datasets import load_dataset
from hypgcd.training import identity, loop, model, runs
from hypgcd.training.recipes import resolve, stems

METHODS = [name for name in stems("methods") if name != "mtmc"]
RECIPES = [*METHODS, "gcd-lorentz mtmc", "selex mtmc", "hyp-simgcd riemannian"]
RECIPES += ["simgcd-lorentz busemann"]
EAGER = {"views": 3, "level_epochs": 1, "start_epochs": 1, "fine_tune": True}
pytestmark = pytest.mark.filterwarnings("ignore:.* has no effect")  # all recipes get the same keys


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
        if recipe.endswith("busemann"):  # which leaves its own optimiser nothing to train
            keys |= {"classifier": "busemann", "head_optimizer": "adam"}
        names = [name for name in recipe.split() if name in stems("methods")]
        return runs.toy(tmp_path, *names, **EAGER, **keys)

    def keep(*args):
        fitted.append(fit(*args))
        return fitted[-1]

    fitted, fit = [], runs.fit
    monkeypatch.setattr(runs, "fit", keep)
    expected = outcome(config("plain"))

    images = load_dataset(tables[0], known_classes=5).train
    reloaded = load_model(tmp_path / "plain" / "model", "cpu")
    assert_identical(reloaded.predict_proba(images), fitted[0].model.predict_proba(images))

    estimated = outcome(config("estimated", n_clusters="auto"))
    assert fitted[-1].clusters["source"] == "estimated"

    def with_false_hidden_labels(*args, **keys):
        data = load_dataset(*args, **keys)
        false = np.random.default_rng(0).integers(10, size=len(data.y))
        return replace(data, truth=np.where(data.y < 0, false, data.y))

    def die_in_the_second_epoch(method, optimisers, batch, ranks, step=loop.train_step):
        terms = step(method, optimisers, batch, ranks)
        if batch.epoch == 1:
            raise KeyboardInterrupt
        return terms

    # One run suffers all three: false hidden labels, shuffled rows and an interruption.
    monkeypatch.setattr(identity, "load_dataset", with_false_hidden_labels)
    disturbed = config("disturbed", tables[1], score_every=1)
    if reloaded.method.trains:
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(loop, "train_step", die_in_the_second_epoch)
            runs.run(disturbed)
        assert list((tmp_path / "disturbed").rglob("checkpoint.safetensors"))
    assert_identical(outcome(disturbed), expected)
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
    for pair in zip(two, one, strict=True):
        # CMS's toy points coincide up to rounding, so its clusters cannot be compared.
        found = [
            {k: x for k, x in outcome(c).items() if c.method != "cms" or k.startswith("method/")}
            for c in pair
        ]
        torch.testing.assert_close(*found, rtol=1e-3, atol=1e-4)


pretrained_once = cache(load_backbone)


@pytest.mark.parametrize("recipe", [*METHODS, "simgcd-euclidean mtmc"])
def test_a_smoke_run_is_well_above_chance(recipe, tmp_path, monkeypatch):
    """Downloads DINOv2-S once. Random labels score about 0.2 after matching.

    The untrained backbone passes too, so this shows only that training does not wreck it.
    """
    monkeypatch.setattr(model, "load_backbone", lambda *a: copy.deepcopy(pretrained_once(*a)))
    config = resolve(*recipe.split(), "digits", "smoke", max_images=512, out=tmp_path)
    if config.classifier != "cosine":  # a hyperbolic classifier needs more steps than these give
        config = config.replace(epochs=10)
    done = runs.run(config)
    assert done.metrics["unlabelled"]["all"] > 0.3


# Does it learn? A picture's class is a faint tint beneath strong stripes, one pixel wide. The
# untrained network groups pictures by their stripes. A crop that moves by one pixel inverts the
# stripes and keeps the tint, so a network that learns to match two views finds the classes.

TINTS = 24 * np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]])  # all equally far apart
STRIPES, GRAIN = 36, 2  # in grey levels; the grain makes every picture different
TRUTH = np.arange(128) % len(TINTS)
CLEAR_GAIN = 0.25  # in accuracy

# The published settings are made for thousands of steps on a pretrained network. These let 48
# steps on a random one suffice; geometry, head, classifier and predictor stay the recipe's.
QUICK = {"image_size": 7, "views": 4, "mean_views": 1, "hidden_dim": 128, "kmeans_starts": 3}
QUICK |= {"epochs": 12, "max_steps": None, "optimizer": "adamw", "lr": 3e-3, "seed": 1}
QUICK |= {"tau_supervised": 0.3, "tau_unsupervised": 0.3, "entropy_weight": 4}
QUICK |= {"smoothing": 0.1, "level_epochs": 5}
QUICK |= {"fine_tune": True, "tune_epochs": 12, "tune_lr": 1e-2}
EXCEPTIONS = {
    # At the higher rate CMS does not reliably find all four classes.
    "cms": {"lr": 1e-3},
    # The large time coordinate saturates this classifier's softmax at the usual temperatures.
    "simgcd-lorentz": {"tau_student": 1, "tau_teacher_start": 0.3, "tau_teacher": 0.3},
    # Our estimator needs no training to discount stripes that it sees in labelled pictures.
    "discovery": {"plain_labelled": True},
    # The model phase pairs a crop with itself, so only labels tell it to ignore the stripes.
    "sptnet": {"known": 3, "supervised_weight": 0.8, "epochs": 16},
}
EXCEPTIONS["sptnet"] |= {"phase_steps": 2, "prompt_lr": 0.05}


@cache
def striped_pictures(known, plain_labelled):
    """Return 8 by 8 pictures and their labels: half of each of the first `known` classes."""
    random, n = np.random.default_rng(1), len(TRUTH)
    y = np.where((known > TRUTH) & (np.arange(n) < n // 2), TRUTH, -1)
    across, down = STRIPES * random.choice([-1, 1], (n, 2)).T[..., None, None]
    wave = (-1) ** np.arange(8)
    stripes = across * wave[:, None] + down * wave
    if plain_labelled:
        stripes[y >= 0] = 0
    pixels = 128 + TINTS[TRUTH, None, None] + stripes[..., None]
    pixels = pixels + random.normal(0, GRAIN, pixels.shape)
    return Images.from_arrays(list(pixels.round().clip(0, 255).astype(np.uint8))), torch.tensor(y)


@pytest.fixture(scope="module")
def train(tmp_path_factory):
    """Return a function that fits a recipe to the striped pictures, on a ViT of one block."""
    folder = tmp_path_factory.mktemp("learning")
    spec, state = find(tiny_backbone(folder / "random.safetensors", seed=1, depth=1))
    # The head's initial weights suit features as long as a pretrained network's.
    write(folder / "vit.safetensors", spec, state | {"norm.weight": 20 * state["norm.weight"]})

    def train(recipe, known=2, plain_labelled=False, parents=None, **keys):
        images, y = striped_pictures(known, plain_labelled)
        out = Path(mkdtemp(dir=folder))
        if recipe == "sptnet":  # from an untrained SimGCD, so that any gain is SPTNet's own
            train("simgcd-euclidean", known, epochs=0).model.save(out / "start")
            keys["start_from"] = out / "start"
        config = runs.toy(folder, *recipe.split(), **QUICK | keys)
        return model.fit(config, images, y, "abcd"[:known], len(TINTS), out, parents)

    return train


@contextmanager
def sign_flipped(only=None):
    """Make training maximise the loss, or only the term of this name."""

    def step(method, *args, step=loop.train_step):
        def terms(h, batch, terms=method.terms):
            return {k: -v if only in (None, k) else v for k, v in terms(h, batch).items()}

        with mock.patch.object(method, "terms", terms):
            return step(method, *args)

    with mock.patch.object(loop, "train_step", step):
        yield


@pytest.mark.parametrize("recipe", [*METHODS, "busemann"])
def test_training_beats_the_untrained_model_unless_the_sign_is_flipped(recipe, train):
    keys = EXCEPTIONS.get(recipe, {})
    if recipe == "busemann":
        recipe, keys = "simgcd-poincare", {"classifier": "busemann"}
    hidden = (striped_pictures(keys.get("known", 2), False)[1] < 0).numpy()

    def accuracy(recipe=recipe, **changes):
        labels = train(recipe, **keys | changes).labels.numpy()
        return gcd_accuracy(TRUTH[hidden], labels[hidden], [0]).all

    # An untrained classifier is a low bar, so K-Means on the untrained features competes too.
    untrained = max(accuracy(epochs=0), accuracy("gcd-euclidean", epochs=0))

    def assert_that_it_learns():
        assert accuracy() > untrained + CLEAR_GAIN

    assert_that_it_learns()
    with sign_flipped(), pytest.raises(AssertionError):
        assert_that_it_learns()


def test_the_prompts_alone_lower_the_loss_unless_the_sign_is_flipped(train):
    def loss(rate):  # the history holds the loss with the sign that was trained on
        keys = {"epochs": 3, "phase_steps": 100, "prompt_std": 1, "prompt_lr": rate}
        return abs(train("sptnet", **keys).history[-1]["loss"])

    still, trained = loss(1e-9), loss(0.1)
    with sign_flipped():
        flipped = loss(0.1)
    assert trained < still - 0.1 < flipped  # the three are about 6.4, 6.8 and 7.5


def directions(fitted):
    with torch.no_grad():
        return normalize(fitted.model.method.head(fitted.features))


def dimensions_in_use(fitted):
    """Return the effective rank: the exponential of the entropy of the singular values."""
    values = torch.linalg.svdvals(directions(fitted))
    return float(torch.special.entr(values / values.sum()).sum().exp())


def closeness_of_siblings(fitted):
    """Return by how much the mean cosine of classes in one group exceeds that across groups."""
    means = normalize(directions(fitted).view(-1, len(TINTS), fitted.model.method.head.dim).mean(0))
    cosines = means @ means.T
    return float((cosines[0, 1] + cosines[2, 3]) / 2 - cosines[:2, 2:].mean())


@pytest.mark.parametrize(
    ("term", "weight", "measure", "gain"),
    [("mtmc", 0.1, dimensions_in_use, 1), ("entailment", 2, closeness_of_siblings, 0.5)],
)
def test_an_added_term_does_its_job_unless_its_sign_is_flipped(term, weight, measure, gain, train):
    keys = {"known": 4, "parents": torch.tensor([0, 0, 1, 1]), "epochs": 8}
    without = measure(train("gcd-lorentz", **keys))

    def assert_that_it_helps():
        assert measure(train("gcd-lorentz", **keys, **{f"{term}_weight": weight})) > without + gain

    assert_that_it_helps()
    with sign_flipped(term), pytest.raises(AssertionError):
        assert_that_it_helps()


def test_the_baseline_is_the_same_whether_or_not_a_run_trains(tmp_path):
    def baseline(out, **keys):
        config = runs.toy(tmp_path, "gcd-euclidean", out=tmp_path / out, **keys)
        return runs.run(config).metrics["untrained"]

    trained = baseline("trained", epochs=1)
    assert baseline("frozen", epochs=0) == baseline("averaged", epochs=0, mean_views=2) == trained
