PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: demo test lint format tools bench

demo: .venv/.service
	$(BIN)/fogline demo

test: .venv/.everything tools
	$(BIN)/pytest

lint: .venv/.everything
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

format: .venv/.everything
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format

bench: .venv/.everything tools
	$(BIN)/python -m benchmarks.camera_cpu
	$(BIN)/python -m benchmarks.faults

# The servers that the tests run against: from PATH if they are there, and otherwise from conda-forge.
MISSING_TOOLS = $(foreach tool,mediamtx redis-server,$(if $(shell PATH="$(CURDIR)/.tools/bin:$$PATH" command -v $(tool)),,$(tool)))

tools:
	@if [ -n "$(strip $(MISSING_TOOLS))" ]; then \
		conda=$$(command -v micromamba || command -v mamba || command -v conda) || { \
			echo "The tests need: $(strip $(MISSING_TOOLS)). Put them on PATH, or install micromamba and run this again:"; \
			echo "https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html"; \
			exit 1; }; \
		if [ -d .tools/conda-meta ]; then verb=install; else verb=create; fi; \
		"$$conda" $$verb --quiet --yes --prefix "$(CURDIR)/.tools" --override-channels --channel conda-forge $(MISSING_TOOLS); \
	fi

$(BIN)/python:
	$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("fogline needs Python 3.11 or later: make PYTHON=python3.12 ...")'
	$(PYTHON) -m venv .venv

.venv/.service: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable .
	touch $@

.venv/.everything: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[train,dev]'
	touch $@ .venv/.service
