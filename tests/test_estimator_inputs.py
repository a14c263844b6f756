"""`CategoryDiscovery` on scarce labels, on odd inputs, and under scikit-learn's checks."""

import contextlib
import warnings
from unittest import SkipTest, mock

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_blobs
from sklearn.metrics import homogeneity_score
from sklearn.utils.estimator_checks import estimator_checks_generator

from hypgcd import CategoryDiscovery, KMeans, UserError, gcd_accuracy
from hypgcd.cluster.inputs import encode_labels
from hypgcd.discovery.space import toy_collection


def test_few_labels_or_none():
    grid = [(0, 0), (0, 9), (9, 0), (9, 9), (18, 0), (18, 9)]
    for X, truth in (
        make_blobs(180, centers=grid, random_state=0),
        make_blobs(180, 64, centers=6, random_state=0),
    ):
        half, first = np.arange(180) % 2 == 0, np.isin(np.arange(180), np.unique(truth, True)[1])
        for shown in (
            half & (truth < 3),
            half,
            half & (truth == 2),
            first & (truth < 4),
            truth < 0,
        ):
            model = CategoryDiscovery(random_state=0).fit(X, np.where(shown, truth, -1))
            assert model.n_clusters_ == 6 and gcd_accuracy(truth, model.labels_, []).all == 1
            assert (model.labels_ == truth)[np.isin(truth, truth[shown])].all()


def test_a_sample_of_the_rows_is_enough():
    X, y, truth = toy_collection([300] * 5 + [2], known=3)
    y[-1] = 9
    model = CategoryDiscovery(6, random_state=0, max_samples=200).fit(X, y)
    assert len(model.to_state()[0]["reference"]) < 210 and model.labels_[-1] == 9
    assert (model.labels_ == truth)[truth < 3].all()
    assert homogeneity_score(truth, model.labels_) > 0.98  # the rare class may cost a split


def test_refusals_and_warnings():
    X, y, _ = toy_collection([15] * 8, known=3)
    for options, points, labels, cause in [
        ({}, np.where(np.arange(32) == 5, np.nan, X), y, "NaN"),
        ({}, X, y[1:], "length 120"),
        ({"n_clusters": 2}, X, y, "below the 3 known"),
        ({"max_clusters": 2}, X, y, "below the 3 known"),
        ({"n_clusters": "many"}, X, y, "n_clusters"),
        ({"shrinkage": 0}, X, y, "shrinkage"),
    ]:
        with pytest.raises(UserError, match=cause):
            CategoryDiscovery(**options).fit(points, labels)
    with pytest.warns(UserWarning, match="bound of 5"):
        assert CategoryDiscovery(random_state=0, max_clusters=5).fit(X, y).k_at_bound_
    with pytest.warns(UserWarning, match="only 2 of"):
        assert CategoryDiscovery(4, 0).fit(X[[0, 1] * 5]).n_clusters_ == 2


def test_a_refused_refit_leaves_the_last_fit_whole():
    X, y, _ = toy_collection([20] * 4, known=2)
    model = CategoryDiscovery(random_state=0).fit(X, y)
    before = model.predict_proba(X)
    with pytest.raises(UserError, match="n_init"):
        model.set_params(n_init=0).fit(X[::-1], y)
    assert np.array_equal(model.predict_proba(X), before)


@pytest.mark.parametrize("estimator", [CategoryDiscovery, KMeans])
def test_what_is_masked_is_never_read(estimator):
    X, y, truth = toy_collection([20] * 4, known=2)
    model = estimator(4, random_state=0)
    masked = model.fit_predict(X, np.ma.masked_array(truth, y < 0))
    assert np.array_equal(masked, model.fit_predict(X, y))
    with pytest.raises(UserError, match="masked"):
        model.fit(np.ma.masked_greater(X, 3), y)


def test_the_state_keeps_the_names_of_the_columns():
    X, y, _ = toy_collection([20] * 4, known=2)
    table = pd.DataFrame(X).add_prefix("x")
    model = CategoryDiscovery(4, 0).fit(table, y)
    restored = CategoryDiscovery.from_state(*model.to_state())
    assert np.array_equal(restored.predict(table), model.predict(table))
    with pytest.raises(ValueError, match="same order"):
        restored.predict(table.iloc[:, ::-1])


def test_near_duplicates_do_not_chain_the_given_bursts_into_a_giant():
    X, y, _ = toy_collection([30] * 6, known=3)
    X, y, trays = np.r_[X, X + 0.01], np.r_[y, y], np.random.default_rng(0).permutation(360) % 30
    model = CategoryDiscovery(6, 0).fit(X, y, trays)
    assert len(set(trays[model.suggest(30)])) == len(set(model.bursts_)) == 30


def test_a_warm_refit_with_the_same_labels_keeps_its_sample():
    X, y, _ = toy_collection([100] * 8, known=6)
    model = CategoryDiscovery(8, 0, max_samples=200, warm_start=True)
    first, second = (len(model.fit(X, y).to_state()[0]["reference"]) for _ in range(2))
    assert first == second


def test_degenerate_inputs():
    X, y, truth = toy_collection([8] * 4, known=2)
    cases = [(X[:n], y[:n], "auto") for n in (1, 2, 3)]
    cases += [(np.zeros((9, 4)), None, "auto"), (np.ones((3, 4)), [0, 1, -1], 2), (X[:, :1], y, 4)]
    cases += [(X, truth, "auto"), (X, y, 2), (X, None, 1), (X[:6], None, 6), (X, y, 12)]
    for points, labels, k in cases:
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            warnings.filterwarnings("ignore", "The search for K")
            model = CategoryDiscovery(k, random_state=0).fit(points, labels)
            assert np.allclose(model.predict_proba(points).sum(1), 1)
        assert np.array_equal(np.unique(model.labels_), model.classes_) and k in (
            "auto",
            model.n_clusters_,
        )
        assert ((model.confidence_ >= 0) & (model.confidence_ <= 1)).all()


def test_copies_scale_and_offset_change_no_group():
    X, y, _ = toy_collection([15] * 4, known=2, nuisance=2)
    labels, rows = CategoryDiscovery(4, 0).fit_predict(X, y), np.r_[:60, [40] * 200, :30]
    assert np.array_equal(CategoryDiscovery(4, 0).fit_predict(X[rows], y[rows]), labels[rows])
    for moved in (X * 1e25, X * 1e-25, X.astype(float) + 1e9):
        assert gcd_accuracy(labels, CategoryDiscovery(4, 0).fit_predict(moved, y), []).all == 1


def test_passes_scikit_learns_checks():
    # These set n_clusters to 1 or 2 and pass a y with more classes than that, which a clusterer
    # that ignores y accepts and ours must refuse. They pass once their labels are withheld.
    exempt = {
        "check_dont_overwrite_parameters",
        "check_fit2d_1feature",
        "check_fit2d_predict1d",
        "check_methods_sample_order_invariance",
        "check_methods_subset_invariance",
    }
    for model, check in estimator_checks_generator(CategoryDiscovery(n_init=1)):
        with warnings.catch_warnings(), contextlib.suppress(SkipTest):
            warnings.simplefilter("ignore", UserWarning)
            if check.func.__name__ not in exempt:
                check(model)
                continue
            with pytest.raises((UserError, AssertionError)):
                check(model)
            with mock.patch.dict(
                model.fit.__globals__, encode_labels=lambda _, n, f=encode_labels: f(None, n)
            ):
                check(model)


@pytest.mark.parametrize("mark", [-100, "uint8", "uint16", "uint32"])
def test_another_mark_for_no_label_is_refused(mark):
    X, y, _ = toy_collection([8] * 4, known=2)
    with pytest.raises(UserError, match="looks like a mark for an unlabelled row"):
        CategoryDiscovery().fit(X, y.astype(mark) if mark != -100 else np.where(y < 0, mark, y))
    assert len(encode_labels(np.arange(256, dtype="uint8"), 256)[1]) == 256
    with pytest.warns(UserWarning, match="y holds -100"):
        encode_labels([0, -1, -100], 3)


@pytest.mark.parametrize("row", [1, 2])  # labelled, and not
def test_an_outlying_row_harms_only_itself(row):
    X, y, truth = toy_collection([20] * 6, known=3)
    X[row] *= 1e6
    labels = CategoryDiscovery(6, random_state=0).fit_predict(X, y)
    assert gcd_accuracy(np.delete(truth, row), np.delete(labels, row), []).all == 1
