# Each target sets up what it needs in .venv, so a fresh clone needs only Python and make.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint test-peers bench docs

$(VENV)/dev: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@

$(VENV)/peers: $(VENV)/dev
	$(BIN)/pip install --quiet --editable ".[peers]"
	touch $@

demo: $(VENV)/dev
	$(BIN)/python examples/digits.py

test: $(VENV)/dev
	$(BIN)/pytest --quiet

lint: $(VENV)/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
