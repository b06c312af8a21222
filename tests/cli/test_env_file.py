import os
from pathlib import Path

import pytest

from unbraid.bot.runtime.settings import Settings
from unbraid.cli.env_file import apply_env_file
from unbraid.core.errors import UnbraidError


@pytest.fixture(autouse=True)
def _bare_environment(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "environ", {})


def test_what_libraries_read_is_exported_and_tokens_are_not():
    Path(".env").write_text("HTTPS_PROXY=http://127.0.0.1:1\nOMP_NUM_THREADS=1\nDISCORD_TOKEN=x\n")
    os.environ["OMP_NUM_THREADS"] = '"3"'
    apply_env_file()
    exported = [
        os.environ.get(name) for name in ("HTTPS_PROXY", "OMP_NUM_THREADS", "DISCORD_TOKEN")
    ]
    assert exported == ["http://127.0.0.1:1", "3", None]


def test_a_user_without_a_home_needs_one_only_for_a_private_redis(monkeypatch):
    monkeypatch.setattr("pwd.getpwuid", {}.__getitem__)
    with pytest.raises(UnbraidError, match="UNBRAID_DATA_DIR"):
        Settings.load().require_place_for_data()
    os.environ["REDIS_URL"] = "redis://127.0.0.1:1"
    Settings.load().require_place_for_data()
