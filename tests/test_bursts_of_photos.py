"""Bursts are found from a camera's clock, and reach the table, the estimator and the hold-outs."""

from pathlib import Path
from unittest import mock

import numpy as np
import pytest
import test_discover
from PIL import Image
from test_discover import read, write

from hypgcd import discover
from hypgcd.app import quality
from hypgcd.cli import main
from hypgcd.discovery import CategoryDiscovery
from hypgcd.methods.holding_out import HeldOut

keys = test_discover.keys  # a fixture
BURSTS = [{f"{b:02}-{frame}.jpg" for frame in range(2)} for b in range(28)]


@pytest.fixture
def run(keys, tmp_path, monkeypatch):
    """Photograph 28 things twice each, a minute apart; give a function that returns the bursts."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(quality, "audit", lambda *_, **__: None)  # most of a run's time
    Path("photos").mkdir()
    rng = np.random.default_rng(0)
    for b, names in enumerate(BURSTS):
        thing = rng.integers(256, size=(2, 2, 3)).repeat(8, 0).repeat(8, 1)
        for second, name in enumerate(sorted(names)):
            exif = Image.Exif()
            exif.update({272: "Trap", 0x8769: {36867: f"2024:05:31 04:{b:02}:0{second}"}})
            pixels = (thing + rng.integers(-2, 3, thing.shape)).clip(0, 255).astype(np.uint8)
            Image.fromarray(pixels).save(f"photos/{name}", exif=exif, quality=95)
    rows = [{"file": n, "label": f"c{b % 4}"} for b in range(24) for n in sorted(BURSTS[b])]
    write("labels.csv", rows)
    words = [f"{key}={value}" for key, value in keys.items()]

    def run(images, *more, labels="labels.csv"):
        command = ["discover", images, "--labels", labels, "--out", "result", "--clusters", "5"]
        assert main([*command, *words * (images == "photos"), *more]) == 0
        groups = {path: row.get("group") for path, row in read("result/predictions.csv").items()}
        names = filter(None, dict.fromkeys(groups.values()))
        return [{path for path in groups if groups[path] == name} for name in names]

    assert main(["embed", "photos", "--out", "photos.npz", *words]) == 0
    return run


def test_bursts_reach_the_estimator_also_from_a_file_of_embeddings(run, capsys):
    real = CategoryDiscovery.fit
    with mock.patch.object(CategoryDiscovery, "fit", autospec=True, side_effect=real) as fit:
        assert run("photos") == BURSTS
    assert len(set(fit.call_args.kwargs["groups"])) == 28
    assert "at most 2 s apart: 28, with 56 photos" in capsys.readouterr().out
    row = read("result/predictions.csv")["03-1.jpg"]
    assert (row["photo_time"], row["photo_camera"]) == ("2024-05-31T04:03:01", "Trap")
    Path("photos").rename("elsewhere")
    assert run("photos.npz") == BURSTS
    assert run("photos.npz", "--burst-gap", "0", labels="result/predictions.csv") == []


def test_the_held_out_runs_of_fine_tuning_split_no_burst(run):
    shown = []

    def train(plan, config, images, k, folder):
        shown.append({Path(images.names[i]).name for i in np.flatnonzero(plan.shown >= 0)})
        return plan.shown.clamp(min=0)

    with mock.patch.object(HeldOut, "train", train):
        for choice in ("auto", "true"):
            assert run("photos", f"fine_tune={choice}", "tune_epochs=1") == BURSTS
    assert len(shown) == 2
    for names in shown:
        assert sorted(len(names & burst) for burst in BURSTS) == [0] * 13 + [2] * 15


def test_a_run_that_keeps_the_given_labels_reads_the_files_own_groups_again(tmp_path, monkeypatch):
    def groups(n, **options):
        arrays = {"burst": [f"b{i // 2}" for i in range(n)], "visit": np.arange(n) // 3}
        np.savez(file := tmp_path / "rows.npz", X=X[:n], paths=paths[:n], **arrays)
        discover(file, out=tmp_path / "result", clusters=2, **options)
        return [row["group"] for row in read(tmp_path / "result/predictions.csv").values()]

    monkeypatch.setattr(quality, "audit", lambda *_, **__: None)
    X, paths = np.random.default_rng(0).normal(size=(12, 8)), [f"{i:02}.jpg" for i in range(12)]
    assert groups(8) == [f"b{i // 2}" for i in range(8)]
    assert groups(12) == [f"b{i // 2}" for i in range(12)]
    assert groups(12, group_column="visit") == [str(i // 3) for i in range(12)]
