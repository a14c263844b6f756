"""Import paths of earlier releases, and where their contents live today.

An old path gives the very module that replaced it, so that pickles, `isinstance` and `mock.patch`
see one object. Nothing is imported until it is asked for.
"""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

PREFIX = "hypgcd."


def _today(module: str) -> str:
    """Follow a module through every move that it has made."""
    return _today(ALIASES[module]) if module in ALIASES else module


def _departed(module: str) -> dict[str, str]:
    """Return the names that left a module, each with its new module."""
    entries = ((*key.split(":"), home) for key, home in ALIASES.items() if ":" in key)
    return {name: home for old, name, home in entries if PREFIX + _today(old) == module}


def is_old_path(package: str) -> bool:
    """Tell whether a path is an old module, or a package that held one."""
    old = (PREFIX + key.partition(":")[0] for key in ALIASES)
    return any(f"{module}.".startswith(f"{package}.") for module in old)


class _Forwarding(ModuleType):
    """A module that passes the reading and patching of a departed name on to its new module."""

    def _home(self, name: str) -> ModuleType | None:
        home = _departed(self.__name__).get(name)
        return import_module(PREFIX + home) if home else None

    def __getattr__(self, name: str) -> Any:
        if home := self._home(name):
            return getattr(home, name)
        if is_old_path(f"{self.__name__}.{name}"):
            return import_module(f"{self.__name__}.{name}")
        raise AttributeError(f"module '{self.__name__}' has no attribute '{name}'")

    def __setattr__(self, name: str, value: object) -> None:
        if home := self._home(name):
            setattr(home, name, value)
        if not home or name in vars(self):
            super().__setattr__(name, value)

    def __delattr__(self, name: str) -> None:
        if home := self._home(name):
            delattr(home, name)
        if not home or name in vars(self):
            super().__delattr__(name)

    @property
    def __all__(self) -> list[str]:
        """What `import *` gives: the module's own names, and the departed ones."""
        return list(dict.fromkeys([*vars(self).get("__all__", []), *_departed(self.__name__)]))


class _Remaining(SourceFileLoader):
    """Load a module that still exists, although names have left it."""

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _Forwarding(spec.name)


class _OldPaths(MetaPathFinder, Loader):
    """Answer for the paths in the table, and leave all others to Python."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if not name.startswith(PREFIX) or not (is_old_path(name) or _departed(name)):
            return None
        spec = PathFinder.find_spec(name, path)
        if name.removeprefix(PREFIX) in ALIASES or spec is None or spec.origin is None:
            return ModuleSpec(name, self, is_package=True)
        if _departed(name):
            spec.loader = _Remaining(name, spec.origin)
        return spec

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _Forwarding(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        old = module.__name__.removeprefix(PREFIX)
        if old in ALIASES:
            sys.modules[module.__name__] = import_module(PREFIX + _today(old))


def install() -> None:
    """Make the old paths importable."""
    sys.meta_path.insert(0, _OldPaths())


# A key is an old module, or one name of it as `module:name`. A value is its module today.
ALIASES = {
    "balanced": "cluster.balanced",
    "discovery.estimator:canonical": "discovery.observations",
    "discovery.estimator:sample_rows": "discovery.observations",
    "discovery.evidence": "experiments.evidence",
    "estimate": "cluster.estimate",
    "geometry.base:products": "geometry.pairs",
    "geometry.base:root": "geometry.pairs",
    "geometry.base:rounding": "geometry.pairs",
    "geometry.hyperboloid:compare": "geometry.pairs",
    "hierarchy": "nn.hierarchy",
    "images.attention": "backbone.attention",
    "images.backbone": "backbone.network",
    "images.benchmarks": "data.benchmarks",
    "images.cache": "backbone.cache",
    "images.catalogue": "data.catalogue",
    "images.collection": "data.collection",
    "images.datasets": "data.datasets",
    "images.downloads": "data.downloads",
    "images.folders": "data.folders",
    "images.linear": "linear",
    "images.sheets": "data.sheets",
    "images.splits": "data.splits",
    "images.tables": "data.tables",
    "images.views": "backbone.views",
    "images.weights": "backbone.weights",
    "kmeans": "cluster.kmeans",
    "layers": "nn.layers",
    "lloyd": "cluster.lloyd",
    "losses": "nn.losses",
    "methods.ward": "cluster.ward",
    "metrics": "cluster.metrics",
    "use.discover": "photos.discover",
    "use.findings": "photos.findings",
    "use.launch": "experiments.launch",
    "use.page": "photos.page",
    "use.paths": "data.paths",
    "use.photos": "photos.folder",
    "use.readings": "experiments.readings",
    "use.report": "photos.report",
    "use.results": "experiments.results",
    "use.studies": "experiments.studies",
    "use.sweeps": "experiments.sweeps",
    "use.tables": "experiments.tables",
    "use.tables:record_of": "experiments.results",
    "use.workers": "experiments.workers",
}
