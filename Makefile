PYTHON ?= python3
BIN := .venv/bin
# constraints.txt is the lock file. TORCH=cpu takes PyTorch's small build, from PyTorch's own index.
INSTALL := $(BIN)/uv pip install --python $(BIN)/python $(if $(TORCH),--torch-backend $(TORCH)) -c constraints.txt -e

.PHONY: demo airflow test install test-slow lint lock
.DELETE_ON_ERROR:

demo: .venv/installed
	$(BIN)/dishlens demo --workspace "$${DISHLENS_WORKSPACE:-demo}"

install: .venv/installed

airflow: .venv/installed
	$(BIN)/dishlens airflow standalone

test: .venv/installed-dev
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

test-slow: .venv/installed-dev
	$(BIN)/pytest -m slow

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Keeps the locked versions where it can. `make lock UPGRADE=--upgrade` takes the newest.
lock: | $(BIN)/uv
	$(BIN)/uv pip compile -q pyproject.toml --extra dev --universal --python-version 3.11 --no-annotate $(UPGRADE) \
		--custom-compile-command "make lock" -o constraints.txt

# The secrets that docker-compose.yml reads. An existing file is kept.
.env:
	@umask 077 && $(PYTHON) -c "import os, secrets; \
	names = 'AIRFLOW_PASSWORD DISHLENS_TOKEN POSTGRES_PASSWORD REDIS_PASSWORD API_SECRET JWT_SECRET'.split(); \
	print(*(f'{name}={secrets.token_hex(32)}' for name in names), sep='\n'); \
	print(f'FERNET_KEY={secrets.token_urlsafe(32)}=\nOWNER={os.getuid()}:{os.getgid()}')" > $@
	mkdir -p "$${DISHLENS_WORKSPACE:-workspace}"

.venv/installed: pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) .
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) '.[dev]'
	touch $@ .venv/installed

$(BIN)/uv:
	@$(PYTHON) -c "import sys; sys.version_info >= (3, 11) or sys.exit('dishlens needs Python 3.11 or later. Name it with PYTHON=.')"
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -q -c constraints.txt uv
