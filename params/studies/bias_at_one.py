"""Hyp-SimGCD with its bias added at curvature 1, as HypCD's code adds it: a plugin."""

from torch import Tensor

from hypgcd.methods.simgcd import SimGCD
from hypgcd.training.method import register

GUARD = 1e-5  # added to the denominator, which can vanish outside the unit ball


@register("hyp-simgcd-bias-at-one", recipe="hyp-simgcd")
class BiasAtOne(SimGCD):
    """The product and the bias lie in the run's ball, and are summed as if in the unit ball."""

    def logits(self, h: Tensor, z: Tensor | None = None) -> Tensor:
        """Return (W ⊗ z) ⊕ b, with that sum."""
        g, layer = self.head.geometry, self.classifier
        x = g.project(g.mobius_matvec(layer.weight, g.embed(h, self.config.clip_radius)))
        b = g.expmap0(layer.bias)
        xb, xx, bb = (x @ b)[:, None], x.square().sum(1, keepdim=True), b @ b
        return g.project(((1 + 2 * xb + bb) * x + (1 - xx) * b) / (1 + 2 * xb + xx * bb + GUARD))
