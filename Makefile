# Only 3.11 has both standard toolchains.
PYTHON ?= $(or $(shell command -v python3.11),python3)
JOBS ?= 2
BIN := .venv/bin
CPP := $(shell find compiler host simulator -name '*.cpp' -o -name '*.hpp')
NPM := PATH="$(CURDIR)/$(BIN):$$PATH" npm --prefix web --silent
WEB := $(shell find web/src examples -type f -not -name schema.d.ts -not -name '*.pyc') $(wildcard web/*.*)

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
	@$(PYTHON) -c 'import sys; sys.exit(not (3, 11) <= sys.version_info[:2] <= (3, 13))' 2>/dev/null || { \
	  echo "npubolt needs Python 3.11, 3.12 or 3.13, and '$(PYTHON)' is none of them." \
	    "Install one, or name it: make PYTHON=/path/to/python3.11" >&2; exit 1; }
	@command -v $(firstword $(CXX)) >/dev/null || { \
	  echo "npubolt needs a C++ compiler and found no '$(CXX)'. Install g++ 11 or later, or set CXX." >&2; exit 1; }
	$(PYTHON) -m venv .venv || { rm -rf .venv; exit 1; }

.venv/installed: pyproject.toml requirements.lock hatch_build.py $(CPP) | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint requirements.lock --editable '.[dev]'
	PIP_CONSTRAINT=requirements.lock $(BIN)/npubolt-server setup
	@touch $@
