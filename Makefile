PYTHON ?= python3
BIN = .venv/bin
READY = .venv/.ready

.PHONY: run test lint versions

run: $(READY)
	$(BIN)/tinyspot serve $(ARGS)

test: $(READY)
	$(BIN)/pytest --numprocesses=auto --maxprocesses=4 --dist=worksteal $(ARGS)

lint: $(READY) node_modules/.ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	node_modules/.bin/eslint --max-warnings 0 .

versions: $(READY)
	$(BIN)/uv pip compile pyproject.toml --upgrade --universal --python-version 3.11 --all-extras --no-annotate \
		--custom-compile-command 'make versions' --quiet --output-file constraints.txt

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install $(PIP_OPTIONS) --constraint constraints.txt -e '.[dev]'
	touch $@

node_modules/.ready: package.json package-lock.json
	npm ci --ignore-scripts --no-audit --no-fund
	touch $@
