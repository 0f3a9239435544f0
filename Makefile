PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --no-compile --constraint constraints.txt

PYTEST := pytest --quiet --numprocesses 2 --dist loadgroup --no-loadscope-reorder

# Keep bytecode, even if the shell has turned that off, or each process that a test starts compiles torch anew.
export PYTHONDONTWRITEBYTECODE :=
export PYTHONPYCACHEPREFIX := $(CURDIR)/.bytecode_cache

.PHONY: benchmarks demo test test-lowest pytest lint browser

demo: .venv/.installed
	$(BIN)/whybox demo

benchmarks: benchmarks/.venv/.installed
	.ci/browser benchmarks/.venv/bin/playwright
	benchmarks/.venv/bin/python -m benchmarks $(or $(DATA),$(error Name the data sets' folder: make benchmarks DATA=FOLDER))

test: .venv/.installed-test
	$(MAKE) --no-print-directory --jobs 2 lint pytest

pytest: browser
	OMP_NUM_THREADS=1 $(BIN)/$(PYTEST)

test-lowest: .venv-lowest/.installed
	.ci/browser .venv-lowest/bin/playwright
	OMP_NUM_THREADS=1 .venv-lowest/bin/$(PYTEST)

lint: .venv/.installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

browser: .venv/.installed-test
	.ci/browser $(BIN)/playwright

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) --editable .
	touch $@

.venv/.installed-test: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) --editable '.[test]'
	touch $@

benchmarks/.venv/.installed: pyproject.toml constraints.txt benchmarks/requirements.txt
	$(PYTHON) -m venv benchmarks/.venv
	benchmarks/.venv/bin/pip install --quiet --no-compile --requirement benchmarks/requirements.txt --editable '.[test]'
	touch $@

# Each "name>=version" of pyproject.toml becomes name==version. pip chooses the rest, but for three tools
# of the tests whose newest releases do not go with those.
.venv-lowest/.installed: pyproject.toml
	$(PYTHON) -m venv .venv-lowest
	grep -oE '"[a-z][][a-z0-9-]*>=[0-9.]+' $< | sed -E 's/"|\[.*\]//g; s/>=/==/' > .venv-lowest/lowest.txt
	.venv-lowest/bin/pip install --quiet --no-compile --constraint .venv-lowest/lowest.txt --editable '.[test]' \
		'transformers<5' 'polars<2' 'import-linter<2.7'
	touch $@
