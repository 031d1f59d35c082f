PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test test-postgres test-browser test-faults lint bench requirements

install: .venv/installed

.venv/installed: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --requirement requirements.txt
	$(BIN)/python -m pip install --quiet --no-deps --editable .
	touch $@

demo: install
	$(BIN)/python manage.py serve --demo

test: install
	$(BIN)/pytest --numprocesses auto

test-postgres: install
	$(BIN)/python -m tests.stack $(BIN)/pytest --numprocesses auto tests/challenge

test-browser: install
	$(BIN)/pytest tests/browser

test-faults: install
	$(BIN)/pytest --numprocesses 3 tests/faults

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python manage.py makemigrations --check --dry-run --settings tests.settings

bench: install
	$(BIN)/python -m tests.stack $(BIN)/python -m benchmarks

# Needs uv. Run it after changing the dependencies in pyproject.toml.
requirements:
	uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 --no-annotate \
		--custom-compile-command "make requirements" --quiet --output-file requirements.txt
