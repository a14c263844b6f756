"""The contrastive losses on duplicates, extreme batches and bad arguments, and their cost."""

import pytest
import torch
from test_nn_losses import example_labels, normal
from torch.utils.flop_counter import FlopCounterMode

from hypgcd.basics import UserError
from hypgcd.geometry import Euclidean, Klein, Lorentz, Poincare, Sphere
from hypgcd.nn.losses import contrastive_terms, decaying_angle_weight, similarities


def test_one_matrix_product_and_no_value_read():
    g = Lorentz(0.05, learnable=True)
    with FlopCounterMode(display=False) as counter:
        contrastive_terms(normal(12, 5), example_labels(), g, angle="exterior", angle_weight=0.5)
    assert counter.get_total_flops() == 2 * 12 * 12 * 5
    x = torch.empty(12, 5, device="meta", requires_grad=True)
    for model in (g.to("meta"), Poincare(0.05, learnable=True).to("meta")):
        terms = contrastive_terms(
            model.embed(x, 2.3), example_labels(), model, angle="exterior", angle_weight=0.5
        )
        sum(terms.values()).backward()
    assert x.grad.shape == x.shape


def test_duplicates_that_differ_by_rounding_count_as_equal():
    torch.manual_seed(0)
    v, labels = torch.randn(12, 64) / 8, torch.tensor([0, 0, 1, 1, -1, -1]).repeat(2)
    v[1] = v[6] = v[0]  # a labelled image drawn twice, and two equal views
    for g in (Lorentz(0.05), Poincare(0.1)):
        found = []
        for noise in (0, 1e-6):
            w = (v * (1 + noise * torch.randn_like(v))).requires_grad_()
            terms = contrastive_terms(
                g.embed(w, 2.3), labels, g, angle="exterior", angle_weight=0.5
            )
            loss = sum(terms.values())
            found.append([loss, *torch.autograd.grad(loss, w)])
        torch.testing.assert_close(*found, atol=1e-4, rtol=1e-3)


def test_far_from_the_origin_duplicates_and_only_duplicates_count_as_equal():
    torch.manual_seed(0)
    v = torch.nn.functional.normalize(torch.randn(6, 64)).repeat(2, 1)
    v *= 1 + 2e-7 * torch.randn_like(v)
    for g, radius in [(Poincare(0.05), 16), (Lorentz(0.05), 58), (Lorentz(1.0, True), 13)]:
        found = similarities(g.expmap0(radius * v), g, ["exterior"])["exterior"]
        assert torch.equal(found == -torch.pi / 2, torch.eye(6, dtype=torch.bool).repeat(2, 2))


def test_terms_of_weight_zero_are_left_out():
    def names(**weights):
        return list(
            contrastive_terms(normal(12, 5), example_labels(), Sphere(), angle="cosine", **weights)
        )

    assert names(angle_weight=1) == ["angle_self", "angle_supervised"]
    assert names(angle_weight=0, supervised_weight=0) == ["distance_self"]
    assert [decaying_angle_weight(e, 4) for e in range(4)] == [1, 0.75, 0.5, 0.25]
    assert [decaying_angle_weight(e, 4, offset=1) for e in range(5)] == [0.75, 0.5, 0.25, 0, 0]


def test_collapsed_and_extreme_batches_stay_finite_under_autocast():
    for g in (
        Euclidean(),
        Sphere(),
        Lorentz(10, True),
        Lorentz(1e-3, True),
        Poincare(10, True),
        Klein(1e-3, True),
    ):
        for v in (torch.zeros(12, 5), torch.ones(12, 5), 1e4 * normal(12, 5).float()):
            v.requires_grad_()
            angle = "exterior" if "exterior" in g.measures else "cosine"
            with torch.autocast("cpu", dtype=torch.bfloat16):
                terms = contrastive_terms(
                    g.embed(v), example_labels(), g, angle=angle, angle_weight=0.5
                )
            plain = contrastive_terms(
                g.embed(v), example_labels(), g, angle=angle, angle_weight=0.5
            )
            torch.testing.assert_close(terms, plain, rtol=0, atol=0)
            loss = sum(terms.values())
            assert all(
                t.isfinite().all() for t in (loss, *torch.autograd.grad(loss, [v, *g.parameters()]))
            )


def test_bad_arguments_are_refused():
    good = dict(
        x=normal(12, 5),
        labels=example_labels(),
        geometry=Sphere(),
        angle="cosine",
        angle_weight=0.5,
    )
    for message, change in {
        "even number": dict(x=normal(11, 5)),
        "one label for each": dict(labels=example_labels()[:6]),
        "'cosine' or 'exterior'": dict(angle="distance"),
        "no measure 'exterior'": dict(angle="exterior"),
        "between 0 and 1": dict(angle_weight=1.5),
        "temperature": dict(tau_supervised=0),
    }.items():
        with pytest.raises(UserError, match=message):
            contrastive_terms(**good | change)
