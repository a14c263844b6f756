"""Generalized Category Discovery in Euclidean and hyperbolic space."""

__version__ = "0.2.0"

import lazy_loader

# The names in __init__.pyi load on first use, so that a command answers before PyTorch is imported.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
