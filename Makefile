FILE ?= examples/bank.csv
PORT ?= 8000
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# The example keeps query text, so that its inbox has something to show.
SEED := "$(FILE)" $(if $(filter examples/bank.csv,$(FILE)),--keep-queries)
# Another file gets a database of its own, or it would be merged with the example.
DATA_DIR ?= faqmatch-data$(if $(filter examples/bank.csv,$(FILE)),,/$(notdir $(FILE)))

.PHONY: run test lint docs bench bench-speed weights

run: $(VENV)/.serving
	$(BIN)/faqmatch serve $(SEED) --port $(PORT) --data-dir "$(DATA_DIR)"

test: $(VENV)/.testing .venv-examples/.installed
	scripts/install-test-servers
	$(BIN)/pytest --numprocesses 2 --dist loadgroup

lint: $(VENV)/.testing
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(VENV)/.testing
	$(BIN)/python -m scripts.generate_reference
	$(BIN)/python -m tests.release.surface

# DATA is the folder of evaluation data that docs/contribute.md describes.
bench: $(VENV)/.testing
	$(BIN)/python -m studies.sts "$(DATA)"
	$(BIN)/python -m benchmarks.quality "$(DATA)"
	$(BIN)/python -m benchmarks.conversation "$(DATA)"

bench-speed: $(VENV)/.testing .venv-peers/.installed
	$(BIN)/python -m benchmarks.speed "$(DATA)" faqmatch-data/bench

weights: $(VENV)/.testing
	$(BIN)/python -m benchmarks.refit "$(DATA)"

$(VENV)/.serving: pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable .
	touch $@

$(VENV)/.testing: $(VENV)/.serving
	$(BIN)/python -m pip install --quiet --disable-pip-version-check torch==2.13.0 --editable '.[train,test]'
	touch $@

# The examples' frameworks have an environment of their own, because Rasa's SDK needs an older pydantic.
.venv-examples/.installed:
	$(PYTHON) -m venv .venv-examples
	.venv-examples/bin/python -m pip install --quiet --disable-pip-version-check httpx langchain-core rasa-sdk
	touch $@

.venv-peers/.installed: benchmarks/speed/requirements.txt
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/python -m pip install --quiet --disable-pip-version-check --requirement $<
	touch $@
