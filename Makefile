# Needs only Python 3.11 or later. Every target sets up .venv by itself.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-quick test-openmpi test-x86 lint reference bench

demo: .venv/.installed
	$(BIN)/postcrunch demo

test: .venv/.installed-dev
	$(BIN)/pytest -n auto

test-quick: .venv/.installed-dev
	$(BIN)/pytest -n auto -m "not slow"

# Needs Debian's openmpi-bin. TESTS="tests/test_mpi.py" runs them all.
TESTS ?= tests/test_mpi.py -k "(latest_state and 11) or failing_rank or exception_in or killed_ingest"
test-openmpi: .venv/.installed-dev
	POSTCRUNCH_TEST_MPI=openmpi $(BIN)/pytest $(TESTS)

# Needs qemu-user-static and micromamba. It keeps 1.5 GB in X86_DIR. See docs/systems.md.
X86_DIR ?= .x86
test-x86: .venv/.installed-dev
	$(BIN)/python tests/x86.py $(X86_DIR)

lint: .venv/.installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy --platform linux
	$(BIN)/mypy --platform darwin --cache-dir .mypy_cache/darwin
	$(BIN)/mypy --platform win32 --cache-dir .mypy_cache/win32
	$(BIN)/lint-imports

reference: .venv/.installed-dev
	$(BIN)/python scripts/command_reference.py > docs/commands.md
	$(BIN)/python scripts/column_reference.py > docs/columns.md
	$(BIN)/python scripts/library_stub.py > src/postcrunch/library/methods.pyi

bench: .venv/.installed-bench
	$(BIN)/python -m benchmarks $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	$(BIN)/python -m compileall -q src
	touch $@

.venv/.installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	$(BIN)/python -m compileall -q src
	touch $@
