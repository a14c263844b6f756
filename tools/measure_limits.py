"""Measure the frozen pass under load, curved distances, and K-Means on a million points.

Usage: python tools/measure_limits.py load|scale. Both need the birds, and `scale` 2 GB of memory.
The record goes to outputs/bench/.
"""

import contextlib
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import geoopt
import numpy as np
import torch
from PIL import Image
from torch import Tensor

from hypgcd import KMeans
from hypgcd.backbone.network import load_backbone
from hypgcd.basics import write_json
from hypgcd.bench.command import describe, hardware
from hypgcd.bench.frozen import first_run
from hypgcd.bench.harness import Row, median_seconds, peak_memory, row
from hypgcd.data.datasets import load_dataset
from hypgcd.devices import usable_cores
from hypgcd.geometry import Euclidean, Geometry, Lorentz, Poincare
from hypgcd.threads import n_workers

KAPPA, RADIUS = 0.05, 2.3  # the thesis's curvature and clipping radius
SPACES = [Euclidean(), Lorentz(KAPPA), Poincare(KAPPA)]


@contextlib.contextmanager
def busy_neighbours() -> Iterator[None]:
    """Keep one spinning process for each core while the block runs."""
    command = [sys.executable, "-c", "import os\np = os.getppid()\nwhile os.getppid() == p: pass"]
    with contextlib.ExitStack() as stack:
        for _ in range(usable_cores()):
            stack.callback(stack.enter_context(subprocess.Popen(command)).kill)
        yield


def photographs(folder: Path, n: int, size: tuple[int, int]) -> list[Path]:
    """Write n different JPEGs of coloured clouds, with enough grain to be a camera's size."""
    rng = np.random.default_rng(0)
    clouds = Image.fromarray(rng.integers(30, 226, (12, 16, 3), np.uint8)).resize(size)
    grain = rng.integers(0, 16, (size[1], size[0], 1), np.uint8)
    paths = [folder / f"{size[0]}-{i}.jpg" for i in range(n)]
    for i, path in enumerate(paths):
        pixels = np.roll(np.asarray(clouds), i * size[0] // n, 1) + grain
        Image.fromarray(pixels).save(path, quality=92)
    return paths


def load(n: int = 256) -> list[Row]:
    """Time large files, and a machine whose every core has other work, against the plain case."""
    backbone = load_backbone("facebook/dinov2-small", 224, 0)

    def timed(files: list[Path]) -> tuple[float, float]:
        start, used = time.perf_counter(), time.process_time()
        first_run(backbone, files, "cpu")
        seconds = time.perf_counter() - start
        return seconds / len(files), (time.process_time() - used) / seconds / n_workers()

    birds = [Path(name) for name in load_dataset("birds").train.names[:n]]
    plain, _ = timed(birds)
    with tempfile.TemporaryDirectory() as folder:
        slow, share = timed(photographs(Path(folder), n // 4, (6000, 4000)))
    with busy_neighbours():
        busy, _ = timed(birds)
    return [
        row("ViT-S/14: a 24-megapixel JPEG", "ours on small files", slow, plain, cores_busy=share),
        row("ViT-S/14: beside a busy program on each core", "ours when idle", busy, plain),
    ]


def curved(X: Tensor, k: int = 200) -> Iterator[Row]:
    """Time a round in each geometry, with its share of checking and lifting the points."""

    def fit(geometry: Geometry, x: Tensor) -> int:
        return int(KMeans(k, geometry, max_iter=10, init=x[:k]).fit(x).n_iter_)

    programs = [partial(fit, g, g.embed(RADIUS * X)) for g in SPACES]
    times = median_seconds(*programs, repeats=7)
    flat, *others = (seconds / run() for seconds, run in zip(times, programs, strict=True))
    for g, seconds in zip(SPACES[1:], others, strict=True):
        yield row(f"{type(g).__name__} K-Means, one round", "our Euclidean", seconds, flat)


def both_passes(pairwise: Callable[[Tensor, Tensor], Tensor], x: Tensor) -> Tensor:
    """Return all distances between the two halves of x, after a backward pass."""
    table = pairwise(*(half.clone().requires_grad_() for half in x.chunk(2)))
    table.sum().backward()
    return table.detach()


def distances(geometry: Geometry, n: int = 256, calls: int = 10) -> Row:
    """Time a table of distances and its gradients; geoopt must broadcast to (n, n, d)."""
    directions = torch.randn(2 * n, n, generator=torch.Generator().manual_seed(0))
    x = geometry.embed(RADIUS * torch.nn.functional.normalize(directions))
    manifold, same = geoopt.PoincareBall(KAPPA), x
    if isinstance(geometry, Lorentz):
        manifold, same = geoopt.Lorentz(1 / KAPPA), geometry.lift(x)
    ours = partial(both_passes, geometry.pairwise, x)
    peer = partial(both_passes, lambda a, b: manifold.dist(a[:, None], b[None]), same)
    difference = float((ours() - peer()).abs().max())
    own, theirs = median_seconds(lambda: [ours() for _ in range(calls)], peer, repeats=7)
    work = f"{type(geometry).__name__} distances and gradients, {n} × {n} × {n}"
    return row(work, "geoopt", own / calls, theirs, largest_difference=difference)


def noisy_copies(X: Tensor, n: int, dim: int) -> Tensor:
    """Return n noisy unit vectors like the rows of X, made a block at a time."""
    draw, sample = torch.Generator().manual_seed(0), torch.empty(n, dim)
    source = X @ torch.randn(X.shape[1], dim, generator=draw)
    for block in sample.split(4096):
        block.normal_(std=0.3, generator=draw)
        block += source[torch.randint(len(X), (len(block),), generator=draw)]
        block /= block.norm(dim=1, keepdim=True)
    return sample


def scale(n: int = 1_000_000, k: int = 1000) -> list[Row]:
    """Time a round on n points against half of them; the memory covers seeding in every space."""
    features = np.load(Path(os.environ["HYPGCD_DATA"], "features", "birds-base-224.npz"))["X"]
    order = torch.randperm(len(features), generator=torch.Generator().manual_seed(0))
    birds = torch.nn.functional.normalize(torch.from_numpy(features).float()[order])
    X, seconds = noisy_copies(birds, n, 256), []  # unit vectors are points of all three spaces

    def round_seconds(geometry: Geometry, x: Tensor) -> float:
        model = KMeans(k, geometry, max_iter=2, init=x[:k])
        (taken,) = median_seconds(lambda: model.fit(x), repeats=1)
        return taken / (model.n_iter_ + 1)  # the last centres are searched too

    def in_every_space() -> None:
        for geometry in SPACES:
            KMeans(k, geometry, n_init=1, max_iter=1, random_state=0).fit(X)
            seconds.append(round_seconds(geometry, X))

    peak, linear = peak_memory(in_every_space), 2 * round_seconds(Euclidean(), X[: n // 2])
    work = f"K-Means, {n:,} × 256, K = {k:,}, one round"
    large = row(work, "2 × ours on half", seconds[0], linear, peak_bytes=peak)
    return [*curved(birds), *map(distances, SPACES[1:]), large]


if __name__ == "__main__":
    rows = {"load": load, "scale": scale}[sys.argv[1]]()
    print(*(f"{result['work']}: {describe(result)}" for result in rows), sep="\n")
    record = {"input": "birds", "rows": rows, "hardware": hardware(), "quick": False}
    write_json(f"outputs/bench/{sys.argv[1]}.json", record)
