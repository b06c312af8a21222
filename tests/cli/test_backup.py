import asyncio
import os
from contextlib import aclosing

import pytest
from typer.testing import CliRunner

from tests.bot.memory import SPACE
from unbraid.bot.contract.times import NEVER
from unbraid.bot.runtime.redis_server import private_redis
from unbraid.bot.store import connect, ingest
from unbraid.cli.main import app
from unbraid.core.errors import UnbraidError


@pytest.fixture(autouse=True)
def _no_settings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in list(os.environ):
        if name.startswith(("UNBRAID_", "REDIS_")):
            monkeypatch.delenv(name)


def unbraid(folder, *arguments):
    settings = {"UNBRAID_DATA_DIR": folder}
    return CliRunner().invoke(app, arguments, env=settings, catch_exceptions=False).output


def on_store(url, call, *arguments):
    async def run():
        async with aclosing(await connect(url)) as store:
            return await call(store, *arguments)

    return asyncio.run(run())


def test_a_running_bots_backup_is_restored_into_a_new_folder(tmp_path):
    with private_redis(tmp_path / "old") as url:
        on_store(url, ingest.opt_out, SPACE, "ann", NEVER)
        assert "1 opt-out" in unbraid("old", "backup", "saved.json")
        with pytest.raises(UnbraidError, match="cannot write"):
            unbraid("old", "backup", "nowhere/saved.json")
    assert (tmp_path / "saved.json").stat().st_mode & 0o077 == 0
    assert "`off` up to 20" in unbraid("new", "restore", "saved.json")
    with private_redis(tmp_path / "new") as url:
        assert on_store(url, ingest.cutoff_of, SPACE, "ann") == NEVER


def test_a_backup_of_the_wrong_folder_is_refused(tmp_path):
    with pytest.raises(UnbraidError, match="there is no data"):
        unbraid("mistyped", "backup", "saved.json")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'{"format": 3, "made": "2026-03-10T12:00:00Z", "spaces": [', "cut short"),
        (b'{"format": 3}', "is not what"),
        (b"[]", "is not what"),
        (b"\xff\xfe\x00", "is not what"),
        (b'{"format": 99}', "upgrade Unbraid"),
    ],
)
def test_a_bad_file_changes_nothing(tmp_path, content, cause):
    (tmp_path / "saved.json").write_bytes(content)
    with pytest.raises(UnbraidError, match=cause):
        unbraid("data", "restore", "saved.json")
    assert not (tmp_path / "data").exists()
