"""A headless Chromium and a running review, for the tests and for the tools beside this file."""

import contextlib
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from playwright.sync_api import sync_playwright

_FLAGS = "disable-gpu disable-quic no-first-run disable-background-networking"
_FLAGS += " disable-component-update disable-sync"


@contextlib.contextmanager
def chromium() -> Iterator[Any]:
    """Yield Playwright's handle on the Chromium that is on the path, started headless."""
    if not (program := shutil.which("chromium")):
        raise RuntimeError("This needs the browser Chromium, as `chromium` on the path.")
    flags = [f"--{flag}" for flag in _FLAGS.split()]
    with sync_playwright() as playwright:
        with playwright.chromium.launch(executable_path=program, args=flags) as browser:
            yield browser


@contextlib.contextmanager
def served(result: Path, port: int = 0) -> Iterator[str]:
    """Run `hypgcd review` and yield its address. At the end it is killed, with no time to tidy."""
    command = [sys.executable, "-P", "-m", "hypgcd", "review", str(result), "--no-browser"]
    with subprocess.Popen(
        [*command, f"--port={port}"], stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            line = next((line for line in server.stdout or () if "http://" in line), None)
            if line is None:
                raise RuntimeError(f"hypgcd review {result} did not start.")
            yield line.split()[-1]
        finally:
            server.kill()
