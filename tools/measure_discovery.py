"""Measure `CategoryDiscovery` and its peers: measure_discovery.py FOLDER...

The folders hold the collections of `discovery_tasks.py`. The records go to outputs/discovery. A
measurement that is there already is not repeated, so delete the records after changing the model.
"""

import argparse
import time
import warnings
from collections.abc import Iterator
from contextlib import nullcontext
from itertools import product
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
from discovery_tasks import (
    BENCHMARKS,
    DEVELOPMENT,
    REGIMES,
    SPARSE_REGIMES,
    SUMMARISED,
    UNSEEN,
    Task,
    draw,
    draw_labels,
    load,
)
from sklearn.linear_model import LogisticRegression

from hypgcd import CategoryDiscovery, KMeans
from hypgcd.discovery.auditing import precision_range
from hypgcd.discovery.settings import TUNED
from hypgcd.discovery.space import unit

RECORD = Path(__file__).parents[1] / "outputs" / "discovery" / "scores.csv"
KEY = ["collection", "regime", "seed", "variant"]
ROUNDS, QUESTIONS = 5, 24
ABLATIONS = {  # each replaces some of the tuned numbers
    "no whitening": {"shrinkage": 1.0},
    "no votes of neighbours": {"vote": 0},
    "no pull of labels": {"pull": 0},
    "no prior on sizes": {"free_balance": 0, "even_balance": 0, "most_balance": 0, "proportion": 0},
    "no damping of the strongest axes": {"damping": 0},
    "no second balance": {"even_balance": TUNED.free_balance},
}


def calibration_error(sure: np.ndarray, right: np.ndarray) -> float:
    """Return the gap between confidence and accuracy, averaged over ten bins of equal size."""
    bins = np.array_split((sure - right)[np.argsort(sure)], 10)
    return sum(abs(gaps.sum()) for gaps in bins) / len(sure)


def ours(task: Task, seed: int, variant: str) -> dict[str, float]:
    """Fit the estimator, and score its answers, its confidence and its interval."""
    trays = np.random.default_rng(seed).permutation(len(task.y)) // 4
    groups = {"bursts given": task.burst, "mixed trays": trays}.get(variant)
    model = CategoryDiscovery(len(set(task.truth)) if variant == "K given" else "auto", seed)
    start = time.process_time()
    with (
        mock.patch.multiple(TUNED, **ABLATIONS[variant]) if variant in ABLATIONS else nullcontext()
    ):
        model.fit(task.X, task.y, groups)
    right, sure = task.right(model.labels_), model.confidence_[task.scored]
    row = {
        "cpu_seconds": time.process_time() - start,
        "accuracy": right.mean(),
        "confidence": sure.mean(),
        "calibration": calibration_error(sure, right),
        "sure": right[sure >= 0.9].mean() if (sure >= 0.9).sum() >= 20 else np.nan,
        "k": model.n_clusters_,
        "k_low": model.k_range_[0],
        "k_high": model.k_range_[1],
    }
    named = np.isin(model.labels_[task.scored], model.known_classes_)
    if named.any():
        low, high = precision_range(sure[named], len(model.known_classes_))
        row |= {"precision": right[named].mean(), "precision_low": low, "precision_high": high}
    return row


def answer_questions(task: Task, seed: int, variant: str) -> dict[str, float]:
    """Label some rounds of rows, refitting after each; an answered row counts as right."""
    rng, y = np.random.default_rng(seed), task.y.copy()
    model = CategoryDiscovery(random_state=seed, warm_start=True).fit(task.X, y)
    for _ in range(ROUNDS):
        at_random = rng.permutation(np.flatnonzero(y < 0))[:QUESTIONS]
        rows = model.suggest(QUESTIONS) if variant == "suggested labels" else at_random
        y[rows] = task.truth[rows]
        model.fit(task.X, y)
    labels = np.where(np.isin(model.labels_, y), model.labels_, model.labels_ + len(y))
    return {"accuracy": task.right(labels, known=y[y >= 0]).mean()}


def with_summary(data: dict[str, np.ndarray], task: Task, seed: int) -> dict[str, float]:
    """Let the labels decide on the layer summary; score the fit with and without it."""
    summary = data["summary"].astype("f")
    model = CategoryDiscovery(random_state=seed, summary_columns=summary.shape[1])
    accuracy = task.right(model.fit_predict(np.hstack([task.X, summary]), task.y)).mean()
    used = bool(model.strengths_["summary"])
    alone = CategoryDiscovery(random_state=seed)
    without = task.right(alone.fit_predict(task.X, task.y)).mean() if used else accuracy
    return {"accuracy": accuracy, "without": without, "used": used}


def measure_summaries(folders: list[Path], seeds: int) -> pd.DataFrame:
    """Measure the layer summary, with other labels for each seed."""
    rows = []
    for name, seed in product(SUMMARISED, range(seeds)):
        data = load(name, folders)
        data |= draw_labels(data["truth"], data["burst"], np.random.default_rng(seed + 10))
        for regime in ("half", "few"):
            case = {"collection": name, "regime": regime, "seed": seed}
            rows.append(case | with_summary(data, draw(data, regime, seed), seed))
    return pd.DataFrame(rows)


def measure(task: Task, seed: int, variant: str) -> dict[str, float]:
    """Return the scores of one variant on one task."""
    if variant == "K-Means":
        peer = KMeans(len(set(task.truth)), random_state=seed)
        return {"accuracy": task.right(np.asarray(peer.fit_predict(unit(task.X), task.y))).mean()}
    if variant == "logistic regression":
        peer = LogisticRegression(max_iter=300).fit(task.X[task.y >= 0], task.y[task.y >= 0])
        return {"accuracy": task.right(peer.predict(task.X)).mean()}
    asks = variant in ("suggested labels", "random labels")
    return (answer_questions if asks else ours)(task, seed, variant)


def variants(name: str, regime: str, seed: int, task: Task, further: bool) -> Iterator[str]:
    """Yield what is measured on a task; the further variants take the first seed alone."""
    yield from ("ours", "K-Means")
    if len(set(task.burst)) < len(task.burst):
        yield "bursts given"
    if len(set(task.y)) > 2 and name not in BENCHMARKS:
        yield "logistic regression"
    if regime == "small":
        yield "K given"
    if seed == 0 and name in UNSEEN and regime in REGIMES and further:
        yield from ("K given", *ABLATIONS)
        if regime == "few":
            yield from ("mixed trays", "suggested labels", "random labels")


def main() -> None:
    """Add the missing measurements to the record."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--collections", nargs="+", default=[*DEVELOPMENT, *UNSEEN, *BENCHMARKS])
    parser.add_argument("--quick", action="store_true", help="leave out the further variants")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    rows = pd.read_csv(RECORD).to_dict("records") if RECORD.exists() else []
    done = {tuple(row[name] for name in KEY) for row in rows}
    for seed in range(args.seeds):
        for name in args.collections:
            data = load(name, args.folders)
            for regime in ["benchmark"] if name in BENCHMARKS else (*REGIMES, *SPARSE_REGIMES):
                task = draw(data, regime, seed)
                for variant in variants(name, regime, seed, task, not args.quick) if task else ():
                    if (key := (name, regime, seed, variant)) not in done:
                        row = dict(zip(KEY, key, strict=True)) | {"true_k": len(set(task.truth))}
                        rows.append(row | measure(task, seed, variant))
                RECORD.parent.mkdir(exist_ok=True)
                pd.DataFrame(rows).to_csv(RECORD, index=False, float_format="%.4g")
    if not args.quick and not (file := RECORD.with_name("summaries.csv")).exists():
        measure_summaries(args.folders, args.seeds).to_csv(file, index=False, float_format="%.4g")


if __name__ == "__main__":
    main()
