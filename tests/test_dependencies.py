"""pyproject.toml declares every package that the library imports, and no other."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

ROOT = Path(__file__).parent.parent
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
LOADED_BY_OTHERS = {"ipykernel", "ipywidgets", "seaborn"}  # pyproject.toml says why each is needed


def names(requirements):
    return {re.match(r"[\w.-]+", text)[0].lower().replace("_", "-") for text in requirements}


def imports(folder):
    """Return the absolute imports of a folder's modules, including those inside functions."""
    found = set()
    for path in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                found |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                found |= {f"{node.module}.{alias.name}" for alias in node.names}
    return found


def test_the_dependencies_are_what_the_package_imports():
    homes, extras = packages_distributions(), PROJECT["optional-dependencies"]
    optional = names(extras["bench"] + extras["cameras"] + extras["names"])
    modules = {name.partition(".")[0] for name in imports("hypgcd")}
    modules -= {"hypgcd", *sys.stdlib_module_names}
    imported = names(homes.get(module, [module])[0] for module in modules)
    assert imported - optional == names(PROJECT["dependencies"]) - LOADED_BY_OTHERS
