"""Fit the weights of `CategoryDiscovery` on simulated tasks: fit_discovery.py FOLDER...

The folders hold the development collections of `discovery_tasks.py`; the unseen ones are not read.
The weights go to hypgcd/discovery/weights.json, which also names each model's features.
Afterwards run `measure_discovery.py`, and raise the revision of `discovery` in
params/revisions.yaml unless you gave `--keep count`: no other weights change a benchmark's score.
"""

import argparse
import json
from pathlib import Path
from typing import NamedTuple

import numpy as np
from discovery_tasks import Task
from scipy.optimize import minimize, minimize_scalar
from scipy.special import expit, log_softmax, softmax
from simulated_tasks import tasks
from sklearn.linear_model import LogisticRegression

from hypgcd.discovery.auditing import error_scale
from hypgcd.discovery.confidence import confidence_features
from hypgcd.discovery.counting import Candidate, balances, choose, descents, stability
from hypgcd.discovery.grouping import consensus, set_up
from hypgcd.discovery.judging import default_bound
from hypgcd.discovery.settings import WEIGHTS, WEIGHTS_FILE, log_odds, mixture
from hypgcd.discovery.space import breadth

RUNS = 4  # for each task
NEARLY_BEST = 0.025  # a candidate that is so much less accurate counts 1/e as much as the best
LIKELIHOOD = 0.004  # its weight beside the accuracy that is lost; it keeps the weights finite


class Trial(NamedTuple):
    """A task with its weight and its candidates."""

    task: Task
    weight: float
    found: list[Candidate]

    def shares(self, model: str) -> dict[str, float]:
        """Return this task's share of each set of weights that belongs with `model`."""
        y = self.found[0].problem.y
        return mixture(model.partition(",")[0], breadth(y), len(y))

    def right(self, groups: np.ndarray) -> np.ndarray:
        """Tell which scored rows are right in these groups."""
        known = np.unique(self.task.y[self.task.y >= 0])
        ids = np.r_[known, self.task.truth.max() + 1 + np.arange(groups.max() + 1)]
        return self.task.right(ids[groups])

    def accuracies(self) -> np.ndarray:
        """Return the accuracy of each candidate."""
        return np.array([np.mean([self.right(run).mean() for run in c.runs]) for c in self.found])


def try_out(task: Task, weight: float) -> Trial:
    """Run the descents of a task, without telling its bursts."""
    rng = np.random.default_rng(0)
    y = np.where(task.y < 0, -1, np.searchsorted(np.unique(task.y[task.y >= 0]), task.y))
    problem = set_up(task.X, y, rng)
    return Trial(task, weight, descents(balances(problem), default_bound(problem), RUNS, rng)[0])


def fit_count(trials: list[Trial], model: str) -> dict[str, float]:
    """Fit a conditional logit model of which candidate is the most accurate.

    The likelihood gives a start. The weights then minimise the accuracy that the choice loses,
    and are scaled back to where the scores are the likeliest log odds. "count" is fitted on its
    own, and the other sets of weights beside it.
    """
    cases = []
    for trial in trials:
        others = {model: 1.0} if model == "count" else trial.shares(model)
        if share := others.pop(model):
            table = np.array([[c.features[name] for name in WEIGHTS[model]] for c in trial.found])
            fixed = np.array([log_odds(others, c.features) for c in trial.found])
            accuracy = trial.accuracies()
            cases.append((trial.weight, share * table, fixed, accuracy.max() - accuracy))
    total = sum(case[0] for case in cases)
    scales = np.concatenate([table - table.mean(0) for _, table, _, _ in cases]).std(0)

    def loss(weights: np.ndarray, of_regret: float) -> tuple[float, np.ndarray]:
        value, gradient = 0.0, np.zeros(len(weights))
        for weight, table, fixed, regret in cases:
            logs = log_softmax(table / scales @ weights + fixed)
            p, target = np.exp(logs), softmax(-regret / NEARLY_BEST)
            value += weight * (of_regret * p @ regret - target @ logs)
            gradient += weight * (of_regret * p * (regret - p @ regret) + p - target) @ table
        return value / total, gradient / scales / total

    start = minimize(loss, np.zeros(len(scales)), (0,), jac=True).x
    weights = minimize(loss, start, (1 / LIKELIHOOD,), jac=True).x
    weights *= minimize_scalar(lambda factor: loss(factor * weights, 0)[0], bounds=(0.01, 2)).x
    return dict(zip(WEIGHTS[model], (weights / scales).round(3).tolist(), strict=True))


def answers(trial: Trial) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """Return the features of the scored rows' answers, and whether each is right."""
    best, runs = choose(trial.found, RUNS, np.random.default_rng(0))
    partition = consensus(best.problem, runs)
    features = confidence_features(best.problem, partition, stability(trial.found))
    scored = {name: column[trial.task.scored] for name, column in features.items()}
    return scored, trial.right(partition.groups)


def fit_confidence(
    trials: list[Trial], features: list[dict], outcomes: list, model: str, only: str | None
) -> dict[str, float]:
    """Fit the logistic regression of whether an answer is right, or `only` one of its weights."""
    names = list(WEIGHTS[model])
    X = np.concatenate([np.column_stack([columns[n] for n in names]) for columns in features])
    shares = [t.weight * t.shares(model)[model] for t in trials]
    sizes = [*map(len, outcomes)]
    right, weights = np.concatenate(outcomes), np.repeat(np.divide(shares, sizes), sizes)
    if only:
        rest, column = X @ [*(WEIGHTS[model] | {only: 0}).values()], X[:, names.index(only)]
        signs = np.where(right, -1, 1)
        best = minimize_scalar(lambda w: weights @ np.logaddexp(0, signs * (rest + w * column)))
        return WEIGHTS[model] | {only: round(float(best.x), 3)}
    regression = LogisticRegression(C=30, fit_intercept=False, solver="newton-cholesky")
    regression.fit(X, right, weights)
    return dict(zip(names, regression.coef_[0].round(3).tolist(), strict=True))


def fit_interval(trials: list[Trial], features: list[dict], outcomes: list) -> dict[str, float]:
    """Return the quantiles of the error in the estimated precision."""
    errors = []
    for trial, columns, right in zip(trials, features, outcomes, strict=True):
        if (named := columns["known"]).any():
            sure = expit(log_odds(trial.shares("confidence"), columns))[named]
            error = right[named].mean() - sure.mean()
            errors.append(error / error_scale(sure, trial.found[0].problem.n_known))
    # A little wider than 90%, since the confidence was fitted on these same tasks.
    low, high = np.quantile(errors, [0.04, 0.96]).round(3).tolist()
    return {"low": low, "high": high}


def fit(trials: list[Trial], keep: list[str], only: str | None) -> None:
    """Fit the models in turn, since each depends on those before it, and store them."""
    for model in ("count", "count, few classes", "count, few rows"):
        if model not in keep:
            WEIGHTS[model] = fit_count(trials, model)
    features, outcomes = zip(*map(answers, trials), strict=True)
    for model in ("confidence", "confidence, few classes", "confidence, few rows"):
        if model not in keep:
            WEIGHTS[model] = fit_confidence(trials, features, outcomes, model, only)
    if "interval" not in keep:
        WEIGHTS["interval"] = fit_interval(trials, features, outcomes)
    Path(WEIGHTS_FILE).write_text(json.dumps(WEIGHTS, indent=1) + "\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--keep", nargs="+", default=[], choices=WEIGHTS, help="models to keep")
    parser.add_argument("--only", help="a feature of the confidence, whose others are kept")
    args = parser.parse_args()
    drawn = ((task, weight) for _, task, weight in tasks(args.folders))
    trials = [try_out(task, weight) for task, weight in drawn if task.scored.sum() >= 15]
    fit(trials, args.keep, args.only)
