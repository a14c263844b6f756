"""Time the review of generated photos in headless Chromium, from each key to its frame.

Usage: python tools/time_review.py [PHOTOS], with 100,000 by default. The collection is kept under
`bench/` in the cache folder, where that size takes about 0.8 GB until it is deleted.
"""

import contextlib
import io
import os
import shutil
import sys
import tempfile
import time
from pathlib import Path
from typing import Any
from unittest import mock
from urllib.parse import quote

import numpy as np
from browser import chromium, served
from measure_limits import photographs

from hypgcd import discover
from hypgcd.basics import cache_root


def _collect(folder: Path, n: int, classes: int) -> None:
    rng = np.random.default_rng(0)
    shares = 1 / np.arange(4, classes + 4)
    truth = rng.choice(classes, n, p=shares / shares.sum())
    X = rng.normal(size=(classes, 384)).astype("f")[truth] / 3 + rng.standard_normal((n, 384), "f")
    files = photographs(folder, n // 100, (1024, 768))
    paths = [f"card-{i // 1000:03}/IMG_{i:06}.jpg" for i in range(n)]
    for i, path in enumerate(paths):
        (folder / path).parent.mkdir(exist_ok=True)
        os.link(files[i % len(files)], folder / path)
    y = np.where((truth % 2 == 1) & (rng.random(n) < 2000 / max(n, 10_000)), truth, -1)
    np.savez(folder / "photos.npz", X=X, paths=paths, y=y)
    with contextlib.redirect_stdout(io.StringIO()):
        discover(folder / "photos.npz", out=folder / "result", clusters=classes)
    (folder / "photos.npz").unlink()


def _collection(n: int, classes: int) -> Path:
    folder = cache_root() / "bench" / f"review-{n}-{classes}"
    if not (folder / "result" / "discover.json").exists():
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        with mock.patch.dict(os.environ, HYPGCD_CACHE=str(folder / "cache")):
            _collect(folder, n, classes)
    return folder


_TIMED = """async ([hash, key, pictures]) => {
  const frame = () => new Promise(resolve => requestAnimationFrame(() => setTimeout(resolve)));
  const blank = () => [...document.querySelectorAll(".tile img")].some(image =>
    image.getBoundingClientRect().top < innerHeight - 100 && !image.naturalWidth);
  const start = performance.now(), idle = new Promise(resolve => new MutationObserver(() =>
    document.body.ariaBusy === "false" && resolve()).observe(document.body, {attributes: true}));
  if (hash) location.hash = hash;
  else document.body.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true}));
  await idle;
  do await frame(); while (pictures && blank());
  return (performance.now() - start) / 1000;
}"""
_SCROLLED = """async () => {
  const grid = document.querySelector(".grid"), times = [];
  for (let i = 0; i < 240; i++) {
    times.push(await new Promise(requestAnimationFrame) / 1000);
    grid.scrollTop += 40;
  }
  return times;
}"""


def _row(work: str, seconds: Any, most: float | None = None, quantile: float = 0.5) -> str:
    target = f" (target: {most:g} s)" if most else ""
    return (
        f"{work}: {np.quantile(seconds, quantile):.3g} s, at worst {np.max(seconds):.3g} s{target}"
    )


def _act(page: Any, keys: list[str], repeats: int) -> list[float]:
    """Press some keys and time the last, then time undoing it."""
    seconds = []
    for _ in range(repeats):
        for key in keys[:-1]:
            page.keyboard.press(key)
        page.wait_for_timeout(200)
        seconds += [page.evaluate(_TIMED, [None, key, False]) for key in (keys[-1], "z")]
    return seconds


def _measure(page: Any, repeats: int) -> list[str]:
    groups = page.evaluate("import('./page/server.js').then(({app}) => app.state.groups)")
    groups = sorted(groups, key=lambda group: -group["size"])
    largest, typical = groups[0], groups[len(groups) // 2]

    def show(group: dict[str, Any] | None, pictures: bool = True) -> Any:
        address = f"#photos?group={quote(group['name'])}" if group else "#photos?only=unreviewed"
        return page.evaluate(_TIMED, [address, None, pictures])

    opening = [show(group) for group in groups[:repeats][::-1]]
    rows = [_row("Open one of the largest groups, until its thumbnails show", opening, 1)]
    one = _act(page, ["ArrowRight", "x"], repeats)
    rows += [
        _row(f"Decide about a photo, or undo that, in a group of {largest['size']:,}", one, 0.1)
    ]
    show(typical)
    whole = _act(page, ["a", "c"], repeats)
    rows += [_row(f"Confirm a group of {typical['size']:,}, or undo that", whole, 0.1)]
    rows += [_row("Open all unreviewed photos", [show(None)], 1)]
    one = _act(page, ["ArrowRight", "x"], repeats)
    rows += [_row("Decide about a photo, or undo that, among those", one, 0.1)]
    frames = np.diff(page.evaluate(_SCROLLED))
    return [*rows, _row("A frame while scrolling them, 95th percentile", frames, 0.034, 0.95)]


def measure_review(n: int, classes: int, repeats: int) -> list[str]:
    """Time the review of `n` generated photos."""
    kept = _collection(n, classes)
    with chromium() as browser, tempfile.TemporaryDirectory(dir=kept) as folder:
        result = shutil.copytree(kept / "result", Path(folder), dirs_exist_ok=True)
        cache = shutil.copytree(kept / "cache", result / "cache")
        with mock.patch.dict(os.environ, HYPGCD_CACHE=str(cache)):
            start = time.perf_counter()
            with served(result) as address:
                page = browser.new_page(viewport={"width": 1440, "height": 900})
                page.set_default_timeout(600_000)
                page.goto(address)
                page.wait_for_selector("body[aria-busy=false] .group")
                rows = [_row("Start, until the groups show", [time.perf_counter() - start])]
                rows += _measure(page, repeats)
                start = time.perf_counter()
                page.click("#learn")
                page.wait_for_selector("#news:not([hidden])")
                rows.append(_row("Refit, and write the result", [time.perf_counter() - start]))
    return rows


if __name__ == "__main__":
    photos = int(sys.argv[1]) if sys.argv[1:] else 100_000
    print(*measure_review(photos, max(10, photos // 1000), 7), sep="\n")
