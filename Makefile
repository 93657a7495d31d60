ifeq ($(OS),Windows_NT)
PYTHON ?= python
BIN := .venv/Scripts
else
PYTHON ?= python3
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
	$(PYTHON) benchmarks/gpu_check.py

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c "import sys; (3, 11) <= sys.version_info < (3, 15) or sys.exit('The pinned versions need Python 3.11 to 3.14: make PYTHON=python3.12')"
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[dev]"
	$(PYTHON) -c "open('$@', 'w')"
