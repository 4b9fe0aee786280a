PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --constraint constraints.txt
TORCH_INDEX ?= https://download.pytorch.org/whl
TORCH_CPU_INDEX ?= $(TORCH_INDEX)/cpu
# TORCH names a build, such as cpu or cu126.

.PHONY: run install check test test-thorough test-all test-versions mutate validate test-gpu test-slurm bench lint format schema

run: install
	$(BIN)/dissensus run config.yaml --out .

install: .venv/installed

check: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/pytest --numprocesses 2 --dist loadfile -m "not slow"

test: lint
	$(BIN)/pytest --numprocesses 2 --dist loadfile -m "not thorough"

test-thorough: .venv/installed-dev
	$(BIN)/pytest --numprocesses 2 --dist loadfile -m thorough

test-all: test test-thorough

# The tests without constraints.txt: at the newest versions, or at the lowest that are declared.
RESOLUTION ?= lowest-direct
OTHER := .cache/$(RESOLUTION)
test-versions:
	$(PYTHON) -m venv --clear $(OTHER)
	$(OTHER)/bin/pip install uv
	$(OTHER)/bin/uv pip install --python $(OTHER) --resolution $(RESOLUTION) --editable .
	$(OTHER)/bin/uv pip install --python $(OTHER) --editable '.[dev]'
	$(OTHER)/bin/pytest --numprocesses 2 --dist loadfile -m "not thorough"

mutate: .venv/installed-dev
	$(INSTALL) mutmut
	$(BIN)/mutmut run $(MUTANTS)
	$(BIN)/mutmut results

validate: .venv/installed-dev
	$(BIN)/python -m validation $(CHECKS)

test-gpu: .venv/installed
	$(BIN)/python -u tests/gpu/check.py

test-slurm: .venv/installed-dev
	$(BIN)/python tests/cluster/check.py

bench: .venv/installed-dev
	$(BIN)/python -u benchmarks/speed.py $(BENCH)

schema: .venv/installed
	$(BIN)/python -m dissensus.study.schema > workflow/schemas/config.schema.json

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/snakefmt --check Snakefile workflow/Snakefile workflow/rules

format: .venv/installed-dev
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .
	$(BIN)/snakefmt Snakefile workflow/Snakefile workflow/rules

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/torch-%: constraints.txt | $(BIN)/python
	$(INSTALL) --no-deps --force-reinstall --index-url $(if $(filter cpu,$*),$(TORCH_CPU_INDEX),$(TORCH_INDEX)/$*) torch
	rm -f .venv/torch-*
	touch $@

# On Linux the default torch brings gigabytes of CUDA, which are of no use without a GPU. A cluster's
# submit host has none, but its jobs may.
.venv/installed: pyproject.toml constraints.txt $(TORCH:%=.venv/torch-%) | $(BIN)/python
	@if [ -z "$(TORCH)" ] && [ "$$(uname)" = Linux ] && ! nvidia-smi >/dev/null 2>&1 && ! command -v sbatch >/dev/null; then \
		echo "No GPU and no SLURM were found, so torch is installed for CPUs. For another build: make install TORCH=cu126"; \
		$(INSTALL) --no-deps --retries 1 --index-url $(TORCH_CPU_INDEX) torch \
		|| echo "The CPU build of torch is out of reach, so the default one is used."; \
	fi
	$(INSTALL) --editable .
	$(BIN)/python -m compileall -q src
	touch $@

.venv/installed-dev: .venv/installed
	$(INSTALL) --editable '.[dev]'
	touch $@
