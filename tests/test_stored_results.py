"""The result folders that earlier releases wrote open whole, and go on from there."""

import hashlib
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import test_release
from test_discover import paint, read, write
from test_review import retag, sizes

from hypgcd import Review, discover, predict
from hypgcd.app import quality, rerun

WRITTEN = Path(__file__).parent / "stored" / "results-dedae55" / "written"
FOUND = json.loads((WRITTEN / "found.json").read_text())
EDITED = {"grey-0.png": ["slate", "given"]}  # in the table, after the review had last read it
KEYS = {"backbone": "vit.safetensors", "image_size": 14, "device": "cpu"}
TABLE = Path("result/predictions.csv")
program = test_release.program  # a fixture


@pytest.fixture(autouse=True)
def no_audit(monkeypatch):
    monkeypatch.setattr(quality, "audit", lambda *_, **__: None)  # most of a run's time


@pytest.fixture
def written(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(WRITTEN, tmp_path / "written"))


def labels(review):
    photos = review.describe(range(len(review.paths)))
    return {photo["path"]: [photo["label"], photo["checked"]] for photo in photos}


def decided(labels):
    return {path: known for path, known in labels.items() if known[1] != "no"}


def test_labels_names_edits_the_spot_check_and_the_steps_are_all_there(written):
    review, steps = Review("result"), FOUND["photos"]["steps"]
    assert labels(review) == steps[2] | EDITED and review.picture(0)
    assert review.state()["estimate"] == FOUND["photos"]["estimate"] | {"cancelled": 0}
    assert [read(TABLE)["grey-0.png"]["remark"], read(TABLE)["red-0.png"]["site"]] == [
        "not yet read",
        "north",
    ]
    for expected in reversed(steps):
        review.undo()
        assert labels(review) == expected
    while review.state()["undo"]:
        review.undo()
    given = {f"{c}-{i}.png": [c, "given"] for c in ("red", "green") for i in range(4)}
    assert decided(labels(review)) == given


@pytest.mark.parametrize(("source", "sheet"), [("photos", "labels.csv"), ("photos.npz", None)])
def test_a_run_over_it_keeps_everything_even_after_new_tags(source, sheet, written):
    for file in Path("photos").iterdir():
        retag(file)
    discover(source, sheet, out="result", clusters=7, **KEYS)
    review = Review("result")
    assert decided(labels(review)) == decided(FOUND["photos"]["steps"][2] | EDITED)
    assert sizes(review).keys() >= {"blue", "navy", "yellow"} and "red" not in sizes(review)
    assert review.refit()["vanished"] == []


@pytest.mark.parametrize("replaced", [False, True])
def test_new_tags_and_other_arithmetic_keep_a_decision_from_all_but_another_picture(
    replaced, written, monkeypatch
):
    def moved(rows, known, last, features):
        X = features()[:, : last.X.shape[1]].astype("f")
        noise = np.random.default_rng(0).normal(size=X.shape[1])
        axes = np.linalg.svd(X)[2][:-1]
        noise -= noise @ axes.T @ axes  # so that it brings no other photo nearer
        noise *= 0.3 / np.linalg.norm(noise)
        return identify(rows, known, last, lambda: X + np.outer(np.linalg.norm(X, axis=1), noise))

    identify = rerun._identify
    monkeypatch.setattr(rerun, "_identify", moved)
    if replaced:
        shutil.copy("photos/green-7.png", "photos/grey-0.png")
    for file in Path("photos").iterdir():
        retag(file)
    discover("photos", "labels.csv", out="result", clusters=7, **KEYS)
    expected = decided(FOUND["photos"]["steps"][2] | EDITED)
    if replaced:
        del expected["grey-0.png"]
    assert decided(labels(Review("result"))) == expected


def test_reading_writes_nothing_and_unnamed_rows_keep_their_decisions(written):
    def contents():
        return {path: path.read_bytes() for path in Path().glob("r*/**/*") if path.is_file()}

    before = contents()
    assert labels(Review("rows")) == FOUND["rows"]
    predict("result", "photos", out="more.csv", device="cpu")
    assert read("more.csv")["yellow-0.png"]["label"] == "yellow" and contents() == before
    discover("rows.npz", out="rows", clusters=3)
    assert labels(Review("rows")) == FOUND["rows"]


def test_undoing_learnt_merges_gives_each_class_its_own_labels_back(written):
    review, y = Review("merged"), np.load("rows.npz")["y"]
    rows = np.flatnonzero(y >= 0).tolist()
    assert {photo["label"] for photo in review.describe(rows)} == {"0"}
    review.undo(), review.undo()
    assert [photo["label"] for photo in review.describe(rows)] == list(map(str, y[rows]))


def test_a_table_that_the_earlier_review_could_not_read(written):
    TABLE.write_bytes(TABLE.read_bytes().replace(b"007", b"7").replace(b"new-003", b"grey"))
    write(TABLE, list(read(TABLE).values())[1:])
    expected = FOUND["photos"]["steps"][2] | EDITED
    named = {
        path: [label.replace("new-003", "grey"), how] for path, (label, how) in expected.items()
    }
    assert labels(Review("result")) == named


def test_a_result_of_the_first_release_is_reviewed(program):
    review = Review("result")
    assert sizes(review) == {"new-001": 12, "green": 12, "red": 12} and review.questions()
    review.name("new-001", "blue")
    program.paint()
    review.locate("photos")
    review.refit()
    predict("result", "photos", out="more.csv", device="cpu")
    program.sort_photos()
    for table in ("more.csv", TABLE):
        assert all(path.startswith(cells["label"]) for path, cells in read(table).items())


@pytest.mark.parametrize("fed_back", [False, True])
def test_a_result_of_the_first_release_keeps_its_corrections(fed_back, program):
    def given():
        return {path: row["label"] for path, row in read(TABLE).items() if row["source"] == "given"}

    program.paint()
    expected, rows = given() | {"blue-0.png": "blue", "red-0.png": "green"}, read(TABLE)
    for path in ("blue-0.png", "red-0.png"):
        rows[path] |= {"label": expected[path]} | ({"source": "given"} if fed_back else {})
    write(TABLE, list(rows.values()))
    if fed_back:  # that release then wrote the table anew, and knew it as its own
        summary = json.loads((file := Path("result/discover.json")).read_bytes())
        summary["predictions_sha256"] = hashlib.sha256(TABLE.read_bytes()).hexdigest()
        file.write_text(json.dumps(summary))
    program.sort_photos()
    assert given() == expected
    write("labels.csv", [{"file": "red-1.png", "label": "green"}])  # its labels were no decisions
    program.sort_photos()
    assert given() == {"blue-0.png": "blue", "red-0.png": "green", "red-1.png": "green"}


def test_other_photos_under_the_same_names_inherit_nothing(program):
    for file, path in zip(paint(Path("others"), [3, 3]), read(TABLE), strict=False):
        Path("others", file).rename(Path("others", path))
    Review("result").junk([0])
    assert discover("others", out="result", clusters=2, **KEYS)["labelled"] == 0
    assert "(junk)" not in sizes(Review("result"))
