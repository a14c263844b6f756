"""A later run reads the labels as the last one did, and renames a class only on good evidence."""

import os
import shutil
from pathlib import Path
from unittest import mock

import numpy as np
import test_discover
import test_nothing_lost
from PIL import Image
from test_discover import paint, read, write
from test_nothing_lost import SHEET, TABLE, given, write_sheet

from hypgcd import Review, discover, embed
from hypgcd.app.pictures import originals
from hypgcd.app.result import Result

keys, run = test_discover.keys, test_nothing_lost.run  # fixtures


def renamed(old, new):
    return {path: new if name == old else name for path, name in SHEET.items()}


def test_a_class_follows_its_sheet_there_and_back_and_through_a_fresh_start(run, keys):
    write_sheet(renamed("red", "ruby"))
    run()
    discover("photos", out="result", fresh=True, **keys)
    assert given() == renamed("red", "ruby")
    write_sheet(SHEET)
    run()
    assert given() == SHEET


def test_a_name_for_some_of_a_class_renames_no_other_photo(run):
    paint(Path("photos"), [5, 9, 5])
    run()
    review = Review("result")
    review.confirm([review.paths.index("0-04.png")])
    sheet = renamed("red", "ruby")
    del sheet["0-02.png"]
    write_sheet(sheet)
    run()
    assert given() == sheet | {"0-04.png": "red"}

    guesses = [row for row in read(TABLE).values() if row["label"] == "green"][3:]
    write(TABLE, [row | {"label": "lime"} for row in guesses])
    run()
    assert given()["1-00.png"] == "green" and given()[guesses[0]["path"]] == "lime"


def test_a_sheet_that_goes_back_undoes_no_merge(run):
    write_sheet(renamed("red", "ruby"))
    run()
    Review("result").name("green", "ruby")
    write_sheet(SHEET)
    assert set(run().values()) == {"ruby"}


def test_an_array_of_labels_is_kept_until_none_is_wanted(run):
    truth = np.arange(30) % 3
    X = 9 * np.eye(3)[truth] + np.random.default_rng(0).normal(size=(30, 3))
    np.savez("x.npz", X=X, y=truth, species=np.where(np.arange(30) < 6, truth, -1))
    for options, n in [({"label_column": "species"}, 6), ({}, 6), ({"label_level": 0}, 0)]:
        discover("x.npz", out="rows", **options)
        assert len(given("rows/predictions.csv")) == n


def test_the_column_of_observations_is_kept_and_can_be_corrected(run, keys):
    paths = sorted(path.name for path in Path("photos").iterdir())
    pairs = {path: f"s{i // 2}" for i, path in enumerate(paths)}
    write("labels.csv", [{"file": p, "label": SHEET.get(p), "specimen": pairs[p]} for p in paths])
    discover("photos", "labels.csv", out="result", group_column="specimen", **keys)
    rows = read(TABLE)
    rows[paths[2]]["group"] = "s0"
    write(TABLE, list(rows.values()))
    discover("photos", out="result", **keys)
    assert {path: row["group"] for path, row in read(TABLE).items()} == pairs | {paths[2]: "s0"}


def test_the_source_of_labels_is_kept_until_another_is_named(run, keys):
    for path in sorted(Path("photos").iterdir()):
        (home := Path("sorted", "north" if path.name < "1" else "south")).mkdir(0o777, True, True)
        shutil.copy(path, home)
    tag = '<subject xmlns="http://purl.org/dc/elements/1.1/"><li>fox</li></subject>'
    Path("sorted/north/0-00.png.xmp").write_text(f"<a>{tag}</a>")
    for options, names in [
        ({"keywords": True}, {"fox"}),
        ({}, {"fox"}),
        ({"label_level": 1, "no_label": "south"}, {"north"}),
        ({}, {"north"}),
        ({"label_level": 0}, set()),
        ({}, set()),
    ]:
        discover("sorted", out="result", **options, **keys)
        assert set(given().values()) == names, options


def test_a_dark_frame_has_its_series_depth_in_every_share_and_in_the_review(run, keys):
    Path("deep").mkdir()
    for i, top in enumerate([4096] * 5 + [200]):
        values = np.random.default_rng(i).integers(top, size=(40, 40), dtype=np.uint16)
        Image.fromarray(values).save(f"deep/{i}.tif")
    for rank in range(6):
        with mock.patch.dict(os.environ, RANK=str(rank), WORLD_SIZE="6"):
            embed("deep", out="deep.npz", **keys)
    discover("deep", out="a", **keys), discover("deep.npz", out="b")
    np.testing.assert_allclose(np.load("a/embeddings.npy"), np.load("b/embeddings.npy"), atol=1e-4)
    for out in "ab":
        dark = Result(Path(out)).read().fit.photos[-1]
        assert np.asarray(originals(Path("deep"), [dark]).open(0)).max() == 12
