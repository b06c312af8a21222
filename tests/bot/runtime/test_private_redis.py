import os
import resource
import signal
import subprocess
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path

import pytest
import redis

from tests.bot.memory import eventually
from unbraid.bot.runtime import redis_keeper
from unbraid.bot.runtime.redis_keeper import private_store
from unbraid.bot.runtime.redis_server import find_server, private_redis
from unbraid.bot.store.connection import STORE_ERRORS
from unbraid.bot.telemetry import health
from unbraid.core.errors import UnbraidError


@pytest.fixture(autouse=True)
def _no_rest_between_rewrites(monkeypatch):
    monkeypatch.setattr(redis_keeper, "_SHORTEST_REST_SECONDS", 0)
    monkeypatch.setattr(redis_keeper, "_REST_FOR_EACH_SECOND", 0)


def files_hold(folder, word):
    for file in folder.rglob("*"):
        with suppress(OSError):  # A folder, the socket, or a file that a rewrite has just removed.
            if word in file.read_bytes():
                return True
    return False


async def answer(store, *command):
    with suppress(*STORE_ERRORS):
        return await store.call(*command)
    return None


async def test_a_write_is_confirmed_only_once_it_is_on_the_disk(tmp_path):
    async with private_store(tmp_path) as store:
        assert await store.client.config_get("appendfsync") == {"appendfsync": "always"}


async def test_erased_words_leave_the_files_soon_after_an_erasure(tmp_path):
    async with private_store(tmp_path) as store:
        for word in (b"quokka", b"numbat"):  # The rewrite at the start can take only the first.
            await store.call("SET", "said", word)
            await eventually(partial(files_hold, tmp_path, word))
            await store.call("DEL", "said")
            store.note_erasure()
            await eventually(lambda word=word: not files_hold(tmp_path, word))


async def test_erased_words_leave_the_files_before_a_stop(tmp_path):
    async with private_store(tmp_path) as store:
        await store.call("SET", "said", "quokka")
        await store.call("DEL", "said")
    assert not files_hold(tmp_path, b"quokka")


async def test_a_killed_server_is_started_again_with_its_data(tmp_path, caplog):
    async with private_store(tmp_path) as store:
        await store.call("SET", "kept", 1)
        os.kill((await store.call("INFO"))["process_id"], signal.SIGKILL)
        await eventually(lambda: "killed by signal 9" in caplog.text)
        assert await eventually(lambda: answer(store, "GET", "kept")) == b"1"
        await eventually(lambda: not health.unwell_parts())


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="limits another process")
async def test_after_a_full_disk_all_that_was_confirmed_is_there_and_the_cut_is_told(
    tmp_path, caplog
):
    async with private_store(tmp_path) as store:
        process = (await store.call("INFO"))["process_id"]
        resource.prlimit(process, resource.RLIMIT_CORE, (0, 0))
        resource.prlimit(process, resource.RLIMIT_FSIZE, (20_000, 20_000))
        confirmed = 0
        while "disk is full" not in caplog.text:
            confirmed += bool(await answer(store, "HSET", "kept", confirmed, "x" * 999))
        assert await eventually(lambda: answer(store, "HLEN", "kept")) >= confirmed > 0
        await eventually(lambda: "middle of a write" in caplog.text)


def test_damaged_files_are_refused_untouched_with_safe_advice(tmp_path):
    with private_redis(tmp_path) as url, redis.Redis.from_url(url) as client:
        client.set("first", "x" * 99)
        client.set("last", 1)
    (file,) = (path for path in tmp_path.rglob("*.aof") if b"first" in path.read_bytes())
    damaged = file.read_bytes().replace(b"$99", b"\0\0\0")
    file.write_bytes(damaged)
    with pytest.raises(UnbraidError, match=r"damaged; restore.*opt-outs"), private_redis(tmp_path):
        pass
    assert file.read_bytes() == damaged


async def test_a_copy_that_was_cut_short_after_a_clean_stop_is_refused(tmp_path):
    async with private_store(tmp_path) as store:
        await store.call("SET", "kept", "quokka")
    files = [*tmp_path.rglob("*.aof"), *tmp_path.rglob("*.rdb")]
    (file,) = (path for path in files if b"quokka" in path.read_bytes())
    os.truncate(file, file.stat().st_size - 12)
    with pytest.raises(UnbraidError, match="damaged"), private_redis(tmp_path):
        pass


def test_a_server_on_path_that_is_too_old_is_passed_over(tmp_path, monkeypatch):
    for name, version in {"redis-server": "6.0.16", "valkey-server": "8.1.1"}.items():
        (tmp_path / name).write_text(f"#!/bin/sh\necho Server v={version} sha=0\n")
        (tmp_path / name).chmod(0o700)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert find_server() == str(tmp_path / "valkey-server")


def test_a_second_run_on_the_folder_is_not_sent_to_another_folder(tmp_path):
    with (
        private_redis(tmp_path),
        pytest.raises(UnbraidError, match=r"stop it first\. Never run the same tokens"),
        private_redis(tmp_path),
    ):
        pass


def test_the_server_of_a_killed_run_is_stopped_with_its_data_kept_even_in_a_deep_folder(tmp_path):
    folder = tmp_path / ("a long name " * 10)
    script = (
        "import os, pathlib, redis, sys\n"
        "from unbraid.bot.runtime.redis_server import find_server, private_redis\n"
        "with private_redis(pathlib.Path(sys.argv[1])) as url:\n"
        "    redis.Redis.from_url(url).set('kept', 1); os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", script, folder], check=True)
    with private_redis(folder) as url, redis.Redis.from_url(url) as client:
        assert client.get("kept") == b"1"
    with suppress(OSError):
        Path(url.removeprefix("unix://")).parent.rmdir()
