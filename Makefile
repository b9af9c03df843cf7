# Each target sets up what it needs in .venv, so a fresh clone needs only Python and make.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
STAND_IN := $(VENV)/stand-in/bin/python -m minitf -m pytest --quiet

.PHONY: demo test test-ops test-native test-release test-floors lint test-peers test-stand-in bench docs pictures

demo: $(VENV)/has-dev
	$(BIN)/python examples/digits.py
	$(BIN)/python examples/photos.py

test: $(VENV)/has-dev
	$(BIN)/pytest --quiet --numprocesses auto

# The general checks of every op, on three times the examples.
test-ops: $(VENV)/has-dev
	MINITF_EXAMPLES=75 $(BIN)/pytest --quiet --numprocesses auto tests/ops/test_every_op.py

# The same tests as `test`, with every function compiled at once.
test-native: $(VENV)/has-dev
	MINITF_NATIVE=always $(BIN)/pytest --quiet --numprocesses auto

# Each release's files, doc examples and tests, on today's code. Needs the git history.
test-release: $(VENV)/has-dev
	$(BIN)/pytest --quiet --numprocesses 2 --dist loadgroup tests/releases
	$(BIN)/python tests/releases/run_tests.py --quiet --numprocesses auto

# What leans most on other libraries, with the oldest versions that pyproject.toml allows.
test-floors: $(VENV)/floors/is-ready
	$(VENV)/floors/bin/pytest --quiet tests/formats tests/ops/images tests/ops/text tests/sources

lint: $(VENV)/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Also needs `chromium` on the PATH.
test-peers: $(VENV)/has-peers test-stand-in
	$(BIN)/pytest --quiet tests/peers
	$(BIN)/pytest --quiet --target tensorflow

# Keras and tensorflow-datasets on minitf, where TensorFlow is not installed.
test-stand-in: $(VENV)/stand-in/is-ready
	$(STAND_IN) tests/without_tensorflow
	KERAS_BACKEND=tensorflow $(STAND_IN) tests/without_tensorflow/test_keras_data.py

bench: $(VENV)/has-bench
	$(BIN)/python benchmarks/run.py --chart docs/speed.svg

docs: $(VENV)/has-docs
	$(BIN)/mkdocs build --strict

pictures: $(VENV)/has-dev
	$(BIN)/python docs/tools/examples.py

$(VENV)/floors/is-ready: pyproject.toml
	$(PYTHON) -m venv $(@D)
	$(PYTHON) tests/floors.py > $(@D)/floors.txt
	$(@D)/bin/pip install --quiet --no-compile --constraint $(@D)/floors.txt \
		--editable ".[records,text,image,bfloat16,arrow,remote,testing]" pytest pytest-timeout scikit-learn
	touch $@

$(VENV)/stand-in/is-ready: pyproject.toml
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet --no-compile --editable ".[stand-in-tests]"
	touch $@

$(VENV)/has-%: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable ".[$*]"
	touch $@
