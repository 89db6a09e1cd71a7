PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin

.PHONY: check test

check: $(VENV)/installed
	@$(BIN)/python -m verify.derivations

test: $(VENV)/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest -q -rs -n auto

$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --disable-pip-version-check --editable ".[dev]"
	@touch $@
