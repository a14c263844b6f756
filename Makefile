# Every target first makes the virtual environment that it needs.
PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
TORCH := torch==2.14.1 torchvision==0.29.1

.PHONY: demo test test-gpu lab export docs

demo: .venv/.installed
	"$(BIN)/hypgcd" demo --out outputs/scratch/demo

test: .venv/.installed
	PATH="$(BIN):$$PATH" sh tools/check.sh

test-gpu: .venv/.installed
	"$(BIN)/pytest" -q -rsP tests/test_gpu.py

lab: .venv/.lab
	"$(BIN)/jupyter" lab nbs/index.ipynb

export: .venv/.installed
	"$(BIN)/python" tools/export.py

docs: .venv/.installed
	"$(BIN)/python" tools/docs.py

.venv/.installed: pyproject.toml
	$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("hypgcd needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	"$(BIN)/python" -m pip install $(TORCH) -e '.[dev]'
	touch $@

.venv/.lab: .venv/.installed
	"$(BIN)/python" -m pip install $(TORCH) -e '.[lab]'
	touch $@
