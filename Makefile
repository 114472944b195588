PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint wheel bench setup

demo: setup
	$(BIN)/voirdire demo

test: setup
	$(BIN)/python scripts/install_ollama.py
	$(BIN)/python scripts/install_chromium.py
	$(BIN)/pytest

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

wheel: setup
	$(BIN)/python scripts/check_install.py

bench: setup
	$(BIN)/python -m benchmarks $(ROWS) $(if $(STUDY),--study $(STUDY))

setup: .venv/.installed

.venv/.installed: pyproject.toml scripts/build_venv.py
	$(PYTHON) scripts/build_venv.py
	@touch $@
