PYTHON ?= python3
DATA ?= ../shared/data
BIN = .venv/bin
INSTALL = $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint requirements.lock

# Some containers set this, and each of the many processes of a run would then compile Twinrun again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: diff test demo conformance bench lint standins

diff: .venv/twinrun.installed
	$(BIN)/twinrun diff $(ARGS)

test: .venv/test.installed
	$(BIN)/pytest -n auto --dist worksteal -rs $(ARGS)

demo: .venv/twinrun.installed
	$(BIN)/python docs/demo.py

conformance: .venv/twinrun.installed
	$(BIN)/python -m tests.conformance "$(DATA)"

bench: .venv/twinrun.installed
	$(BIN)/python -m bench.speed $(ARGS)

lint: .venv/ci.installed .venv/test.installed .venv/dask.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

standins: .venv/twinrun.installed
	$(MAKE) --always-make -C standins

.venv/twinrun.installed: pyproject.toml requirements.lock
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(INSTALL) --editable .
	touch $@

.venv/%.installed: .venv/twinrun.installed
	$(INSTALL) --editable ".[$*]"
	touch $@
