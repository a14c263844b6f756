"""A recipe's results change only with its revision, and the book shows no outdated record.

Run this file as a script to store the figures of a new revision. It never replaces stored ones.
"""

import json
import tempfile
import warnings
from pathlib import Path
from unittest import mock

import pytest
import torch

from hypgcd.methods.discovery import Discovery
from hypgcd.training.provenance import outdated, revisions
from hypgcd.training.recipes import shipped, stems
from hypgcd.training.runs import run, toy

STORED = Path(__file__).parent / "stored" / "revisions.json"
CURRENT = revisions("every recipe")
# Two views of few images, so that batches repeat a view, and every phase of every method starts.
KEYS = {"views": 2, "level_epochs": 1, "start_epochs": 1, "fine_tune": True, "lr": 0.02}
# Besides its defaults, a recipe is run with the keys that reach other parts of the code.
VARIANTS = {
    "discovery": [{"tau_unsupervised": 0.1, "tune_epochs": 1, "tune_rounds": 2}],
    "gcd-euclidean": [{"embedding_dim": 8, "optimizer": "adamw", "lr": 1e-3, "sampled_tokens": 3}],
    "gcd-lorentz": [{"learn_curvature": True, "clip_radius": None, "cache_storage": "int8"}],
    "simgcd-poincare": [{"gradient_rule": "rescale", "head_optimizer": "adam"}],
}
PLAIN_TUNING = {"tune_lr": 5e-4, "head_lr": 0.01, "tune_mlp": True, "tune_average": False}
HOSTS = {
    "discovery": ("discovery", {"tau_unsupervised": 1.0, "tune_rounds": 1} | PLAIN_TUNING),
    "mtmc": ("gcd-euclidean", {"mtmc_weight": 0.004}),
    "entailment": ("gcd-poincare", {"entailment_weight": 0.2}),
}
# Another processor rounds differently. That moves a loss by about 1e-5, and may move an image to
# another cluster. The loss of `discovery` would move with the clusters, so it starts from set ones.
LOSS_TOLERANCE, CLUSTER_TOLERANCE = 1e-3, 0.05


def two_families(config, data):
    return torch.arange(data.n_known) % 2


def set_clusters(method, data, h, k):
    return data.y.where(data.y >= 0, torch.arange(len(h)) % k)


@mock.patch.object(Discovery, "_find_groups", set_clusters)
def figures(name, folder):
    """Return each term of the loss in each epoch, and each predictor's accuracy."""
    recipe, keys = HOSTS.get(name, (name, {}))
    found = {}
    for number, variant in enumerate([{}, *VARIANTS.get(name, [])]):
        with warnings.catch_warnings(), mock.patch("hypgcd.training.runs._parents", two_families):
            warnings.filterwarnings("ignore", ".* has no effect")
            done = run(toy(folder, recipe, **KEYS | keys | variant, out=Path(folder, str(number))))
        for line in done.history:
            losses = {key: value for key, value in line.items() if key.startswith("loss/")}
            found |= {f"{number}/{line['epoch']}/{key}": value for key, value in losses.items()}
        scores = {done.metrics["predictor"]: done.metrics, **done.metrics["predictors"]}
        found |= {f"{number}/{key}": score["unlabelled"]["all"] for key, score in scores.items()}
    return {key: round(value, 5) for key, value in found.items()}


def test_every_recipe_has_a_revision():
    assert CURRENT.keys() == {*stems("methods"), *HOSTS}


@pytest.mark.parametrize("name", CURRENT)
def test_a_few_seeded_steps_give_the_figures_of_the_revision(name, tmp_path):
    stored = json.loads(STORED.read_bytes())[name]
    assert CURRENT[name] == max(map(int, stored)), "Run `python tests/test_revisions.py`."
    expected = {
        key: pytest.approx(value, abs=LOSS_TOLERANCE)
        if "loss" in key
        else pytest.approx(value, abs=CLUSTER_TOLERANCE)
        for key, value in stored[str(CURRENT[name])].items()
    }
    assert figures(name, tmp_path) == expected, (
        f"The results of {name} have changed. If that is intended, raise its number in "
        "params/revisions.yaml, run `python tests/test_revisions.py`, and repeat its records."
    )


def test_the_book_has_no_outdated_record():
    files = list(shipped("outputs").glob("**/runs/*/metrics.json"))
    reasons = {file.parent.name: outdated(json.loads(file.read_bytes())) for file in files}
    assert files and not {name: reason for name, reason in reasons.items() if reason}


if __name__ == "__main__":
    everything = json.loads(STORED.read_bytes())
    for name, revision in CURRENT.items():
        if str(revision) not in everything.setdefault(name, {}):
            with tempfile.TemporaryDirectory() as folder:
                everything[name][str(revision)] = figures(name, folder)
    STORED.write_text(json.dumps(everything, indent=1) + "\n")
