PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --editable

.PHONY: verify bounds test lint mutate docs benchmarks

verify: $(VENV)/bounds.installed
	$(BIN)/python -m derivations

# This needs Gappa too.
bounds: $(VENV)/bounds.installed
	$(BIN)/python -m derivations.bounds

# One process runs on each core, so more BLAS threads would only wait on one another.
test: $(VENV)/test.installed
	OPENBLAS_NUM_THREADS=1 $(BIN)/python -m pytest --quiet --numprocesses auto

lint: $(VENV)/test.installed $(VENV)/lint.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict
	$(BIN)/lint-imports
	$(BIN)/python -m mypy.stubtest sympy --ignore-missing-stub --mypy-config-file pyproject.toml

mutate: $(VENV)/bounds.installed
	$(BIN)/python -m tools.mutate
	$(BIN)/python -m tools.mutate_pages
	$(BIN)/python -m tools.mutate_algorithms
	$(BIN)/python -m tools.mutate_engines

docs: $(VENV)/test.installed
	$(BIN)/python -m derivations --markdown docs/derivations.md
	$(BIN)/python -m tools.public_names > docs/names.md
	$(BIN)/python docs/figures/draw.py

benchmarks: $(VENV)/test.installed
	for name in everyday linear inference sgd trees levels tree_use reading oracle; do \
		$(BIN)/python -m benchmarks.$$name || exit; \
	done

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/%.installed: pyproject.toml | $(BIN)/python
	$(INSTALL) ".[$*]"
	touch $@
