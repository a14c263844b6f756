"""Every geometry at extreme sizes, in every precision, and on bad input."""

import copy
import itertools
import math

import pytest
import torch
from sklearn.base import clone

from hypgcd.basics import UserError
from hypgcd.geometry import Euclidean, Hyperbolic, Klein, Lorentz, Poincare, Sphere, make_geometry
from hypgcd.geometry.base import unit


def normal(*shape, seed=0):
    return torch.randn(*shape, dtype=torch.float64, generator=torch.Generator().manual_seed(seed))


def close(actual, expected, atol=1e-9):
    torch.testing.assert_close(
        actual, torch.as_tensor(expected, dtype=actual.dtype), rtol=0, atol=atol
    )


def everything(g, v):
    """Every differentiable operation of a geometry, on the points that `v` maps to."""
    x, y = g.expmap0(v), g.expmap0(v.flip(0))
    X = g.lift(x)
    found = [
        x,
        X,
        g.embed(v),
        g.embed(v, 2.3),
        g.logmap0(x),
        g.unlift(X),
        g.dist(x[:, None], y),
        g.centroid(x),
    ]
    found += [g.barycentre(X.sum(0), torch.tensor(len(X))), *g.compare(x, y, g.measures).values()]
    if isinstance(g, Hyperbolic):
        found += [g.exterior_angle(x[:, None], y), g.aperture(x)]
        found += [
            g.convert(x, model(g.curvature))
            for model in (Lorentz, Poincare, Klein)
            if not g.learnable
        ]
    if isinstance(g, Poincare):
        found += [g.mobius_add(x[:, None], y), g.mobius_matvec(v[:2], x)]
    return found


def test_values_and_gradients_stay_finite():
    e = unit(normal(2, 3))
    lengths = torch.tensor([0, 1e-30, 1e-12, 1e-4, 1, 20, 300, 1e4])
    vectors = (lengths[:, None, None] * torch.cat([e, -e[:1]])).flatten(0, 1)
    spaces = [Euclidean(), Sphere(), Lorentz(), Poincare(), Klein()]
    spaces += [
        model(kappa, learnable=True)
        for model in (Lorentz, Poincare, Klein)
        for kappa in (1e-3, 10.0)
    ]
    for g, dtype in itertools.product(spaces, (torch.float32, torch.float64)):
        v = vectors.to(dtype).clone().requires_grad_()
        found = everything(g, v)
        assert all(t.isfinite().all() and t.dtype == dtype for t in found), (g, dtype)
        slopes = torch.autograd.grad(sum(t.sum() for t in found), [v, *g.parameters()])
        assert all(slope.isfinite().all() for slope in slopes), (g, dtype)
        g.check(found[0])


def test_gradients_agree_with_finite_differences():
    v, step = 0.4 * normal(4, 3), normal(4, 3, seed=1)

    def total(g, v):
        return sum((t * normal(t.numel()).view(t.shape)).sum() for t in everything(g, v))

    for name in ("euclidean", "sphere", "lorentz", "poincare", "klein"):
        g = make_geometry(name, 0.7, learnable=True).double()
        slopes = torch.autograd.grad(total(g, v.requires_grad_()), [v, *g.parameters()])
        close(
            (slopes[0] * step).sum(),
            (total(g, v + 1e-6 * step) - total(g, v - 1e-6 * step)) / 2e-6,
            1e-6,
        )
        for slope in slopes[1:]:
            g.log_ratio.data += 1e-6
            above = total(g, v)
            g.log_ratio.data -= 2e-6
            close(slope, (above - total(g, v)) / 2e-6, 1e-6)


def test_float32_gradients_are_close_to_float64():
    for g in (Lorentz(), Poincare(), Klein()):
        x = g.expmap0(
            2 * unit(normal(1, 16) + 0.02 * normal(12, 16, seed=1))
        ).float()  # a tight cluster
        for kind in ("distance", "exterior"):
            single, double = (
                torch.autograd.grad(g.compare(t, t, [kind])[kind].square().sum(), t)[0]
                for t in (x.clone().requires_grad_(), x.double().requires_grad_())
            )
            assert (single - double).norm() < 1e-4 * double.norm()


def test_half_precision_and_autocast_give_float32_results():
    for name in ("euclidean", "sphere", "lorentz", "poincare", "klein"):
        for dtype in (torch.float16, torch.bfloat16):
            g, v = make_geometry(name, 0.05), normal(6, 4).to(dtype)
            with torch.autocast("cpu", dtype=torch.bfloat16):
                found = everything(g, v)
            torch.testing.assert_close(found, everything(g, v.float()), rtol=0, atol=0)
            x = found[0].to(dtype)
            close(g.pairwise(x, x), g.pairwise(x.double(), x.double()).float(), 1e-5)


def test_conversions_are_isometries():
    for kappa in (1e-3, 0.05, 1.0, 10.0):
        for a, b in itertools.product([Lorentz(kappa), Poincare(kappa), Klein(kappa)], repeat=2):
            x = a.expmap0(0.5 * normal(6, 4) / a.scale)
            y = a.convert(x, b)
            close(b.convert(y, a), x)
            close(b.unlift(a.lift(x)), y)
            close(b.pairwise(y, y), a.pairwise(x, x))
            close(b.exterior_angle(y[:3], y[3:]), a.exterior_angle(x[:3], x[3:]))
            close(b.aperture(y), a.aperture(x))
            close(b.centroid(y), a.convert(a.centroid(x), b))


def test_points_outside_a_ball_are_refused_or_projected():
    x = torch.tensor([[0.1, 0.0], [0.5, 0.0], [0.0, 1e4]], requires_grad=True)
    for g in (Poincare(4.0), Klein(4.0)):
        with pytest.raises(UserError, match="2 of the points lie outside"):
            g.check(x)
        d = g.pairwise(x, x)
        assert d.isfinite().all() and torch.autograd.grad(d.sum(), x)[0].isfinite().all()
        close(g.project(x).norm(dim=1), [0.1, 0.4995, 0.4995], 1e-6)
        close(g.embed(x)[2], [0, 0.4995], 1e-6)
        g.check(x[:0])
    with pytest.raises(UserError, match="Unknown geometry"):
        make_geometry("hyperbolic")


def test_bad_input_is_refused():
    x = normal(4, 3)
    for message, call in {
        "same feature axis": lambda: Euclidean().dist(x, x[:, :1]),
        r"\(n, d\) and \(m, d\)": lambda: Euclidean().pairwise(x[0], x),
        "no measure 'exterior'": lambda: Sphere().compare(x, x, ["exterior"]),
        "n >= 1": lambda: Euclidean().centroid(x[:0]),
        "non-negative": lambda: Euclidean().centroid(x, -torch.ones(4)),
        "not all zero": lambda: Euclidean().centroid(x, torch.zeros(4)),
        "different spaces": lambda: Euclidean().convert(x, Sphere()),
        "NaN": lambda: Euclidean().check(x.log()),
        "no direction": lambda: Sphere().check(0 * x),
        "as_tensor": lambda: Euclidean().dist(x.numpy(), x),
    }.items():
        with pytest.raises(UserError, match=message):
            call()


def test_degenerate_centroids_are_points():
    assert Sphere().centroid(torch.tensor([[0.0, 1.0], [0.0, -1.0]])).norm() == 1
    for g in (Euclidean(), Sphere()):
        g.check(g.barycentre(torch.zeros(2, 3), torch.zeros(2)))


def test_curvature_survives_casts_and_copies():
    for learnable in (False, True):
        g = Lorentz(0.05, learnable)
        for other in (
            copy.deepcopy(g).half(),
            copy.deepcopy(g).to(torch.bfloat16).double(),
            clone(g, safe=False),
        ):
            assert other.curvature == 0.05 and other.learnable == learnable
    g.log_ratio.data.fill_(0.123456)
    before = g.curvature
    assert g.half().curvature == before and g.double().log_ratio.dtype == torch.float64
    restored = Lorentz(0.05, learnable=True)
    restored.load_state_dict(g.state_dict())
    assert restored.curvature == before
    assert repr(Lorentz(0.05)) == "Lorentz(curvature=0.05)"


def test_a_learned_curvature_is_clamped():
    g = Lorentz(0.1, learnable=True)
    for step, bound in [(9.0, 1.0), (-9.0, 0.01)]:
        g.log_ratio.data.fill_(step)
        g.clamp_curvature_()
        assert g.curvature == pytest.approx(bound)


def test_bad_curvatures_and_conversions_are_refused():
    for curvature in (0, -1.0, math.nan, math.inf, "1", None, True):
        with pytest.raises(UserError, match="positive, finite"):
            Lorentz(curvature)
    for source, target in [
        (Lorentz(1), Lorentz(2)),
        (Lorentz(), Euclidean()),
        (Euclidean(), Lorentz()),
    ]:
        with pytest.raises(UserError, match="Cannot convert"):
            source.convert(normal(2, 2), target)
