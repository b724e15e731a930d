PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --constraint constraints.txt
PYTEST := OMP_NUM_THREADS=1 PYTHONWARNDEFAULTENCODING=1 $(BIN)/pytest --numprocesses 2 --dist loadgroup

# Something of every stage, with no browser and no background worker.
QUICK := tests/checkins/test_cleaning.py tests/checkins/test_shapes.py tests/space/test_grids.py \
	tests/dataset/test_dataset.py tests/models/test_classics.py tests/models/test_equations.py \
	tests/evaluation/test_metrics.py tests/analysis/test_analysis.py tests/exports/test_exports.py \
	tests/figures/test_maps.py tests/released tests/test_cli.py \
	tests/dashboard/test_pages.py::test_every_page_draws_an_upload

.PHONY: run test test-quick lint check-install check-pythons

run: .venv/runnable
	$(BIN)/mobility app

test: .venv/installed
	@command -v chromium || command -v chromium-browser || command -v google-chrome \
		|| $(BIN)/playwright install chromium
	$(PYTEST)

test-quick: .venv/installed
	$(PYTEST) $(QUICK)

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

check-install: .venv/installed
	$(BIN)/python -m tools.check_install tests/test_cli.py tests/checkins/test_formats.py \
		tests/browser/test_journey.py

# That `make run`, `make test` and `pip install .` can each find their packages. 3.11.2 is Debian 12's.
check-pythons: .venv/installed
	@set -e; for version in 3.11.2 3.12 3.13 3.14; do \
		for wanted in "--constraint constraints.txt --extra dev" "--only-binary :all:"; do \
			echo "Python $$version: $$wanted"; \
			$(BIN)/uv pip compile --quiet --system-certs --python-version $$version $$wanted pyproject.toml >/dev/null; \
		done; \
	done

# PyPI's torch for Linux brings 2.7 GB of CUDA, which only an NVIDIA GPU can use.
CPU_TORCH := --no-deps --retries 1 --timeout 15 --index-url https://download.pytorch.org/whl/cpu torch

# Running needs none of the tools for testing.
.venv/runnable: EXTRAS :=
.venv/installed: EXTRAS := [dev]
.venv/runnable .venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	nvidia-smi >/dev/null 2>&1 || $(INSTALL) $(CPU_TORCH) \
		|| echo "The CPU build of torch cannot be reached, so the larger one comes from PyPI."
	$(INSTALL) --editable ".$(EXTRAS)"
	touch .venv/runnable $@
