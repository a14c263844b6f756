"""Classifier layers on manifolds, saved, cast and at extremes; and bad arguments to layers."""

import copy

import pytest
import safetensors.torch
import torch
from test_nn_layers import build, fits, normal
from torch import nn

from hypgcd.basics import UserError
from hypgcd.geometry import Euclidean, Klein, Lorentz, Poincare, Sphere
from hypgcd.geometry.base import unit
from hypgcd.nn.head import ProjectionHead
from hypgcd.nn.layers import _geoopt


def test_riemannian_adam_keeps_parameters_on_their_manifolds():
    for kind in ("cosine", "ganea", "poincare-pp"):
        g = Poincare(4.0, learnable=True)
        layer, x = build(kind, g, manifold=True), g.embed(0.2 * normal(8, 5).float()).detach()
        torch.testing.assert_close(layer(x), build(kind, g)(x))
        g.log_ratio.data.fill_(-0.5)
        optimiser = _geoopt().optim.RiemannianAdam(layer.parameters(), lr=0.1)
        before = layer(x)[:, 0].sum()
        for _ in range(20):
            optimiser.zero_grad()
            layer(x)[:, 0].sum().backward()
            optimiser.step()
        assert layer(x)[:, 0].sum() < before
        if kind == "ganea":
            assert layer.bias.manifold.c.item() == pytest.approx(g.curvature)
            g.check(layer.bias)
        else:
            torch.testing.assert_close(layer.weight.norm(dim=1), torch.ones(3))


def test_layers_save_copy_and_cast():
    for kind, model in fits().items():
        for manifold in (False, True):
            g = model(0.05, learnable=True)
            whole = nn.ModuleDict({"geometry": g, "head": build(kind, g, manifold=manifold)})
            other, x = copy.deepcopy(whole), g.embed(normal(8, 5).float())
            assert other.head.geometry is other.geometry and type(other.head.weight) is type(
                whole.head.weight
            )
            for parameter in whole.parameters():
                parameter.data += 0.01
            other.load_state_dict(
                safetensors.torch.load(safetensors.torch.save(whole.state_dict()))
            )
            assert torch.equal(other.head(x), whole.head(x))
            with torch.autocast("cpu", dtype=torch.bfloat16):
                assert torch.equal(other.head(x), whole.head(x).float())
            assert other.half().head(x.half()).dtype == torch.float32
            assert other.double().head(x).dtype == torch.float64


def test_logits_and_gradients_stay_finite():
    for kind, model in fits().items():
        for kappa in (1e-3, 10.0):
            g = model(kappa, learnable=True)
            layer = build(kind, g)
            v = (
                (torch.tensor([0, 1e-20, 1, 30, 1e4])[:, None] * unit(normal(5, 5)))
                .float()
                .requires_grad_()
            )
            logits = layer(g.expmap0(v))
            slopes = torch.autograd.grad(logits[:, 0].sum(), [v, g.log_ratio, *layer.parameters()])
            assert all(t.isfinite().all() for t in (logits, *slopes))


def test_bad_classifiers_are_refused():
    for kind, g in [
        ("ganea", Lorentz()),
        ("poincare-pp", Klein()),
        ("lorentz", Euclidean()),
        ("busemann", Sphere()),
    ]:
        with pytest.raises(UserError, match="fits it: cosine"):
            build(kind, g)
    with pytest.raises(UserError, match="at least one"):
        build("cosine", Euclidean(), n_classes=0)
    with pytest.raises(UserError, match="5 features"):
        build("lorentz", Lorentz())(torch.zeros(2, 6))


def test_an_unknown_projector_is_refused():
    with pytest.raises(UserError, match="projector must be"):
        ProjectionHead(4, Sphere(), projector="linear")
