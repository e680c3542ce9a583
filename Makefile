PYTHON ?= $(or $(shell command -v python3.11),python3)
JOBS ?= 2
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --constraint requirements.lock
CPP := $(shell find compiler host simulator -name '*.cpp' -o -name '*.hpp')
NPM := PATH="$(CURDIR)/$(BIN):$$PATH" npm --prefix web --silent
WEB := $(shell find web/src examples -type f -not -name schema.d.ts -not -name '*.pyc') $(wildcard web/*.*)
# PyPI's torch is a CUDA build. It brings upstream's `triton`, which would overwrite triton-ascend's files.
TORCH := torch==2.13.0+cpu
TORCH_INDEX ?= https://download.pytorch.org/whl/cpu

.PHONY: install run test test-postgresql test-installs lint format lock clean

install: .venv/installed app/static/index.template

run: install
	$(BIN)/npubolt-server serve $(ARGS)

test: install
	$(BIN)/pytest --numprocesses $(JOBS) --dist loadfile $(ARGS)

# The three folders that it leaves out have no database.
test-postgresql:
	$(MAKE) test ARGS="--postgresql $(addprefix --ignore=tests/,compiler reference simulator) $(ARGS)"

# Builds the package twice, so it takes minutes.
test-installs: install
	tests/installs.sh

lint: install web/node_modules/.bin/tsc
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/clang-format --dry-run --Werror $(CPP)
	$(NPM) run check

format: install web/node_modules/.bin/tsc
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format
	$(BIN)/clang-format -i $(CPP)
	$(NPM) run format

# Records the versions in .venv, after you have changed them there.
lock:
	$(BIN)/python -m pip list --format=freeze --exclude-editable --exclude pip >requirements.lock

clean:
	rm -rf .venv build host/device/built compiler/*.so simulator/built web/node_modules app/static

app/static/index.template: $(WEB) | .venv/installed
	$(BIN)/python hatch_build.py web

web/node_modules/.bin/tsc: web/package-lock.json | .venv/installed
	$(NPM) ci --ignore-scripts && touch $@

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info[:2] != (3, 11))' 2>/dev/null || { \
	  echo "npubolt needs Python 3.11, the newest for which triton-ascend has wheels, and '$(PYTHON)' is not that." \
	    "Install it, or name it: make PYTHON=/path/to/python3.11" >&2; exit 1; }
	@command -v $(firstword $(CXX)) >/dev/null || { \
	  echo "npubolt needs a C++ compiler and found no '$(CXX)'. Install g++ 11 or later, or set CXX." >&2; exit 1; }
	$(PYTHON) -m venv .venv || { rm -rf .venv; exit 1; }

.venv/installed: pyproject.toml requirements.lock hatch_build.py $(CPP) | $(BIN)/python
	$(PIP) --no-deps $(TORCH) 2>/dev/null || $(PIP) --no-deps --index-url $(TORCH_INDEX) $(TORCH)
	$(PIP) $(TORCH) --editable '.[dev]'
	@if $(BIN)/python -m pip show --quiet triton 2>/dev/null; then \
	  echo "Upstream's triton has overwritten triton-ascend in .venv; restoring it."; \
	  $(BIN)/python -m pip uninstall --quiet --yes triton && $(PIP) --force-reinstall --no-deps triton-ascend; fi
	$(BIN)/npubolt-server setup
	@touch $@
