#!/bin/sh
# What `make test` runs, cheapest first.
set -eu
# nbdev_export leaves the chapter tests and the README behind; CI takes them as committed.
[ -n "${CI:-}" ] || python tools/export.py --edited
python tools/export.py --check
python tools/docs.py --check
ruff check .
ruff format --check .
mypy

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export HYPGCD_CACHE="$scratch/cache" OMP_NUM_THREADS=1 MPLBACKEND=agg

# nbdev_test also succeeds when it finds nothing to run, so count what it ran.
nbdev_test --n_workers 2 --do_print >"$scratch/log" 2>&1 || { cat "$scratch/log"; exit 1; }
ran=$(grep -c 'Completed' "$scratch/log" || true)
expected=$(find nbs -name '[!_.]*.ipynb' -not -path '*/.*' | wc -l)
echo "nbdev_test ran $ran of $expected notebooks."
[ "$ran" -gt 0 ] && [ "$ran" -eq "$expected" ] || { cat "$scratch/log"; exit 1; }

pytest -q -n 2
