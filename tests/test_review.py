"""`Review` and its server, on coloured pictures whose colours serve as their embeddings."""

import hashlib
import io
import json
import os
import queue
import shutil
import sqlite3
import subprocess
from pathlib import Path
from unittest import mock
from urllib.parse import urlsplit
from urllib.request import url2pathname
from xml.etree import ElementTree

import numpy as np
import pytest
import test_discover
from PIL import Image, PngImagePlugin
from test_discover import paint, read, write

from hypgcd import Review, UserError, discover, predict
from hypgcd.app import review as session
from hypgcd.app import server
from hypgcd.app.server import make_app
from hypgcd.cli import main
from hypgcd.discovery import CategoryDiscovery
from hypgcd.discovery.space import toy_collection

keys = test_discover.keys  # a fixture
JUNK, HOSTILE = "(junk)", '<img src=x onerror="alert(1)">/../=1'
SIZES = [24, 24, 24, 30, 20]  # red, green and blue are known; yellow and grey are new


def sort_photos(home, **options):
    return discover(home / "all.npz", home / "labels.csv", out=home / "result", **options)


def make_home(home):
    """Write photos, embeddings, labels and a result. Photo 0-03.png has a wrong label."""
    paths, rng = list(paint(home / "photos", SIZES)), np.random.default_rng(0)
    X = np.repeat(8 * np.eye(5, 12), SIZES, 0) + rng.normal(size=(len(paths), 12))
    np.savez(home / "all.npz", X=X, paths=[f"photos/{path}" for path in paths])
    names = {"0": "red", "1": "green", "2": "blue"}
    labels = {path: names[path[0]] for path in paths if path[0] in names and path[2:4] < "08"}
    labels["0-03.png"] = "blue"
    bursts = dict.fromkeys(["1-10.png", "1-11.png", "1-12.png"], "walk")
    rows = [{"file": f"photos/{p}", "label": labels.get(p), "group": bursts.get(p)} for p in paths]
    write(home / "labels.csv", rows)
    sort_photos(home, clusters=5)
    return home


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    return make_home(tmp_path_factory.mktemp("first"))


@pytest.fixture
def home(first, tmp_path):
    return shutil.copytree(first, tmp_path / "home")


@pytest.fixture
def review(home):
    return Review(home / "result")


def row(review, name):
    return next(i for i, path in enumerate(review.paths) if path.endswith(f"{name}.png"))


def standing(review):
    photos = review.describe(range(len(review.paths)))
    return {photo["path"][-8:-4]: (photo["label"], photo["checked"]) for photo in photos}


def sizes(review):
    return {group["name"]: group["size"] for group in review.groups()}


def retag(file, word="tagged"):
    """Rewrite a PNG with a keyword, as a photo manager does."""
    (tags := PngImagePlugin.PngInfo()).add_text("Keywords", word)
    Image.open(file).copy().save(file, pnginfo=tags)


def test_seeing(review):
    assert review._state() is review._state()  # so rankings are computed once
    assert sizes(review) == {"new-001": 30, "new-002": 20, "blue": 25, "green": 24, "red": 23}
    assert review.photos("blue")[-1] == row(review, "0-03")
    assert review.photos(search="4-07") == [row(review, "4-07")]
    assert review.photos(search="GREEN") == review.photos("green")
    assert [len(review.photos(only=only)) for only in ("new", "unreviewed")] == [50, 98]
    rows, stacks = review.stacks("green")
    assert sorted(rows[np.repeat(stacks, stacks) == 3]) == [
        row(review, f"1-1{i}") for i in range(3)
    ]
    photo = review.photo(row(review, "0-03"))
    assert photo["others"][0]["name"] == "red" == photo["neighbours"][0]["label"]
    assert sorted(review.map()["names"]) == sorted(sizes(review))
    red, _, blue = Image.open(io.BytesIO(review.picture(photo["row"], 256))).getpixel((5, 5))
    assert red > 150 > blue


def test_random_decisions_are_stored_and_undone_exactly(review):
    """Each step is compared with a plain dictionary, and with what a second reader finds."""
    rng, other, history = np.random.default_rng(0), Review(review.folder, served=True), []
    review = Review(review.folder, served=True)  # no files are written, which is quicker
    for _ in range(40):
        before, names = standing(review), list(sizes(review))
        expected = {photo: label for photo, (label, _) in before.items()}
        photos, group = list(expected), str(rng.choice(names))
        rows = rng.choice(len(photos), rng.choice([1, 9]), replace=False).tolist()
        name = str(rng.choice([*names, "hare", HOSTILE, JUNK]))
        try:
            match rng.integers(4):
                case 0:
                    review.label(rows, name)
                case 1:
                    review.confirm(rows)
                    rows = []
                case 2:
                    review.name(group, name)
                    if name.startswith("new-") and not group.startswith(("new-", JUNK)):
                        group, name = name, group  # a name wins over a number
                    rows = [i for i, photo in enumerate(photos) if expected[photo] == group]
                case 3:
                    review.split(group, rows := review.propose_split(group)["leave"], name)
        except UserError:
            assert standing(review) == before
            continue
        history.append(before)
        expected |= {photos[i]: name for i in rows}
        assert {photo: label for photo, (label, _) in standing(review).items()} == expected
        assert standing(other) == standing(review)
    again = Review(review.folder, served=True)
    assert len(history) > 25 and standing(again) == standing(review)
    while history:
        again.undo()
        assert standing(review) == history.pop()
    with pytest.raises(UserError, match="nothing to undo"):
        review.undo()


def test_decisions_and_names_outlast_refits_and_discover_and_reach_predict(review, home):
    def predicted():
        predict(home / "result" / "model", home / "all.npz", out=home / "more.csv")
        rows = read(home / "more.csv")
        return [
            (rows[f"photos/{c}-15.png"]["label"], rows[f"photos/{c}-15.png"]["is_new"])
            for c in "034"
        ]

    review.name("new-001", "=yellow")
    review.name("red", "Red")
    review.label([row(review, "2-20")], "GREEN")  # against the evidence
    for frame, name in [("1-10", "blue"), ("1-11", "green"), ("1-12", "green")]:  # of one burst
        review.label([row(review, frame)], name)
    review.junk([row(review, "4-00"), row(review, "0-00")])
    expected = standing(review)
    assert expected["3-05"] == ("=yellow", "no") and expected["2-20"] == ("green", "singly")
    names = [("Red", "false"), ("'=yellow", "false"), ("new-002", "true")]
    assert predicted() == names
    for _ in range(2):
        assert review.refit()["moved"] == 0 and standing(review) == expected
    table = read(home / "result" / "predictions.csv")
    assert [table["photos/3-05.png"][c] for c in ("label", "source")] == ["'=yellow", "model"]
    assert [table[f"photos/1-1{i}.png"]["label"] for i in range(2)] == ["blue", "green"]
    assert table["photos/0-00.png"]["label"] == JUNK and predicted() == names

    assert "flatters" in sort_photos(home, clusters=5)["about_quality"]
    assert standing(review) == expected
    review.undo()  # the junk, whose first labels the table no longer shows
    assert standing(review)["0-00"] == ("Red", "given") and JUNK not in sizes(review)
    sort_photos(home, clusters=5, fresh=True)
    assert "=yellow" not in sizes(review) and standing(review)["0-00"] == ("red", "given")


def test_a_refit_spreads_a_label_and_keeps_merges_splits_and_later_decisions(review, monkeypatch):
    review.label([row(review, "3-00")], "yellow")

    def meanwhile(*arguments, refit=session.refit):
        review.label([row(review, "3-01")], "odd")
        return refit(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(session, "refit", meanwhile)
        changes = review.refit()
    assert changes["flows"] == [{"old": "new-001", "new": "yellow", "photos": 28}]
    assert len(review.photos(only="changed")) == 28 and sizes(review)["odd"] == 1
    review.undo()

    grey = review.photos("new-002")
    review.name("new-002", "yellow")
    assert sorted(review.propose_split("yellow")["leave"]) == sorted(grey)
    review.refit()
    assert sizes(review)["yellow"] == 50 and not review.state()["misled"]
    assert (mixed := {"kind": "mixed", "group": "yellow"}) in review.questions()
    review.keep_whole("yellow")
    assert mixed not in review.questions()
    review.split("yellow", grey, "grey")
    review.refit()
    assert (sizes(review)["yellow"], sizes(review)["grey"]) == (30, 20)
    assert not any(q["kind"] == "pair" and "grey" in q.values() for q in review.questions())
    review.undo()
    assert review.state()["misled"]
    review.refit()
    assert "grey" not in sizes(review) and sizes(review)["yellow"] == 50


def test_a_learnt_move_that_is_undone_gives_its_group_back(home):
    review = Review(home / "result")
    yellow = set(review.photos("new-001"))
    review.label(review.photos("new-001")[:20], "green")
    review.refit()
    assert yellow <= set(review.photos("green"))
    review.undo()
    assert review.state()["misled"]
    with pytest.raises(UserError, match="since undone"):
        predict(home / "result", home / "all.npz", out=home / "more.csv")
    review.refit()
    assert any(set(review.photos(name)) == yellow for name in sizes(review))


@pytest.mark.parametrize("say", ["name", "whole", "merge"])
def test_no_fit_cuts_a_new_group_from_one_that_a_person_has_settled(tmp_path, say):
    """The last group has a far corner, which holds none of its examples."""
    truth = np.repeat(range(4), [40, 40, 60, 20])
    X = 9 * np.eye(4, 12)[truth] + np.random.default_rng(0).normal(size=(160, 12))
    X[truth >= 2, 5] += 9
    y = np.where((truth < 2) & (np.arange(160) % 40 < 10), truth, -1)
    np.savez(given := tmp_path / "all.npz", X=X, y=y)
    discover(given, out=tmp_path / "result", clusters=4 if say == "merge" else 3)
    review = Review(tmp_path / "result")
    if say == "whole":
        review.keep_whole("new-001")
    else:
        review.name(*{"merge": ("new-002", "new-001"), "name": ("new-001", "x")}[say])
    before = sizes(review)
    assert sorted(before.values()) == [40, 40, 80]
    discover(given, out=tmp_path / "result", clusters=4)
    assert sizes(review) == before
    review.refit()
    assert sizes(review) == before
    rows = read(tmp_path / "result/predictions.csv").values()
    assert all(row["runner_up"] != row["label"] for row in rows)
    review.undo()
    discover(given, out=tmp_path / "result", clusters=4)
    assert sorted(sizes(review).values()) == [20, 40, 40, 60]


def test_questions_are_asked_until_they_are_answered(review):
    def asked(kind):
        return [q for q in review.questions() if q["kind"] == kind]

    assert [q["group"] for q in review.questions()[:2]] == ["new-001", "new-002"]
    (suspect,) = asked("suspect")
    assert (suspect["row"], suspect["other"]) == (row(review, "0-03"), "red")
    review.confirm([suspect["row"]])
    review.name("new-002", "grey")
    review.label(review.photos("new-001")[::2], "half")
    assert not asked("suspect") and [q["group"] for q in asked("name")] == ["new-001"]
    assert asked("pair")[0] == {"kind": "pair", "group": "new-001", "other": "half"}
    review.keep_apart("new-001", "half")
    review.name("half", "other half")
    assert not any(q["group"] == "new-001" for q in asked("pair"))


def test_the_spot_check_does_not_flatter(review):
    review = Review(review.folder, served=True)
    truth = dict(zip("01234", ["red", "green", "blue", "yellow", "grey"], strict=True))
    review.name("new-001", "red")  # thirty wrong labels,
    review.confirm(review.photos("red"))  # confirmed in bulk,
    for easy in review.photos("green"):  # and many right ones, confirmed singly
        review.confirm([easy])
    assert review.state()["estimate"] is None
    review.start_check(200)
    with pytest.raises(UserError, match="Finish the spot check"):
        review.start_check()
    unsure = True
    while asked := review.state()["asking"]:
        assert review.state()["estimate"] is None
        name = truth[review.paths[asked["row"]][-8]]
        review.answer_check(None if name == "blue" and unsure else name)
        unsure = unsure and name != "blue"
    found = review.state()["estimate"]
    assert [found[key] for key in ("population", "asked", "right", "own")] == [78, 78, 46, 24]
    assert found["whole"][0] == pytest.approx((24 + 46) / 122) and not found["outdated"]
    assert sizes(review)["yellow"] == 30
    review.name("new-002", "grey")
    assert review.state()["estimate"] == found | {"outdated": True}


def test_neither_a_filled_column_nor_a_merge_counts_as_checked(review, home):
    review.confirm([row(review, "1-20")])
    review.confirm([row(review, "3-00")])
    review.name("new-001", "red")
    rows = read(table := home / "result" / "predictions.csv")
    for path in [path for path in rows if path.startswith("photos/4")]:
        rows[path]["label"] = "green"
    write(table, list(rows.values()))
    review.start_check(1)
    review.answer_check(None)
    found = review.state()["estimate"]
    assert (found["own"], found["population"], found["outdated"]) == (1, 121, False)
    rows["photos/2-20.png"]["label"] = "red"
    write(table, list(rows.values()))
    assert review.state()["estimate"]["outdated"]


def test_the_sample_is_uniform(review):
    review = Review(review.folder, served=True)
    drawn = np.zeros(len(review.paths))
    for seed in range(15):
        review.start_check(4, seed)
        while asked := review.state()["asking"]:
            drawn[asked["row"]] += 1
            review.answer_check(None)
    eligible = sorted(set(review.photos()) - set(review.photos(only="new")))
    assert drawn[eligible].sum() == 60 and (drawn[eligible] > 0).mean() > 0.45  # 0.58 is expected


def test_exports(review, home):
    def originals():
        return {p: hashlib.sha256(p.read_bytes()).digest() for p in (home / "photos").iterdir()}

    review.name("new-001", HOSTILE)
    review.name("new-002", HOSTILE.replace("/", "?"))
    review.junk([row(review, "1-00")])
    (home / "photos" / "2-00.png").unlink()
    before, done = originals(), review.export("folders")
    table = read((out := Path(done["folder"])) / "labels.csv")
    assert (done["photos"], done["missing"]) == (
        122,
        1,
    ) and out.parent == home / "result/review-exports"
    assert sorted(len(list(f.iterdir())) for f in out.iterdir() if f.is_dir()) == [
        1,
        20,
        23,
        23,
        24,
        30,
    ]
    copy = out / table["photos/3-00.png"]["exported_as"]
    assert copy.read_bytes() == (home / "photos" / "3-00.png").read_bytes()

    review.export("sidecars", home / "xmp")
    words = ElementTree.parse(home / "xmp/photos/3-00.png.xmp").iterfind(".//{*}subject//{*}li")
    assert [word.text for word in words] == [HOSTILE, "hypgcd guess"]
    assert 'Rating="-1"' in (home / "xmp/photos/1-00.png.xmp").read_text()
    with pytest.raises(UserError, match="exists already"):
        review.export("table", home / "photos")
    assert review.export("table", guesses=False)["photos"] == 24 and originals() == before

    again = discover(home / "all.npz", home / "xmp" / "labels.csv", out=home / "again", clusters=5)
    assert again["labelled"] == 23  # and no guess


def test_an_export_takes_a_retagged_photo_and_no_other_picture(review, home):
    review.confirm([row(review, "0-10")])
    Image.new("RGB", (30, 29)).save(home / "photos/0-10.png")
    retag(home / "photos/0-11.png")
    assert review.picture(row(review, "0-11")) and not review.picture(row(review, "0-10"))
    for kind in ("folders", "sidecars"):
        assert review.export(kind, home / kind)["missing"] == 1
        assert [len(list((home / kind).rglob(f"*0-1{i}*"))) for i in (0, 1)] == [0, 1]
    assert review.export("table", home / "table")["missing"] == 1
    assert "photos/0-10.png" not in read(home / "table/labels.csv")
    arrays = dict(np.load(home / "all.npz"))
    arrays["X"][10] += 1
    np.savez(home / "all.npz", **arrays)
    sort_photos(home, clusters=5)
    assert standing(review)["0-10"][1] == "no"


def test_the_next_export_removes_what_a_killed_one_left(review, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(os, "getpid", lambda: 999_999_999)  # a process that has gone
        patch.setattr(shutil, "rmtree", lambda *_, **__: None)  # a kill tidies nothing
        patch.setattr(shutil, "copy2", mock.Mock(side_effect=KeyboardInterrupt))
        review.export("folders")
    exports = review.folder / "review-exports"
    assert len(list(exports.iterdir())) == 1 and not (exports / "folders-1").exists()
    review.export("table")
    assert [path.name for path in exports.iterdir()] == ["table-1"]


@pytest.mark.skipif(not shutil.which("exiftool"), reason="exiftool is not installed")
def test_exiftool_reads_the_sidecars(review, home):
    review.name("red", "Héron & co/op")
    review.junk([row(review, "1-00")])
    review.export("sidecars", home / "xmp")
    files = [home / f"xmp/photos/{name}.png.xmp" for name in ("0-00", "3-00", "1-00")]
    tags = ["Subject", "TagsList", "HierarchicalSubject", "Rating", "Validate"]
    command = ["exiftool", "-json", *(f"-{tag}" for tag in tags), *files]
    found = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    named, unnamed, junk = ([photo.get(tag) for tag in tags] for photo in found)
    mark = "hypgcd checked: given"
    assert named[:2] == [["Héron & co/op", mark], ["class/Héron & co-op", f"hypgcd/{mark}"]]
    assert named[2:] == [["class|Héron & co-op", f"hypgcd|{mark}"], None, "OK"]
    assert unnamed[:2] == ["hypgcd guess", "hypgcd/hypgcd guess"]
    assert (junk[0], junk[3]) == ("hypgcd checked: singly", -1)


def test_awkward_file_names_are_exported_inside_the_export(tmp_path):
    names = [
        "12:00:01 <a&b>.png",
        "=1+1.png",
        "cam 1/a.png",
        "cam 2/a.png",
        "../up.png",
        "/top.png",
    ]
    np.savez(tmp_path / "all.npz", X=np.eye(6), paths=names)
    discover(tmp_path / "all.npz", out=tmp_path / "result", clusters=4)
    Review(tmp_path / "result").export("sidecars", out := tmp_path / "out")
    written = {path.relative_to(out).as_posix() for path in tmp_path.rglob("*.xmp")}
    assert written == {f"{name.lstrip('./')}.xmp" for name in names}
    assert "'=1+1.png" in read(out / "labels.csv")


def test_a_rename_changes_a_name_and_nothing_else(review, home):
    other = Review(shutil.copytree(review.folder, home / "other"))
    review.name("blue", "zaffre")
    assert review.state()["checked"] == other.state()["checked"] and not review.state()["unlearnt"]
    assert [q["row"] for q in review.questions() if q["kind"] == "suspect"] == [row(review, "0-03")]
    review.refit(), other.refit()
    renamed, plain = (r.describe(range(122)) for r in (review, other))
    assert renamed == [p | {"label": p["label"].replace("blue", "zaffre")} for p in plain]


def test_a_group_without_a_name_is_new_whatever_was_done_to_it(review, home):
    def table():
        rows = read(review.folder / "predictions.csv")
        return [[rows[f"photos/{p}.png"][c] for c in ("label", "is_new")] for p in ("3-09", "4-09")]

    grey = review.photos("new-002")
    review.name("new-002", "new-001")
    assert {p["confidence"] for p in review.describe(grey)} == {None}
    assert read(review.folder / "predictions.csv")["photos/4-09.png"]["confidence"] == ""
    review.refit()
    assert table() == [["new-001", "true"]] * 2
    review.split("new-001", grey)
    assert {p["confidence"] for p in review.describe(grey)} == {None}
    for summary in (review.refit, lambda: sort_photos(home, clusters=5)):
        summary()
        assert table() == [["new-001", "true"], ["new-003", "true"]]
        assert json.loads((review.folder / "discover.json").read_bytes())["known_classes"] == 3
    predict(review.folder, home / "all.npz", out=home / "more.csv")
    assert read(home / "more.csv")["photos/4-09.png"]["is_new"] == "true"


def test_a_number_follows_its_group_and_not_a_confirmed_photo(review):
    members = review.photos("new-001")
    review.label([stray := row(review, "4-00")], "new-001")
    review.confirm(members[-1:])
    review.refit()
    assert sorted(review.photos("new-001")) == sorted([*members, stray])


def test_a_merge_keeps_the_name_and_a_name_is_found_however_it_is_joined(review):
    review.name("green", "Granny-Smith")
    assert review.name("Granny-Smith", "new-002") == "Merged new-002 into Granny-Smith"
    assert review.label([0], "granny smith") == "Moved 1 photo to Granny-Smith"
    for row, name in enumerate(["1.10", "11.0", "A-", "A"], 1):
        assert review.label([row], name).endswith(f"to {name}")


def test_the_table_the_report_and_the_model_follow_without_a_refit(review):
    review.name("new-001", "otter")
    review.junk([row(review, "1-00")])
    table = read(review.folder / "predictions.csv")
    assert [table[f"photos/{p}.png"]["label"] for p in ("3-07", "1-00")] == ["otter", JUNK]
    for file in ("report.html", "model/groups.json"):
        text = (review.folder / file).read_text("utf-8")
        assert "otter" in text and "new-001" not in text


def test_a_spot_check_outlasts_a_rename_and_can_be_cancelled(review):
    review.start_check(2, 0)
    for answer in (lambda old: old, lambda old: f"{old} 2"):
        old = review.state()["asking"]["label"]
        review.name(old, f"{old} 2")
        assert review.state()["asking"]["label"] == f"{old} 2"
        assert review.answer_check(answer(old)).endswith(": right") and old not in sizes(review)
    first = review.state()["estimate"]
    assert (first["right"], first["outdated"], first["cancelled"]) == (2, False, 0)
    review.start_check(5)
    review.cancel_check()
    assert review.state()["asking"] is None and review.state()["estimate"] == first
    review.start_check(1)
    review.answer_check(None)
    assert review.state()["estimate"]["cancelled"] == 1


def test_a_refit_continues_the_stored_fit_without_a_search(review, monkeypatch):
    monkeypatch.setattr(CategoryDiscovery, "_search", mock.Mock(side_effect=AssertionError))
    review.name("new-001", "yellow")
    for _ in range(2):
        assert Review(review.folder).refit()["moved"] == 0


@pytest.mark.parametrize("seed", range(3))
def test_naming_every_group_cuts_up_no_given_class(tmp_path, seed):
    X, _, truth = toy_collection([25] * 8, known=0, noise=1.5, nuisance=2, seed=seed)
    y = np.where(np.arange(200) % 25 < np.r_[15, 2, 2, [0] * 5][truth], truth, -1)
    np.savez(given := tmp_path / "all.npz", X=X, y=y)
    discover(given, out=tmp_path / "result")
    review = Review(tmp_path / "result")
    for name in [name for name in sizes(review) if name.startswith("new-")]:
        review.name(name, f"class {name[4:]}")
    before = sizes(review)
    for learn in (review.refit, lambda: discover(given, out=tmp_path / "result")):
        learn()
        assert sizes(review).keys() == before.keys()


def test_a_class_made_from_another_takes_no_group_from_a_given_number(review):
    before = {name: size for name, size in sizes(review).items() if name.startswith("new-")}
    review.label([row(review, "1-20")], "gren")
    review.refit()
    assert before.items() <= sizes(review).items()


def test_a_refit_counts_a_burst_once(review, monkeypatch):
    seen, fit = [], CategoryDiscovery.fit

    def noting(self, X, y, groups):
        seen.append(groups)
        return fit(self, X, y, groups)

    monkeypatch.setattr(CategoryDiscovery, "fit", noting)
    for _ in range(2):  # the second reads the table that the first wrote
        review.refit()
        assert np.flatnonzero(np.array(seen[-1]) == "walk").tolist() == [34, 35, 36]


def test_a_decision_that_cannot_be_stored_does_not_show(review):
    before = standing(review)
    with sqlite3.connect(review.folder / "decisions.sqlite") as database:
        database.execute("CREATE TRIGGER t BEFORE INSERT ON steps BEGIN SELECT absent(); END")
    with pytest.raises(UserError, match="Cannot use"):
        review.junk([0, 1])
    assert standing(review) == standing(Review(review.folder)) == before


def test_mistakes_are_named(review, home, capsys):
    for call, message in [
        (lambda: review.label([122], "a"), "from 0 to 121"),
        (lambda: review.label([-1], "a"), "from 0 to 121"),
        (lambda: review.confirm([]), "one or more"),
        (lambda: review.label([0], " "), "no label"),
        (lambda: review.label([0], "Unlabelled"), "no label"),
        (lambda: review.label([0], "a" * 500), "120 characters"),
        (lambda: review.name("red", "new-077"), "no names"),
        (lambda: review.name("owl", "a"), "No photo is in"),
        (lambda: review.split("red", review.photos("blue")), "no longer a part"),
        (lambda: review.answer_check("red"), "No spot check"),
        (lambda: review.locate(home / "result"), "holds none"),
    ]:
        with pytest.raises(UserError, match=message):
            call()
    assert review.state()["undo"] is None
    assert main(["review", str(home / "photos")]) == 2 and "is no result" in capsys.readouterr().err


@pytest.mark.parametrize("method", [{}, {"method": "gcd-lorentz", "epochs": 1, "hidden_dim": 32}])
def test_photos_are_known_by_their_content(method, keys, tmp_path):
    paint(photos := tmp_path / "photos", [4, 4])
    shutil.copy(photos / "0-00.png", photos / "copy-00.png")
    discover(photos, out=tmp_path / "result", clusters=2, **keys, **method)
    photos.rename(tmp_path / "moved")
    paint(photos, [4, 4], seed=1)  # other photos under the same names
    review = Review(tmp_path / "result")
    assert not review.state()["found"]
    review.locate(tmp_path / "moved")
    assert len(review.photo(1)["others"]) == 1
    review.label([0], "twins")
    assert Review(review.folder).picture(1) and sizes(review)["twins"] == 2
    if method:
        with pytest.raises(UserError, match="run discover again"):
            review.refit()


def test_photos_that_move_during_a_review_are_asked_for(review, home):
    review.locate(shutil.copytree(home / "photos", home / "card" / "photos").parent)
    (home / "card").rename(home / "disk")
    shutil.rmtree(home / "photos")
    assert not review.state()["found"]


def test_the_server_answers_only_its_own_page(review):
    client, state = make_app(review, "s3cret").test_client(), review.state()
    junk = {"rows": [0], "name": JUNK, "album": state["album"]}
    for guess in ("", "/", "/s", "/s3creT", "/s3cret0", "/é"):
        assert client.post(f"{guess}/api/label", json=junk).status_code == 403
        for path in ("/", "/picture/0/small", "/page/main.js"):
            assert client.get(guess + path, follow_redirects=True).status_code == 403
    assert client.get("/s3cret/", headers={"Host": "elsewhere.example"}).status_code in (400, 403)
    assert (
        client.post("/s3cret/api/label", data=str(junk), content_type="text/plain").status_code
        == 415
    )
    assert client.post("/s3cret/api/label", json=junk | {"album": "old"}).status_code == 400
    assert client.post("/s3cret/api/label", json=junk | {"rows": "all"}).status_code == 400
    assert client.post("/s3cret/api/_adopt", json={}).status_code == 404
    for path in ["/picture/122/small", "/page/../session.py", "/page/..%2Fsession.py", "/api/undo"]:
        assert client.get(f"/s3cret{path}").status_code in (400, 403, 404, 405)
    assert JUNK not in sizes(review)

    assert client.post("/s3cret/api/label", json=junk, headers={"Origin": "http://localhost"}).json[
        "result"
    ]
    stale = client.post(
        "/s3cret/api/undo", json={key: state[key] for key in ("edition", "version")}
    )
    assert "Another tab" in stale.json["error"] and sizes(review)[JUNK] == 1
    with client.get("/s3cret/") as page:
        assert "frame-ancestors 'none'" in page.headers["Content-Security-Policy"]


@pytest.mark.parametrize("stacked", [True, False])
def test_a_change_brings_the_listing_as_it_is_afterwards(review, stacked):
    gone, asked = row(review, "1-20"), {"group": "green", "stacked": stacked, "stop": 99}
    body = {"rows": [gone], "name": JUNK, "album": review.state()["album"], "stacks": asked}
    told = make_app(review, "s3cret").test_client().post("/s3cret/api/label", json=body).json
    rows, heights = np.array(told["listing"]["rows"]), np.array(told["listing"]["sizes"] or [])
    afresh = Review(review.folder)
    assert sorted(rows) == sorted(afresh.photos("green")) and gone not in rows
    assert sorted(heights) == ([1] * 20 + [3] if stacked else [])
    firsts = rows[heights.cumsum() - heights] if stacked else rows
    assert told["listing"]["photos"] == afresh.describe(firsts.tolist())
    assert told["state"]["undo"] == told["result"] == "Marked 1 photo as junk"


def test_the_secret_is_on_no_command_line(review, monkeypatch, capsys):
    opened = queue.Queue()

    def look():
        page = Path(url2pathname(urlsplit(address := opened.get(timeout=60)).path))
        secret = capsys.readouterr().out.split("/")[3]
        assert len(secret) >= 32 and secret in page.read_text() and secret not in address
        assert os.name != "posix" or page.parent.stat().st_mode & 0o077 == 0

    monkeypatch.setattr(server.webbrowser, "open", opened.put)
    monkeypatch.setattr(server, "keep_written", lambda _: None)
    monkeypatch.setattr(
        server, "create_server", lambda *_, **__: mock.Mock(run=look, effective_port=1)
    )
    server.serve(review.folder)
