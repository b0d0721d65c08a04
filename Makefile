PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.installed

.PHONY: demo test test-quick test-live lint

demo: $(READY)
	@$(BIN)/judgeaudit demo

test: $(READY)-dev
	OMP_NUM_THREADS=1 $(BIN)/pytest -q -n auto

test-quick: $(READY)-dev
	OMP_NUM_THREADS=1 $(BIN)/pytest -q -n auto -m 'not live and not slow'

test-live: $(READY)-dev
	PYTHON=$(BIN)/python scripts/test-live

lint: $(READY)-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(READY): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	@touch $@

$(READY)-dev: $(READY)
	$(BIN)/pip install --quiet --editable '.[dev]'
	@touch $@
