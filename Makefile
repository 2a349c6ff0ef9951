FILE ?= examples/bank.csv
PORT ?= 8000
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# The example keeps query text, so that its inbox has something to show.
SEED := "$(FILE)" $(if $(filter examples/bank.csv,$(FILE)),--keep-queries)
# Another file gets a database of its own, or it would be merged with the example.
DATA_DIR ?= faqmatch-data$(if $(filter examples/bank.csv,$(FILE)),,/$(notdir $(FILE)))
# Training keeps its checkpoints and its evidence here.
WORK ?= faqmatch-data/training
# The tests' libraries are compiled when they are first imported, and hundreds of processes then import them.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test test-fast lint docs lock wheels bench bench-speed weights

run: $(VENV)/.serving
	$(BIN)/faqmatch serve $(SEED) --port $(PORT) --data-dir "$(DATA_DIR)"

test: $(VENV)/.testing .venv-examples/.installed
	scripts/install-test-servers
	$(MAKE) .venv-clients/.installed
	$(BIN)/pytest --numprocesses 2 --dist loadgroup

# These folders cover a file's way to an answer, with the real models. What is left of them starts no server.
FAST := decision evaluation formats http matching snapshot soft_cardinality
test-fast: $(VENV)/.testing
	$(BIN)/pytest --numprocesses 2 --dist loadgroup -m "not server" -k "not postgresql" $(FAST:%=tests/%)

lint: $(VENV)/.testing
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(VENV)/.testing
	$(BIN)/python -m scripts.generate_reference
	$(BIN)/python -m tests.release.surface

# The image is built from the lock file. Its versions are kept where they still fit, unless you set UPGRADE=--upgrade.
lock: $(VENV)/.testing
	$(BIN)/uv pip compile pyproject.toml --quiet --extra tracing --universal --python-version 3.11 --no-annotate \
		--custom-compile-command "make lock" --output-file requirements.lock $(UPGRADE)

# The newest wheels for Apple's processors need macOS 15.
wheels: $(VENV)/.testing
	MACOSX_DEPLOYMENT_TARGET=15.0 $(BIN)/python -m scripts.check_wheels

# DATA is the folder of evaluation data that docs/contribute.md describes.
bench: $(VENV)/.testing
	$(BIN)/python -m studies.sts "$(DATA)"
	$(BIN)/python -m benchmarks.quality "$(DATA)" "$(WORK)"
	$(BIN)/python -m benchmarks.conversation "$(DATA)"

bench-speed: $(VENV)/.testing .venv-peers/.installed
	$(BIN)/python -m benchmarks.speed.race "$(DATA)" faqmatch-data/bench
	$(BIN)/python -m benchmarks.speed.peer_quality "$(DATA)" faqmatch-data/bench
	$(BIN)/python -m benchmarks.speed.features "$(DATA)" faqmatch-data/bench
	$(BIN)/python -m benchmarks.speed "$(DATA)" faqmatch-data/bench

weights: $(VENV)/.testing
	$(BIN)/python -m faqmatch.training.defaults "$(DATA)" "$(WORK)" $(STEPS)

$(VENV)/.serving: pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable .
	touch $@

$(VENV)/.testing: $(VENV)/.serving
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --no-compile torch==2.13.0 --editable '.[tracing,train,test]'
	touch $@

# The examples' frameworks have an environment of their own, because Rasa's SDK needs an older pydantic.
.venv-examples/.installed:
	$(PYTHON) -m venv .venv-examples
	.venv-examples/bin/python -m pip install --quiet --disable-pip-version-check --no-compile httpx langchain-core rasa-sdk
	touch $@

# The generators of clients have one too, because the one for Python needs an older httpx.
.venv-clients/.installed:
	$(PYTHON) -m venv .venv-clients
	.venv-clients/bin/python -m pip install --quiet --disable-pip-version-check --no-compile openapi-python-client
	npm install --silent --prefix .venv-clients openapi-typescript@7 openapi-fetch typescript@5
	touch $@

.venv-peers/.installed: benchmarks/speed/requirements.txt
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/python -m pip install --quiet --disable-pip-version-check --requirement $<
	touch $@
