# The newest supported Python that really starts; a version manager's shim may exist and not run.
PYTHON ?= $(shell for python in python3.14 python3 python3.13 python3.12 python3.11; do \
	$$python -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && echo $$python && break; done)
REGISTRY ?= registry
OUT ?= dist/exchange
RUNS ?= 3
SECONDS_EACH ?= 600
VENV ?= .venv
BIN := $(VENV)/bin
BIOME := tests/browser/node_modules/.bin/biome
PIP := $(BIN)/python -m pip --quiet --disable-pip-version-check

.PHONY: exchange test lint docs lock bench fuzz coverage

exchange: $(VENV)/.runtime
	$(BIN)/acx build --registry "$(REGISTRY)" --out "$(OUT)" $(if $(SITE_URL),--site-url "$(SITE_URL)")

test: $(VENV)/.dev
	$(BIN)/pytest --numprocesses auto

coverage: $(VENV)/.dev
	COVERAGE_FILE=build/coverage $(BIN)/pytest --quiet --numprocesses auto --ignore tests/browser \
		--cov builder/acx/core --cov-branch --cov-fail-under 95 --cov-report term-missing:skip-covered

lint: $(VENV)/.dev $(BIOME)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIOME) ci

docs: $(VENV)/.runtime
	$(BIN)/python docs/generate.py

bench: $(VENV)/.runtime
	$(if $(UPSTREAM),,$(error Set UPSTREAM to a checkout of the reference implementation))
	$(BIN)/python benchmarks/compare.py "$(UPSTREAM)" "$(REGISTRY)" $(RUNS)

# Atheris is not in the locks, since it is built for few platforms.
fuzz: $(VENV)/.dev
	$(BIN)/python tests/fuzz/limits.py
	$(PIP) install atheris
	for reader in $$($(BIN)/python tests/fuzz/run.py); do \
		$(BIN)/python tests/fuzz/run.py $$reader $(SECONDS_EACH) build/fuzz || exit; done

# Needs uv. Locks hold versions and hashes only, so they work behind any mirror.
LOCK := uv pip compile --quiet --universal --python-version 3.11 --generate-hashes --no-header --no-annotate
lock:
	$(LOCK) pyproject.toml --group build --output-file requirements.lock
	$(LOCK) pyproject.toml --group build --group dev --all-extras --constraints requirements.lock --output-file requirements-dev.lock

$(BIOME): tests/browser/package-lock.json
	npm ci --prefix tests/browser --ignore-scripts --no-audit --no-fund
	@touch $@

$(BIN)/python:
	$(if $(PYTHON),,$(error Python 3.11 or newer was not found. Install it, or set PYTHON to its path))
	$(PYTHON) -m venv $(VENV)

$(VENV)/.runtime: requirements.lock pyproject.toml | $(BIN)/python
	$(PIP) install --require-hashes --requirement requirements.lock
	PYTHONWARNINGS="ignore:Editable installation" $(PIP) install --no-deps --no-build-isolation --editable .
	@touch $@

$(VENV)/.dev: requirements-dev.lock $(VENV)/.runtime
	$(PIP) install --require-hashes --requirement requirements-dev.lock
	@touch $@
