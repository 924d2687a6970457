PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt

# The last releases of CTranslate2 for CUDA 10.2 and 11. They need Python 3.11.
OLD_RUNTIMES ?= 2.24.0 3.24.0
export CT2SERVE_TEST_MODELS ?= $(abspath $(VENV))/test-models

.PHONY: run test test-runtimes lint bench

run: $(VENV)/.convert
	$(BIN)/ct2serve serve $(ARGS)

test: $(VENV)/.dev
	rm -rf $(VENV)/test-models
	$(BIN)/pytest $(ARGS)

test-runtimes: $(VENV)/.dev
	set -e; for release in $(OLD_RUNTIMES); do \
	  $(BIN)/pytest tests/server tests/text/test_text_models.py --runtime $$release; \
	done

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	PYTHONPATH=.typing $(BIN)/lint-imports --no-cache

bench: $(VENV)/.dev
	$(BIN)/python benchmarks/compare.py $(ARGS)

$(VENV)/.convert: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(INSTALL) torch==2.13.0
	$(INSTALL) --editable '.[convert]'
	touch $@

$(VENV)/.dev: $(VENV)/.convert
	$(INSTALL) --editable '.[bench,convert,dev,pyonmttok]'
	touch $@
