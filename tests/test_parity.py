"""Each recipe, with its default keys, takes the steps that its authors' own program took."""

import json
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from hypgcd import KMeans
from hypgcd.geometry import Euclidean, Lorentz
from hypgcd.nn.losses import similarities
from hypgcd.training.loop import train_step
from hypgcd.training.method import Batch, Data, method_class
from hypgcd.training.ranks import Ranks
from hypgcd.training.recipes import resolve, shipped

FOLDER = Path(__file__).with_name("parity")
CASES = json.loads((FOLDER / "cases.json").read_bytes())
LIMIT = 5e-4


def arrays(name):
    with np.load(FOLDER / f"{name}.npz") as file:
        return {key: torch.from_numpy(file[key]) for key in file}


def under(prefix, stored):
    return {key.removeprefix(prefix): x for key, x in stored.items() if key.startswith(prefix)}


def replay(name, **keys):
    """Return the largest error in a term of the loss, and the relative error of the update."""
    case, stored = CASES[name], arrays(name)
    recipe = shipped("params/studies/bias_at_one.py") if "as-shipped" in name else case["recipe"]
    config = resolve(str(recipe), **case["settings"], device="cpu", **keys)
    features, labels = stored["features"].float(), stored["labels"].long()
    backbone = torch.nn.Identity()
    backbone.dim = features.shape[-1]
    tokens = SimpleNamespace(
        backbone=backbone,
        features=lambda rows, views: features[views, rows],
        expecting=lambda requests: nullcontext(),
    )
    data = Data(None, tokens, labels, None, FOLDER)
    method = method_class(config.algorithm)(config, backbone, case["n_known"], case["n_clusters"])
    start, end = under("start/", stored), under("end/", stored)
    assert start.keys() == {n for n, p in method.named_parameters() if p.requires_grad}
    method.load_state_dict(start, strict=False)

    optimisers, errors = method.optimisers(1), []
    for epoch, rows in enumerate(stored["rows"].long().repeat(1, 2)):
        views = torch.arange(2).repeat_interleave(len(rows) // 2)
        with torch.no_grad():
            method.start_epoch(data, epoch)
        batch = Batch(data, rows, views, labels[rows], epoch, epoch)
        terms = train_step(method, optimisers, batch, Ranks())
        expected = under("term/", stored)
        assert terms.keys() <= expected.keys()
        errors += [abs(terms.get(term, 0) - values[epoch]) for term, values in expected.items()]

    weights = method.state_dict()
    missed = torch.cat([(weights[n] - end[n]).flatten() for n in end])
    update = torch.cat([(end[n] - start[n]).flatten() for n in end])
    return max(errors), missed.norm() / update.norm()


@pytest.mark.parametrize("name", CASES)
def test_twenty_steps_are_the_authors(name):
    assert max(replay(name)) < LIMIT


def test_the_replay_tells_the_two_gradient_rules_apart():
    assert min(replay("gcd-lorentz", gradient_rule="rescale")) > 100 * LIMIT


def test_equal_points_are_at_a_right_angle_and_no_distance():
    stored = arrays("equal-points")
    found = similarities(stored["points"], Lorentz(0.05), ["exterior", "distance"])
    apart = stored["distance"] > 0.01  # the author's distance has a floor of 0.006
    assert not apart[0, 1] and (found["distance"][~apart] == 0).all()
    torch.testing.assert_close(-found["distance"][apart], stored["distance"][apart])
    torch.testing.assert_close(-found["exterior"], stored["exterior"], rtol=0, atol=LIMIT)


@pytest.mark.parametrize("geometry", [Euclidean(), Lorentz(0.05)], ids=["euclidean", "lorentz"])
def test_kmeans_ends_where_the_authors_does(geometry):
    stored = arrays("kmeans")
    case = under(f"{type(geometry).__name__.lower()}/", stored)
    model = KMeans(8, geometry, init=case["start"]).fit(case["points"], stored["labels"])
    assert model.labels_.tolist() == case["assigned"].tolist()
    np.testing.assert_allclose(model.cluster_centers_, case["centres"], atol=LIMIT)
