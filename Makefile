PYTHON ?= $(shell command -v python3.11 || command -v python3)
VENV ?= .venv
BIN = $(VENV)/bin
PIP = $(BIN)/python -m pip --disable-pip-version-check
TORCH = $(shell grep '^torch==' requirements.lock)
TORCH_CPU_INDEX ?= https://download.pytorch.org/whl/cpu

.PHONY: run test lint format lock browser

# For example: make run ARGS="--port 9000"
run: $(VENV)/runtime-installed
	@exec $(BIN)/haystack serve $(ARGS)

test: $(VENV)/tools-installed browser
	$(BIN)/python -m pytest --numprocesses 2 --dist loadgroup $(ARGS)

lint: $(VENV)/tools-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(VENV)/tools-installed
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

# torch only converts models, so its CPU build is enough, and gigabytes smaller. A local wheel
# comes first; if neither source has one, the lock file brings the ordinary build.
$(VENV)/runtime-installed: requirements.lock pyproject.toml | $(BIN)/python
	@$(PIP) install --no-deps --no-index $(TORCH) 2>/dev/null \
		|| $(PIP) install --no-deps --retries 1 --index-url $(TORCH_CPU_INDEX) $(TORCH) || true
	$(PIP) install --requirement requirements.lock --editable .
	@touch $@

$(VENV)/tools-installed: requirements-dev.lock $(VENV)/runtime-installed
	$(PIP) install --quiet --constraint requirements.lock --requirement requirements-dev.lock
	@touch $@

browser: $(VENV)/tools-installed
	@command -v chromium || command -v google-chrome \
		|| { [ "$$(id -u)" = 0 ] && apt-get update -qq && apt-get install -y -qq chromium >/dev/null; } \
		|| $(BIN)/playwright install chromium

# Resolves pyproject.toml afresh. CUDA packages are left for torch to ask for, where it needs them.
FREEZE = $(BIN)/python -m pip freeze --exclude-editable | sed -E 's/\+cpu$$//; /^(nvidia|cuda|triton)/d'
lock: VENV = build/lock
lock:
	rm -rf $(VENV) && $(PYTHON) -m venv $(VENV)
	$(PIP) install --quiet --editable .
	$(FREEZE) > requirements.lock
	$(PIP) install --quiet --constraint requirements.lock --editable '.[dev]'
	$(FREEZE) | grep -vxFf requirements.lock > requirements-dev.lock
	rm -rf $(VENV)
