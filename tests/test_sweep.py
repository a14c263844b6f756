"""Whole sweeps. One starts real workers; the rest train in this process, without the notebook."""

import csv
import hashlib
import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import yaml
from PIL import Image

from hypgcd import compare
from hypgcd.backbone.network import load_backbone, tiny_backbone
from hypgcd.basics import UserError, write_json
from hypgcd.experiments import launch, sweeps, workers
from hypgcd.experiments.studies import load_study
from hypgcd.experiments.sweeps import disk_needed, sweep
from hypgcd.training import identity, loop
from hypgcd.training.folders import Run
from hypgcd.training.method import method_class
from hypgcd.training.provenance import revisions
from hypgcd.training.recipes import read_yaml, resolve, shipped, stems
from hypgcd.training.runs import run

ROWS = [
    {"label": "on the manifold", "method": "gcd-lorentz", "predictor": "manifold"},
    {"label": "on the backbone", "method": "gcd-lorentz", "predictor": "backbone"},
]


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    backbone = tmp_path_factory.mktemp("weights") / "vit.safetensors"
    tiny_backbone(backbone)
    keys = {"backbone": str(backbone), "image_size": 14, "max_images": 96, "epochs": 2}
    keys |= {"batch_size": 32, "kmeans_starts": 1, "device": "cpu"}
    return keys | {"hidden_dim": 32, "bottleneck_dim": 16, "embedding_dim": 64}


@pytest.fixture
def study(tmp_path, small, monkeypatch):
    """Write a study into a fresh working folder, with a cache of its own."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HYPGCD_CACHE", str(tmp_path / "cache"))

    def write(name, rows, **more):
        grid = {"rows": rows, "datasets": "digits", "scale": "smoke", "set": small} | more
        Path(f"{name}.yaml").write_text(yaml.safe_dump(grid))
        return f"{name}.yaml"

    return write


@pytest.fixture
def executed(monkeypatch):
    configs = []
    monkeypatch.setattr(launch, "execute", lambda config: configs.append(config) or run(config))
    return configs


def table(name):
    with open(f"outputs/tables/{name}_smoke.csv", encoding="utf-8") as file:
        return {line["row"]: line for line in csv.DictReader(file)}


def test_two_workers_execute_the_notebook_and_fill_one_cache(study, small, monkeypatch):
    file = study("real", ROWS, seeds=[0, 1], protocol="test")
    assert sweep(file, workers=2) == 0
    runs = [Run.load(folder) for folder in Path("outputs/runs").iterdir()]
    assert len(runs) == 2 and all((done.folder / "train.ipynb").exists() for done in runs)
    line = table("real")["on the backbone"]
    scores = [done.metrics["predictors"]["backbone"]["unlabelled"]["all"] for done in runs]
    assert float(line["all_mean"]) == pytest.approx(50 * sum(scores), abs=1e-3)
    assert (line["n"], line["protocol"]) == ("2", "unlabelled") and "Only 96" in line["notes"]

    def size(pattern):
        return sum(path.stat().st_size for path in Path().glob(pattern))

    tiny = load_backbone(small["backbone"], 14)
    monkeypatch.setitem(sweeps._VITS, small["backbone"], (tiny.dim, tiny.patch_size, 1))
    caches, folders = disk_needed(load_study(file).runs.values())
    assert size("cache/tokens/*/*.bin") == caches
    stored = size("outputs/runs/*/embeddings.*") + size("outputs/runs/*/model/weights.*")
    assert stored == pytest.approx(folders, rel=0.2)


def test_studies_share_runs_and_a_bare_record_is_finished(study, executed):
    assert sweep(study("first", ROWS)) == 0 and len(executed) == 1
    (folder,) = Path("outputs/runs").iterdir()
    shutil.rmtree(folder / "model")
    (folder / "embeddings.safetensors").unlink()
    assert sweep(study("second", [ROWS[0], {"method": "gcd-euclidean"}])) == 0
    assert [config.method for config in executed] == ["gcd-lorentz", "gcd-euclidean"]
    assert table("first")["on the manifold"] == table("second")["on the manifold"]
    assert float(table("first")["on the manifold"]["nmi_mean"]) > 0
    assert compare("outputs").index.tolist() == ["gcd-lorentz", "gcd-euclidean"]


def test_an_interrupted_sweep_resumes(study, executed, monkeypatch, capsys):
    file, save = study("cut", ROWS), loop._save

    def save_and_stop(*args):
        save(*args)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(loop, "_save", save_and_stop)
        sweep(file)
    assert sweep(file, dry_run=True) == 0 and "  resume " in capsys.readouterr().out
    assert sweep(file) == 0 and "Resuming after epoch 1." in capsys.readouterr().out


def paint(path, seed):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.random.default_rng(seed).integers(0, 256, (14, 14, 3), np.uint8)).save(path)


@pytest.fixture
def photos(study, small):
    """Write a study of a tree of pictures, with a backbone of its own that a test may change."""
    for number in range(40):
        paint(
            f"photos/{'train' if number < 32 else 'test'}/{'abcd'[number % 4]}/{number}.png", number
        )
    keys = {"backbone": str(tiny_backbone("vit.safetensors").absolute()), "batch_size": 16}
    return study("own", ROWS[:1], datasets=str(Path("photos").absolute()), set=small | keys)


def texts(name):
    return [path.read_text("utf-8") for path in Path("outputs/tables").glob(f"{name}_*")]


def edit(file, change):
    values = json.loads(file.read_bytes())
    change(values)
    write_json(file, values)


CHANGES = {
    "training images": lambda: paint("photos/train/a/0.png", 99),
    "given labels": lambda: Path("photos/train/a").rename("photos/train/ant"),
    "hidden labels": lambda: Path("photos/train/c/2.png").rename("photos/train/d/2.png"),
    "test split": lambda: Path("photos/test/a/32.png").unlink(),
    "pretrained weights": lambda: tiny_backbone("vit.safetensors", seed=1),
}


@pytest.mark.parametrize("what", CHANGES)
def test_a_changed_input_is_named_and_no_record_is_lost(photos, executed, capsys, what):
    assert sweep(photos) == 0
    (folder,) = Path("outputs/runs").iterdir()
    first = Run.load(folder)
    Path("photos/train/b/1.png").rename("photos/train/b/renamed.png")
    assert sweep(photos) == 0 and table("own")["on the manifold"]["n"] == "1"
    CHANGES[what]()
    capsys.readouterr()
    assert sweep(photos, dry_run=True) == 0 and "not checked for changes" in capsys.readouterr().out
    assert sweep(photos, dry_run=True, redo_stale=True) == 0
    out = capsys.readouterr().out
    assert "  redo " in out and " 0 finished" in out and what in out
    assert sweep(photos) == 1 and len(executed) == 1 and Run.load(folder) == first
    assert table("own")["on the manifold"]["all_mean"] == ""
    assert [what in text for text in texts("own")] == [True] * 3
    with pytest.raises(UserError, match=what):
        run(executed[0])
    assert sweep(photos, redo_stale=True) == sweep(photos) == 0 and len(executed) == 2
    assert Run.load(folder / "earlier/1").metrics == first.metrics
    assert table("own")["on the manifold"]["n"] == "1"


def test_a_namesake_is_other_data_and_a_copy_is_the_same(photos, executed, capsys):
    assert sweep(photos) == 0
    keys = {"dataset": str(shutil.copytree("photos", Path("elsewhere/photos").absolute()))}
    assert sweep(photos, keys) == 0
    paint("elsewhere/photos/train/d/new.png", 99)
    assert sweep(photos, keys) == 1 and "training images" in capsys.readouterr().err
    assert sweep(photos) == 0 and len(executed) == 1


def test_absent_inputs_are_unchecked_and_ruined_ones_are_changed(photos, executed, capsys):
    assert sweep(photos) == 0
    shutil.rmtree("photos")
    Path("vit.safetensors").unlink()
    assert sweep(photos) == 0 and "not fully checked" in capsys.readouterr().out
    line = table("own")["on the manifold"]
    assert line["n"] == "1" and "the data and the pretrained weights" in line["notes"]
    Path("photos").mkdir()
    assert sweep(photos) == 1 and "no longer be read" in capsys.readouterr().err


def test_another_starting_run_is_a_change(study, small, executed, capsys):
    start = resolve("simgcd-euclidean", "digits", "smoke", **small, out="start")
    run(start)
    file = study("prompts", [{"method": "sptnet", "set": {"start_from": "start", "epochs": 1}}])
    assert sweep(file) == sweep(file) == 0 and len(executed) == 1
    run(start.replace(seed=1, overwrite=True))
    assert sweep(file) == 1 and "start_from changed" in capsys.readouterr().err


def test_a_record_with_only_the_joint_digest_is_checked_by_it(photos, executed, capsys):
    assert sweep(photos) == 0
    (folder,), data = Path("outputs/runs").iterdir(), identity.load_problem(executed[0])
    joint = data.train.keys, data.y.tolist(), 4, load_backbone("vit.safetensors", 14).fingerprint
    digest = hashlib.sha256(repr(joint).encode()).hexdigest()  # as version 0.1.0 computes it
    write_json(folder / "parameters.json", {"parameters": executed[0].record(), "digest": digest})
    edit(folder / "metrics.json", lambda metrics: metrics.pop("code"))
    assert sweep(photos) == 0 and run(executed[0]) == Run.load(folder) and len(executed) == 1
    line = table("own")["on the manifold"]
    assert line["n"] == "1" and "revision 1 of gcd-lorentz" in line["notes"]
    CHANGES["hidden labels"]()
    assert sweep(photos) == 1 and "hidden labels" in capsys.readouterr().err
    CHANGES["training images"]()
    assert sweep(photos) == 1 and "the images, labels or" in capsys.readouterr().err


def test_outdated_runs_are_marked_and_redone_resumably(study, executed, monkeypatch, capsys):
    file, save, reads = study("old", ROWS, seeds=[0, 1, 2]), loop._save, []
    assert sweep(file) == 0 and not any("Outdated" in text for text in texts("old"))
    folders = sorted(Path("outputs/runs").iterdir())
    metrics = Run.load(folders[0]).metrics
    assert metrics["code"]["revisions"] == revisions("gcd-lorentz") and metrics["device"]["name"]
    for folder in folders[:2]:
        edit(folder / "metrics.json", lambda metrics: metrics["code"].update(revisions={}))
    with monkeypatch.context() as patch:
        for name in ("load_dataset", "load_backbone"):
            real = getattr(identity, name)
            patch.setattr(identity, name, lambda *a, f=real, **k: reads.append(f) or f(*a, **k))
        assert sweep(file) == 0 and len(executed) == 3 and len(reads) == 2
    assert ["Outdated" in text for text in texts("old")] == [True] * 3

    def stop_in_the_second(*args):
        save(*args)
        if len(executed) == 5:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(loop, "_save", stop_in_the_second)
        sweep(file, redo_stale=True)
    assert Run.load(folders[1]).metrics["code"]["revisions"] == {}
    assert sweep(file, redo_stale=True) == 0 and "Resuming after" in capsys.readouterr().out
    assert [config.seed for config in executed[3:]] == [0, 1, 1]
    assert not any("Outdated" in text for text in texts("old"))


@pytest.mark.parametrize("redo", [False, True])
def test_an_outdated_checkpoint_is_declared_or_dropped(study, executed, monkeypatch, redo):
    file, save = study("cut", ROWS), loop._save
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(loop, "_save", lambda *args: save(*args) or sys.exit())
        sweep(file)
    (folder,) = Path("outputs/runs").iterdir()
    edit(folder / "scratch/parameters.json", lambda stored: stored.pop("revisions"))
    assert sweep(file, redo_stale=redo) == 0
    expected = revisions("gcd-lorentz") if redo else {"gcd-lorentz": 1}
    assert Run.load(folder).metrics["code"]["revisions"] == expected


def test_failures_are_named_and_the_rest_is_tabulated(study, executed, capsys):
    broken = {"label": "broken", "method": "gcd-poincare", "set": {"n_clusters": 2}}
    file = study("mixed", [broken, {"method": "gcd-euclidean"}, ROWS[0]])
    damaged = Path(load_study(file).points[1].config.out)
    damaged.mkdir(parents=True)
    (damaged / "metrics.json").write_text("mine")
    assert sweep(file) == 1
    errors = capsys.readouterr().err
    assert "2 of 3 runs failed" in errors and damaged.name in errors
    assert f"{Path(executed[0].out).name}: 2 clusters cannot be formed" in errors
    assert [line["n"] for line in table("mixed").values()] == ["0", "0", "1"]
    assert (damaged / "metrics.json").read_text() == "mine"


def test_a_dry_run_needs_nothing_and_writes_nothing(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name in ("HYPGCD_DATA", "HYPGCD_CACHE"):
        monkeypatch.setenv(name, str(tmp_path / name))
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("It used the network."))
    assert sweep("table-5-1", dry_run=True, words=["paper-cached"]) == 0
    out, errors = capsys.readouterr()
    assert out.count("  new ") == 4 * 3 * 3 and " GB in " in out
    assert "The data set cub is not in" in errors and not list(tmp_path.iterdir())


def test_a_dry_run_and_a_comparison_import_no_pytorch(tmp_path):
    """Importing it takes longer than all the rest."""
    record = next(shipped("outputs/runs").glob("gcd-euclidean_birds_*"))
    commands = [["sweep", "recipes", "lr=0.1,0.01", "--dry-run"], ["compare", str(record)]]
    code = f"import sys; from hypgcd.cli import main; assert not any(map(main, {commands}))"
    code += "; assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)


@pytest.mark.parametrize("name", stems("studies"))
def test_a_shipped_study_is_sound_at_every_scale(name, small):
    assert set(read_yaml(name, stems("studies"))["datasets"]) <= stems("datasets").keys()
    keys = {"scale": "smoke,laptop,paper", "dataset": "birds", "seed": "0"}
    points = load_study(name, keys).points
    counted = all(disk_needed(point.config for point in points))  # so every size fits its patches
    assert counted == (name != "siglip")  # whose disk the dry run says that it does not count
    backbone = load_backbone(small["backbone"], small["image_size"])
    for point in {(p.config.algorithm, p.predictor): p for p in points}.values():
        config = point.config.replace(**small)
        method = method_class(config.algorithm)(config, backbone, 2, 4)
        assert point.predictor in (None, "untrained", *method.predictors())


SBATCH = """
import pathlib, sys
pathlib.Path("script").write_text(pathlib.Path(sys.argv[1]).read_text())
print("Submitted batch job 7")
"""


@pytest.mark.skipif(os.name != "posix", reason="The stand-ins are scripts.")
def test_slurm_gets_one_array_and_a_second_sweep_adopts_it(study, monkeypatch, capsys):
    runs, logs = load_study(study("queued", ROWS, seeds=[0, 1])).runs, Path("logs")
    for folder in (logs, Path("bin")):
        folder.mkdir()
    monkeypatch.setenv("PATH", str(Path("bin").absolute()))
    with pytest.raises(UserError, match="not on this machine"):
        next(workers.on_slurm(runs, {}, logs))
    for command in ("sbatch", "srun", "squeue"):
        Path("bin", command).write_text(f"#!{sys.executable} -S\n{SBATCH}")
        Path("bin", command).chmod(0o755)

    def queue():
        yield set()
        yield KeyboardInterrupt
        yield {"7_0", "7_1"}
        run(next(iter(runs.values())))  # the first job succeeds; the second leaves nothing
        yield {"7_1"}
        yield set()

    def queued(pause):
        if (answer := next(answers)) is KeyboardInterrupt:
            raise answer
        return answer

    answers = queue()
    monkeypatch.setattr(workers, "_queued", queued)
    with pytest.raises(KeyboardInterrupt):
        next(workers.on_slurm(runs, {"partition": "gpu"}, logs, pause=0))
    script = Path("script").read_text()
    assert all(f"#SBATCH --{flag}" in script for flag in ("array=0-1", "requeue", "partition=gpu"))
    first, second = dict(workers.on_slurm(runs, {}, logs, pause=0)).values()
    assert first is None and "ended before it started" in second
    assert "Submitted 0 to Slurm, 2 already queued" in capsys.readouterr().out
