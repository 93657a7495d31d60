VERSION := $(shell cat .python-version)
ifeq ($(OS),Windows_NT)
PYTHON ?= py -$(VERSION)
BIN := .venv/Scripts
else
PYTHON ?= python$(VERSION)
BIN := .venv/bin
endif

.PHONY: run test lint benchmark gpu-check

run: .venv/installed
	$(BIN)/harness run --model dlt --task inpaint-12x12

test: .venv/installed
	$(BIN)/pytest -n auto --dist worksteal

lint: .venv/installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: .venv/installed
	-$(BIN)/python benchmarks/meta_step.py
	-$(BIN)/python benchmarks/scratches.py
	-$(BIN)/python benchmarks/tables.py breast-cancer wine penguins concrete credit
	$(BIN)/python benchmarks/everything.py

# In the active environment, not in .venv, so that it uses the torch that is installed there.
gpu-check:
	python benchmarks/gpu_check.py

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[dev]"
	$(PYTHON) -c "open('$@', 'w')"
