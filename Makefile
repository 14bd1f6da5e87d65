PYTHON ?= python3
ARGS ?= --demo
BIN := .venv/bin
# Compiling all of torch would double the time. Python compiles what it imports.
INSTALL := $(BIN)/python -m pip install --no-compile

.PHONY: run test setup lint bench bundle deb system

run: setup
	$(BIN)/msvcl $(ARGS)

test: setup
	$(BIN)/pytest

setup: .venv/installed

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy
	$(BIN)/mypy --scripts-are-modules packaging/*.py

bench: setup
	@for script in benchmarks/[a-z]*.py; do echo "== $$script"; $(BIN)/python $$script || exit; done

bundle: setup
	@sh packaging/linux/install-packages.sh bundle
	$(INSTALL) --quiet --editable ".[bundle]"
	$(BIN)/pyinstaller --noconfirm packaging/msvcl.spec

deb: bundle
	sh packaging/linux/make-deb.sh

system:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.11")'
	@PYTHON='$(PYTHON)' sh packaging/linux/install-packages.sh qt

.venv/installed: pyproject.toml | system
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(INSTALL) --editable ".[dev]"
	touch $@
