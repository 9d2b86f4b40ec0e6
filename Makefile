PYTHON ?= python3
BIN := .venv/bin
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: demo install lint test test-all

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet $(PIP_FLAGS) --constraint constraints.txt --editable '.[study,dev]'
	touch $@

# An earlier demo may hold someone's own files, so each one gets a new folder.
demo: install
	@name=demo; n=1; while test -e $$name; do n=$$((n + 1)); name=demo-$$n; done; \
	$(BIN)/corvet demo $$name
	@echo "These need the environment on your PATH: source $(BIN)/activate"

test: install
	$(BIN)/pytest --numprocesses 2 --dist loadfile -m "not slow"

test-all: install
	$(BIN)/python -m pip install --quiet --constraint constraints.txt dvc-s3 ray 'moto[s3]' flask-cors
	$(BIN)/pytest --numprocesses 2 --dist loadfile

# cli/, flows/ and stages/ install inside `corvet`, so the checkers see a tree laid out that way.
lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf build/lint && mkdir -p build/lint && cp -RL corvet build/lint/
	cp -R cli flows stages build/lint/corvet/
	cd build/lint && mypy --config-file ../../pyproject.toml --cache-dir ../../.mypy_cache corvet
	cd build/lint && lint-imports ../../pyproject.toml --no-cache --no-logo
