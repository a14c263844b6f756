"""The released names keep their arguments, and what release 0.1.0 stored still opens."""

import csv
import inspect
import json
import pickle
import runpy
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import hypgcd

RELEASE = Path(__file__).parent / "stored" / "release-0.1.0"
NAMES = json.loads((RELEASE.parent / "released-names.json").read_text())  # with their arguments
FOUND = json.loads((RELEASE / "written" / "found.json").read_text())
TOLERANCE = 0.02  # processors differ in how they round half-precision tokens


@pytest.fixture
def program(tmp_path, monkeypatch):
    """Give the stored program's functions, in a copy of the folder that it wrote."""
    monkeypatch.chdir(shutil.copytree(RELEASE / "written", tmp_path / "written"))
    return SimpleNamespace(**runpy.run_path(str(RELEASE / "program.py")))


def assert_same_table(path, stored, ignored=()):
    new, old = (
        list(csv.DictReader(Path(file).read_text(encoding="utf-8-sig").splitlines()))
        for file in (path, RELEASE / "written" / stored)
    )
    for row, then in zip(new, old, strict=True):
        confidence = float(then.pop("confidence") or 0)
        if "confidence" not in ignored:
            assert float(row["confidence"] or 0) == pytest.approx(confidence, abs=TOLERANCE)
        assert {name: then[name] for name in then.keys() - ignored}.items() <= row.items()


def takes(thing, arguments):
    """Tell whether a callable still has these arguments, the positional ones in their order."""
    now = inspect.signature(thing).parameters
    positional = [name for name, p in now.items() if p.kind <= p.POSITIONAL_OR_KEYWORD]
    shared = min(len(positional), sum(name in positional for name in arguments))
    return now.keys() >= set(arguments) and positional[:shared] == arguments[:shared]


@pytest.mark.parametrize("module", NAMES)
def test_released_names_import_and_keep_their_arguments(module):
    home = import_module(module)
    for name, arguments in NAMES[module].items():
        thing = getattr(home, name)
        assert not arguments or takes(thing, arguments), name


def test_help_does_not_wait_for_torch():
    command = [sys.executable, "-X", "importtime", "-m", "hypgcd", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "hypgcd.cli" in imported and "torch" not in imported


def test_the_program_finds_what_it_found(program, tmp_path, monkeypatch):
    (tmp_path / "empty").mkdir()
    monkeypatch.chdir(tmp_path / "empty")
    program.main()
    found = json.loads(Path("found.json").read_text())
    for key in ("labels", "accuracy", "names"):
        assert found[key] == FOUND[key]
    for method in program.METHODS:
        np.testing.assert_allclose(found["losses"][method], FOUND["losses"][method], rtol=1e-3)
    # In the release all other probabilities here were zero, so its runner-up is just the first.
    # A new fit has another model of confidence; a stored one must keep its own, as tested below.
    ignored = "runner_up", "confidence"
    assert_same_table("result/predictions.csv", "result/predictions.csv", ignored)


def test_pickled_estimators_predict_the_same(program):
    estimators = pickle.loads(Path("estimators.pickle").read_bytes())
    assert [type(e) for e in estimators.values()] == [hypgcd.KMeans, hypgcd.CategoryDiscovery]
    assert program.labels_of(estimators) == FOUND["labels"]
    for name, fresh in program.cluster().items():
        assert estimators[name].get_params().keys() == fresh.get_params().keys()
        assert estimators[name].labels_.tolist() == fresh.labels_.tolist()


def test_runs_count_as_finished_and_their_models_predict_the_same(program):
    for method in program.METHODS:
        stored = json.loads(Path(method, "metrics.json").read_text())
        run = program.run(program.config(method))
        assert run.metrics["seconds"] == stored["seconds"] and method in str(run)
        scores = program.scores_of(method)
        np.testing.assert_allclose(scores, FOUND["scores"][method], atol=TOLERANCE)


def test_a_result_folder_predicts_the_same_and_takes_corrections(program):
    program.paint()
    hypgcd.predict("result/model", "photos", out="predicted.csv", device="cpu")
    assert_same_table("predicted.csv", "predicted.csv")
    table = Path("result/predictions.csv")
    table.write_bytes(table.read_bytes().replace(b"blue-0.png,new-001", b"blue-0.png,blue"))
    summary = program.sort_photos(table)
    assert (summary["labelled"], summary["known_classes"]) == (13, 3)
