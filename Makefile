PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
# The CPU build is enough. Point pip at PyTorch's CPU index to be sure of getting it.
TORCH ?= torch==2.13.0
# Compiling every module of a package takes longer than compiling those that get imported.
INSTALL = $(BIN)/pip install --quiet --disable-pip-version-check --no-compile
# Without the cache of bytecode, each subprocess of a test would compile JAX anew.
unexport PYTHONDONTWRITEBYTECODE
PARALLEL = -n auto --dist worksteal
ENGINE_TESTS = tests/evaluate tests/integrate tests/engine tests/door tests/test_checks.py

.PHONY: check install install-torch lint test test-suite test-torch test-versions bench

check: $(VENV)/installed
	@$(BIN)/python -m verify.derivations
	@$(BIN)/verify check notes

install: $(VENV)/installed

install-torch: $(VENV)/torch

test: lint test-suite

lint: $(VENV)/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

test-suite: $(VENV)/installed
	$(BIN)/pytest -q -rs $(PARALLEL)

test-torch: $(VENV)/torch
	$(BIN)/pytest -q $(PARALLEL) tests/torch

test-versions:
	.ci/versions oldest $(PARALLEL) $(ENGINE_TESTS)
	.ci/versions newest $(PARALLEL) $(ENGINE_TESTS)

bench: $(VENV)/torch
	$(BIN)/python -m benchmarks.speed
	$(BIN)/python -m benchmarks.editing
	$(BIN)/python -m benchmarks.slow
	$(BIN)/python -m benchmarks.scaling
	OPENBLAS_NUM_THREADS=1 $(BIN)/python -m benchmarks.large

$(VENV)/torch: $(VENV)/installed
	$(INSTALL) "$(TORCH)"
	@touch $@

$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(INSTALL) --editable ".[dev]"
	@touch $@
