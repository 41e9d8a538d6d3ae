MAKEFLAGS += --no-print-directory
# Any Python will do here. It only installs uv, which finds or downloads the one in .python-version.
PYTHON ?= python3
VERSION := $(shell cat .python-version)
UV := $(or $(shell command -v uv),$(CURDIR)/.tools/uv/bin/uv)
BIN := .venv/bin
# The tests mostly wait on real time, so this may exceed the number of cores. 0 runs them in one process.
JOBS ?= 3
# Some images set this, and every process that a test starts would then compile its libraries anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: .env demo test lint format monitoring bench faults
.PHONY: uv venv install install-dev tools conda-tools debian-tools
.NOTPARALLEL:

demo: install
	$(BIN)/fogline demo

# For some of them: make test TESTS="tests/models -k fusion"
test: tools
	$(BIN)/pytest --numprocesses $(JOBS) --dist loadfile $(TESTS)

lint: install-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

format: install-dev
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format

monitoring: install-dev
	$(BIN)/python -m monitoring

bench: conda-tools
	$(BIN)/python -m benchmarks.speed $(BENCH)

faults: conda-tools
	$(BIN)/python -m benchmarks.faults

# Adds whichever of docker-compose.yml's secrets are missing.
.env:
	@umask 077; for name in REDIS_PASSWORD POSTGRES_PASSWORD FOGLINE_API_KEY FOGLINE_READ_KEY GRAFANA_PASSWORD; do \
		grep --quiet --no-messages "^$$name=" $@ || \
		printf '\n%s=%s\n' $$name "$$(od -An -v -N24 -tx1 /dev/urandom | tr -d ' \n')" >> $@; \
	done

# Python runs outside the checkout, where pyenv would insist on a .python-version that it may not have.
uv:
	@"$(UV)" --version > /dev/null 2>&1 || { \
		echo "Installing uv into .tools/uv"; tools="$(CURDIR)/.tools/uv"; cd /; \
		if $(PYTHON) -m venv --clear "$$tools" > /dev/null 2>&1; \
		then "$$tools/bin/python" -m pip install --quiet uv; \
		else $(PYTHON) -m pip install --quiet --upgrade --target "$$tools" uv; fi; \
	} || { echo "uv could not be installed. Put it on PATH or, on Debian, run: sudo apt-get install python3-venv"; exit 1; }

venv: uv
	@$(BIN)/python --version 2> /dev/null | grep --quiet "^Python $(VERSION)\." || { \
		echo "Making .venv with Python $(VERSION)"; \
		"$(UV)" venv --quiet --clear --seed --python $(VERSION) .venv; }

# Skipped while its stamp is newer than the requirements, so that later runs need no network.
define install_once
@[ .venv/.$@ -nt pyproject.toml ] && [ .venv/.$@ -nt constraints.txt ] || { \
	echo "Installing fogline and its libraries into .venv"; \
	"$(UV)" pip install --quiet --python .venv --constraint constraints.txt --editable '$(1)' && \
	touch .venv/.$@ .venv/.install; }
endef

FOR_DEVELOPMENT := .[train,dev]

install: venv
	$(call install_once,.)

install-dev: venv
	$(call install_once,$(FOR_DEVELOPMENT))

# The programs that the tests run: from PATH if they are there, and otherwise from Debian or conda-forge.
found = $(shell PATH="$(CURDIR)/.tools/bin:$$PATH"; command -v $(1))
missing = $(strip $(foreach tool,$(1),$(if $(call found,$(tool)),,$(tool))))
CONDA_PROGRAMS := mediamtx redis-server docker-compose postgres garage
CONDA_PACKAGES := $(patsubst postgres,postgresql,$(CONDA_PROGRAMS))
MISSING_FROM_DEBIAN = $(strip $(call missing,chromium prometheus) \
	$(if $(call found,alertmanager),,$(call missing,prometheus-alertmanager)))

tools: debian-tools conda-tools

conda-tools: install-dev
	$(if $(call missing,$(CONDA_PROGRAMS)),$(BIN)/python .ci/conda_tools.py .tools $(CONDA_PACKAGES))

debian-tools:
	$(if $(MISSING_FROM_DEBIAN),@.ci/debian-tools $(MISSING_FROM_DEBIAN))
