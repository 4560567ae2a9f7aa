# Every target first sets up $(VENV) with what it needs. PYTHON picks the interpreter, 3.11 to 3.13.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
LOWEST := $(VENV)/lowest

.PHONY: demo figures test prove lint mutate test-browser test-install test-lowest test-postgres test-spark

demo: $(VENV)/.extra-prove
	@$(BIN)/aether demo

test: $(VENV)/.extra-test
	$(BIN)/pytest -q --numprocesses auto --maxprocesses 4

prove: $(VENV)/.extra-test
	@$(BIN)/pytest -q proofs --theorems

lint: $(VENV)/.extra-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

mutate: $(VENV)/.extra-test $(VENV)/.extra-mutate
	$(BIN)/python -m proofs.mutation

# DATA names the folder of public tables; see docs/benchmarks/README.md. ONLY picks commands by a word.
figures: $(VENV)/.extra-benchmarks
	$(BIN)/python -m benchmarks $(ONLY)

test-install: $(VENV)/.extra-test
	$(BIN)/pytest -q -m install

# The proofs and the checks of types are slow, and say nothing more about a library's version.
test-lowest: $(LOWEST)/.installed
	NUMBA_CACHE_DIR=$(LOWEST)/numba $(LOWEST)/bin/python -m pytest -q --numprocesses auto --maxprocesses 4 \
		tests --ignore tests/typing

test-browser: $(VENV)/.extra-test
	$(BIN)/pytest -q -m browser

test-postgres: $(VENV)/.extra-test
	$(BIN)/pytest -q -m postgres

test-spark: $(VENV)/.extra-test $(VENV)/.extra-spark
	$(BIN)/pytest -q -m spark

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("aether needs Python 3.11 or later: try make PYTHON=python3.13")'
	$(PYTHON) -m venv $(VENV)

$(LOWEST)/.installed: pyproject.toml .ci/lowest.py | $(BIN)/pip
	$(PYTHON) -m venv --clear $(LOWEST)
	$(PYTHON) .ci/lowest.py > $(LOWEST)/constraints.txt
	$(LOWEST)/bin/pip install --quiet --disable-pip-version-check --constraint $(LOWEST)/constraints.txt --editable '.[test]'
	@touch $@

# Always by path: the name aether on the package index belongs to another project.
$(VENV)/.extra-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[$*]'
	@touch $@
