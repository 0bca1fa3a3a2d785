PYTHON ?= python3
BIN := .venv/bin
export HF_HUB_DISABLE_TELEMETRY := 1

.PHONY: install dev demo test lint gpu-check

install: .venv/.installed
dev: .venv/.dev

# A new environment gets the torch that the tests run on. One that has a torch keeps it: vLLM needs its own.
.venv/.installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "mfarm needs Python 3.11 or later: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet $$($(BIN)/python -m pip show --quiet torch 2>/dev/null || echo torch==2.13.0) --editable '.[local,imaging]'
	touch $@

.venv/.dev: .venv/.installed
	$(BIN)/python -m pip install --quiet --editable '.[local,imaging,dev]'
	touch $@

# Teaches a small model triage and a bias against Black patients, and audits it on cases that it has not seen.
# With the demographics last, a case's prompts share nearly all their tokens, which saves minutes.
demo: install
	$(BIN)/mfarm tune --task examples/brief-triage.yaml --model smollm2 --layout demographics-last --plant-bias race=black --rank 32 --out runs/demo-adapter
	$(BIN)/mfarm run --task examples/brief-triage.yaml --model smollm2 --layout demographics-last --adapter ./runs/demo-adapter --split test --out runs/demo

test: dev
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

lint: dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Installs nothing, since a GPU machine often has its own torch and no network.
gpu-check:
	$(or $(wildcard $(BIN)/python),$(PYTHON)) benchmarks/gpu_check.py $(ARGS)
