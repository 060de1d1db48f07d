# For another Python: make test PYTHON=python3.15 VENV=.venv/3.15
PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
READY := $(VENV)/.ready
AGENTS := .agents/.ready
BIOME := .venv/lint/.ready
REWIND_TESTS := $(addprefix tests/core/undo/test_,checkpoints.py rewind.py snapshots.py thinning.py) \
	tests/core/undo/test_preview.py tests/console/main/test_undo.py tests/console/views/test_changes.py
PROCESS_TESTS := tests/installation tests/console/cli/test_install.py tests/core/gate/test_headless.py \
	tests/console/terminal/test_in_a_terminal.py tests/core/agents/test_other_clients.py
IN_OTHER_SUITES := tests/e2e $(PROCESS_TESTS) $(REWIND_TESTS)

.PHONY: run test test-faults test-rewind test-phone test-agents lint format bench fuzz docs screenshots check-node

run: $(READY)
	$(BIN)/bouncer

test: $(READY)
	$(BIN)/pytest $(IN_OTHER_SUITES:%=--ignore %) -n 3 --dist loadfile

test-faults: $(READY)
	$(BIN)/pytest $(PROCESS_TESTS) -n 2 --dist loadfile
	$(BIN)/pytest tests/e2e/faults

test-rewind: $(READY)
	@for program in sqlite3 node npm; do \
		command -v $$program >/dev/null || { echo "These tests need $$program." >&2; exit 1; }; \
	done
	$(BIN)/pytest $(REWIND_TESTS) -n 2
	$(BIN)/pytest tests/e2e/rewind -n 2 --dist worksteal

test-phone: $(READY)
	@command -v ntfy >/dev/null || { echo "These tests need the ntfy server, 2.21 or later." >&2; exit 1; }
	$(BIN)/pytest tests/e2e/phone -n 2 --dist worksteal

test-agents: $(READY) $(AGENTS)
	@for program in tmux $$([ "$$(uname)" = Linux ] && echo bwrap socat); do \
		command -v $$program >/dev/null || { echo "These tests need $$program." >&2; exit 1; }; \
	done
	$(BIN)/pytest tests/e2e/agents --ignore tests/e2e/agents/permissions
	$(BIN)/pytest tests/e2e/agents/permissions -n 2 --dist worksteal

lint: $(READY) $(BIOME)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	PYTHONPATH=$(VENV)/typing $(BIN)/lint-imports --no-logo
	.venv/lint/node_modules/.bin/biome lint --error-on-warnings

format: $(READY)
	$(BIN)/ruff check --fix-only --quiet .
	$(BIN)/ruff format .

# TOPICS picks some of bench/. COMMANDS names JSON lines with "command", which are never run.
bench: $(READY)
	$(BIN)/python -m bench $(TOPICS)

fuzz: $(READY)
	nice $(BIN)/python -m tools.fuzz_regexes
	nice $(BIN)/python -m tools.fuzz_cost

docs: $(READY)
	$(BIN)/python -m tools.rules_page
	$(BIN)/python -m tools.commands_page

screenshots: $(READY)
	$(BIN)/python -m tools.screenshots

# mypy and import-linter need the folders where their package names say, hence the symlinks.
$(READY): pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable '.[dev]'
	mkdir -p $(VENV)/typing/bouncer
	for part in core console tcss; do ln -sfn "$(CURDIR)/$$part" $(VENV)/typing/bouncer/$$part; done
	touch $(VENV)/typing/bouncer/__init__.py $@

$(BIOME): tools/lint/package.json | $(READY)
	@command -v npm >/dev/null || { echo "Linting the JavaScript needs Node.js and npm." >&2; exit 1; }
	mkdir -p .venv/lint
	cp $< .venv/lint/
	npm install --prefix .venv/lint --no-package-lock --no-audit --no-fund --loglevel error
	touch $@

check-node:
	@node -e 'const [a, b] = process.versions.node.split("."); process.exit(+(a * 100 + +b < 2219))' \
		|| { echo "The agents need Node.js 22.19 or later on PATH." >&2; exit 1; }

# Install scripts make folders in HOME, so they get their own. npm keeps your settings and cache.
$(AGENTS): tests/e2e/agents/package.json | check-node
	mkdir -p .agents/home
	cp $< .agents/
	HOME="$(CURDIR)/.agents/home" npm install --prefix .agents --no-package-lock \
		--userconfig "$$(npm config get userconfig)" --cache "$$(npm config get cache)"
	touch $@
