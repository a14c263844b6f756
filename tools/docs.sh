#!/bin/sh
# Render the book into _docs/. Quarto comes from PATH, or else from conda-forge through micromamba.
set -eu
if command -v quarto >/dev/null; then
  exec nbdev_docs --n_workers 1
fi
command -v micromamba >/dev/null || { echo "make docs needs quarto or micromamba." >&2; exit 2; }
[ -x .venv/quarto/bin/quarto ] || micromamba create -y -p "$PWD/.venv/quarto" -c conda-forge quarto
exec micromamba run -p "$PWD/.venv/quarto" nbdev_docs --n_workers 1
