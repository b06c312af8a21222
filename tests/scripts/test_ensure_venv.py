import shutil
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "scripts" / "ensure-venv.sh"
# This Python, claiming to be 3.9. It can only be asked about itself.
OLD_PYTHON = (
    f"#!/bin/sh\nexec '{sys.executable}' -c \"import sys; sys.version_info = (3, 9); $2\"\n"
)


def write_program(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o700)


@pytest.fixture
def project(tmp_path):
    """A folder whose `bin` is the whole PATH, with an old `python3`."""
    write_program(tmp_path / "bin" / "python3", OLD_PYTHON)
    for tool in ("grep", "cat", "sh"):
        (tmp_path / "bin" / tool).symlink_to(shutil.which(tool))
    return tmp_path


def ensure_venv(project, chosen=""):
    path = {"PATH": str(project / "bin")}
    command = ["sh", SCRIPT, chosen]
    return subprocess.run(command, cwd=project, env=path, capture_output=True, text=True)


@pytest.mark.parametrize("chosen", ["", "python3", "/no/such/python"])
def test_without_a_new_enough_python_it_says_how_to_get_one(project, chosen):
    result = ensure_venv(project, chosen)
    assert result.returncode == 1
    assert "needs Python 3.11 or later" in result.stderr
    assert "brew install" in result.stderr
    assert not (project / ".venv").exists()


def test_a_newer_python_is_found_and_replaces_a_bad_environment_but_not_a_sound_one(project):
    write_program(project / "bin" / "python3.12", f"#!/bin/sh\nexec '{sys.executable}' \"$@\"\n")
    write_program(project / ".venv" / "bin" / "python", OLD_PYTHON)
    installed = project / ".venv" / ".installed"
    installed.touch()
    assert ensure_venv(project).returncode == 0
    assert not installed.exists()

    installed.touch()
    assert ensure_venv(project).returncode == 0
    assert installed.exists()
