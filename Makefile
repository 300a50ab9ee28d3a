PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
# Python compiles the few modules that are used as it imports them, where pip would compile them all.
INSTALL := $(BIN)/pip install --quiet --no-compile --constraint constraints.txt --editable
# A file's tests stay in one process, where they share their fixtures.
PYTEST := $(BIN)/python -m pytest -q --numprocesses logical --maxprocesses 4 --dist loadfile
QUESTION := Who founded the company that built the Marigold?

export ORT_DISABLE_TELEMETRY := 1
export HF_HUB_DISABLE_TELEMETRY := 1
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-live live-programs live-packages lint format docs site constraints

demo: $(READY)
	$(BIN)/leadline ask "$(QUESTION)" --from examples/harbour --from examples/suppliers --home .demo

test: $(READY)
	$(PYTEST)

test-live: live-programs live-packages
	$(PYTEST) --no-loadscope-reorder -m live tests/live

live-programs:
	$(PYTHON) tests/live/programs.py

live-packages: $(READY).live

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(READY)
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

docs: $(READY)
	$(BIN)/python -m docs.generate
	$(BIN)/python -m tests.server.test_released

site: $(READY)
	$(BIN)/python -m zensical build --clean --strict

# Pins the newest versions that pyproject.toml allows.
constraints:
	$(PYTHON) -m venv --clear build/pins
	build/pins/bin/pip install --quiet --no-compile ".[live]"
	{ echo "# Versions for development and CI. Written by 'make constraints'."; \
	  build/pins/bin/pip list --format=freeze --exclude leadline --exclude pip --exclude setuptools; } > constraints.txt

$(READY): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Leadline needs Python 3.11 or later. Try: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(INSTALL) ".[dev]"
	@touch $@

$(READY).live: $(READY)
	$(INSTALL) ".[live]"
	@touch $@
