"""Fit the weights of `CategoryDiscovery` on simulated tasks: fit_discovery.py FOLDER...

The folders hold the development collections of `discovery_tasks.py`; the unseen ones are not read.
The weights go to hypgcd/discovery/weights.json. Raise the revision of `discovery` in
params/revisions.yaml afterwards, and run `measure_discovery.py`.
"""

import json
import sys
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
from hypgcd.discovery.counting import Candidate, balances, choose, descents
from hypgcd.discovery.grouping import consensus, set_up
from hypgcd.discovery.judging import default_bound
from hypgcd.discovery.settings import WEIGHTS, WEIGHTS_FILE, log_odds

RUNS = 4  # for each task
NEARLY_BEST = 0.025  # a candidate that is so much less accurate counts 1/e as much as the best
LIKELIHOOD = 0.004  # its weight beside the accuracy that is lost; it keeps the weights finite


class Trial(NamedTuple):
    """A task with its weight and its candidates."""

    task: Task
    weight: float
    found: list[Candidate]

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


def fit_count(trials: list[Trial]) -> dict[str, float]:
    """Fit the conditional logit model of which candidate is the most accurate.

    The likelihood gives a start. The weights then minimise the accuracy that the choice loses,
    and are scaled back to where the scores are the likeliest log odds.
    """
    tables = [np.array([list(c.features.values()) for c in trial.found]) for trial in trials]
    scales = np.concatenate(tables).std(0)
    regrets = [accuracy.max() - accuracy for accuracy in map(Trial.accuracies, trials)]
    shares = np.array([trial.weight for trial in trials]) / sum(trial.weight for trial in trials)

    def loss(weights: np.ndarray, of_regret: float) -> tuple[float, np.ndarray]:
        value, gradient = 0.0, np.zeros(len(weights))
        for share, table, regret in zip(shares, tables, regrets, strict=True):
            logs, target = log_softmax(table / scales @ weights), softmax(-regret / NEARLY_BEST)
            p = np.exp(logs)
            value += share * (of_regret * p @ regret - target @ logs)
            gradient += share * (of_regret * p * (regret - p @ regret) + p - target) @ table
        return value, gradient / scales

    start = minimize(loss, np.zeros(len(scales)), (0,), jac=True).x
    weights = minimize(loss, start, (1 / LIKELIHOOD,), jac=True).x
    weights *= minimize_scalar(lambda factor: loss(factor * weights, 0)[0], bounds=(0.01, 2)).x
    return dict(zip(trials[0].found[0].features, (weights / scales).round(3).tolist(), strict=True))


def answers(trial: Trial) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """Return the features of the scored rows' answers, and whether each is right."""
    best, runs = choose(trial.found, RUNS, np.random.default_rng(0))
    partition = consensus(best.problem, runs)
    features = confidence_features(best.problem, partition)
    scored = {name: column[trial.task.scored] for name, column in features.items()}
    return scored, trial.right(partition.groups)


def fit_confidence(trials: list[Trial], features: list[dict], outcomes: list) -> dict[str, float]:
    """Fit the logistic regression of whether an answer is right."""
    X = np.concatenate([np.column_stack(list(columns.values())) for columns in features])
    pairs = zip(trials, outcomes, strict=True)
    weights = [np.full(len(right), trial.weight / len(right)) for trial, right in pairs]
    model = LogisticRegression(C=30, fit_intercept=False, solver="newton-cholesky")
    model.fit(X, np.concatenate(outcomes), np.concatenate(weights))
    return dict(zip(features[0], model.coef_[0].round(3).tolist(), strict=True))


def fit_interval(trials: list[Trial], features: list[dict], outcomes: list) -> dict[str, float]:
    """Return the quantiles of the error in the estimated precision."""
    errors = []
    for trial, columns, right in zip(trials, features, outcomes, strict=True):
        if (named := columns["known"]).any():
            sure = expit(log_odds("confidence", columns))[named]
            error = right[named].mean() - sure.mean()
            errors.append(error / error_scale(sure, trial.found[0].problem.n_known))
    # A little wider than 90%, since the confidence was fitted on these same tasks.
    low, high = np.quantile(errors, [0.04, 0.96]).round(3).tolist()
    return {"low": low, "high": high}


def fit(trials: list[Trial]) -> None:
    """Fit the three models in turn, since each depends on those before it, and store them."""
    WEIGHTS["count"] = fit_count(trials)
    features, outcomes = zip(*map(answers, trials), strict=True)
    WEIGHTS["confidence"] = fit_confidence(trials, features, outcomes)
    WEIGHTS["interval"] = fit_interval(trials, features, outcomes)
    Path(WEIGHTS_FILE).write_text(json.dumps(WEIGHTS, indent=1) + "\n")


if __name__ == "__main__":
    drawn = tasks([Path(folder) for folder in sys.argv[1:]])
    fit([try_out(task, weight) for _, task, weight in drawn if task.scored.sum() >= 15])
