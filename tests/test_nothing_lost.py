"""Corrections outlast reruns, a result is replaced whole, and what is stored is checked."""

import errno
import hashlib
import io
import json
import os
import shutil
import sys
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
import test_discover
import test_release
import torch
from test_discover import paint, read, write
from test_photos_replacing import LINKS, states_after_a_kill

from hypgcd import UserError, discover, embed, load_model, predict
from hypgcd.cli import main
from hypgcd.photos import discover as module
from hypgcd.training import loop

keys, program = test_discover.keys, test_release.program  # fixtures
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
    monkeypatch.setattr(module, "audit", lambda *_, **__: None)  # most of a run's time
    paint(Path("photos"), [5, 5, 5])
    write_sheet(SHEET)

    def run(labels="labels.csv", *words, images="photos"):
        own = [f"{key}={value}" for key, value in keys.items()] * Path(images).is_dir()
        command = ["discover", images, "--labels", str(labels), "--out", "result"]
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
    assert run("result/predictions.edited-2.csv")["2-00.png"] == run()["2-00.png"] == "'=blue'"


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
    assert run(images="moved")["copy.png"] == "blue" and "an identical one" in run.printed


def test_an_older_copy_of_the_table_undoes_nothing(run):
    first = edit({"0-00.png": "green", "2-00.png": "blue"}, target="first.csv")
    second = edit({"2-01.png": "blue"}, target="second.csv")
    both = SHEET | {"0-00.png": "green", "2-00.png": "blue", "2-01.png": "blue"}
    run(first)
    assert run(second) == both
    edit({"2-00.png": "red"})
    assert run(first) == both | {"2-00.png": "red"}
    assert run(edit({"0-00.png": "red"}, first))["0-00.png"] == "red"  # a change of mind
    assert run(edit({"2-00.png": "blue"}))["2-00.png"] == "blue"
    assert run() == both | {"0-00.png": "red"}
    assert run(edit({"2-00.png": "?"}), "--no-label", "?").keys() == both.keys() - {"2-00.png"}


def test_decisions_are_recovered_from_the_table_if_their_file_is_lost(run):
    run(edit({"0-00.png": "green"}))
    Path("result/decisions.sqlite").unlink()
    assert run() == SHEET | {"0-00.png": "green"}


@pytest.mark.parametrize("fed_back", [False, True])
def test_a_result_of_the_last_release_keeps_its_labels_and_corrections(fed_back, program):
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
    write_sheet({"red-1.png": "green"})  # what the sheet said has not become a decision
    program.sort_photos()
    assert given() == {"blue-0.png": "blue", "red-0.png": "green", "red-1.png": "green"}


def test_an_old_table_of_another_collection_is_kept_but_not_applied(run):
    Path("result/predictions.rows.json").unlink()
    table = edit({"2-00.png": "blue"}).read_bytes()
    paint(Path("others"), [5, 5, 5], seed=1)
    assert run(images="others") == SHEET and "does not fit this run" in run.printed
    assert Path("result/predictions.edited-1.csv").read_bytes() == table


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


@pytest.mark.parametrize("links", LINKS)
def test_a_kill_at_any_step_leaves_one_whole_result(links, run, monkeypatch):
    def visible(folder):
        files = [*folder.glob("[!.]*"), *folder.glob("model/*")]
        ours = [p for p in files if p.is_file() and not p.match("*edited*")]
        return {(p.relative_to(folder), p.read_bytes()) for p in ours if p.suffix != ".sqlite"}

    def watched(out, *more, write=module._write):
        states.extend(states_after_a_kill(out, lambda _: write(out, *more), links))

    edit({"2-00.png": "blue"})
    old, states = visible(Path("result")), []
    with monkeypatch.context() as patch:
        patch.setattr(module, "_write", watched)
        run()
    new = visible(Path("result"))
    assert len(old) == len(new) == 9 and len(states) > 20
    for seen in map(visible, states):
        assert seen in (old, new) if links else seen <= old or seen <= new

    halfway = [s for s in states if (s / ".swap/old").exists() and any(s.glob(".swap/new/*.*"))]
    for state, whole in [(halfway[3], old), (halfway[-1], new)]:
        shutil.rmtree("result")
        shutil.copytree(state, "result", symlinks=True)
        predict(state / "model", "photos", out="more.csv")
        assert visible(state) == whole
        assert run(TABLE) == SHEET | {"2-00.png": "blue"}


def test_damage_to_a_model_is_noticed_and_a_thumbnail_is_made_again(run):
    np.save("X.npy", np.random.default_rng(0).normal(size=(12, 8)))
    discover("X.npy", out="groups", clusters=2)
    for file, images, message in [
        ("result/model/weights.safetensors", "photos", "is damaged"),
        ("result/model/backbone.safetensors", "photos", "other weights"),
        ("groups/model/groups.safetensors", "X.npy", "is damaged"),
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
