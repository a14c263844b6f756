"""Corrections outlast reruns, a result is replaced whole, and what is stored is checked."""

import copy
import errno
import io
import json
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
import test_discover
import torch
from PIL import Image
from test_discover import paint, read, write
from test_review import JUNK, retag, sizes, standing

from hypgcd import Review, UserError, discover, embed, load_model, predict
from hypgcd.app import quality
from hypgcd.app.result import Result
from hypgcd.app.store import Store
from hypgcd.cli import main
from hypgcd.training import loop, runs

keys = test_discover.keys  # a fixture
TABLE = Path("result/predictions.csv")
SHEET = {f"{c}-{i:02}.png": name for c, name in enumerate(["red", "green"]) for i in range(3)}


def edit(changes, source=TABLE, target=None):
    rows = read(source)
    for path, label in changes.items():
        rows[path]["label"] = label
    return write(target or source, list(rows.values()))


def given(table=TABLE):
    return {path: row["label"] for path, row in read(table).items() if row["source"] == "given"}


def write_sheet(labels):
    write("labels.csv", [{"file": path, "label": label} for path, label in labels.items()])


@pytest.fixture
def run(keys, tmp_path, monkeypatch, capsys):
    """Make a first result of 15 photos; give a function that runs again and returns its labels."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HYPGCD_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(quality, "audit", lambda *_, **__: None)  # most of a run's time
    paint(Path("photos"), [5, 5, 5])
    write_sheet(SHEET)

    def run(labels="labels.csv", *words, images="photos"):
        own = [f"{key}={value}" for key, value in keys.items()] * Path(images).is_dir()
        command = ["discover", images, *["--labels", str(labels)] * bool(labels), "--out", "result"]
        capsys.readouterr()
        assert main([*command, "--clusters", "4", *own, *words]) == 0
        run.printed = capsys.readouterr().out
        return given()

    assert run() == SHEET and "ecision" not in run.printed
    return run


def test_corrections_survive_the_first_command_until_a_fresh_start(run):
    corrected = SHEET | {"0-00.png": "green", "2-00.png": "=blue'"}
    del corrected["1-00.png"]
    assert run(edit({"0-00.png": "GREEN ", "2-00.png": "=blue'", "1-00.png": ""})).keys() == (
        corrected.keys()
    )
    corrected["2-00.png"] = "'=blue'"  # as a spreadsheet must be given it
    assert run() == corrected
    for said in (run.printed, Path("result/report.html").read_text("utf-8").replace("&#39;", "'")):
        assert "0-00.png is 'green', not 'red', 1-00.png is unlabelled" in said
        assert "--fresh" in said

    write_sheet(mended := SHEET | {"0-01.png": "green"})  # a row that was fed back, but not edited
    assert run() == corrected | {"0-01.png": "green"}
    assert run("labels.csv", "--fresh") == run() == mended
    assert run("result/predictions.edited-2.csv") == run() == corrected | {"0-01.png": "green"}


def test_corrections_follow_the_content_of_a_photo(run, keys):
    edit({"2-00.png": "blue", "2-01.png": "blue"})  # and never fed back
    Path("photos/2-00.png").rename("photos/renamed.png")
    shutil.copy("photos/renamed.png", "photos/copy.png")
    Path("photos/2-01.png").rename("away.png")
    Path("photos/2-02.png").rename("photos/2-01.png")
    expected = SHEET | {"renamed.png": "blue", "copy.png": "blue"}
    assert run() == expected and "is gone or has changed: 2-01.png" in run.printed

    Path("photos").rename("moved")
    Path("away.png").rename("moved/back.png")
    embed("moved", out="moved.npz", **keys)
    assert run(images="moved.npz") == expected | {"back.png": "blue"}
    edit({"renamed.png": "red", "copy.png": "green"})
    assert run(images="moved")["copy.png"] == "blue" and "identical photos with" in run.printed


def test_an_older_copy_of_the_table_undoes_nothing(run):
    first = edit({"0-00.png": "green", "2-00.png": "blue"}, target="first.csv")
    second = edit({"2-01.png": "blue"}, target="second.csv")
    both = SHEET | {"0-00.png": "green", "2-00.png": "blue", "2-01.png": "blue"}
    run(first)
    assert run(second) == both
    edit({"2-00.png": "red"})
    assert run(first) == both | {"2-00.png": "red"}
    assert run(shutil.copy(second, first)) == both | {"2-00.png": "red"}  # under the same name
    assert run(edit({"0-00.png": "other"}, first))["0-00.png"] == "other"  # a change of mind
    assert run(edit({"2-00.png": "blue"}))["2-00.png"] == "blue"
    assert run() == both | {"0-00.png": "other"}
    assert run(edit({"2-00.png": "?"}), "--no-label", "?").keys() == both.keys() - {"2-00.png"}


def test_decisions_are_recovered_from_the_table_if_their_file_is_lost(run):
    run(edit({"0-00.png": "green"}))
    older = Path("result/decisions.sqlite").read_bytes()
    Review("result").name(label_of("2-00.png"), "otter")
    for lose in (lambda file: file.write_bytes(older), Path.unlink):
        lose(Path("result/decisions.sqlite"))
        assert run() == SHEET | {"0-00.png": "green"} and label_of("2-00.png") == "otter"


def label_of(path):
    return read(TABLE)[path]["label"]


def test_names_and_corrections_outlast_new_tags_and_a_run_without_labels(run):
    review = Review("result")
    review.name(label_of("2-00.png"), "otter")
    review.label([review.paths.index("0-00.png")], "green")
    before = given()
    for file in Path("photos").iterdir():
        retag(file)
    for labels in ("labels.csv", None):
        assert run(labels) == before and "not used" not in run.printed
        assert standing(review)["2-00"] == ("otter", "no")
    Path("photos/1-00.png").rename("away.png")
    assert "1-00.png" not in run(None)
    Path("away.png").rename("photos/back.png")
    assert run(None)["back.png"] == "green"


@pytest.mark.skipif(not shutil.which("exiftool"), reason="exiftool is not installed")
def test_a_jpeg_that_exiftool_has_tagged_is_the_same_photo(run):
    Image.open("photos/2-00.png").resize((900, 600)).save("photos/large.jpg")
    run()
    Review("result").label([15], "otter")
    command = ["exiftool", "-overwrite_original", "-Subject=seen", "-Artist=me", "photos/large.jpg"]
    subprocess.run(command, check=True, capture_output=True)
    Path("photos/large.jpg").rename("photos/moved.jpg")
    Image.open("photos/2-01.png").resize((900, 600)).save("photos/large.jpg")
    assert run() == SHEET | {"moved.jpg": "otter"}


def test_names_return_after_a_fresh_start_with_or_without_a_refit(run):
    review = Review("result")
    review.name(label_of("2-00.png"), "otter")
    review.name("red", "fox")
    review.junk([review.paths.index("1-04.png")])

    def named():  # a new fit may guess otherwise about the rest
        return {p: s for p, s in standing(review).items() if s[0] == "otter" or s[1] != "no"}

    before = named()
    for way_back in (review.undo, lambda: run("result/predictions.edited-2.csv")):
        assert run("labels.csv", "--fresh") == SHEET and "otter" not in sizes(review)
        assert f"give {Path('result', 'predictions.edited-')}" in run.printed
        way_back()
        assert named() == before and label_of("2-00.png") == "otter"


def test_a_sheet_that_uses_a_former_name_means_that_class(run):
    review = Review("result")
    review.name("red", "fox")
    write_sheet(SHEET | {"0-04.png": "red", "0-03.png": "fox"})
    assert [name for path, name in run().items() if path[0] == "0"] == ["fox"] * 5
    review.name("green", "red")  # the name now has two meanings, which the photos tell apart
    labels = run()
    assert (labels["0-00.png"], labels["1-00.png"]) == ("fox", "red")
    write_sheet({path: {"red": "fox", "green": "red"}[name] for path, name in SHEET.items()})
    labels = run()
    assert (labels["0-00.png"], labels["1-00.png"]) == ("fox", "red")


@pytest.mark.parametrize("spelling", ["blue", "Blue"])
def test_a_name_that_was_corrected_is_free_for_another_class(run, spelling):
    review = Review("result")
    review.name("red", "blue")
    review.name("blue", "fox")
    write_sheet(SHEET | {"2-00.png": spelling})
    assert run()["2-00.png"] == spelling and label_of("0-00.png") == "fox"
    assert "renamed class: red as fox." in run.printed and f"{spelling} (now fox)" in run.printed
    review.name("green", "frog")  # and the sheet follows, and gives the old name to another class
    mended = {path: {"red": "fox", "green": "frog"}[name] for path, name in SHEET.items()}
    write_sheet(mended | {"2-00.png": spelling, "2-01.png": "green"})
    assert run()["2-01.png"] == "green" and label_of("1-00.png") == "frog"


def test_a_spare_copy_is_junk_on_its_own(run):
    shutil.copy("photos/0-00.png", "photos/spare.png")
    run()
    edit({"spare.png": JUNK})
    review = Review("result")
    assert label_of("0-00.png") == "red" and "identical photos" in review.state()["notes"][-1]
    review.junk([review.paths.index("spare.png")])
    review.confirm([review.paths.index("0-00.png")])
    assert run() == SHEET | {"spare.png": JUNK}
    os.renames("photos/spare.png", "photos/old/spare.png")
    assert run() == SHEET | {"old/spare.png": JUNK}
    Path("photos/old/spare.png").unlink()
    assert run() == SHEET


def test_junk_never_passes_from_a_deleted_copy_to_its_original(run):
    os.mkdir("photos/backup")
    spares = ["backup/0-00.png", "spare.png"]
    for path in spares:
        shutil.copy("photos/0-00.png", f"photos/{path}")
    run()
    review = Review("result")
    review.junk([*map(review.paths.index, spares)])
    shutil.rmtree("photos/backup")
    assert run() == SHEET | {"spare.png": JUNK}


@pytest.mark.parametrize("junked", [False, True])
def test_a_copy_takes_over_the_label_of_one_that_is_discarded(run, junked):
    shutil.copy("photos/0-00.png", "photos/spare.png")
    assert run() == SHEET
    if junked:
        review = Review("result")
        review.junk([review.paths.index("0-00.png")])
        assert run() == SHEET | {"0-00.png": JUNK, "spare.png": "red"}
    Path("photos/0-00.png").unlink()
    for _ in range(2):
        assert run(None)["spare.png"] == "red" and "No longer" not in run.printed


@pytest.mark.parametrize("together", [False, True])
@pytest.mark.parametrize("spare_label", [{}, {"spare.png": "red"}])
def test_the_last_copy_takes_over_the_label_of_several(run, together, spare_label):
    for path in ("spare.png", "last.png"):
        shutil.copy("photos/0-00.png", f"photos/{path}")
    write_sheet(SHEET | spare_label)
    run()
    review = Review("result")
    rows = [*map(review.paths.index, ("spare.png", "0-00.png"))]
    for some in [rows] if together else np.c_[rows].tolist():
        review.junk(some)
    assert run() == SHEET | {"0-00.png": JUNK, "spare.png": JUNK, "last.png": "red"}


def test_a_withdrawn_edit_junks_only_the_spare_copy(run):
    shutil.copy("photos/0-00.png", "photos/spare.png")
    run()
    review = Review("result")
    review.junk([review.paths.index("spare.png")])
    opened = TABLE.read_bytes()
    edit({"0-00.png": "green"})
    assert run()["0-00.png"] == "green"
    TABLE.write_bytes(opened)
    assert run() == SHEET | {"spare.png": JUNK}


def test_the_last_copy_is_no_spare_one(run):
    shutil.copy("photos/0-00.png", "photos/kept.png")
    run()
    review = Review("result")
    review.junk([review.paths.index("0-00.png")])
    os.replace("photos/kept.png", "photos/0-00.png")
    assert run() == SHEET


def test_confirming_a_copy_in_bulk_leaves_a_given_label_given(run):
    shutil.copy("photos/0-00.png", "photos/spare.png")
    run()
    review = Review("result")
    review.confirm([*map(review.paths.index, ("spare.png", "0-04.png", "0-00.png"))])
    assert review.describe([review.paths.index("0-00.png")])[0]["checked"] == "given"


def test_confirming_a_copy_in_another_group_overrules_no_given_label(run):
    shutil.copy("photos/0-00.png", "photos/spare.png")
    run()
    review = Review("result")
    rows = [*map(review.paths.index, ("spare.png", "1-04.png"))]
    if label_of("spare.png") == "red":
        review.split("red", rows[:1])
    review.confirm(rows)
    assert given()["0-00.png"] == "red" and "1-04.png" in given()


def test_letters_that_a_spreadsheet_cannot_save_are_no_edit(run):
    sheet = {path: {"red": "红", "green": "绿"}[name] for path, name in SHEET.items()}
    write_sheet(sheet)
    run()
    edit({"2-00.png": "blue", "2-01.png": "红", "2-02.png": "蓝色"})
    TABLE.write_bytes(TABLE.read_text("utf-8-sig").encode("cp1252", "replace"))
    assert run() == sheet | {"2-00.png": "blue"} and "2-01.png ('?' lost" in run.printed


@pytest.mark.parametrize("name", ["red", "red/pink|rose"])
def test_our_own_sidecars_give_back_the_labels_and_no_guess(run, name):
    write_sheet(sheet := {path: label.replace("red", name) for path, label in SHEET.items()})
    run()
    Review("result").export("sidecars", "sidecars")
    shutil.copytree("sidecars", "photos", dirs_exist_ok=True)
    for parent in ([], ["class"]):
        shutil.rmtree("result")
        assert run(None, "--keywords", *parent) == sheet


def test_predict_follows_the_table_and_refuses_a_merge_that_was_undone(run):
    def predicted():
        predict("result", "photos", out="more.csv", device="cpu")
        return {path: row["label"] for path, row in read("more.csv").items()}

    TABLE.write_text(TABLE.read_text("utf-8").replace("green", "moss"), "utf-8")
    assert predicted()["1-00.png"] == "moss"
    review = Review("result")
    review.name(label_of("2-00.png"), "red")
    review.refit()
    review.undo()
    with pytest.raises(UserError, match="undone"):
        predicted()
    review.refit()
    assert predicted()["2-00.png"] != "red"


def test_the_first_command_keeps_the_group_that_a_split_added(run):
    Review("result").label([3, 4], "red")
    run()
    Review("result").split("red", [3, 4])
    for _ in range(2):
        run()
        assert "With your decisions, there are 5 groups" in run.printed
    run("labels.csv", "--clusters", "5")
    assert "You asked for 5 groups" in run.printed
    Review("result").split("green", [8])
    run("labels.csv", "--clusters", "5", "--fresh")
    assert "You asked for 5 groups" in run.printed


def test_a_kept_label_whose_file_has_changed_is_named(run):
    Image.open("photos/0-00.png").rotate(90).save("photos/0-00.png")
    assert "0-00.png" not in run(None) and "another picture: 0-00.png." in run.printed
    assert run() == SHEET and "another picture" not in run.printed


def test_a_store_that_a_synced_folder_replaces_is_noticed_and_loses_nothing(run):
    theirs, ours = Review(shutil.copytree("result", "theirs")), Review("result")
    ours.label([0], "ours")
    for row in (1, 2, 3):
        theirs.label([row], "theirs")
    os.replace("theirs/decisions.sqlite", "result/decisions.sqlite")
    assert "replaced" in ours.state()["notes"][0]
    assert standing(ours) == standing(Review("result"))
    assert (sizes(ours)["ours"], sizes(ours)["theirs"]) == (1, 3)
    assert [label_of(f"0-0{i}.png") for i in range(2)] == ["ours", "theirs"]


def test_splits_on_two_computers_stay_apart_and_the_first_command_still_works(run):
    Review("result").label([3, 4], "red")
    Review("result").label([8, 9], "green")
    theirs, ours = Review(shutil.copytree("result", "theirs")), Review("result")
    ours.split("red", [3, 4])
    theirs.split("green", [8, 9])
    theirs.name(theirs.describe([8])[0]["label"], "frog")
    os.replace("theirs/decisions.sqlite", "result/decisions.sqlite")
    assert sizes(ours)["frog"] == 2
    ours.name(label_of("2-00.png"), "otter")
    run()
    assert "there are 6 groups in all" in run.printed


def test_a_class_that_is_respelt_in_the_sheet_stays_one_class(run):
    review = Review("result")
    review.label([4], "red")
    review.name("green", "frog")
    write_sheet({p: {"red": "red fox", "green": "Green"}[name] for p, name in SHEET.items()})
    assert [*map(run().get, ["0-00.png", "0-04.png", "1-00.png"])] == ["red fox", "red fox", "frog"]
    assert "renaming red as red fox" in run.printed
    write_sheet({"2-00.png": "blue"})
    run()
    assert "No longer given: frog: 3, red fox: 3." in run.printed


def test_an_export_is_a_copy_and_the_way_back_passes_a_second_fresh_start(run):
    review = Review("result")
    review.label([10], "oter")
    review.export("table", "export")
    assert run(edit({"2-00.png": "otter"}, "export/labels.csv")) == SHEET | {"2-00.png": "otter"}
    assert "checked" not in read(TABLE)["0-00.png"] and run("labels.csv", "--fresh") == SHEET
    review.junk([0])
    assert run("labels.csv", "--fresh") == SHEET
    assert run("result/predictions.edited-1.csv") == SHEET | {"2-00.png": "otter", "0-00.png": JUNK}


@pytest.mark.parametrize("named", [False, True])
def test_embeddings_that_differ_in_the_last_bit_are_the_same_photos(named, tmp_path):
    X = np.repeat(9 * np.eye(3), 5, 0) + np.random.default_rng(0).normal(size=(15, 3))
    X, paths = X.astype("f"), {"paths": [f"{i:04}.jpg" for i in range(15)]} if named else {}
    np.savez(file := tmp_path / "a.npz", X=X, **paths)
    discover(file, out=tmp_path / "out", clusters=3)
    review = Review(tmp_path / "out")
    review.name("new-002", "otter")
    review.junk([0])
    before = standing(review)
    for again in (np.nextafter(X, np.inf), X.astype(np.float16)):
        np.savez(file, X=again, **paths)
        discover(file, out=tmp_path / "out", clusters=3)
        assert standing(review) == before


def test_corrections_to_another_tools_embeddings_follow_their_rows(tmp_path):
    rng, out = np.random.default_rng(0), tmp_path / "out"
    X = np.repeat(9 * np.eye(3), 5, 0) + rng.normal(size=(15, 3))
    y = np.array([0, 0, 0, -1, -1, 1, 1, 1, *[-1] * 7])
    np.savez(file := tmp_path / "a.npz", X=X, y=y)
    discover(file, out=out, clusters=3)
    edit({"row-00": "-1", "row-14": "2.0"}, out / "predictions.csv")
    np.savez(file, X=X[::-1], y=y[::-1])
    discover(file, out=out, clusters=3)
    rows = {0: "2", 7: "1", 8: "1", 9: "1", 12: "0", 13: "0"}
    assert given(out / "predictions.csv") == {f"row-{i:02}": label for i, label in rows.items()}


def states_after_a_kill(work, only=None):
    """Do some work; return copies of the result as a kill at each change to the disk leaves it."""
    copies, calls = [], []

    def watched(call):
        def step(*arguments, **options):
            calls.append(call)
            if only in (None, len(calls)):
                copies.append(shutil.copytree("result", tempfile.mkdtemp(dir=".") + "/result"))
            return call(*arguments, **options)

        return step

    with ExitStack() as patches:
        for owner, name in [(os, "replace"), (Store, "add"), (Store, "put"), (Store, "set")]:
            patches.enter_context(mock.patch.object(owner, name, watched(getattr(owner, name))))
        work()
    return copies


def test_a_kill_at_any_step_of_a_run_leaves_the_old_result_or_the_new(run):
    edit({"2-00.png": "blue"})
    Path("photos/2-04.png").unlink()
    copies, rows = states_after_a_kill(run), []
    for folder in map(Path, copies):
        review = Review(folder, served=True)
        review.write_files()
        rows.append(len(table := read(folder / "predictions.csv")))
        assert list(table) == review.paths and len(np.load(folder / "embeddings.npy")) == rows[-1]
        assert given(folder / "predictions.csv") == SHEET | {"2-00.png": "blue"}
    assert len(rows) > 12 and rows == sorted(rows, reverse=True) and {*rows} == {14, 15}


def test_a_new_fit_is_shown_only_if_it_was_stored_and_leaves_nothing_of_the_last(run):
    def blobs():
        with store.transaction():
            return store.db.execute("SELECT count(*) FROM blobs").fetchone()

    store = (result := Result(Path("result"))).store
    old, count = result.read().fit, blobs()
    new = replace(old, notes=["new"], files=old.files | {"model.json": b"{}"})
    with pytest.raises(KeyboardInterrupt), store.transaction(write=True):
        store.switch_to(new)
        raise KeyboardInterrupt
    assert result.read().fit.notes == old.notes
    assert result.switch(lambda _: new).fit is new and blobs() == count
    assert Result(Path("result")).read().fit.files == new.files


class Person:
    """Acts at random, and keeps in plain dictionaries what they have decided."""

    def __init__(self, run, seed):
        self.run, self.rng, self.review = run, np.random.default_rng(seed), Review("result")
        self.given = {path[:4]: (name, "given") for path, name in SHEET.items()}
        self.labels, self.notes, self.history = dict(self.given), {}, []
        self.exports, self.words = {}, (f"word {i}" for i in range(1000))

    def pick(self, items):
        return list(items)[self.rng.integers(len(items))]

    def remember(self, kind="step"):
        self.history.append((kind, copy.deepcopy((self.labels, self.notes))))

    def shown(self):
        photos = self.review.describe(range(15))
        return {photo["path"][:4]: (photo["label"], photo["checked"]) for photo in photos}

    def decide(self):
        shown, rows = list(self.shown().items()), self.rng.choice(15, self.pick([1, 3]), False)
        name = self.pick([*sizes(self.review), JUNK, next(self.words)])
        self.review.label(rows.tolist(), name)
        self.remember()
        for photo, (label, checked) in (shown[row] for row in rows):
            if len(rows) == 1 or label != name or checked == "no":
                self.labels[photo] = name, "singly" if len(rows) == 1 else "in bulk"

    def name(self):
        groups = [name for name in sizes(self.review) if name != JUNK]
        old, new = self.pick(groups), self.pick([next(self.words), self.pick(groups)])
        self.review.name(old, new)
        if new.startswith("new-") and not old.startswith("new-"):
            old, new = new, old
        self.remember()
        self.labels = {p: (new if a == old else a, b) for p, (a, b) in self.labels.items()}

    def split(self):
        group, photos = self.pick(sizes(self.review)), list(self.shown())
        rows = self.review.propose_split(group)["leave"]
        self.review.split(group, rows, name := next(self.words))
        self.remember()
        self.labels |= {photos[r]: (name, "in bulk") for r in rows if photos[r] in self.labels}

    def undo(self):
        self.review.undo()
        self.labels, self.notes = self.history.pop()[1]

    def edit_an_old_export(self):
        rows = self.pick(self.exports.values())
        cells, word = self.pick(rows), next(self.words)
        self.remember()
        if self.rng.random() < 0.7:
            cells["label"], self.labels[cells["path"][:4]] = word, (word, "given")
        else:
            cells["note"] = self.notes[cells["path"][:4]] = word
        write(TABLE, [{"note": ""} | rows[i] for i in self.rng.permutation(15)])
        if self.rng.random() < 0.3:
            self.rerun()

    def refit(self):
        names = {name for name, n in sizes(self.review).items() if name.startswith("word")}
        names &= {name for name, _ in self.labels.values()}
        self.review.refit()
        assert names <= sizes(self.review).keys()

    def rerun(self, *words):
        files = {file.name[:4]: file.name for file in Path("photos").iterdir()}
        write_sheet({files[photo]: name for photo, (name, _) in self.given.items()})
        self.run(self.pick(["labels.csv", None]), "--clusters", "auto", *words)

    def start_afresh(self):
        if self.history and self.history[-1][0] != "fresh" and self.labels != self.given:
            self.rerun("--fresh")
            self.remember("fresh")
            self.labels = dict(self.given)

    def retag(self):
        retag(self.pick(sorted(Path("photos").iterdir())), next(self.words))

    def move(self):
        file = self.pick(sorted(Path("photos").iterdir()))
        file.rename(f"photos/{file.name[:4]} {next(self.words)}.png")

    def kill(self):
        """Kill a run, a refit or a decision. The last is then stored whole or not at all."""
        work = self.pick([self.rerun, self.refit, self.decide])
        for state in states_after_a_kill(work, only=self.rng.integers(1, 14)):
            done = self.shown()
            shutil.rmtree("result")
            Path(state).rename("result")
            self.review = Review("result", served=True)
            self.review.write_files()
            self.review = Review("result")
            if work == self.decide and self.shown() != done:
                self.labels, self.notes = self.history.pop()[1]

    def check(self):
        shown, table = self.shown(), read(TABLE)
        assert {photo: known for photo, known in shown.items() if known[1] != "no"} == self.labels
        assert {p[:4]: row["label"] for p, row in table.items()} == {
            p: a for p, (a, _) in shown.items()
        }
        assert {p[:4]: row["note"] for p, row in table.items() if row.get("note")} == self.notes
        self.exports.setdefault(table[min(table)]["row_id"], list(table.values()))


ACTS = "decide name split undo edit_an_old_export refit rerun start_afresh retag move kill".split()


@pytest.mark.parametrize("seed", range(int(os.environ.get("HYPGCD_TEST_SEEDS", 2))))
def test_nothing_is_lost_in_any_sequence_of_acts(run, seed):
    person = Person(run, seed)
    for act in person.rng.permutation(ACTS * 2 + ACTS[:5] * 3):
        person.check()
        with suppress(UserError):  # a refusal, which the next check shows to have changed nothing
            getattr(person, act)()
    while person.history:
        person.check()
        person.undo()
    person.check()
    assert person.labels == person.given and person.review.state()["undo"] is None


def test_damage_to_a_model_is_noticed_and_a_thumbnail_is_made_again(run):
    np.save("X.npy", np.random.default_rng(0).normal(size=(12, 8)))
    discover("X.npy", out="groups", clusters=2)
    shutil.copytree("result/model", "copy")
    shutil.copytree("groups/model", "other")
    for file, images, message in [
        ("copy/weights.safetensors", "photos", "is damaged"),
        ("copy/backbone.safetensors", "photos", "other weights"),
        ("other/groups.safetensors", "X.npy", "is damaged"),
    ]:
        sound = Path(file).read_bytes()
        Path(file).write_bytes(sound[:-256] + bytes(256))
        with pytest.raises(UserError, match=message):
            predict(Path(file).parent, images, out="more.csv")
        Path(file).write_bytes(sound)

    page, thumbnails = Path("result/report.html").read_bytes(), Path("cache/thumbnails")
    zeroed, cut, emptied, *_ = sound = {p: p.read_bytes() for p in thumbnails.rglob("*.jpg")}
    zeroed.write_bytes(sound[zeroed][:-60] + bytes(10) + sound[zeroed][-50:])
    cut.write_bytes(sound[cut][:200])
    emptied.write_bytes(b"")
    run()
    assert Path("result/report.html").read_bytes() == page
    assert all(path.read_bytes() == content for path, content in sound.items())


def test_a_damaged_checkpoint_is_not_resumed(tmp_path):
    method, file = mock.Mock(trained_state=lambda: {"w": torch.ones(64)}), tmp_path / "checkpoint"
    loop._save(file, method, [], [{"loss": 1.0}])
    assert loop._resume(file, method, []) == [{"loss": 1.0}]
    file.write_bytes(file.read_bytes()[:-8] + bytes(8))
    with pytest.raises(UserError, match="is damaged"):
        loop._resume(file, method, [])


def test_no_cleanup_takes_what_is_not_ours(run):
    theirs = [Path("result/.scratch/notes.md"), Path("result/review.json")]
    theirs.append(Path("result/model/README.md"))
    theirs[0].parent.mkdir()
    for file in theirs:
        file.touch()
    run()
    model = load_model("result")
    with pytest.raises(UserError, match="no part of a model"):
        model.save("result")
    model.save("copy"), model.save("copy")
    assert all(map(Path.exists, theirs))
    Path("scratch/.git").mkdir(parents=True)
    for out, message in [(".", "not a run's"), ("outputs", "for other runs")]:
        with pytest.raises(UserError, match=message):
            runs.run(runs.toy(".", "gcd-euclidean", out=out))


def test_predict_removes_a_list_of_skipped_files_that_no_longer_holds(run):
    Path("photos/broken.jpg").touch()
    predict("result", "photos", out="more.csv")
    assert list(read("more.skipped.csv")) == ["broken.jpg"]
    Path("photos/broken.jpg").unlink()
    predict("result", "photos", out="more.csv")
    assert not Path("more.skipped.csv").exists()


def test_a_full_disk_is_called_a_full_disk(run, keys, monkeypatch, capsys):
    def full(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    words = [f"{key}={value}" for key, value in keys.items()]
    monkeypatch.setattr(os, "replace", full)
    for command in [
        ["discover", "photos", "--labels", "labels.csv", "--out", "result", *words],
        ["predict", "result", "photos", "--out", "more.csv"],
        ["embed", "photos", "--out", "a.npz", *words],
        ["embed", "photos", "--out", "a.npz", *words, "image_fit=crop"],  # in the token cache
    ]:
        assert main(command) == 2
        message = capsys.readouterr().err
        assert "The disk is full" in message and "open" not in message.split(), command
    assert given() == SHEET and load_model("result").class_names == ["green", "red"]


def test_output_in_a_windows_code_page_takes_any_name(run, keys, monkeypatch):
    Path("photos").rename("写真")
    Path("写真/壊れた.jpg").touch()
    for call in [
        lambda: discover("写真", "labels.csv", out="結果", clusters=3, **keys),
        lambda: predict("結果", "写真", out="表.csv"),
        lambda: embed("写真", out="表.npz", **keys),
        lambda: monkeypatch.setenv("HYPGCD_CACHE", "写真") or main(["cache"]),
    ]:
        monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "cp1252"))
        call()
        sys.stdout.flush()
        assert b"\\u" in sys.stdout.buffer.getvalue()
    assert json.loads(Path("結果/discover.json").read_bytes())["folder"] == "写真"


@pytest.mark.skipif(os.name != "posix", reason="Windows has no umask")
def test_every_file_of_a_result_follows_the_umask(run):
    shutil.rmtree("result")
    before = os.umask(0o002)
    try:
        run()
    finally:
        os.umask(before)
    files = [p for p in Path("result").rglob("[!.]*") if p.is_file()]
    assert {p.stat().st_mode & 0o777 for p in files} == {0o664}
    assert Path("result/model/backbone.safetensors") in files


def test_the_cache_is_listed_and_pruned_and_the_result_stays_the_same(run, capsys):
    table = TABLE.read_bytes()
    assert main(["cache"]) == 0 and ", 14 px, whole" in capsys.readouterr().out
    assert main(["cache", "prune"]) == 2
    assert main(["cache", "prune", "all", "--older-than", "1"]) == 0
    assert list(Path("cache").rglob("records.bin"))
    assert main(["cache", "prune", "all"]) == 0
    assert not [p for p in Path("cache").rglob("*") if p.is_file() and p.suffix != ".lock"]
    run()
    assert "Caching 15 views" in run.printed and TABLE.read_bytes() == table
