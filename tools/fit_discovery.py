"""Fit the weights of `CategoryDiscovery` on simulated tasks: fit_discovery.py FOLDER...

The folders hold the development collections of `discovery_tasks.py`; the unseen ones are not read.
The weights go to hypgcd/discovery/weights.json. Raise the revision of `discovery` in
params/revisions.yaml afterwards, and run `measure_discovery.py`.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from discovery_tasks import DEVELOPMENT, REGIMES, Task, draw, few_labels, load, unlabelled
from scipy.special import expit
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression

from hypgcd.discovery.auditing import error_scale
from hypgcd.discovery.confidence import confidence_features
from hypgcd.discovery.counting import Survey, default_bound, runs_at, score_counts, survey
from hypgcd.discovery.grouping import Problem, consensus, pose
from hypgcd.discovery.settings import WEIGHTS, WEIGHTS_FILE, log_odds
from hypgcd.discovery.space import toy_collection

SIMULATED, TOYS, RUNS = 20, 30, 3  # tasks for each collection, toy tasks, and runs for each task
REGIME_WEIGHT = 4  # of a whole collection's task in the fit, beside 1 for any other
MOST_REGRET = 0.08  # a level's weight is the accuracy that a wrong decision there loses, up to this


def label_at_random(task: Task, classes: np.ndarray, rng: np.random.Generator) -> Task:
    """Label none, some or all of the classes: a few rows of each, or a share of the bursts."""
    known = classes[: round(len(classes) * rng.choice([0, 0, 0.3, 0.5, 0.5, 0.8, 1, 1]))]
    amount = rng.choice([1, 3, 5, 5, 10, 10, 0.2, 0.5, 0.5, 0.5])
    if amount >= 1:
        return few_labels(task, known, int(amount), rng)
    shown = (rng.random(task.burst.max() + 1) < amount)[task.burst] & np.isin(task.truth, known)
    return task._replace(y=np.where(shown, task.truth, -1))


def simulate(data: dict[str, np.ndarray], rng: np.random.Generator) -> Task:
    """Draw some classes, in their own sizes, with a long tail, or with one that dominates."""
    counts = np.bincount(data["truth"])
    shape = rng.choice(["natural", "natural", "tail", "dominant"])
    k = rng.integers(4, 10) if shape == "dominant" else int(np.exp(rng.uniform(1.6, 5)))
    classes = rng.permutation(np.flatnonzero(counts >= 8))[:k]
    sizes = counts[classes]
    if shape != "natural":
        classes = classes[np.argsort(-sizes)]
        tail = np.geomspace(1, 0.08, len(classes))
        rest = np.r_[1, np.full(len(classes) - 1, rng.uniform(0.3, 1) / len(classes))]
        sizes = np.maximum(sizes.max() * (tail if shape == "tail" else rest), 6)
    sizes = np.maximum(
        sizes * min(1, rng.choice([500, 1500, 3000]) / sizes.sum()), sizes.clip(0, 12)
    )
    by_burst = np.argsort(rng.permutation(data["burst"].max() + 1)[data["burst"]], kind="stable")
    rows = [
        by_burst[data["truth"][by_burst] == c][: int(size)]
        for c, size in zip(classes, sizes, strict=True)
    ]
    order = classes if rng.random() < 0.7 else rng.permutation(classes)
    return label_at_random(unlabelled(data, np.concatenate(rows)), order, rng)


def tasks(folders: list[Path]) -> Iterator[tuple[Task, float]]:
    """Yield the tasks, each with its weight."""
    rng = np.random.default_rng(0)
    collections = {name: load(name, folders) for name in (*DEVELOPMENT, "birds", "cifar100")}
    for name in DEVELOPMENT:
        for regime in (*REGIMES, "dominant"):
            if task := draw(collections[name], regime, rng.integers(100, 10**6)):
                yield task, REGIME_WEIGHT
    for name in ("birds", "cifar100"):
        yield draw(collections[name], "half", 0), REGIME_WEIGHT
    X, truth = load_digits(return_X_y=True)
    collections["digits"] = {"X": X, "truth": truth, "burst": np.arange(len(X))}
    for data in collections.values():
        for _ in range(SIMULATED):
            yield simulate(data, rng), 1
    for seed in range(TOYS):
        k = rng.integers(2, 16)
        sizes = [rng.choice([8, 20, 60])] * k
        X, y, truth = toy_collection(sizes, 0, rng.uniform(0.3, 1.6), rng.choice([0, 2]), seed)
        yield label_at_random(Task(X, y, truth, np.arange(len(y))), np.arange(k), rng), 1


class Trial(NamedTuple):
    """A task with its weight, its problem and its descents."""

    task: Task
    weight: float
    problem: Problem
    found: Survey

    def right(self, groups: np.ndarray) -> np.ndarray:
        """Tell which scored rows are right in these groups."""
        known = np.unique(self.task.y[self.task.y >= 0])
        ids = np.r_[known, self.task.truth.max() + 1 + np.arange(groups.max() + 1)]
        return self.task.right(ids[groups])


def try_out(task: Task, weight: float) -> Trial:
    """Run the descents of a task, without telling its bursts."""
    rng = np.random.default_rng(0)
    y = np.where(task.y < 0, -1, np.searchsorted(np.unique(task.y[task.y >= 0]), task.y))
    problem = pose(task.X, y, np.arange(len(y)), rng)
    return Trial(task, weight, problem, survey(problem, default_bound(problem), RUNS, rng))


def regression(features: list[dict], outcomes: list, weights: list) -> dict[str, float]:
    """Return the weights of a logistic regression, by name; each list has an entry a task."""
    X = np.concatenate([np.column_stack(list(columns.values())) for columns in features])
    model = LogisticRegression(C=30, fit_intercept=False, solver="newton-cholesky")
    model.fit(X, np.concatenate(outcomes), np.concatenate(weights))
    return dict(zip(features[0], model.coef_[0].round(3).tolist(), strict=True))


def fit_count(trials: list[Trial]) -> dict[str, float]:
    """Learn whether a level has more groups than the most accurate level of its task."""
    features, outcomes, weights = [], [], []
    for trial in trials:
        runs = [[trial.right(level).mean() for level in run] for run in trial.found.groups]
        accuracy = np.mean(runs, axis=0)
        too_many = np.arange(len(accuracy) - 1) < accuracy.argmax()
        regret = accuracy.max() - np.where(too_many, accuracy[:-1], accuracy[1:])
        columns = trial.found.features.items()
        features.append({name: column[:-1] for name, column in columns if name != "silhouette"})
        outcomes.append(too_many)
        weights.append(trial.weight * (regret / MOST_REGRET).clip(max=1))
    return regression(features, outcomes, weights)


def answers(trial: Trial) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """Return the features of the scored rows' answers, and whether each is right."""
    rng = np.random.default_rng(0)
    scores = score_counts(trial.found, trial.found.counts[0])
    runs = runs_at(trial.problem, trial.found, max(scores, key=scores.get), rng)
    partition = consensus(trial.problem, runs)
    features = confidence_features(trial.problem, partition)
    scored = {name: column[trial.task.scored] for name, column in features.items()}
    return scored, trial.right(partition.groups)


def fit_interval(trials: list[Trial], features: list[dict], outcomes: list) -> dict[str, float]:
    """Return the quantiles of the error in the estimated precision."""
    errors = []
    for trial, columns, right in zip(trials, features, outcomes, strict=True):
        if (named := columns["known"]).any():
            sure = expit(log_odds("confidence", columns))[named]
            error = right[named].mean() - sure.mean()
            errors.append(error / error_scale(sure, trial.problem.n_known))
    # A little wider than 90%, since the confidence was fitted on these same tasks.
    low, high = np.quantile(errors, [0.04, 0.96]).round(3).tolist()
    return {"low": low, "high": high}


def fit(trials: list[Trial]) -> None:
    """Fit the three models in turn, since each depends on those before it, and store them."""
    WEIGHTS["count"] = fit_count(trials)
    features, outcomes = zip(*map(answers, trials), strict=True)
    pairs = zip(trials, outcomes, strict=True)
    weights = [np.full(len(right), trial.weight / len(right)) for trial, right in pairs]
    WEIGHTS["confidence"] = regression(features, outcomes, weights)
    WEIGHTS["interval"] = fit_interval(trials, features, outcomes)
    Path(WEIGHTS_FILE).write_text(json.dumps(WEIGHTS, indent=1) + "\n")


if __name__ == "__main__":
    drawn = tasks([Path(folder) for folder in sys.argv[1:]])
    fit([try_out(task, weight) for task, weight in drawn if task.scored.sum() >= 15])
