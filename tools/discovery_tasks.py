"""The collections, the tasks drawn from them, and the scores of `CategoryDiscovery`.

A collection is an `.npz` file of features, such as `make_features.py` writes. The files are sought
under the folders that the user names.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from hypgcd.cluster.metrics import best_matching, contingency

DEVELOPMENT = (
    "caltech",
    "cifar10",
    "clothing",
    "fashion",
    "grocery",
    "omniglot",
    "signs",
    "trap",
    "trash",
)
UNSEEN = ("flowers", "plankton", "seedlings")
# These come with the benchmarks' labels alone. The cars are unseen.
BENCHMARKS = {
    "birds": "birds-small-112",
    "cifar100": "cifar100-small-112",
    "cars": "cars-small-112",
}
# These were made from their images by `make_features.py`, so they have layer summaries.
SUMMARISED = ("birds-cut", "caltech", "cifar10", "clothing-cut", "fashion", "grocery-cut")
SUMMARISED += (
    "omniglot",
    "signs-cut",
    "trap-cut",
    "trash",
    "flowers-cut",
    "plankton-cut",
    "seedlings",
)
REGIMES = ("half", "few", "none", "closed", "dominant")
SPARSE_REGIMES = ("one", "small", "small few")  # the fit draws tasks of these kinds in its own way


class Task(NamedTuple):
    """Embeddings, their labels or -1, their true classes and their bursts."""

    X: np.ndarray
    y: np.ndarray
    truth: np.ndarray
    burst: np.ndarray

    @property
    def scored(self) -> np.ndarray:
        """Which rows count: those that share no burst with a labelled one."""
        return ~np.isin(self.burst, self.burst[self.y >= 0])

    def right(self, predicted: np.ndarray, known: np.ndarray | None = None) -> np.ndarray:
        """Tell which scored rows have their known name, or the new group matched to their class."""
        truth, predicted = self.truth[self.scored], predicted[self.scored]
        known = self.y[self.y >= 0] if known is None else known
        right = np.isin(truth, known) & (predicted == truth)
        new = ~np.isin(truth, known) & ~np.isin(predicted, known)
        shape = truth.max() + 1, predicted.max() + 1
        classes, groups = best_matching(contingency(truth[new], predicted[new], shape))
        matched = np.full(shape[0], -1)
        matched[classes] = groups
        return right | (new & (matched[truth] == predicted))


def load(name: str, folders: list[Path]) -> dict[str, np.ndarray]:
    """Return the arrays of a collection."""
    file = f"{BENCHMARKS.get(name, name)}.npz"
    paths = [path for folder in folders for path in folder.rglob(file)]
    if not paths:
        raise SystemExit(f"None of the folders holds {file}.")
    data = dict(np.load(paths[0]))
    return {"burst": np.arange(len(data["X"]))} | data | {"X": data["X"].astype("f")}


def draw_labels(truth: np.ndarray, burst: np.ndarray, rng: np.random.Generator) -> dict:
    """Return `y_half` and `y_few`."""
    half, few = np.full((2, len(truth)), -1)
    commonest = np.argsort(-np.bincount(truth), kind="stable")
    for c in rng.permutation(commonest)[: len(commonest) // 2]:
        bursts = rng.permutation(np.unique(burst[truth == c]))
        half[np.isin(burst, bursts[: len(bursts) // 2])] = c
    for c in commonest[: len(commonest) // 2]:
        few[rng.permutation(np.flatnonzero(truth == c))[:5]] = c
    return {"y_half": half, "y_few": few}


def few_labels(task: Task, classes: np.ndarray, each: int, rng: np.random.Generator) -> Task:
    """Label `each` rows of each class, from at most half of its bursts."""
    y = np.full(len(task.y), -1)
    for c in classes:
        members = task.truth == c
        bursts = rng.permutation(np.unique(task.burst[members]))
        chosen = bursts[: np.clip(len(bursts) // 2, 1, each)]
        y[rng.permutation(np.flatnonzero(members & np.isin(task.burst, chosen)))[:each]] = c
    return task._replace(y=y)


def unlabelled(data: dict[str, np.ndarray], rows: np.ndarray | slice = slice(None)) -> Task:
    """Return some rows of a collection, without labels."""
    truth = data["truth"][rows].astype(int)
    return Task(data["X"][rows], np.full(len(truth), -1), truth, data["burst"][rows])


def draw(data: dict[str, np.ndarray], regime: str, seed: int) -> Task | None:
    """Return a regime's task, or None if the collection has no class large enough to dominate."""
    rng, truth = np.random.default_rng(seed), data["truth"]
    commonest = np.argsort(-np.bincount(truth), kind="stable")[:12]
    if regime == "none":
        return unlabelled(data)
    if regime == "one":
        return few_labels(unlabelled(data), rng.choice(commonest, 1), 20, rng)
    if regime in ("small", "small few"):
        k, each, known = (20, 5, 0) if regime == "small" else (8, 15, 4)
        firsts = rng.permutation(np.unique(data["burst"], return_index=True)[1])
        classes = np.argsort(-np.bincount(truth), kind="stable")[:k]
        task = unlabelled(
            data, np.concatenate([firsts[truth[firsts] == c][:each] for c in classes])
        )
        return few_labels(task, classes[:known], 3, rng)
    if regime == "closed":
        return few_labels(unlabelled(data, np.isin(truth, commonest)), commonest, 10, rng)
    if regime != "dominant":
        return unlabelled(data)._replace(y=data.get(f"y_{regime}", data.get("y")).astype(int))
    largest = np.flatnonzero(truth == commonest[0])
    if len(largest) < 140:
        return None
    small = rng.permutation(commonest[1:])[:6]
    rows = [rng.permutation(np.flatnonzero(truth == c))[: len(largest) // 14] for c in small]
    task = unlabelled(data, np.concatenate([largest, *rows]))
    return few_labels(task, np.r_[commonest[0], small[:3]], 5, rng)
