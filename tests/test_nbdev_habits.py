"""nbdev's and jupytext's own commands keep a small copy of this repository in step."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

ROOT = Path(__file__).parent.parent
PLUMBING = ["settings.ini", "pyproject.toml", "tests/conftest.py", "tools/export.py"]
PLUMBING += ["tools/docs.py", "nbs/_quarto.yml", "nbs/reference/80_contributing.ipynb"]
CHAPTER = "nbs/part/10_sum.ipynb"
KERNEL = {"display_name": "python3", "language": "python", "name": "python3"}


def call(root, command, *args):
    path = {"PYTHONPATH": str(root), "PYTHONDONTWRITEBYTECODE": "1"}
    env = {key: value for key, value in os.environ.items() if key != "IN_TEST"} | path
    words = [Path(sys.executable).with_name(command), *args]
    return subprocess.run(words, cwd=root, env=env, capture_output=True, text=True)


def succeed(root, *words):
    done = call(root, *words)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def notebook(path, prose, *code):
    path.parent.mkdir(parents=True, exist_ok=True)
    cells = [new_markdown_cell(f"# Title\n\n> Summary.\n\n{prose}"), *map(new_code_cell, code)]
    nbformat.write(new_notebook(cells=cells, metadata={"kernelspec": KERNEL}), path)


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def snapshot(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    root = tmp_path_factory.mktemp("book")
    for name in PLUMBING:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, root / name)
    notebook(root / "nbs/index.ipynb", "Read [this](part/10_sum.ipynb).")
    test = "#| test\ndef test_total():\n    assert TOTAL == 1 + 2\n\n\ntest_total()"
    notebook(root / CHAPTER, "", "#| default_exp sums", "#| exports\nTOTAL = 1 + 2", test)
    succeed(root, "nbdev_prepare")
    return root


@pytest.fixture
def root(prepared, tmp_path):
    return shutil.copytree(prepared, tmp_path / "book")


def test_the_habits_change_nothing(root):
    before, text = snapshot(root), root.parent / "sum.py"
    succeed(root, "jupytext", "--to", "py:percent", "-o", text, CHAPTER)
    succeed(root, "jupytext", "--to", "ipynb", "--update", "-o", CHAPTER, text)
    os.utime(root / "README.md", (0, 0))  # a checkout writes it before its notebook
    succeed(root, "nbdev_prepare")
    assert snapshot(root) == before
    assert "](nbs/part/10_sum.ipynb)" in (root / "README.md").read_text()


def test_a_notebook_may_be_paired_in_place(root):
    succeed(root, "jupytext", "--set-formats", "ipynb,py:percent", CHAPTER)
    assert "#| exports" in (root / CHAPTER).with_suffix(".py").read_text()
    succeed(root, "python", "tools/export.py", "--check")
    for command in (["check"], ["format", "--check"]):
        succeed(root, "ruff", *command, "--no-cache", Path(CHAPTER).with_suffix(".py"))


def test_an_edit_reaches_the_module_the_tests_and_the_readme(root):
    edit(root / CHAPTER, "1 + 2", "3 + 4")
    edit(root / "nbs/index.ipynb", "Read", "Study")
    succeed(root, "nbdev_export")
    assert "1 passed" in succeed(root, "pytest", "-q", "-p", "no:cacheprovider")
    assert "Study" in (root / "README.md").read_text()
    succeed(root, "python", "tools/export.py", "--check")


def test_edited_and_orphaned_exports_are_refused(root):
    for old, new in [("hypgcd/sums", "hypgcd/lost"), ("tests/test_sums", "tests/test_lost")]:
        shutil.copy(root / f"{old}.py", root / f"{new}.py")
        edit(root / f"{old}.py", "1 + 2", "3")
    edit(root / "README.md", "Read", "Study")
    edit(root / "nbs/reference/80_contributing.ipynb", 'count": null', 'count": 1')
    succeed(root, "python", "tools/export.py", "--edited")
    done = call(root, "python", "tools/export.py", "--check")
    assert done.returncode
    for name in ("/sums.py", "/lost.py", "test_sums.py", "test_lost.py", "README", "contributing"):
        assert name in done.stderr


def test_broken_links_are_found_without_rendering(root):
    sound = '<a id="key"></a>\n\n## 2. The `top` [$k$](#key)\n\n[a](#the-top-k) `[b](c)` $[d](e)$'
    notebook(root / CHAPTER, f"{sound} [f](../index.ipynb#lost) [g](lost.ipynb)")
    faults = call(root, "python", "tools/docs.py", "--check", "part").stderr.splitlines()
    assert [fault.split()[1] for fault in faults] == ["../index.ipynb#lost", "lost.ipynb"]
