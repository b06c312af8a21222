#!/bin/sh
# Make sure that .venv is a working environment of Python 3.11 or later, and replace any other.
# The argument, if it is not empty, is the Python to make it with.
set -eu
chosen=${1:-}

is_new_enough() {
    "$1" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null
}

# In an environment that was moved or copied, pip does not run, or belongs to the old place.
is_venv_sound() {
    is_new_enough .venv/bin/python &&
        .venv/bin/pip --version 2>/dev/null | grep -qF "$(cd .venv && pwd -P)/"
}

make_venv_with() {
    is_new_enough "$1" && "$1" -c 'import ensurepip' 2>/dev/null || return 0
    if [ -e .venv ]; then
        echo "Replacing .venv, which is broken or has too old a Python" >&2
    fi
    "$1" -m venv --clear .venv
    exit 0
}

is_venv_sound && exit 0

if [ -n "$chosen" ]; then
    make_venv_with "$chosen"
    problem="$chosen is not one"
else
    for python in python3 python3.11 python3.12 python3.13 python3.14 python3.15 python; do
        make_venv_with "$python"
    done
    problem="there is none on PATH"
fi

cat >&2 <<END
Unbraid needs Python 3.11 or later with its venv module, and $problem. To get one:
  macOS            brew install python@3.13
  Debian, Ubuntu   sudo apt install python3-venv (on Ubuntu 22.04, python3.11-venv)
  anywhere         https://www.python.org/downloads/
Then run make again. If it is not on PATH, run: make PYTHON=/path/to/python
END
exit 1
