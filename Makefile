VERSION := $(shell cat .python-version)
BIN := .venv/bin
export PATH := $(CURDIR)/$(BIN):$(PATH)

# After a Python's name, this succeeds only if it is of the right version.
IS_RIGHT := -c 'import sys; sys.exit("%d.%d" % sys.version_info[:2] != "$(VERSION)")' 2>/dev/null
WRONG_VENV := $(shell $(BIN)/python $(IS_RIGHT) || echo venv)

# uv installs several times faster, and knows of Pythons that are not on PATH.
ifneq ($(shell command -v uv),)
KNOWN_TO_UV = "$$(uv python find --system --no-python-downloads $(VERSION) 2>/dev/null)"
INSTALL := UV_SYSTEM_CERTS=true uv pip install --python $(BIN)/python
else
INSTALL := $(BIN)/python -m pip install $(PIP_FLAGS)
endif
INSTALL += --quiet --constraint constraints.txt --editable

PYTEST := $(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

.PHONY: demo install install-all lint lint-js lint-python test test-all venv

install: .venv/installed

install-all: .venv/installed-all

# An old environment is removed only once there is a Python to make the new one.
venv:
	@for python in $(PYTHON) python$(VERSION) python3 $(KNOWN_TO_UV); do \
	    "$$python" $(IS_RIGHT) || continue; \
	    echo "Making .venv with $$python"; \
	    rm -rf .venv && "$$python" -m venv .venv && exit 0; \
	    rm -rf .venv; exit 1; \
	done; \
	echo "Corvet needs Python $(VERSION), so install it (as with \`uv python install $(VERSION)\`) or name it with \`make PYTHON=PATH\`." >&2; \
	exit 1

.venv/installed: pyproject.toml constraints.txt $(WRONG_VENV)
	$(INSTALL) '.[study,dev]'
	touch $@

.venv/installed-all: .venv/installed
	$(INSTALL) '.[study,dev-all]'
	touch $@

# An earlier demo may hold someone's own files, so each one gets a new folder.
demo: install
	@name=demo; n=1; while test -e $$name; do n=$$((n + 1)); name=demo-$$n; done; \
	$(BIN)/corvet demo $$name
	@echo "These need the environment on your PATH: source $(BIN)/activate"

test: install
	$(PYTEST) -m "not slow"

test-all: install-all
	$(PYTEST)

lint: lint-python lint-js

# flows/ and stages/ install inside `corvet`, so the checkers see a tree laid out that way.
lint-python: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf build/lint && mkdir -p build/lint && cp -RL corvet build/lint/
	cp -R flows stages build/lint/corvet/
	cd build/lint && mypy --config-file ../../pyproject.toml --cache-dir ../../.mypy_cache corvet
	cd build/lint && lint-imports ../../pyproject.toml --no-cache --no-logo

# Only this needs Node. The pages are served as they are written.
lint-js: node_modules/.package-lock.json
	node_modules/.bin/eslint --max-warnings 0 corvet

node_modules/.package-lock.json: package-lock.json
	npm ci
