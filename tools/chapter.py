"""Edit a chapter as text: format, execute, clean and export it.

The first call writes `.edit/NAME.py` from `nbs/NAME.ipynb`. Later calls take whichever of the two
is newer. Figures are copied to `.edit/figures/`.
"""

import argparse
import base64
import hashlib
import os
import sys
from pathlib import Path

import jupytext
import nbformat
from export import ROOT, chapters, directives, extras, ruff, write
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError
from nbdev.clean import clean_nb
from nbdev.export import nb_export

KERNEL = {"display_name": "python3", "language": "python", "name": "python3"}
PLAIN = {"notebook_metadata_filter": "-all", "cell_metadata_filter": "tags,-all"}


def save(notebook: nbformat.NotebookNode, path: Path) -> None:
    """Write a notebook without anything that changes from one execution to the next."""
    notebook.metadata = nbformat.from_dict({"kernelspec": KERNEL})
    clean_nb(notebook, allowed_cell_metadata_keys=["tags"])
    seen: list[str] = []
    for cell in notebook.cells:
        seen.append(cell.source)
        cell.id = hashlib.sha256(f"{seen.count(cell.source)}{cell.source}".encode()).hexdigest()[:8]
        cell.metadata = nbformat.from_dict({k: v for k, v in cell.metadata.items() if k == "tags"})
    nbformat.write(notebook, path)


def read_text(text: Path, path: Path) -> nbformat.NotebookNode:
    """Read and format the text form; a cell whose source is unchanged keeps its outputs."""
    old = nbformat.read(path, 4).cells if path.exists() else []
    outputs = {cell.source: cell.outputs for cell in old if cell.cell_type == "code"}
    scratch = text.with_suffix(".ipynb")
    save(jupytext.read(text, fmt="py:percent"), scratch)
    ruff("check", "--fix", "--select=I", scratch)
    ruff("format", scratch)
    notebook = nbformat.read(scratch, 4)
    scratch.unlink()
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = outputs.get(cell.source, [])
    return notebook


def execute(notebook: nbformat.NotebookNode, folder: Path, slow: bool) -> None:
    """Run the cells in a fresh kernel, printing their text."""
    os.environ.pop("MPLBACKEND", None)  # with any backend but the kernel's own, figures are lost
    client = NotebookClient(
        notebook, coalesce_streams=True, resources={"metadata": {"path": folder}}
    )
    with client.setup_kernel():
        for index, cell in enumerate(notebook.cells):
            flags = directives(cell)
            if cell.cell_type != "code" or "notest" in flags or ("slow" in flags and not slow):
                continue
            client.execute_cell(cell, index)
            for output in cell.outputs:
                print(output.get("text", output.get("data", {}).get("text/plain", "")).rstrip())


def main() -> None:
    """Bring one chapter, its text form and its exported files into step."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", help="a chapter, such as 20_evaluation; a new one as FOLDER/NAME")
    parser.add_argument("--slow", action="store_true", help="also run the cells flagged slow")
    parser.add_argument("--no-run", action="store_true", help="format and export only")
    args = parser.parse_args()
    name = Path(args.name).stem
    new = ROOT / "nbs" / Path(args.name.removeprefix("nbs/")).with_suffix(".ipynb")
    path, text = next((p for p in chapters() if p.stem == name), new), ROOT / ".edit" / f"{name}.py"
    figures = text.parent / "figures"
    figures.mkdir(parents=True, exist_ok=True)
    if text.exists() and (not path.exists() or text.stat().st_mtime >= path.stat().st_mtime):
        notebook = read_text(text, path)
    elif path.exists():
        notebook = nbformat.read(path, 4)
    else:
        parser.error(f"there is neither nbs/{path.name} nor .edit/{text.name}")
    notebook.metadata["jupytext"] = PLAIN
    jupytext.write(notebook, text, fmt="py:percent")
    stamp = text.stat().st_mtime_ns

    def store() -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        save(notebook, path)
        os.utime(path, ns=(stamp, stamp))
        nb_export(str(path), str(ROOT / "hypgcd"))
        write(extras([path]))

    store()
    if args.no_run:
        return
    try:
        execute(notebook, path.parent, args.slow)
    except CellExecutionError as error:
        sys.exit(str(error)[-4000:])
    store()
    shown = [o.get("data", {}) for cell in notebook.cells for o in cell.get("outputs", [])]
    for number, picture in enumerate((d["image/png"] for d in shown if "image/png" in d), 1):
        (figures / f"{name}_{number}.png").write_bytes(base64.b64decode(picture))
        print(f"figure: .edit/figures/{name}_{number}.png")


if __name__ == "__main__":
    main()
