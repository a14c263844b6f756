"""The installed whole: real processes, real papermill, real kills."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import nbformat
import psutil
import pytest
import torch
import yaml
from safetensors.torch import load_file

from hypgcd.backbone.network import tiny_backbone
from hypgcd.cli import main
from hypgcd.experiments import launch
from hypgcd.training.folders import Run
from hypgcd.training.parameters import Config
from hypgcd.training.recipes import resolve, shipped
from hypgcd.training.runs import run, toy

ROOT = Path(__file__).parent.parent
NOTEBOOK = shipped("nbs/90_train.ipynb")


def python(*words, **options):
    command = [sys.executable, *map(str, words)]
    return subprocess.run(command, capture_output=True, text=True, timeout=300, **options)


def as_file(config, path):
    path.write_text(yaml.safe_dump(config.model_dump(exclude={"out"})))
    return str(path)


def weights(folder):
    return load_file(Path(folder, "model", "weights.safetensors"))


def test_import_is_light():
    code = "import sys, hypgcd; hypgcd.KMeans, hypgcd.gcd_accuracy; print(*sys.modules)"
    loaded = set(python("-c", code, check=True).stdout.split())
    assert "hypgcd.cluster.kmeans" in loaded and not {"timm", "papermill", "matplotlib"} & loaded


def test_the_notebook_offers_every_key():
    cell = next(c for c in nbformat.read(NOTEBOOK, 4).cells if c.metadata.get("tags"))
    offered = [line.split(" = ")[0] for line in cell.source.splitlines()[1:]]
    assert cell.metadata.tags == ["parameters"] and offered == list(Config.model_fields)


def test_a_killed_run_resumes_to_the_same_weights(tmp_path, capsys):
    config = toy(tmp_path, "gcd-lorentz", epochs=40, views=2)
    out = tmp_path / "a {run} with spaces"
    words = ["train", as_file(config, tmp_path / "keys.yaml"), "--out", str(out)]
    with subprocess.Popen([sys.executable, "-m", "hypgcd", *words]) as process:
        while not (out / "scratch" / "checkpoint.safetensors").exists():
            assert process.poll() is None
            time.sleep(0.005)
        for kernel in psutil.Process(process.pid).children():
            kernel.send_signal(signal.SIGKILL)
    assert process.returncode == 2 and not (out / "metrics.json").exists()

    assert main(words) == 0
    printed = capsys.readouterr().out
    assert "Resuming after epoch" in printed and "epoch 40/40" in printed and "left" in printed
    assert "untrained" in printed and str(out / "train.ipynb") in printed
    torch.testing.assert_close(weights(out), weights(run(config).folder), rtol=0, atol=0)
    cells = nbformat.read(out / "train.ipynb", 4).cells
    assert cells[0].source.startswith("# gcd-lorentz on digits at the smoke scale, seed 0\n")
    assert all(line in cells[0].source for line in str(Run.load(out)).splitlines())
    assert sum("image/png" in o.get("data", {}) for c in cells for o in c.get("outputs", [])) == 2

    finished = {path: path.read_bytes() for path in out.rglob("*") if path.is_file()}
    assert main(words) == 0 and "already finished" in capsys.readouterr().out
    assert main([*words, "seed=1"]) == 2 and "seed was 0, not 1" in capsys.readouterr().err
    assert main([*words, "overwrite=true", "n_clusters=2"]) == 2
    assert "2 clusters cannot be formed" in capsys.readouterr().err
    tiny_backbone(tmp_path / "vit.safetensors", seed=1)
    assert main(words) == 2 and "weights changed" in capsys.readouterr().err
    assert all(path.read_bytes() == content for path, content in finished.items())

    (tmp_path / "train.ipynb").write_text("{}")
    assert main([*words[:-1], str(tmp_path)]) == 2
    assert (tmp_path / "train.ipynb").read_text() == "{}"


def test_plain_papermill_reads_strings_and_catches_typos(tmp_path):
    keys = as_file(toy(tmp_path, "gcd-poincare"), tmp_path / "keys.yaml")
    (tmp_path / "more.yaml").write_text("weight_decay: 7e-5\n")
    command = ["-m", "papermill", NOTEBOOK, tmp_path / "out.ipynb", "-p", "out", tmp_path / "run"]
    command += ["-f", keys, "-f", tmp_path / "more.yaml", "-p", "decay_vectors", "false"]
    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    failed = python(*command, "-p", "epoch", 3, env=os.environ | path)
    assert failed.returncode and "Did you mean 'epochs'" in failed.stderr
    assert not (tmp_path / "run").exists()
    python(*command, env=os.environ | path, check=True)
    stored = json.loads((tmp_path / "run" / "parameters.json").read_text())["parameters"]
    assert stored["weight_decay"] == 7e-5 and stored["decay_vectors"] is False
    assert not any(str(tmp_path) in p.read_text() for p in (tmp_path / "run").rglob("*.json"))


@pytest.mark.parametrize(("recipe", "sampled"), [("hyp-simgcd", None), ("simgcd-euclidean", 3)])
def test_two_ranks_train_as_one_process(recipe, sampled, tmp_path, monkeypatch, capsys):
    """The contrastive, entropy and nuclear-norm terms all need the whole batch."""
    monkeypatch.setenv("HYPGCD_CACHE", str(tmp_path / "cache"))
    config = toy(tmp_path, recipe, "mtmc", views=2, batch_size=31, head_optimizer="sgd")
    config = config.replace(n_clusters="auto", sampled_tokens=sampled)
    keys = as_file(config, tmp_path / "keys.yaml")
    assert main(["train", keys, "processes=2", "--out", str(tmp_path / "two")]) == 0
    assert capsys.readouterr().out.count("epoch 2/2") == 1
    (index,) = (tmp_path / "cache").rglob("index.bin")
    assert index.stat().st_size == 96 * 2 * 24  # one cache, with each view in it once
    one = weights(run(config).folder)
    torch.testing.assert_close(weights(tmp_path / "two"), one, rtol=1e-3, atol=1e-5)


RELOAD = """
import json, sys, hypgcd
from hypgcd.training.runs import load_problem
model = hypgcd.load_model(sys.argv[1], plugins="spread.py")
labels = model.predict(load_problem(model.method.config).train)
print(json.dumps([hypgcd.__file__, labels.tolist()]))
"""


@pytest.mark.skipif(not (ROOT / "pyproject.toml").exists(), reason="needs the source tree")
def test_the_wheel_takes_a_new_method_to_a_table_outside_the_checkout(tmp_path):
    """These are the steps of the guide "From an idea to a paper", with its own file."""
    python("-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path, cwd=ROOT, check=True)
    site, options = tmp_path / "site", ["--no-deps", "--no-index", "--no-compile", "--target"]
    python("-m", "pip", "install", *options, site, *tmp_path.glob("*.whl"), check=True)
    assets = [p for e in ("html", "css", "js", "tex") for p in ROOT.glob(f"hypgcd/**/*.{e}")]
    assert assets and all((site / path.relative_to(ROOT)).exists() for path in assets)
    outside = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}}
    cells = nbformat.read(ROOT / "nbs/guides/45_idea_to_paper.ipynb", 4).cells
    (source,) = (cell.source for cell in cells if cell.source.startswith("%%writefile spread.py"))
    (tmp_path / "spread.py").write_text(source.partition("\n")[2])
    tiny, usual = toy(tmp_path).model_dump(exclude={"out"}), resolve("digits", "smoke").model_dump()
    keys = [f"{key}={value}" for key, value in tiny.items() if value != usual[key]]

    words = ["sweep", "spread.py", "digits", "smoke", "spread_weight=0,10", *keys]
    done = python("-m", "hypgcd", *words, **outside)
    assert done.returncode == 0, done.stderr
    runs = [Run.load(folder) for folder in (tmp_path / "outputs/runs").iterdir()]
    off, on = sorted(runs, key=lambda found: found.parameters["spread_weight"])
    assert off.history[0]["loss/spread"] == 0 < on.history[0]["loss/spread"]
    assert "spread_weight = 10.0 (the recipe has 1.0)" in (on.folder / "train.ipynb").read_text()
    (table,) = tmp_path.glob("outputs/tables/*.tex")
    (row,) = (line for line in table.read_text().splitlines() if r"spread\_weight=10 &" in line)
    assert f"{100 * on.metrics['unlabelled']['all']:.1f}" in row.split(" & ")[1]
    assert len(list(tmp_path.glob("outputs/tables/*_spread_weight.pdf"))) == 1

    done = python("-c", RELOAD, on.folder, **outside)
    assert done.returncode == 0, done.stderr
    home, labels = json.loads(done.stdout.splitlines()[-1])
    stored = load_file(on.folder / "embeddings.safetensors")
    unlabelled = stored["y"] < 0
    assert Path(home).is_relative_to(site)
    assert torch.equal(torch.tensor(labels)[unlabelled], stored["labels"][unlabelled])


def test_a_worker_stops_when_its_parent_is_gone(tmp_path):
    (tmp_path / "slow.py").write_text("import time; time.sleep(600)")
    config = resolve("gcd-lorentz").model_copy(update={"plugins": [str(tmp_path / "slow.py")]})
    with launch.started(config, tmp_path / "run.log", {}) as process:
        process.stdin.close()  # as the parent's death would
        assert process.wait(120) == -signal.SIGTERM
