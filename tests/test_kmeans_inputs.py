"""K-Means and its balanced form on awkward data, on every kind of array, and on mistakes."""

import tempfile
import warnings
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.datasets import make_blobs
from sklearn.utils.estimator_checks import check_estimator
from torch import Tensor

from hypgcd.basics import UserError
from hypgcd.cluster.balanced import balanced_kmeans, hierarchical_labels
from hypgcd.cluster.inputs import encode_labels
from hypgcd.cluster.kmeans import KMeans, as_points
from hypgcd.cluster.lloyd import blocks, lloyd
from hypgcd.cluster.metrics import gcd_accuracy
from hypgcd.geometry import Euclidean, Lorentz, Poincare, Sphere

# These checks of scikit-learn's set n_clusters to 1 or 2 and pass a y with more classes, expecting
# a clusterer to ignore it. We read it, and refuse. With y withheld they pass too.
EXEMPT = [
    "check_dont_overwrite_parameters",
    "check_fit2d_1feature",
    "check_fit2d_predict1d",
    "check_methods_sample_order_invariance",
    "check_methods_subset_invariance",
]


def groups(n=240, k=6, known=3, noise=0.4):
    """Return short float64 vectors, labels for half of each known group, and the truth."""
    X, truth = make_blobs(n, 8, centers=k, cluster_std=noise, random_state=0)
    return X / 20, np.where((truth < known) & (np.arange(n) % 2 == 0), truth, -1), truth


def test_passes_scikit_learns_checks():
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Only . of 4 clusters")
        results = check_estimator(KMeans(4, n_init=1), on_fail=None, on_skip=None)
    for result in results:
        if result["status"] == "failed":
            assert result["check_name"] in EXEMPT and "known classes" in str(result["exception"])

    def withheld(y, n, encode=encode_labels):
        return encode(None, n)

    with mock.patch.dict(KMeans.fit.__globals__, encode_labels=withheld):
        check_estimator(KMeans(4, n_init=1), on_skip=None)


def test_float32_is_enough_for_awkward_data():
    v, y, truth = groups()
    apart = np.where(truth % 2, 1e4, -1e4)[:, None]
    for X in (v + 1e4, v + apart, v * 1e-30, v * 1e30):
        X = X.astype(np.float32)
        model = KMeans(6, n_init=2, random_state=0).fit(X, y)
        assert gcd_accuracy(truth, model.labels_, []).all == 1
        assert np.array_equal(model.predict(X), model.labels_)
        exact = np.square(X.astype(float) - model.cluster_centers_[model.labels_]).sum()
        assert model.inertia_ == pytest.approx(exact, rel=1e-3, abs=0)

    stray = np.vstack([v, np.full(8, 1e6)]).astype(np.float32)
    assert gcd_accuracy(truth, KMeans(7, random_state=0).fit_predict(stray)[:-1], []).all == 1

    X = torch.tensor(v).float()
    X[:, 0] = X[:, 0] * 3000 + 3000
    single, double = (KMeans(6, Lorentz(), 2, random_state=0).fit(x) for x in (X, X.double()))
    assert np.array_equal(single.labels_, double.labels_)
    assert single.inertia_ == pytest.approx(double.inertia_, rel=1e-4)


def test_takes_any_array_and_changes_none():
    v, y, _ = groups()
    X = np.round(100 * v + 100)
    expected = KMeans(6, n_init=1, random_state=0).fit_predict(X, y)
    tensor, packed = torch.tensor(X), np.zeros(len(X), [("flag", "u1"), ("x", "f4", 8)])
    packed["x"] = X
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="error"):
        np.save(Path(folder) / "x.npy", X.astype(np.float32))
        for form in [
            *(
                X.astype(dtype)
                for dtype in ("f2", "f4", ">f4", "g", "u1", "u2", "u8", "i4", "i8", "O")
            ),
            *(X.tolist(), pd.DataFrame(X), np.asfortranarray(X), X[::-1].copy()[::-1], packed["x"]),
            *(tensor.half(), tensor.bfloat16(), tensor.int(), tensor.clone().requires_grad_()),
            np.load(Path(folder) / "x.npy", mmap_mode="r"),
        ]:
            model = KMeans(6, n_init=1, random_state=0).fit(form, torch.tensor(y))
            assert np.array_equal(model.labels_, expected)
            assert np.array_equal(model.predict(form), expected)
            assert np.array_equal(form.tolist() if isinstance(form, Tensor) else form, X)
    for labels in (y.tolist(), y.astype(float), y.astype(object), pd.Series(y, dtype="Int64")):
        assert np.array_equal(KMeans(6, n_init=1, random_state=0).fit_predict(X, labels), expected)


def test_large_data_is_never_copied_and_gives_the_same_result():
    v, y, _ = groups(noise=5)
    small = {"_KEEP_BYTES": 0, "blocks": lambda n, width, device: blocks(n, 2**14, device)}
    for g in (Euclidean(), Sphere(), Poincare()):
        X = g.embed(torch.tensor(v))
        before, whole = X.clone(), KMeans(9, g, 2, random_state=0).fit(X, y)
        with mock.patch.dict(lloyd.__globals__, small):
            assert np.array_equal(KMeans(9, g, 2, random_state=0).fit_predict(X, y), whole.labels_)
        assert torch.equal(X, before) and as_points(X.numpy(), g).data_ptr() == X.data_ptr()


def test_depends_on_the_seed_alone():
    v, y, _ = groups(noise=5)
    X, order = v.astype(np.float32), np.random.default_rng(0).permutation(len(v))
    state = torch.get_rng_state(), np.random.get_state()[1].copy()
    model = KMeans(12, n_init=2, random_state=0)
    labels = model.fit_predict(X, y)
    assert np.array_equal(model.fit_predict(X[order], y[order]), labels[order])
    with torch.autocast("cpu"):
        assert np.array_equal(model.fit_predict(X, y), labels)
    for other in (1, None, np.random.RandomState(0), np.random.default_rng(0)):
        assert not np.array_equal(model.set_params(random_state=other).fit_predict(X, y), labels)
    assert torch.equal(state[0], torch.get_rng_state())
    assert np.array_equal(state[1], np.random.get_state()[1])


def test_degenerate_problems():
    X, y, truth = groups()
    assert np.array_equal(KMeans(6).fit_predict(X, truth), truth)
    assert KMeans(3).fit(X, y).classes_.tolist() == [0, 1, 2]
    assert sorted(KMeans(20).fit_predict(X[:20], [-1] * 20)) == list(range(20))
    assert KMeans(1).fit(X[:1]).inertia_ == 0
    assert KMeans(3).fit(X[:3], [2**63 - 1, 0, -1]).labels_.tolist() == [2**63 - 1, 0, 1]
    assert KMeans(6, init=X[:6]).fit(X.astype(np.float32)).cluster_centers_.dtype == np.float32
    with pytest.warns(UserWarning, match="Only 6 of 8"):
        assert np.array_equal(KMeans(8).fit_predict(X, truth), truth)
    for g in (Euclidean(), Sphere(), Lorentz(), Poincare(0.1)):
        for distinct in (1, 3):
            with pytest.warns(UserWarning, match=f"Only {distinct} of 5"):
                model = KMeans(5, g, 2, random_state=0).fit(
                    np.tile(X[:distinct], (20, 1)).astype("f4")
                )
            assert model.inertia_ < 1e-12 and model.n_iter_ < 9
            assert np.isfinite(model.cluster_centers_).all()
            assert np.array_equal(model.predict(X[:distinct]), model.labels_[:distinct])


def test_mistakes_are_named():
    X, y, _ = groups()
    holed = np.where(np.arange(len(X))[:, None] == 17, np.nan, X)
    for model, data, message in [
        (KMeans(6), (holed,), "NaN or infinity, first in row 17"),
        (KMeans(6), (torch.tensor(X[0]),), "one row a point"),
        (KMeans(6), (X * 1e200,), "overflow"),
        (KMeans(6), (X, y[1:]), "length 240"),
        (KMeans(6), (X, y + 0.5), "integer class ids"),
        (KMeans(6), (X, y.astype(str)), "integer class ids"),
        (KMeans(2), (X, y), "below the 3 known classes"),
        (KMeans(241), (X,), "exceeds the number of rows"),
        (KMeans(2.5), (X,), "n_clusters must be an integer"),
        (KMeans(6, n_init=0), (X,), "n_init"),
        (KMeans(6, init=X[:5]), (X,), "init must have shape"),
        (KMeans(6, "lorentz"), (X,), "geometry must be"),
        (KMeans(6, Poincare()), (10 * X,), "outside"),
    ]:
        with pytest.raises(UserError, match=message):
            model.fit(*data)
    with pytest.raises(UserError, match="outside"):
        KMeans(6, Poincare(0.1), 1).fit(X).predict(100 * X)


def test_levels_and_edge_cases():
    X = torch.randn(200, 4, generator=torch.Generator().manual_seed(0))
    for known, sizes in [(100, [200, 100, 50, 24, 12, 6, 2]), (1, [200]), (0, [200])]:
        levels = hierarchical_labels(torch.arange(200), X, known)
        assert [len(level.unique()) for level in levels] == sizes
    every, none = torch.arange(200) % 4, torch.full((200,), -1)
    labels, centres = balanced_kmeans(X, every, 6)
    assert torch.equal(labels, every) and centres.shape == (4, 4) and centres.dtype == X.dtype
    assert [len(level.unique()) for level in hierarchical_labels(labels, centres, 4)] == [
        4,
        2,
        1,
    ]
    crowded = torch.where(torch.arange(200) < 150, 0, -1)  # more labels than the limit allows
    for rows, y, balance in [(X, none, True), (X, crowded, True), (X, none, False)]:
        assert len(balanced_kmeans(rows, y, 5, balance=balance)[0].unique()) == 5
    assert balanced_kmeans(torch.ones(200, 4), none, 5)[1].eq(1).all()
