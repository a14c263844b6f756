"""`CategoryDiscovery` holds in every regime, and a stored one predicts as it did."""

import pickle
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits
from sklearn.metrics import adjusted_rand_score

from hypgcd import CategoryDiscovery, KMeans
from hypgcd.discovery.auditing import precision_range
from hypgcd.discovery.space import toy_collection

ROOT = Path(__file__).parents[1]
TASKS = runpy.run_path(str(ROOT / "tools" / "discovery_tasks.py"))
# Each floor is about four points below the mean accuracy when the test was written.
FLOORS = {"half": 0.84, "few": 0.78, "none": 0.66, "closed": 0.9, "dominant": 0.62}


def digits(regime, seed):
    """Draw a regime from the pixels of scikit-learn's digits; all but one take every other row."""
    X, truth = load_digits(return_X_y=True)
    rows = np.arange(0, len(X), 1 if regime == "dominant" else 2)
    rng, truth = np.random.default_rng(seed), truth[rows]
    known = np.isin(truth, rng.permutation(10)[:5])
    data = {"X": X[rows], "truth": truth, "burst": rows}
    for name, share in [("y_half", 0.5), ("y_few", 0.06)]:
        data[name] = np.where(known & (rng.random(len(rows)) < share), truth, -1)
    return TASKS["draw"](data, regime, seed)


@pytest.mark.parametrize("regime", FLOORS)
def test_accuracy_and_confidence_hold(regime):
    accuracy, sure, covered = [], [], []
    for seed in range(3):
        task = digits(regime, seed)
        model = CategoryDiscovery(random_state=seed).fit(task.X, task.y)
        right, confidence = task.right(model.labels_), model.confidence_[task.scored]
        accuracy.append(right.mean())
        sure.extend(right[confidence >= np.quantile(confidence, 0.75)])
        named = np.isin(model.labels_[task.scored], model.known_classes_)
        if named.any():
            low, high = precision_range(confidence[named], len(model.known_classes_))
            covered.append(low <= right[named].mean() <= high)
    assert np.mean(accuracy) > FLOORS[regime] and np.mean(sure) > np.mean(accuracy) + 0.03
    assert covered.count(False) <= 1


@pytest.mark.parametrize("labels", [[30], [15, 15], [40, 2, 2, 2, 2]])
def test_labels_of_few_classes_do_not_swallow_the_others(labels):
    task, rng = digits("none", 0), np.random.default_rng(0)
    y = np.max([TASKS["few_labels"](task, [c], n, rng).y for c, n in enumerate(labels, 3)], 0)
    for k in ("auto", 10):
        model = CategoryDiscovery(k, 0).fit(task.X, y)
        assert task._replace(y=y).right(model.labels_).mean() > FLOORS["none"]


def test_many_tiny_classes_without_labels_are_not_fused():
    X, y, truth = toy_collection([5] * 20, known=0, nuisance=0)
    assert adjusted_rand_score(truth, CategoryDiscovery(random_state=0).fit_predict(X, y)) > 0.8


def test_a_small_collection_of_known_classes_is_not_cut_into_new_groups():
    accuracy, sure, counts = [], [], []
    for seed in range(8):
        X, y, truth = toy_collection([12] * 8, known=0, noise=1.4, nuisance=4, seed=seed)
        task = TASKS["Task"](X, y, truth, np.arange(len(y)))
        task = TASKS["few_labels"](task, range(8), 3, np.random.default_rng(seed))
        model = CategoryDiscovery(random_state=seed).fit(task.X, task.y)
        accuracy.append(task.right(model.labels_).mean())
        sure.append(model.confidence_[task.scored].mean())
        counts.append(model.n_clusters_)
    assert np.mean(counts) < 10 and np.mean(accuracy) > 0.68
    assert abs(np.mean(sure) - np.mean(accuracy)) < 0.1


def test_many_labels_of_many_classes_whiten_more_and_gain_by_it():
    X, y, truth = toy_collection([60] * 70, known=50, noise=1.2, nuisance=30)
    task = TASKS["Task"](X, y, truth, np.arange(len(y)))
    chosen, fixed = (CategoryDiscovery(70, 0, shrinkage=s).fit(X, y) for s in ("auto", 0.3))
    assert chosen.strengths_["shrinkage"] == pytest.approx(0.1)
    assert task.right(chosen.labels_).mean() > task.right(fixed.labels_).mean() + 0.02
    for fewer in (np.where(y < 20, y, -1), np.where(np.arange(len(y)) % 4 == 1, y, -1)):
        assert CategoryDiscovery(70, 0).fit(X, fewer).strengths_["shrinkage"] == 0.3


def test_a_wrong_label_does_not_support_itself():
    X, _, truth = toy_collection([80] * 6, known=0, nuisance=0, noise=1)
    y = np.where(np.arange(len(X)) % 10, -1, truth)
    y[0] = 1
    confidence = CategoryDiscovery(random_state=0).fit(X, y).confidence_
    assert confidence[0] < 0.5 < np.median(confidence[y >= 0])


@pytest.mark.parametrize("estimator", [CategoryDiscovery, KMeans])
def test_columns_in_another_order_are_refused(estimator):
    table = pd.DataFrame(toy_collection([20] * 3, known=0)[0]).add_prefix("x")
    model = estimator(3, random_state=0).fit(table)
    assert (model.predict(table) == model.labels_).mean() > 0.9
    with pytest.raises(ValueError, match="same order"):
        model.predict(table[sorted(table)])


def test_bursts_do_no_harm_even_if_they_are_mixed():
    task = digits("few", 0)
    by_class = np.argsort(np.argsort(task.truth, kind="stable")) // 3
    trays = np.random.default_rng(0).permutation(by_class)
    alone, *told = (
        task.right(CategoryDiscovery(random_state=0).fit_predict(task.X, task.y, groups)).mean()
        for groups in (None, by_class, trays)
    )
    assert min(told) > alone - 0.03


def test_the_last_releases_estimator_predicts_asks_and_refits():
    stored = pickle.loads((ROOT / "tests/stored/estimator-dedae55/stored.pickle").read_bytes())
    model = stored["model"]
    for opened in (model, CategoryDiscovery.from_state(*stored["state"])):
        np.testing.assert_allclose(opened.predict_proba(stored["new"]), stored["proba"], atol=1e-5)
        assert opened.predict(stored["new"]).tolist() == stored["labels"].tolist()
        assert opened.k_range_[0] <= opened.n_clusters_ <= opened.k_range_[1]
    assert model.suggest(9).tolist() == stored["asked"].tolist()
    before = model.labels_
    assert (model.fit_predict(stored["X"], stored["y"]) == before).mean() > 0.8


def test_it_needs_no_pytorch():
    code = "import sys, hypgcd.discovery; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True, cwd=ROOT)
