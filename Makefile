PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin

.PHONY: run test lint lint-js format bench docs recording

run: $(VENV)/run.done
	$(BIN)/python -m logreg_core $(ARGS)

test: $(VENV)/dev.done
	$(BIN)/python -m pytest -n logical --dist worksteal $(ARGS)

lint: $(VENV)/dev.done
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# These two need Node.js 18.18 or newer. No other target does.
lint-js: node_modules/install.done
	npm run --silent lint

format: $(VENV)/dev.done node_modules/install.done
	$(BIN)/ruff format .
	npm run --silent format

bench: $(VENV)/dev.done $(VENV)/bench.done
	$(BIN)/python -m benchmarks $(ARGS)

docs: $(VENV)/dev.done
	$(BIN)/python -m docs.tables

recording: $(VENV)/dev.done
	$(BIN)/python -m docs.record
	$(BIN)/python -m docs.pictures

$(VENV)/run.done: requirements.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Logreg Lab needs Python 3.11 or newer: make PYTHON=python3.12 run")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet 'pip>=25.1' -r requirements.txt
	@touch $@

# The groups are in pyproject.toml.
$(VENV)/dev.done $(VENV)/bench.done: $(VENV)/%.done: $(VENV)/run.done pyproject.toml
	$(BIN)/python -m pip install --quiet --group $*
	@touch $@

node_modules/install.done: package.json package-lock.json
	npm ci --ignore-scripts --no-audit --no-fund
	@touch $@
