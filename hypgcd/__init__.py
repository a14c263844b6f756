"""Generalized Category Discovery in Euclidean and hyperbolic space."""

__version__ = "0.1.0"
