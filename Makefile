# Every target sets up what it needs. Only Python 3.11 or later and make must be there.
PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
# The tests often wait for time-outs, so more processes than cores pay off. They also start many Python
# processes, which should find their bytecode cached.
PYTEST := PYTHONDONTWRITEBYTECODE= $(BIN)/pytest -n 4 --dist loadfile
PROCESSES := tests/faults tests/cli tests/repositories tests/mcp_client
SERVICE := tests/server tests/webhooks tests/console

.PHONY: demo test test-processes test-service test-setup lint format docs bench constraints clean

demo: $(READY)
	$(BIN)/perdure demo

test: $(READY)
	$(PYTEST) -m 'not setup' $(addprefix --ignore=,$(PROCESSES) $(SERVICE)) $(ARGS)

# Each of these files runs many workers at once. With more files, a busy worker would be taken for a dead one.
test-processes: $(READY)
	$(PYTEST) -n 2 -m 'not setup' $(PROCESSES) $(ARGS)

test-service: $(READY)
	$(PYTEST) -n 3 $(SERVICE) $(ARGS)

test-setup: $(READY)
	$(PYTEST) -m setup $(ARGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/basedpyright

format: $(READY)
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

docs: $(READY)
	$(BIN)/python docs/generate.py

bench: $(READY)
	$(BIN)/python benchmarks/recovery.py
	$(BIN)/python benchmarks/long_run.py
	$(BIN)/python benchmarks/large_app.py
	$(BIN)/python benchmarks/readers.py
	$(BIN)/python benchmarks/recall.py

# Moves every pin to the newest version that pyproject.toml allows.
constraints:
	$(PYTHON) -m venv --clear build/pins
	build/pins/bin/pip install --quiet '.[dev]'
	build/pins/bin/pip freeze --exclude perdure > constraints.txt

clean:
	rm -rf .venv build dist *.egg-info .pytest_cache .ruff_cache .hypothesis

$(READY): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Perdure needs Python 3.11 or later: try make PYTHON=python3.11")'
	@echo "Installing Perdure and its development tools into .venv"
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	@touch $@
