# `make PYTHON=/path/to/python` names the Python for a new .venv. By default, one is looked for.
PYTHON ?=
BIN := .venv/bin

.PHONY: install demo run test

install:
	@sh scripts/ensure-venv.sh "$(PYTHON)"
	@$(MAKE) --silent .venv/.installed
	@sh scripts/ensure-redis.sh $(BIN)

.venv/.installed: pyproject.toml constraints.txt
	echo "Installing Unbraid and its packages into .venv" >&2
	$(BIN)/pip install --quiet --no-compile --constraint constraints.txt --editable '.[dev]'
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
	OMP_NUM_THREADS=1 $(BIN)/pytest -q --numprocesses 3 --dist worksteal
