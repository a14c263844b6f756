"""Spaces for embeddings: flat, spherical, and three models of hyperbolic space."""

from hypgcd.geometry.balls import Klein, Poincare, make_geometry
from hypgcd.geometry.base import Geometry
from hypgcd.geometry.classical import Euclidean, Sphere
from hypgcd.geometry.lorentz import Hyperbolic, Lorentz

__all__ = [
    "Euclidean",
    "Geometry",
    "Hyperbolic",
    "Klein",
    "Lorentz",
    "Poincare",
    "Sphere",
    "make_geometry",
]
