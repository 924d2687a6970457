PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PINS := constraints.txt ct2serve/bundle/image-release.txt
INSTALL := $(BIN)/pip install --quiet --disable-pip-version-check $(addprefix --constraint ,$(PINS))

# The last releases of CTranslate2 for CUDA 10.2 and 11. They need Python 3.11.
OLD_RUNTIMES ?= 2.24.0 3.24.0
MODELS := $(abspath $(VENV))/test-models
export CT2SERVE_TEST_MODELS := $(MODELS)

# The tests start about a thousand Python processes, and each would compile ct2serve again.
unexport PYTHONDONTWRITEBYTECODE

# Test files run side by side. There is one more than there are cores, since a test often waits.
# ARGS=-n0 runs them in turn.
PYTEST := $(BIN)/pytest --numprocesses $(shell expr $$(nproc) + 1) --maxprocesses 4 \
  --dist loadfile --no-loadscope-reorder

# The tests that need no model, no server and no browser.
QUICK := tests/unit tests/http tests/bundle tests/formats tests/text tests/update \
  tests/convert/test_decisions.py \
  --ignore tests/text/test_translate_targets.py --ignore tests/text/test_translate_updates.py \
  --ignore tests/formats/test_office_libreoffice.py --ignore tests/text/test_text_pages_on_t5.py \
  --ignore tests/text/test_text_models.py --ignore tests/text/test_translate_command.py \
  --ignore tests/text/test_translate_report.py --ignore tests/text/test_translate_folders.py

.PHONY: run test test-quick test-runtimes test-workers lint bench

run: $(VENV)/.convert
	$(BIN)/ct2serve serve $(ARGS)

test: $(VENV)/.dev $(MODELS)/.converted
	$(PYTEST) $(ARGS)

test-quick: $(VENV)/.dev
	$(BIN)/pytest -q $(QUICK) $(ARGS)

test-runtimes: $(VENV)/.dev $(MODELS)/.converted
	set -e; for release in $(OLD_RUNTIMES); do \
	  $(PYTEST) tests/server tests/fake_gpu tests/text/test_text_models.py --runtime $$release; \
	done

test-workers: $(VENV)/.dev $(MODELS)/.converted
	$(PYTEST) tests/server tests/fake_gpu tests/protocols tests/deploy --workers 2 \
	  --ignore tests/server/test_workers.py $(ARGS)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

bench: $(VENV)/.dev
	$(BIN)/python benchmarks/compare.py $(ARGS)

# The trained models are kept until their recipe changes, and their bundles until the converter does.
$(MODELS)/.trained: $(wildcard tests/support/tiny_*.py) tests/support/toy_language.py $(PINS)
	rm -rf $(MODELS)
	mkdir -p $(MODELS)
	touch $@

$(MODELS)/.converted: $(MODELS)/.trained tests/conftest.py $(shell find ct2serve/bundle converters -name '*.py')
	rm -rf $(MODELS)/toy-* $(MODELS)/t5-small-* $(MODELS)/checker-*
	touch $@

$(VENV)/.convert: pyproject.toml $(PINS)
	$(PYTHON) -m venv $(VENV)
	$(INSTALL) torch==2.13.0
	$(INSTALL) --editable '.[convert]'
	touch $@

$(VENV)/.dev: $(VENV)/.convert
	$(INSTALL) --editable '.[bench,convert,dev,parquet,pyonmttok,ray]'
	touch $@
