"""A method, a loss term and a data set in files outside the package, on every route."""

import json
import linecache
import pickle
import runpy
import sys
from pathlib import Path

import pytest
import yaml

from hypgcd import UserError, load_model
from hypgcd.cli import main
from hypgcd.experiments.studies import load_study
from hypgcd.plugins import PARTS
from hypgcd.training.folders import run_name
from hypgcd.training.identity import load_problem
from hypgcd.training.parameters import Config
from hypgcd.training.recipes import resolve, unread
from hypgcd.training.runs import run, toy

WATCHED = ("hypgcd.methods", "hypgcd.training.method")
HEADER = """
from pathlib import Path
import numpy as np
from hypgcd.data.benchmarks import Listing, Part
from hypgcd.data.collection import Images
from hypgcd.data.datasets import add_dataset
from hypgcd.methods.simgcd import SimGCD
from hypgcd.plugins import Keys, key
from hypgcd.training.method import add_on, register
Path("ran").touch()
"""
METHOD = """
class Own(Keys, method="shrunk"):
    shrink: float = key(0.5, "Weight of the features' size.", ge=0)
    sizes: list[int] = key([1], "Unused.")

@register("shrunk", recipe="simgcd-euclidean", lr=0.01)
class Shrunk(SimGCD):
    def losses(self, h, z, batch):
        return super().losses(h, z, batch) | {"size": self.config.shrink + 0 * h.sum()}
"""
TERM = """
class Own(Keys, term="level"):
    height: int = key(3, "The term's value.")

@add_on
def level(method, h, z, batch):
    return method.config.height + 0 * h.sum()
"""
DATA = """
class Own(Keys, dataset="noise"):
    kinds: int = key(4, "Number of classes.", ge=2)

@add_dataset("noise", flip=False)
def noise(root, kinds):
    pixels = np.random.default_rng(0).integers(256, size=(10 * kinds, 8, 8), dtype="uint8")
    train = Part(Images.from_arrays(pixels), list(range(kinds)) * 10)
    return Listing(train, None, [f"kind {i}" for i in range(kinds)])
"""


def forget():
    """Leave the parts as a new process would find them."""
    for name in [name for name, part in PARTS.items() if not part.shipped]:
        del PARTS[name]
    Path("ran").unlink(missing_ok=True)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in {"mine.py": METHOD, "term.py": TERM, "data.py": DATA}.items():
        Path(name).write_text(HEADER + text)
    yield
    forget()


def test_every_route_gives_the_same_parameters():
    config = resolve("mine.py", "term.py", "birds", "laptop", sizes="2,3", level_weight="2")
    assert (config.method, config.lr, config.entropy_weight) == ("shrunk", 0.01, 2)
    assert (config.shrink, config.sizes, config.height) == (0.5, [2, 3], 3)
    assert config.add_ons == {"level": 2} and "plugins" not in config.record()
    assert run_name(config) != run_name(config.replace(shrink=1))
    keys = {"sizes": [2, 3], "level_weight": 2}
    row = {"method": ["mine.py", "term.py"], "set": keys}
    Path("study.yaml").write_text(yaml.safe_dump({"rows": [row], "datasets": "birds"}))
    Path("worker.yaml").write_text(yaml.safe_dump(config.model_dump()))
    keys |= {"method": "mine.py", "plugins": "term.py", "dataset": "birds", "scale": "laptop"}
    for route in (
        lambda: resolve(**keys),
        lambda: resolve(**config.model_dump()),
        lambda: resolve("worker.yaml"),
        lambda: pickle.loads(pickle.dumps(config)),
        lambda: load_study("study.yaml", {"scale": "laptop"}).points[0].config.replace(out=None),
    ):
        forget()
        assert route() == config


def test_a_run_records_the_keys_and_notices_an_edit():
    done = run(toy(".", "mine.py", "term.py", shrink=2, level_weight=0.5, epochs=1))
    assert (done.history[0]["loss/size"], done.history[0]["loss/level"]) == (2, 1.5)
    assert done.parameters["height"] == 3 and done.metrics["add_ons"] == ["level"]
    assert not any(str(Path.cwd()) in file.read_text() for file in done.folder.rglob("*.json"))
    with pytest.raises(UserError, match=r"level_weight was 0\.5, not unset"):
        run(toy(".", "mine.py", shrink=2, epochs=1))
    Path("mine.py").write_text(HEADER + METHOD + "# a comment\n")
    again = toy(".", "mine.py", "term.py", shrink=2, level_weight=0.5, epochs=1)
    assert run(again).metrics == done.metrics
    Path("mine.py").write_text(HEADER + METHOD.replace("0 * h", "1 * h"))
    with pytest.raises(UserError, match="the code of a plugin changed"):
        run(toy(".", "mine.py", "term.py", shrink=2, level_weight=0.5, epochs=1))


def test_opening_a_model_runs_only_the_file_that_is_named():
    folder = run(toy(".", "mine.py", "term.py", epochs=0)).folder / "model"
    saved = json.loads((folder / "model.json").read_text())
    forget()
    for change in ({"plugins": ["mine.py"]}, {"method": "mine.py"}, {"algorithm": "mine.py"}):
        edited = saved | {"parameters": saved["parameters"] | change}
        (folder / "model.json").write_text(json.dumps(edited))
        with pytest.raises(UserError, match="needs the method"):
            load_model(folder)
    bait = {"plugins": ["term.py"], "dataset": "data.py", "method": "term.py"}
    saved["parameters"] |= bait
    (folder / "model.json").write_text(json.dumps(saved))
    assert not Path("ran").exists()
    config = load_model(folder, plugins="mine.py").method.config
    assert (config.shrink, config.replace(seed=1).height) == (0.5, 3)
    assert [name for (_, name), part in PARTS.items() if not part.shipped] == ["shrunk"]


def test_an_installed_part_is_found_by_its_name(tmp_path, monkeypatch):
    (about := tmp_path / "site" / "mine-1.dist-info").mkdir(parents=True)
    (about / "METADATA").write_text("Name: mine\nVersion: 1\n")
    points = {"shrunk": "mine", "level": "term", "noise": "data"}
    lines = "".join(f"{name} = installed_{module}\n" for name, module in points.items())
    (about / "entry_points.txt").write_text(f"[hypgcd.plugins]\n{lines}")
    for module in points.values():
        Path(f"{module}.py").rename(about.parent / f"installed_{module}.py")
    monkeypatch.syspath_prepend(about.parent)
    resolve("cms", "birds")
    assert not Path("ran").exists()
    config = toy(".", "shrunk", dataset="noise", level_weight=1, epochs=0)
    assert (config.kinds, config.height, config.plugins) == (4, 3, [])
    folder = run(config).folder
    forget()
    for module in points.values():
        del sys.modules[f"installed_{module}"]
    assert type(load_model(folder).method).__name__ == "Shrunk"
    assert "installed_term" not in sys.modules and sys.modules.pop("installed_mine")


def test_a_data_set_has_keys_and_a_split():
    config = resolve("digits", dataset="data.py", kinds=6, labelled_fraction=0.2)
    data = load_problem(config.replace(known_classes=1))
    assert (config.dataset, config.flip) == ("noise", False)
    assert (len(data.y), data.n_known, (data.y >= 0).sum()) == (60, 1, 2)
    assert load_problem(resolve("data.py")).n_known == 2


def test_a_later_method_replaces_only_the_method_of_a_file():
    Path("all.py").write_text(HEADER + METHOD + TERM + DATA)
    assert resolve("all.py").add_ons == {"level": 1}
    assert resolve("all.py", "cms") == resolve("cms", "all.py:level", "all.py:noise")


def test_mistakes_are_named(capsys):
    for text, keys, message in [
        (METHOD, {"shrink": -1, "shrnk": 1}, r"shrink=-1: should be .*\n.*Did you mean 'shrink'"),
        (METHOD, {"shrink": True}, "true or false"),
        (METHOD.replace("sizes", "epochs"), {}, "epochs, but that name is taken"),
        (METHOD.replace('"shrunk"', '"cms"'), {}, "one of our own"),
        (METHOD.replace('method="shrunk"', 'method="shrank"'), {}, "no code for it"),
        (METHOD + METHOD.replace("shrunk", "other"), {}, r"as in mine\.py:shrunk"),
        ("", {}, "defines no part"),
    ]:
        Path("mine.py").write_text(HEADER + text)
        with pytest.raises(UserError, match=message):
            resolve("mine.py", **keys)
    Path("mine.py").write_text(HEADER + METHOD + METHOD.replace("shrunk", "other"))
    assert resolve("mine.py:other").algorithm == "other"
    with pytest.warns(UserWarning, match="shrink has no effect on cms.* for shrunk and other"):
        resolve("cms", shrink=1)
    assert main(["train", "absent.py"]) == 2 and "cannot be read" in capsys.readouterr().err
    assert main(["keys", "term.py"]) == 0 and "`level_weight`" in capsys.readouterr().out


@pytest.mark.parametrize("recipe", ["gcd-lorentz", "cms", "hyp-selex", "hyp-simgcd", "sptnet"])
def test_a_method_reads_the_keys_that_it_declares(recipe, monkeypatch):
    """Watch a run: it reads all the declared keys of its method, and none that it ignores."""
    keys = {"start_epochs": 1, "prompt_warmup": 1} if recipe == "sptnet" else {}
    config, read = toy(".", recipe, epochs=1, **keys), set()

    def watch(self, name):
        if sys._getframe(1).f_globals["__name__"].startswith(WATCHED):
            read.add(name)
        return object.__getattribute__(self, name)

    with monkeypatch.context() as patch:
        patch.setattr(Config, "__getattribute__", watch, raising=False)
        run(config)
    method = config.parts[0]
    assert read >= method.keys.model_fields.keys() and not read & set(method.ignores)
    others = {k for p in PARTS.values() if p not in config.parts for k in p.keys.model_fields}
    assert read & others <= {"classifier_input"}  # it only chooses the basis of the head's points
    assert unread(config).keys() <= {"hidden_dim", "bottleneck_dim", "embedding_dim"}


def test_an_added_term_cannot_replace_one_of_the_method(tmp_path):
    Path("clash.py").write_text(HEADER + TERM.replace("level", "distillation"))
    with pytest.raises(UserError, match="term 'distillation' of its own"):
        run(toy(tmp_path, "simgcd-euclidean", "clash.py"))


def test_editing_code_in_the_calling_script_is_a_change(tmp_path):
    def run_script(text):
        Path("script.py").write_text(HEADER + text)
        linecache.clearcache()
        runpy.run_path("script.py", run_name="__main__")
        return run(toy(tmp_path, "shrunk", "level", epochs=1))

    text = TERM + METHOD + "    @staticmethod\n    def part(): return 7\n"
    first = run_script(text)
    assert run_script(text + "unrelated = 1").metrics == first.metrics
    for old in ("shrink + 0", "height + 0", "return 7"):
        edited = text.replace(old, f"{old} + 1")
        with pytest.raises(UserError, match="code of a plugin changed"):
            run_script(edited)


def test_two_methods_of_one_file_have_their_own_rows_and_tables():
    Path("two.py").write_text(HEADER + METHOD + METHOD.replace("shrunk", "small"))
    both = load_study("two.py:shrunk,two.py:small")
    assert [point.series for point in both.points[:2]] == ["shrunk", "small"]
    assert load_study("two.py:shrunk").file_name != load_study("two.py:small").file_name
