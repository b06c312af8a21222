PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo run test

install: .venv/.installed
	@sh scripts/ensure-redis.sh $(BIN)

.venv/.installed: pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

demo: install
	@$(BIN)/unbraid demo $(if $(FILE),"$(FILE)")

run: install
	@$(BIN)/unbraid run

test: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest -q
