"""`hypgcd embed`, alone and in tasks, and `discover` and `predict` on files of embeddings."""

import json
import multiprocessing
import os
import shutil
import warnings
from importlib.resources import files

import numpy as np
import pytest
import test_discover
from PIL import Image
from test_discover import expected, paint, read, write

from hypgcd import UserError, discover, embed, load_model, predict
from hypgcd.backbone.network import tiny_backbone
from hypgcd.cli import main
from hypgcd.data.collection import Images

keys, photos = test_discover.keys, test_discover.photos  # fixtures


def words(keys):
    return [f"{key}={value}" for key, value in keys.items()]


def task(number, first, last, step=1):
    values = {"ID": number, "MIN": first, "MAX": last, "STEP": step}
    values["COUNT"] = len(range(first, last + 1, step))
    return {f"SLURM_ARRAY_TASK_{name}": str(value) for name, value in values.items()}


def assert_same(file, arrays):
    with np.load(file) as saved:
        assert saved["paths"].tolist() == arrays["paths"].tolist()
        np.testing.assert_allclose(saved["X"], arrays["X"], atol=1e-4)


def test_embed_and_discover_share_their_work(photos, keys, tmp_path, monkeypatch, capsys):
    folder, labels, truth = photos
    monkeypatch.setenv("HYPGCD_CACHE", str(tmp_path / "cache"))
    out = tmp_path / "new" / "photos.npz"
    assert main(["embed", str(folder), "--out", str(out), *words(keys)]) == 0
    printed = capsys.readouterr().out
    assert all(text in printed for text in ("Device: ", "Caching", "skipped broken.jpg"))
    assert list(read(out.with_suffix(".skipped.csv"))) == ["broken.jpg"]
    summary = discover(folder, labels, out=tmp_path / "a", **keys)
    assert "Caching" not in capsys.readouterr().out
    with np.load(out) as saved:
        assert saved["paths"].tolist() == sorted(truth) and saved["X"].dtype == np.float32
        both = np.hstack([saved["X"], saved["summary"]])
        np.testing.assert_array_equal(both, np.load(tmp_path / "a" / "embeddings.npy"))
        assert json.loads(str(saved["about"]))["parameters"]["image_size"] == 14

    with warnings.catch_warnings(action="error", category=UserWarning):
        assert discover(out, labels, out=tmp_path / "b") == summary
    for name in ("predictions.csv", "report.html", "skipped.csv", "embeddings.npy"):
        assert (tmp_path / "a" / name).read_bytes() == (tmp_path / "b" / name).read_bytes()
    for file in (tmp_path / "a" / "model").iterdir():
        assert file.read_bytes() == (tmp_path / "b" / "model" / file.name).read_bytes()
        assert tmp_path.name.encode() not in file.read_bytes()

    more = paint(tmp_path / "more", [2] * 5, seed=1)
    embed(tmp_path / "more", out=tmp_path / "more.npz", **keys)
    for source in ("more", "more.npz"):
        predict(tmp_path / "b", tmp_path / source, out=tmp_path / "table.csv")
        found = {path: row["label"] for path, row in read(tmp_path / "table.csv").items()}
        assert found == {path: expected(name) for path, name in more.items()}
    embed(tmp_path / "more", out=tmp_path / "more.npz", **keys, image_fit="crop")
    with pytest.raises(UserError, match="image_fit=crop, not whole"):
        predict(tmp_path / "b", tmp_path / "more.npz", out=tmp_path / "table.csv")

    (folder / "broken.jpg").unlink()
    (folder / "0-00.png").unlink()
    arrays = embed(folder, out=out, **keys)
    assert_same(out, arrays)
    assert len(arrays["X"]) == len(truth) - 1 and not out.with_suffix(".skipped.csv").exists()
    direct = load_model(tmp_path / "a").embed(Images.from_files([folder / arrays["paths"][5]]))
    np.testing.assert_allclose(arrays["X"][5], direct[0, :32], atol=1e-5)


def test_embed_refuses_before_any_work(photos, keys, tmp_path, monkeypatch):
    monkeypatch.setenv("HYPGCD_CACHE", str(tmp_path / "cache"))
    np.savez(tmp_path / "theirs.npz", X=np.ones((1, 2)), paths=["a.jpg"])
    (tmp_path / "folder.npz").mkdir()
    (tmp_path / "taken.skipped.csv").write_text("my,own\n")
    before = sorted(tmp_path.iterdir())
    for out, more, message in [
        ("theirs.npz", {}, "did not write it"),
        ("folder.npz", {}, "should name an .npz"),
        ("labels.csv", {}, "should name an .npz"),
        ("labels.csv/a.npz", {}, "Cannot write"),
        ("taken.npz", {}, "no list of skipped files"),
        ("a.npz", {"epochs": 3}, "no use for epochs"),
        ("a.npz", {"method": "selex"}, "no use for method"),
        ("a.npz", {"imagesize": 3}, "Did you mean 'image_size'"),
        ("a.npz", {"device": "tpu"}, "should be auto"),
    ]:
        with pytest.raises(UserError, match=message):
            embed(photos[0], out=tmp_path / out, **keys, **more)
    assert sorted(tmp_path.iterdir()) == before


def test_tasks_one_at_a_time_requeued_and_resubmitted(photos, keys, tmp_path, monkeypatch, capsys):
    folder, out = photos[0], tmp_path / "all.npz"
    whole = embed(folder, out=tmp_path / "whole.npz", **keys)

    def run(environment, **options):
        capsys.readouterr()
        cache = tmp_path / "cache"
        shutil.rmtree(cache, ignore_errors=True)
        with monkeypatch.context() as patch:
            for name, value in (environment | {"HYPGCD_CACHE": str(cache)}).items():
                patch.setenv(name, value)
            return embed(folder, out=out, **(keys | options)), capsys.readouterr().out

    assert run(task(2, 0, 6, 2), image_size=21)[0] is None
    for number in (6, 0, 4):
        arrays, printed = run(task(number, 0, 6, 2))
        assert arrays is None and not out.exists() and "same files and settings" in printed
        assert "Caching 30 views" in printed or "Caching 31 views" in printed
    assert "Caching" not in run(task(4, 0, 6, 2))[1]
    assert "Caching 31 views" in run(task(2, 2, 2))[1]  # the lost task, submitted alone
    assert_same(out, whole)
    assert run(task(4, 0, 6, 2))[0] is not None  # requeued after the end
    assert_same(out, whole)
    assert list(read(tmp_path / "all.skipped.csv")) == ["broken.jpg"]
    assert not list(tmp_path.glob(".*.parts"))
    out.unlink()
    assert len(run(task(1, 1, 4), split=False)[0]["X"]) == len(whole["X"])


def test_more_tasks_than_photos_and_a_photo_that_changes(keys, tmp_path, monkeypatch):
    (folder := tmp_path / "photos").mkdir()
    Image.new("RGB", (9, 9), "red").save(folder / "a.bmp")
    Image.new("RGB", (9, 9), "blue").save(folder / "b.bmp")
    with monkeypatch.context() as patch:
        for number in (3, 1):
            for name, value in task(number, 1, 3).items():
                patch.setenv(name, value)
            assert embed(folder, out=tmp_path / "a.npz", **keys) is None
    shutil.copy(folder / "b.bmp", folder / "a.bmp")
    first, second = embed(folder, out=tmp_path / "a.npz", **keys)["X"]
    np.testing.assert_array_equal(first, second)


RUN_MODULE = """
import os, runpy, sys
os.environ.clear()
os.environ.update(environment)
os.dup2(os.open(log, os.O_WRONLY | os.O_CREAT | os.O_APPEND), 1)
sys.argv = command
runpy.run_module(command[0], run_name="__main__")
"""


def start(command, environment, log):
    """Start `python -m COMMAND`, forked from a server that has done the slow imports once."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["hypgcd.cli", "hypgcd.app.embed"])
    names = {"command": command, "environment": os.environ | environment, "log": log}
    process = context.Process(target=exec, args=(RUN_MODULE, names))
    process.start()
    return process


@pytest.mark.parametrize("launcher", ["slurm", "torchrun"])
def test_real_processes_end_with_one_file(launcher, photos, keys, tmp_path):
    out, log = tmp_path / "out" / "all.npz", tmp_path / "printed.txt"
    program = ["hypgcd"]
    tasks = [task(n, 1, 2) | {"HYPGCD_CACHE": str(tmp_path / f"node-{n}")} for n in (1, 2)]
    if launcher == "torchrun":  # its ranks are forked too
        program = ["torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"]
        program += ["--nproc-per-node=2", "--start-method=fork", "--run-path"]
        program += [str(files("hypgcd") / "__main__.py")]
        tasks = [{"HYPGCD_CACHE": str(tmp_path / "shared")}]
    command = [*program, "embed", str(photos[0]), "--out", str(out), *words(keys)]
    processes = [start(command, own, log) for own in tasks]
    for process in processes:
        process.join(timeout=200)
        process.terminate()  # if it hangs
    assert all(process.exitcode == 0 for process in processes)
    printed = log.read_bytes()
    assert printed.count(b"Caching 61 views") == 2 and printed.count(b"The embeddings") == 1
    assert_same(out, embed(photos[0], out=tmp_path / "whole.npz", **keys))
    assert {p.name for p in out.parent.glob("[!.]*")} == {"all.npz", "all.skipped.csv"}


def test_our_file_far_from_its_photos_and_weights(keys, tmp_path, monkeypatch):
    folder = tmp_path / "photos"
    for path in paint(folder, [12, 12, 12]):
        if path[0] < "2" and path[2:4] < "06":
            (folder / f"class {path[0]}").mkdir(exist_ok=True)
            (folder / path).rename(folder / f"class {path[0]}" / path)
    embed(folder, out=(file := tmp_path / "a.npz"), **keys)
    folder, weights = folder.rename(tmp_path / "moved"), keys["backbone"].rename(tmp_path / "w.st")
    monkeypatch.setenv("HYPGCD_CACHE", str(tmp_path / "elsewhere"))
    summary = discover(file, out=(out := tmp_path / "out"))
    assert (summary["labelled"], summary["known_classes"], summary["new_groups"]) == (12, 2, 1)
    page = (out / "report.html").read_text("utf-8")
    assert "data:image/jpeg" not in page and "--photos" in page and "class 0/0-00.png" in page
    predict(out, file, out=tmp_path / "table.csv")
    with pytest.raises(UserError, match="cannot read photos"):
        predict(out, folder, out=tmp_path / "table.csv")

    for changed in folder.glob("2-*"):
        Image.new("RGB", (9, 9)).save(changed)
    discover(file, out=out, photos=folder, backbone=weights, image_size=14)
    page = (out / "report.html").read_text("utf-8")
    assert 'alt="class 0/0-' in page and 'alt="2-' not in page
    predict(out, folder, out=tmp_path / "table.csv")
    for more, message in [
        ({"method": "selex"}, "method=selex .* pixels"),
        ({"fine_tune": "auto"}, "fine_tune .* pixels"),
        ({"image_size": 28}, "made with image_size=14"),
        ({"epochs": 3}, "epochs has no use"),
        ({"clusters": 1}, "2 known classes"),
        ({"photos": out}, "holds none of the photos"),
        ({"backbone": tiny_backbone(tmp_path / "other.safetensors", seed=1)}, "other weights"),
    ]:
        with pytest.raises(UserError, match=message):
            discover(file, out=out, **more)


@pytest.mark.parametrize("named", [False, True])
def test_another_tools_array_is_corrected_and_predicts(named, tmp_path):
    rng = np.random.default_rng(0)
    centres, truth = 4 * rng.normal(size=(4, 16)), rng.permutation(np.arange(120) % 4)
    X = centres[truth] + rng.normal(size=(120, 16))
    X[7] = np.nan
    np.save(file := tmp_path / "X.npy", X.astype(np.float16))
    names = [f"{999 - i}.jpg" if named else f"row-{i:03}" for i in range(120)]
    sheet = [{"file": name} if named else {} for name in names]
    for i, row in enumerate(sheet):
        row["label"] = "abcd"[truth[i]] if truth[i] < 3 and i < 60 else ""
    out = tmp_path / "out"
    command = ["discover", str(file), "--out", str(out), "--labels"]
    assert main([*command, str(write(tmp_path / "labels.csv", sheet))]) == 0
    rows, good = read(out / "predictions.csv"), [i for i in range(120) if i != 7]
    assert [rows[names[i]]["label"] for i in good] == [[*"abc", "new-001"][truth[i]] for i in good]
    assert list(read(out / "skipped.csv")) == [names[7]]
    np.testing.assert_allclose(np.load(out / "embeddings.npy"), X[good], atol=1e-2)

    for i in [i for i in good if truth[i] == 3][:5]:
        rows[names[i]]["label"] = "d"
    write(out / "predictions.csv", sorted(rows.values(), key=lambda row: row["label"]))
    assert main([*command, str(out / "predictions.csv")]) == 0
    again = read(out / "predictions.csv")
    assert [again[names[i]]["label"] for i in good] == ["abcd"[truth[i]] for i in good]
    given = [row["source"] for row in rows.values()].count("given")
    assert [row["source"] for row in again.values()].count("given") == given + 5

    np.save(more := tmp_path / "more.npy", centres[::-1])
    for _ in range(2):
        predict(out / "model", more, out=tmp_path / "more.csv")
    assert [row["label"] for row in read(tmp_path / "more.csv").values()] == list("dcba")
    np.save(more, centres[:, :8])
    for source, message in [(more, "16 features, but .* have 8"), (out, "cannot read photos")]:
        with pytest.raises(UserError, match=message):
            predict(out, source, out=tmp_path / "more.csv")
