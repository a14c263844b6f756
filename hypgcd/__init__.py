"""Generalized Category Discovery in Euclidean and hyperbolic space."""

__version__ = "0.2.0"

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hypgcd.app.discover import discover as discover
    from hypgcd.app.embed import embed as embed
    from hypgcd.app.predict import predict as predict
    from hypgcd.app.review import Review as Review
    from hypgcd.basics import UserError as UserError
    from hypgcd.cluster.kmeans import KMeans as KMeans
    from hypgcd.cluster.metrics import gcd_accuracy as gcd_accuracy
    from hypgcd.discovery import CategoryDiscovery as CategoryDiscovery
    from hypgcd.experiments.comparison import compare as compare
    from hypgcd.training.model import load_model as load_model

# Names load on first use, so that the command line answers before PyTorch is imported.
_HOMES = {
    "CategoryDiscovery": "discovery",
    "KMeans": "cluster.kmeans",
    "Review": "app.review",
    "UserError": "basics",
    "compare": "experiments.comparison",
    "discover": "app.discover",
    "embed": "app.embed",
    "gcd_accuracy": "cluster.metrics",
    "load_model": "training.model",
    "predict": "app.predict",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name in _HOMES:
        return getattr(import_module(f"hypgcd.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'hypgcd' has no attribute '{name}'")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
