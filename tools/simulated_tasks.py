"""The tasks that `fit_discovery.py` learns from, drawn from the development collections."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from discovery_tasks import (
    DEVELOPMENT,
    REGIMES,
    Task,
    draw,
    draw_labels,
    few_labels,
    load,
    unlabelled,
)
from sklearn.datasets import load_digits

from hypgcd.discovery.space import toy_collection

SIMULATED, TOYS = 20, 140  # tasks for each collection, and toy tasks
WHOLE = 4  # the weight of a whole collection's task in the fit, beside 1 for any other
UNTIDY = ("clothing", "grocery", "signs", "trap")  # the most like users' own, so they count twice
MANY_CLASSES = ("birds", "birds-base-224", "cifar100")


def label_at_random(task: Task, classes: np.ndarray, rng: np.random.Generator) -> Task:
    """Label none, some or all of the classes: a few rows of each, or a share of the bursts."""
    known = classes[: round(len(classes) * rng.choice([0, 0, 0.3, 0.5, 0.5, 0.5, 0.8, 1, 1]))]
    amount = rng.choice([1, 3, 5, 5, 5, 10, 10, 0.2, 0.5, 0.5, 0.5])
    if amount >= 1:
        return few_labels(task, known, int(amount), rng)
    shown = (rng.random(task.burst.max() + 1) < amount)[task.burst] & np.isin(task.truth, known)
    return task._replace(y=np.where(shown, task.truth, -1))


def whole_bursts(
    data: dict[str, np.ndarray], classes: np.ndarray, sizes: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Return so many rows of each class, taken from random bursts in turn."""
    by_burst = np.argsort(rng.permutation(data["burst"].max() + 1)[data["burst"]], kind="stable")
    pairs = zip(classes, sizes, strict=True)
    return np.concatenate([by_burst[data["truth"][by_burst] == c][: int(n)] for c, n in pairs])


def simulate(data: dict[str, np.ndarray], rng: np.random.Generator) -> Task:
    """Draw some classes, in their own sizes, with a long tail, or with one that dominates."""
    counts = np.bincount(data["truth"])
    shape = rng.choice(["natural", "tail", "dominant"], p=[0.5, 0.3, 0.2])
    k = rng.integers(4, 10) if shape == "dominant" else int(np.exp(rng.uniform(1.6, 4.8)))
    classes = rng.permutation(np.flatnonzero(counts >= 8))[:k]
    classes = classes[np.argsort(-counts[classes], kind="stable")]
    sizes = counts[classes]
    if shape != "natural":
        tail = np.geomspace(1, rng.uniform(0.02, 0.15), len(classes))
        rest = np.r_[1, np.full(len(classes) - 1, rng.uniform(0.3, 1) / len(classes))]
        sizes = np.maximum(sizes.max() * (tail if shape == "tail" else rest), 4)
    shrunk = sizes * min(1, rng.choice([500, 1000, 2000]) / sizes.sum())
    rows = whole_bursts(data, classes, np.maximum(shrunk, sizes.clip(0, 12)), rng)
    order = classes if rng.random() < 0.6 else rng.permutation(classes)
    return label_at_random(unlabelled(data, rows), order, rng)


def small(data: dict[str, np.ndarray], rng: np.random.Generator) -> Task:
    """Draw at most 400 rows without labels: a few large classes, or many of a few rows each."""
    counts = np.bincount(data["truth"])
    size = np.exp(rng.uniform(np.log(4), np.log(min(60, counts.max()))))
    k = int(np.clip(np.exp(rng.uniform(np.log(40), np.log(400))) / size, 2, None))
    classes = rng.permutation(np.flatnonzero(counts >= size / 2))[:k]
    sizes = size * np.exp(rng.choice([0, 0.5]) * rng.normal(size=len(classes)))
    return unlabelled(data, whole_bursts(data, classes, sizes + 1, rng))


def small_labelled(data: dict[str, np.ndarray], rng: np.random.Generator) -> Task:
    """Draw about 50 to 400 rows, and label some or all of their classes."""
    counts, n = np.bincount(data["truth"]), np.exp(rng.uniform(np.log(50), np.log(400)))
    k = int(np.exp(rng.uniform(np.log(4), np.log(n / 7))))
    classes = rng.permutation(np.flatnonzero(counts >= np.clip(n / k / 2, 8, np.median(counts))))[
        :k
    ]
    shares = np.geomspace(1, rng.choice([0.1, 0.5]), len(classes))
    shares[0] *= rng.choice([1, k], p=[0.8, 0.2])
    task = unlabelled(data, whole_bursts(data, classes, (n * shares / shares.sum()).clip(5), rng))
    while (labelled := label_at_random(task, rng.permutation(classes), rng)).y.max() < 0:
        pass
    return labelled


def lopsided(data: dict[str, np.ndarray], rng: np.random.Generator) -> Task:
    """Label one to three classes, or give one class many labels and some others very few."""
    task = simulate(data, rng)
    first, *others = rng.permutation(np.unique(task.truth))
    if rng.random() < 0.3:
        first, others = task.truth[0], np.setdiff1d([first, *others], task.truth[0])
    each = rng.choice([3, 10, 30, 60])
    uneven = rng.random() < 0.3
    others = others[: rng.integers(1, len(others) + 1) if uneven else rng.choice([0, 0, 1, 1, 2])]
    rest = few_labels(task, others, rng.integers(2, 5) if uneven else each, rng)
    return task._replace(y=np.maximum(rest.y, few_labels(task, [first], each, rng).y))


def toy(rng: np.random.Generator) -> Task:
    """Draw Gaussian classes, which overlap in 32 dimensions, or lie apart in any number."""
    k = int(np.exp(rng.uniform(0.7, 3.7)))
    sizes = rng.choice([10, 20, 50]) * np.exp(rng.choice([0, 0, 0.7]) * rng.normal(size=k))
    noise, nuisance = rng.uniform(0.3, 1.5), rng.choice([0, 2, 8])
    X, y, truth = toy_collection(sizes.astype(int) + 3, 0, noise, nuisance, rng.integers(100, 999))
    if rng.random() < 0.6:
        d = rng.choice([2, 2, 3, 5, 10, 20, 64])
        centres = rng.uniform(0, rng.choice([8, 16, 32]) * k ** (1 / d), (k, d))
        X = centres[truth] + noise * rng.normal(size=(len(y), d))
    return label_at_random(Task(X, y, truth, np.arange(len(y))), np.arange(k), rng)


def tasks(folders: list[Path]) -> Iterator[tuple[str, Task, float]]:
    """Yield each task's collection, the task, and its weight."""
    rng = np.random.default_rng(0)
    found = {name: load(name, folders) for name in (*DEVELOPMENT, *MANY_CLASSES)}
    for name in DEVELOPMENT:
        data = found[name]
        relabelled = [data | draw_labels(data["truth"], data["burst"], rng) for _ in range(2)]
        cases = [(data, regime) for regime in (*REGIMES, "closed", "dominant")]
        cases += [(other, regime) for other in relabelled for regime in ("half", "few")]
        for labelled, regime in cases:
            if task := draw(labelled, regime, rng.integers(100, 10**6)):
                draws = 1 + (regime == "none")  # which has no labels to draw again
                yield f"{name}/{regime}", task, WHOLE * draws * (1 + (name in UNTIDY))
    for name in MANY_CLASSES:
        truth = found[name]["truth"]
        for each in (0, 5, 15):  # labels for each known class
            classes = rng.permutation(np.unique(truth))[: rng.integers(40, 80)]
            task = unlabelled(found[name], np.isin(truth, classes))
            known = classes[: len(classes) // 2 if each else 0]
            yield f"{name}/{each} labels", few_labels(task, known, each, rng), WHOLE
    for name in ("birds", "cifar100"):
        yield f"{name}/benchmark", draw(found[name], "half", 0), WHOLE
    X, truth = load_digits(return_X_y=True)
    found["digits"] = {"X": X, "truth": truth, "burst": np.arange(len(X))}
    for name, data in found.items():
        for _ in range(SIMULATED):
            yield name, simulate(data, rng), 1
    for _ in range(TOYS):
        yield "toy", toy(rng), 1
    for name, data in found.items():
        for _ in range(SIMULATED):
            yield f"{name}/small", small(data, rng), 1
            yield f"{name}/lopsided", lopsided(data, rng), 1
    for name, data in found.items():
        for _ in range(2 * SIMULATED):
            yield f"{name}/small, labelled", small_labelled(data, rng), 1
    for seed in range(TOYS):
        X, _, truth = toy_collection([100] * 30, 0, rng.uniform(0.5, 1.4), rng.choice([0, 4]), seed)
        data = {"X": X, "truth": truth, "burst": np.arange(len(X))}
        yield "toy/small, labelled", small_labelled(data, rng), 1
