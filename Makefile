PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
# The CPU build is enough. Point pip at PyTorch's CPU index to be sure of getting it.
TORCH ?= torch==2.13.0
ENGINE_TESTS = tests/evaluate tests/integrate tests/engine tests/door tests/test_checks.py

.PHONY: check test test-torch test-versions bench

check: $(VENV)/installed
	@$(BIN)/python -m verify.derivations
	@$(BIN)/verify check notes

test: $(VENV)/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/pytest -q -rs -n auto

test-torch: $(VENV)/torch
	$(BIN)/pytest -q -n auto tests/torch

test-versions:
	.ci/versions oldest -n auto $(ENGINE_TESTS)
	.ci/versions newest -n auto $(ENGINE_TESTS)

bench: $(VENV)/torch
	$(BIN)/python -m benchmarks.speed
	$(BIN)/python -m benchmarks.scaling
	OPENBLAS_NUM_THREADS=1 $(BIN)/python -m benchmarks.large

$(VENV)/torch: $(VENV)/installed
	$(BIN)/pip install --quiet --disable-pip-version-check "$(TORCH)"
	@touch $@

$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --disable-pip-version-check --editable ".[dev]"
	@touch $@
