"""Render the book to `_docs/` from the notebooks' stored outputs; nothing is executed.

Uses the `quarto` on the path, or else installs conda-forge's into `.venv/` with micromamba.
Fails on a formula that cannot be converted and on a link that leads nowhere.
"""

import argparse
import html
import json
import re
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

import nbformat
import yaml
from export import FRONT_PAGE, ROOT, cells, chapters, directives, displayed

BOOK, STAGE, SITE = ROOT / "nbs", ROOT / "_proc", ROOT / "_docs"
PARTS = {  # any other folder is called by its own name
    "1_start": "1. Start here",
    "2_geometry": "2. Geometry",
    "3_clustering": "3. Clustering",
    "4_losses": "4. Losses",
    "5_methods": "5. Methods",
    "6_results": "6. Results",
    "7_more_methods": "7. More methods",
    "8_category_discovery": "8. Our own method",
    "7_bench": "Benchmarks",
}
LAST = ("guides", "reference", "internals")  # these follow the numbered parts
# Chapters that are read for their tables, so that their code is folded.
FOLDED = re.compile(r"/6_results/|_(results|evidence|speed|regenerating)\.ipynb")
OPENING = re.compile(r"# (.+)\n\n> (.+)\n*")
PAGE_BEGUN = re.compile(r"\[ *\d+/\d+\] \S+\.ipynb")  # Quarto's line of progress
ACCENTS = {"\N{COMBINING DOT ABOVE}": "\N{DOT ABOVE}", "\N{COMBINING TILDE}": "\N{SMALL TILDE}"}
GUARD = "\N{WORD JOINER}"  # keeps Quarto from taking "{{<" in code for one of its shortcodes
HIDDEN = {"default_exp", "export", "hide"}
CODE_BLOCK = re.compile(r"^ *```.*?^ *```", re.DOTALL | re.MULTILINE)
CODE_OR_MATHS = re.compile(r"`[^`]*`|\$\$.*?\$\$|\$[^$\n]+\$", re.DOTALL)


@cache
def prose(path: Path) -> str:
    """Return the Markdown that a chapter's page holds, without its blocks of code."""
    parts = []
    for cell in cells(path):
        if cell["cell_type"] == "markdown":
            parts.append(cell["source"])
        elif not HIDDEN & directives(cell).keys():
            parts += [data.get("text/markdown", "") for data in displayed(cell)]
    return CODE_BLOCK.sub("", "\n\n".join(parts))


def anchors(path: Path) -> set[str]:
    """Return a chapter's explicit anchors, and those that Pandoc makes of its headings."""
    found = set(re.findall(r'(?:<a id="|\{#)([\w.:-]+)', prose(path)))
    for heading in re.findall(r"^##+ (.+)", prose(path), re.MULTILINE):
        words = re.sub(r"\]\(.*?\)|[^\w\s.-]", "", heading.lower()).split()
        found.add(re.sub(r"^[\W\d_]+", "", "-".join(words)))
    return found


def faults_in(path: Path) -> list[str]:
    """Check, without rendering, a chapter's opening and where each of its links leads."""
    faults = []
    if not OPENING.match(cells(path)[0]["source"]):
        faults.append("should open with '# Title', an empty line and '> Summary'")
    for target in re.findall(r"\]\(([^)\s]+)", CODE_OR_MATHS.sub("", prose(path))):
        link = urlsplit(target)
        file = (path.parent / unquote(link.path or path.name)).resolve()
        if link.scheme:
            continue
        if not (file.is_file() and file.is_relative_to(BOOK)):
            faults.append(f"{target} is no file of the book")
        elif link.fragment and file.suffix == ".ipynb" and link.fragment not in anchors(file):
            faults.append(f"{target} has no such anchor")
    return [f"{path.relative_to(ROOT)}: {fault}" for fault in dict.fromkeys(faults)]


def only_draws(cell: nbformat.NotebookNode) -> bool:
    """Say whether a cell's outputs are figures and nothing else."""
    return bool(cell.outputs) and all("image/png" in o.get("data", {}) for o in cell.outputs)


def stage(path: Path) -> None:
    """Rewrite a chapter's copy with its title as front matter and its cells marked for Quarto."""
    notebook = nbformat.read(path, 4)
    opening = OPENING.match(notebook.cells[0].source)
    notebook.cells[0].source = notebook.cells[0].source[opening.end() :]
    front = f"---\ntitle: {json.dumps(opening[1])}\nsubtitle: {json.dumps(opening[2])}\n---"
    shown = [nbformat.v4.new_raw_cell(front)]
    for cell in notebook.cells:
        if cell.cell_type == "code":
            flags = directives(cell)
            if HIDDEN & flags.keys():
                continue
            options = {k: flags[k] for k in ("echo", "code-fold", "code-summary") if k in flags}
            if "fig-alt" in flags:
                options["fig-alt"] = json.dumps(flags["fig-alt"].strip('"'))
            if "test" in flags:
                options = {"code-fold": "true", "code-summary": "Check"} | options
            elif FOLDED.search(path.as_posix()) and "exports" not in flags:
                options = {"code-fold": "true"} | options
            elif path.parent.name in PARTS and only_draws(cell):
                options = {"code-fold": "true", "code-summary": "Code of the figure"} | options
            lines = [f"#| {key}: {value}" for key, value in options.items()]
            cell.source = "\n".join(lines + cell.source.splitlines()[len(flags) :])
            cell.source = cell.source.replace("{{<", "{{" + GUARD + "<")
        shown.append(cell)
    notebook.cells = shown
    nbformat.write(notebook, path)


def contents(folder: Path, pages: list[Path]) -> list[object]:
    """List a folder's pages for the sidebar, with a section for each folder inside it."""
    inside = {folder / p.relative_to(folder).parts[0] for p in pages if p.is_relative_to(folder)}

    def place(path: Path) -> tuple[bool, int, str]:
        return path != FRONT_PAGE, LAST.index(path.name) if path.name in LAST else -1, path.name

    entries: list[object] = []
    for path in sorted(inside, key=place):
        if path.is_dir():
            name = PARTS.get(path.name, path.name.lstrip("0123456789_").capitalize())
            entries.append({"section": name, "contents": contents(path, pages)})
        else:
            entries.append(path.relative_to(BOOK).as_posix())
    return entries


def quarto() -> list[str]:
    """Return the command that starts Quarto."""
    if shutil.which("quarto"):
        return ["quarto"]
    if not shutil.which("micromamba"):
        sys.exit("make docs needs quarto on the path, or micromamba to install it.")
    home = str(ROOT / ".venv" / "quarto")
    if not Path(home, "bin", "quarto").exists():
        create = ["micromamba", "create", "-y", "-q", "-p", home, "-c", "conda-forge", "quarto=1.9"]
        subprocess.run(create, check=True)
    return ["micromamba", "run", "-p", home, "quarto"]


def broken_links() -> list[str]:
    """List the links and pictures within the rendered site whose file or anchor is missing."""
    pages = {page: page.read_text(encoding="utf-8") for page in SITE.rglob("*.html")}
    faults = []
    for page, text in pages.items():
        for target in set(re.findall(r'<(?:a|img) [^>]*?(?:href|src)="([^"]+)"', text)):
            link = urlsplit(html.unescape(target))
            file = (page.parent / unquote(link.path or page.name)).resolve()
            lost = link.fragment and f'id="{unquote(link.fragment)}"' not in pages.get(file, "")
            if not link.scheme and (lost or not file.exists() or file.suffix == ".ipynb"):
                faults.append(f"{page.relative_to(SITE)}: {target}")
    return faults


def mend_marks(text: str) -> str:
    """Rewrite the marks of MathML that Chromium draws in the wrong place.

    It sets a combining dot or tilde to the left of its letter, and a prime tiny and too high.
    """
    for combining, spacing in ACCENTS.items():
        text = text.replace(f'accent="true">{combining}<', f'accent="true">{spacing}<')
    letter, prime = r"(<mi>[^<]*</mi>)", "<mo>(\N{PRIME})</mo>"
    index = r"(<m[io][^>]*>[^<]*</m[io]>)"
    text = re.sub(f"<msup>{letter}{prime}</msup>", r"<mrow>\1<mi>\2</mi></mrow>", text)
    swapped = r"<msub><mrow>\1<mi>\3</mi></mrow>\2</msub>"
    return re.sub(f"<msubsup>{letter}{index}{prime}</msubsup>", swapped, text)


def render(pages: list[Path]) -> list[str]:
    """Render some pages as a site, naming each as it begins, and return Quarto's warnings."""
    command = quarto()
    shutil.rmtree(STAGE, ignore_errors=True)
    shutil.copytree(BOOK, STAGE, ignore=shutil.ignore_patterns(".*", "*.ipynb", "*.py", "*.md"))
    for page in pages:
        stage(shutil.copy(page, STAGE / page.relative_to(BOOK)))
    sidebar = {"website": {"sidebar": {"contents": contents(BOOK, pages)}}}
    (STAGE / "sidebar.yml").write_text(yaml.safe_dump(sidebar), encoding="utf-8")
    log, warnings, current = [], [], "the site"
    piped = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen([*command, "render"], cwd=STAGE, **piped) as process:
        for line in process.stdout:
            log.append(line.rstrip())
            if page := PAGE_BEGUN.search(line):
                print(page[0], flush=True)
                current = page[0].split()[-1]
            elif "WARN" in line:
                warnings.append(f"{current}: {line.strip()}")
    if process.returncode:
        sys.exit("\n".join(log))
    shutil.rmtree(SITE, ignore_errors=True)
    (STAGE / SITE.name).rename(SITE)
    for page in SITE.rglob("*.html"):
        text = page.read_text(encoding="utf-8").replace(GUARD, "")
        page.write_text(mend_marks(text), encoding="utf-8")
    print(f"Open {SITE / 'index.html'}")
    return warnings


def main() -> None:
    """Render and check the book."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", help="render only these chapters or folders, by name")
    parser.add_argument("--check", action="store_true", help="check the links; render nothing")
    args = parser.parse_args()
    pages = [p for p in chapters() if not args.only or {p.stem, *p.parts} & set(args.only)]
    if not pages:
        parser.error("no chapter or folder has such a name")
    faults = [fault for page in pages for fault in faults_in(page)]
    if not args.check and all(OPENING.match(cells(page)[0]["source"]) for page in pages):
        warnings = render(sorted({FRONT_PAGE, *pages}))
        # In a part of the site, the links to its other parts are bound to fail.
        faults += (
            [w for w in warnings if "link" not in w] if args.only else warnings + broken_links()
        )
    if faults:
        sys.exit("\n".join(faults))


if __name__ == "__main__":
    main()
