"""A slow cell that lacks its data says what is missing, and does not stop its chapter."""

import pytest
from export import cells, chapters, directives


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("40_balanced", "python tools/features.py birds-small-112"),
        ("50_estimate", "python tools/features.py birds-base-224"),
        ("15_splits", "Get it from https://"),
        ("45_datasets", "The data set cars-small is not in"),
        ("30_int8", "The data set birds is not in"),
        ("40_cache", "The data set birds is not in"),
    ],
)
def test_the_last_slow_cell_says_what_is_missing(name, advice, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("HYPGCD_DATA", str(tmp_path))
    (chapter,) = (path for path in chapters() if path.stem == name)
    code = [(c["source"], directives(c)) for c in cells(chapter) if c["cell_type"] == "code"]
    namespace = {"__name__": __name__}
    for source, flags in code:
        if {"export", "exports", "hide"} & flags.keys() and "test" not in flags:
            exec(source, namespace)
    exec([source for source, flags in code if "slow" in flags][-1], namespace)
    printed = capsys.readouterr().out
    assert advice in printed and str(tmp_path) in printed
