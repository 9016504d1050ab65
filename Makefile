PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install -c constraints.txt -e

.PHONY: demo airflow test test-slow lint
.DELETE_ON_ERROR:

demo: .venv/installed
	$(BIN)/dishlens demo --workspace "$${DISHLENS_WORKSPACE:-demo}"

airflow: .venv/installed
	$(BIN)/dishlens airflow standalone

test: .venv/installed-dev
	$(BIN)/pytest

test-slow: .venv/installed-dev
	$(BIN)/pytest -m slow

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The secrets that docker-compose.yml reads. An existing file is kept.
.env:
	@umask 077 && $(PYTHON) -c "import os, secrets; \
	names = 'AIRFLOW_PASSWORD DISHLENS_TOKEN POSTGRES_PASSWORD REDIS_PASSWORD API_SECRET JWT_SECRET'.split(); \
	print(*(f'{name}={secrets.token_hex(32)}' for name in names), sep='\n'); \
	print(f'FERNET_KEY={secrets.token_urlsafe(32)}=\nOWNER={os.getuid()}:{os.getgid()}')" > $@
	mkdir -p "$${DISHLENS_WORKSPACE:-workspace}"

.venv/installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) .
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) '.[dev]'
	touch $@ .venv/installed

$(BIN)/pip:
	@$(PYTHON) -c "import sys; sys.version_info >= (3, 11) or sys.exit('dishlens needs Python 3.11 or later. Name it with PYTHON=.')"
	$(PYTHON) -m venv .venv
