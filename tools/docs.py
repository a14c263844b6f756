"""Render the book to `_docs/` from the notebooks' stored outputs; nothing is executed.

Uses the `quarto` on the path, or else installs conda-forge's into `.venv/` with micromamba.
Fails on a formula that cannot be converted and on a link that leads nowhere.
"""

import html
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote, urlsplit

import nbformat
import yaml
from export import ROOT, directives

STAGE, SITE = ROOT / "_proc", ROOT / "_docs"
PARTS = {  # each part's first chapter number
    "01": "Basics",
    "10": "Geometry",
    "20": "Clustering and losses",
    "30": "Images",
    "34": "The fast path",
    "40": "Training",
    "50": "Methods",
    "60": "Our method",
    "70": "Your own photos",
    "76": "Sweeps",
    "80": "Speed",
    "84": "Results",
    "89": "Reference",
}
FOLDED = ("63", "78a", "83", "84a", "85", "86", "87", "88")  # read for their tables
STYLE = """
.cell-output-display, p:has(> math[display="block"]) { overflow-x: auto; }
math[display="block"] { padding: 0.3em 0; }
div.sourceCode { font-size: 0.9em; }
table.dataframe { font-size: 0.85em; margin-bottom: 1.2em; }
table.dataframe td, table.dataframe th { padding-inline: 0.6em; }
table.dataframe td { white-space: nowrap; text-align: right; }
table.dataframe thead th { text-align: right; }
"""


def stage(path: Path) -> str:
    """Copy a chapter with its title as front matter and its cells marked for Quarto."""
    notebook = nbformat.read(path, 4)
    opening = re.match(r"# (.+)\n\n> (.+)\n*", notebook.cells[0].source)
    if not opening:
        sys.exit(f"{path.name} should open with '# Title', an empty line and '> Summary'.")
    notebook.cells[0].source = notebook.cells[0].source[opening.end() :]
    front = f"---\ntitle: {json.dumps(opening[1])}\nsubtitle: {json.dumps(opening[2])}\n---"
    cells = [nbformat.v4.new_raw_cell(front)]
    for cell in notebook.cells:
        if cell.cell_type == "code":
            flags = directives(cell)
            if flags.keys() & {"default_exp", "export", "hide"}:
                continue
            options = [f"#| {key}: {flags[key]}" for key in ("echo", "fig-alt") if key in flags]
            if "test" in flags or (path.name.startswith(FOLDED) and "exports" not in flags):
                summary = "Check" if "test" in flags else "Code"
                options += ["#| code-fold: true", f"#| code-summary: {summary}"]
            cell.source = "\n".join(options + cell.source.splitlines()[len(flags) :])
        cells.append(cell)
    notebook.cells = cells
    nbformat.write(notebook, STAGE / path.name)
    return opening[1]


def configure(titles: dict[str, str]) -> None:
    """Write the site's settings, with the chapters in their parts."""
    parts: dict[str, list[dict[str, str]]] = {name: [] for name in PARTS.values()}
    for name, title in titles.items():
        if name[0].isdigit():
            part = PARTS[max(first for first in PARTS if first <= name)]
            parts[part].append({"href": name, "text": f"{name.partition('_')[0]} · {title}"})
    contents = ["index.ipynb", *({"section": k, "contents": v} for k, v in parts.items())]
    sidebar = {"style": "floating", "collapse-level": 1, "search": True, "contents": contents}
    page = {"theme": "default", "toc": True, "html-math-method": "mathml", "css": "book.css"}
    page["grid"] = {"body-width": "950px", "margin-width": "200px"}
    settings = {
        "project": {"type": "website", "output-dir": "site"},
        "website": {"title": "hypgcd", "sidebar": sidebar, "page-navigation": True},
        "format": {"html": page},
        "execute": {"enabled": False},
    }
    (STAGE / "_quarto.yml").write_text(yaml.safe_dump(settings), encoding="utf-8")
    (STAGE / "book.css").write_text(STYLE, encoding="utf-8")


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
    """List the links and pictures within the site whose file or anchor is missing."""
    pages = {page.name: page.read_text(encoding="utf-8") for page in SITE.glob("*.html")}
    faults = []
    for name, text in pages.items():
        for target in set(re.findall(r'<(?:a|img) [^>]*?(?:href|src)="([^"]+)"', text)):
            link = urlsplit(html.unescape(target))
            file = Path(unquote(link.path) or name)
            lost = link.fragment and f'id="{link.fragment}"' not in pages.get(file.name, "")
            if not link.scheme and (lost or not (SITE / file).exists()):
                faults.append(f"{name}: {target}")
    return faults


def main() -> None:
    """Stage, render and check the book."""
    command = quarto()
    shutil.rmtree(STAGE, ignore_errors=True)
    STAGE.mkdir()
    configure({path.name: stage(path) for path in sorted(ROOT.glob("nbs/[!_.]*.ipynb"))})
    done = subprocess.run([*command, "render"], cwd=STAGE, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    shutil.rmtree(SITE, ignore_errors=True)
    (STAGE / "site").rename(SITE)
    warnings = [line for line in done.stderr.splitlines() if "WARN" in line]
    if faults := warnings + broken_links():
        sys.exit("\n".join(faults))
    print(f"Open {SITE / 'index.html'}")


if __name__ == "__main__":
    main()
