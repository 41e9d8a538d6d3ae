MAKEFLAGS += --no-print-directory
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt
# The tests mostly wait on real time, so this may exceed the number of cores. 0 runs them in one process.
JOBS ?= 3

.PHONY: .env demo test lint format monitoring bench faults tools stream-tools test-tools debian-tools

demo: .venv/.service
	$(BIN)/fogline demo

test: test-tools .venv/.everything
	$(BIN)/pytest --numprocesses $(JOBS) --dist loadfile

lint: .venv/.everything
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

format: .venv/.everything
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format

monitoring: .venv/.everything
	$(BIN)/python -m monitoring

bench: stream-tools .venv/.everything
	$(BIN)/python -m benchmarks.speed $(BENCH)

faults: stream-tools .venv/.everything
	$(BIN)/python -m benchmarks.faults

# Adds whichever of docker-compose.yml's secrets are missing.
.env:
	@umask 077; for name in REDIS_PASSWORD FOGLINE_API_KEY FOGLINE_READ_KEY GRAFANA_PASSWORD; do \
		grep --quiet --no-messages "^$$name=" $@ || \
		$(PYTHON) -c "import secrets; print('\n$$name=' + secrets.token_hex(24))" >> $@; \
	done

# The programs that the tests run: from PATH if they are there, and otherwise from conda-forge or Debian.
found = $(shell PATH="$(CURDIR)/.tools/bin:$$PATH" command -v $(1))
missing = $(strip $(foreach tool,$(1),$(if $(call found,$(tool)),,$(tool))))
MISSING_FROM_DEBIAN = $(strip $(call missing,chromium prometheus) \
	$(if $(call found,alertmanager),,$(call missing,prometheus-alertmanager)))

define from_conda
@if [ -n "$(call missing,$(1))" ]; then \
	conda=$$(command -v micromamba || command -v mamba || command -v conda) || { \
		echo "Missing: $(call missing,$(1)). Put them on PATH, or install micromamba and run this again:"; \
		echo "https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html"; \
		exit 1; }; \
	if [ -d .tools/conda-meta ]; then verb=install; else verb=create; fi; \
	"$$conda" $$verb --quiet --yes --prefix "$(CURDIR)/.tools" --override-channels --channel conda-forge $(call missing,$(1)); \
fi
endef

stream-tools:
	$(call from_conda,mediamtx redis-server)

test-tools: stream-tools
	$(call from_conda,docker-compose)
	@if [ -n "$(MISSING_FROM_DEBIAN)" ]; then \
		echo "Missing: $(MISSING_FROM_DEBIAN). Put them on PATH or, on Debian, run: sudo make debian-tools"; \
		exit 1; \
	fi

# Only these two run apt, and only for root.
tools:
	@if [ "$$(id -u)" = 0 ] && command -v apt-get > /dev/null; then $(MAKE) debian-tools; fi
	@$(MAKE) test-tools

debian-tools:
	$(if $(MISSING_FROM_DEBIAN),.ci/debian-tools $(MISSING_FROM_DEBIAN))

$(BIN)/python:
	$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("fogline needs Python 3.11 or later: make PYTHON=python3.12 ...")'
	$(PYTHON) -m venv .venv

.venv/.service: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable .
	touch $@

.venv/.everything: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[train,dev]'
	touch $@ .venv/.service
