PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
QUESTION := Who founded the company that built the Marigold?

export ORT_DISABLE_TELEMETRY := 1
export HF_HUB_DISABLE_TELEMETRY := 1

.PHONY: demo test test-live lint format docs site constraints

demo: $(READY)
	$(BIN)/leadline ask "$(QUESTION)" --from examples/harbour --from examples/suppliers --home .demo

test: $(READY)
	$(BIN)/python -m pytest -q

test-live: $(READY)
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[live]"
	$(BIN)/python -m pytest -q -m live tests/live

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
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	@touch $@
