"""Generalized Category Discovery in Euclidean and hyperbolic space."""

__version__ = "0.1.0"

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hypgcd.basics import UserError
    from hypgcd.discovery import CategoryDiscovery
    from hypgcd.kmeans import KMeans
    from hypgcd.metrics import gcd_accuracy
    from hypgcd.training.model import load_model
    from hypgcd.use.discover import discover, predict
    from hypgcd.use.embed import embed

__all__ = [
    "CategoryDiscovery",
    "KMeans",
    "UserError",
    "discover",
    "embed",
    "gcd_accuracy",
    "load_model",
    "predict",
]

# Names load on first use, so that the command line answers before PyTorch is imported.
_HOMES = {
    "CategoryDiscovery": "discovery",
    "KMeans": "kmeans",
    "UserError": "basics",
    "discover": "use.discover",
    "embed": "use.embed",
    "gcd_accuracy": "metrics",
    "load_model": "training.model",
    "predict": "use.discover",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'hypgcd' has no attribute '{name}'")
    return getattr(import_module(f"hypgcd.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
