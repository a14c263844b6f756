"""The keys of Vanilla GCD, SimGCD and MTMC each have their own effect on a tiny run."""

import contextlib
import io
import tempfile

import pytest
import torch
from safetensors.torch import load_file
from torch import Tensor

from hypgcd.basics import UserError
from hypgcd.geometry import Lorentz
from hypgcd.geometry.base import unit
from hypgcd.methods.mtmc import nuclear_norm
from hypgcd.training.model import load_model, tokens_for
from hypgcd.training.recipes import resolve
from hypgcd.training.runs import load_problem, run, toy


def toy_run(**keys):
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
        done = run(toy(folder, "gcd-lorentz", **keys))
        points = load_file(done.folder / "embeddings.safetensors")["points"].clone()
    last = done.history[-1]
    return last, points, Lorentz(last["curvature"]).logmap0(points).norm(dim=1)


def test_each_ablation_does_what_it_says():
    last, points, radii = toy_run(embedding_dim=512)
    assert last["clipped"] == 1 and torch.allclose(radii, torch.tensor(2.3), atol=1e-4)
    assert "loss/distance_self" in last and last["curvature"] == 0.05
    last, _, radii = toy_run(embedding_dim=512, clip_radius="none")
    assert last["clipped"] == 0 and radii.min() > 2.3
    assert "loss/distance_self" not in toy_run(angle_weight=1)[0]
    assert toy_run(embedding_dim=2)[1].shape == (96, 2)
    assert 0 < abs(toy_run(learn_curvature=True, curvature=0.1)[0]["curvature"] - 0.1) < 0.05
    assert not torch.allclose(toy_run(embedding_dim=512, optimizer="adamw")[1], points, atol=1e-2)


@pytest.mark.parametrize("views", [1, 2])
def test_tokens_are_sampled_in_training_alone(views, tmp_path, monkeypatch):
    monkeypatch.setenv("HYPGCD_CACHE", str(tmp_path))

    def points(**keys):
        return toy_run(views=views, angle="cosine", angle_weight=1, **keys)[1]

    whole = points()
    with pytest.warns(UserWarning, match="sampled_tokens=5 has no effect: a view has only 5 "):
        torch.testing.assert_close(points(sampled_tokens=5), whole, rtol=0, atol=1e-4)
    assert not torch.allclose(points(sampled_tokens=1), whole, rtol=0, atol=1e-3)
    config = toy(tmp_path, "gcd-lorentz", views=views, sampled_tokens=1)
    model, images = load_model(run(config).folder), load_problem(config).train
    plain = model.method.backbone.model(
        tokens_for(config, model.method.backbone, images).pixels(torch.arange(4), torch.zeros(4))
    )
    torch.testing.assert_close(model.embed(images)[:4], plain.detach(), rtol=0, atol=1e-2)
    with pytest.raises(UserError, match="sampled_tokens needs a trained block"):
        points(sampled_tokens=1, trained_blocks=0)


def test_a_sample_that_nothing_draws_gives_a_warning(tmp_path):
    for method, keys in [("discovery", {"fine_tune": False}), ("gcd-lorentz", {"epochs": 0})]:
        with pytest.warns(UserWarning, match="sampled_tokens=1 has no effect: .* trains nothing"):
            run(toy(tmp_path / method, method, sampled_tokens=1, **keys))
    with pytest.warns(UserWarning, match="sampled_tokens has no effect with start_from=earlier"):
        resolve("sptnet", start_from="earlier", sampled_tokens=16)


def test_each_head_optimiser_moves_the_classifier_its_own_way():
    biases = []
    for name in ("shared", "sgd", "adam", "riemannian-adam"):
        with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
            done = run(toy(folder, "hyp-simgcd", head_optimizer=name, epochs=1))
            layer = load_model(done.folder).method.classifier
        on_manifold = any(hasattr(p, "manifold") for p in layer.parameters())
        assert on_manifold == (name == "riemannian-adam")
        biases.append(layer.bias.detach().as_subclass(Tensor))
    assert torch.pdist(torch.stack(biases)).min() > 1e-4


def test_the_term_spreads_what_it_acts_on():
    for recipe, place, tensor in [
        ("gcd-lorentz", "projector", "points"),
        ("simgcd-euclidean", "backbone", "features"),
    ]:
        norms = []
        for weight in (0, 0.1):
            with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
                done = run(toy(folder, recipe, mtmc_weight=weight, mtmc_input=place))
                rows = load_file(done.folder / "embeddings.safetensors")[tensor]
                norms.append(nuclear_norm(unit(rows)))
        assert norms[1] > norms[0] and done.history[0]["loss/mtmc"] < 0
