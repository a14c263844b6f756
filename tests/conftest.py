"""Keep the chapter tests up to date, out of the user's cache, and off the screen."""

import subprocess
import sys
from pathlib import Path

import pytest

EXPORT = Path(__file__).parent.parent / "tools" / "export.py"


def pytest_sessionstart(session):
    """Export the tests of edited chapters before they are collected, once for all workers."""
    if EXPORT.exists() and not hasattr(session.config, "workerinput"):
        done = subprocess.run([sys.executable, EXPORT, "--edited"], capture_output=True, text=True)
        if done.returncode:
            print(f"The chapter tests may be stale: {done.stderr}", file=sys.stderr)


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HYPGCD_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("MPLBACKEND", "agg")
        yield
