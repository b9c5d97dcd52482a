# Every target sets up what it needs. Only Python 3.11 or later and make must be there.
PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
PEERS := build/peers/.ready
# The tests often wait for time-outs, so more processes than cores pay off. They also start many Python
# processes, which should find their bytecode cached.
PYTEST := PYTHONDONTWRITEBYTECODE= $(BIN)/pytest -n 4 --dist loadfile --no-loadscope-reorder

.PHONY: demo test test-faults test-processes test-service test-setup lint format docs eval bench bench-scale bench-parts soak constraints clean

demo: $(READY)
	$(BIN)/perdure demo

test: $(READY)
	$(PYTEST) --suite=main $(ARGS)

# Each of these files runs many workers at once. With more files, a busy worker would be taken for a dead one.
test-faults: $(READY)
	$(PYTEST) -n 2 --suite=faults $(ARGS)

test-processes: $(READY)
	$(PYTEST) -n 3 --suite=processes $(ARGS)

test-service: $(READY)
	$(PYTEST) -n 3 --suite=service $(ARGS)

test-setup: $(READY)
	$(PYTEST) --suite=setup $(ARGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/basedpyright

format: $(READY)
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

docs: $(READY)
	$(BIN)/python docs/generate.py

# On the model that the LLM_* settings name. See docs/evaluation.md.
eval: $(READY) $(PEERS)
	$(BIN)/python evals $(ARGS)

# A benchmark that misses a target exits with 1. The rest still run, and the last line names it.
benchmarks = @missed=; for name in $(1); do $(BIN)/python benchmarks/$$name.py || missed="$$missed $$name"; done; \
	test -z "$$missed" || { echo "Failed, or missed a target:$$missed"; exit 1; }

bench: $(READY) $(PEERS)
	$(call benchmarks,paced fairness compare startup)

bench-scale: $(READY)
	$(call benchmarks,scale_tasks scale_waiting scale_stored scale_reports scale_costs)

bench-parts: $(READY)
	$(call benchmarks,recovery long_run large_app readers recall)

soak: $(READY)
	$(BIN)/python tests/soak $(ARGS)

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

$(PEERS): benchmarks/peers/requirements.txt
	@echo "Installing the peers into build/peers"
	$(PYTHON) -m venv build/peers
	build/peers/bin/pip install --quiet --requirement benchmarks/peers/requirements.txt
	@touch $@
