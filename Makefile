PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/pytest -q -n auto --dist worksteal

.PHONY: demo test test-all lint blobs costs bench fuzz

demo: .venv/.installed
	$(BIN)/mlcam demo

test: lint
	$(PYTEST) -m "not slow"

test-all: test
	$(PYTEST) -m slow

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e .
	touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e ".[dev]"
	touch $@ .venv/.installed

blobs: .venv/.installed-dev
	$(BIN)/python tools/generate_steps.py
	$(BIN)/python tools/generate_operators.py
	$(BIN)/python tools/build_blobs.py

costs: .venv/.installed-dev
	PYTHONPATH=tests $(BIN)/python -m timing

bench: .venv/.installed-dev
	PYTHONPATH=tests $(BIN)/python -m benchmarks

fuzz: .venv/.installed-dev
	$(BIN)/python -m pip install -q -e ".[fuzz]"
	PYTHONPATH=tests $(BIN)/python -m fuzz $(ARGS)
