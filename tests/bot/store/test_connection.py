import asyncio
import shutil
import socket
import subprocess
from contextlib import aclosing, contextmanager, suppress
from datetime import timedelta

import pytest

from tests.bot.memory import SPACE, action, eventually, everything_in, running_bot
from tests.servers import free_ports, servers
from unbraid.bot.contract.events import SpaceRemoved
from unbraid.bot.contract.times import now
from unbraid.bot.runtime.redis_server import find_server
from unbraid.bot.store import Store, connect, ingest, queue
from unbraid.core.errors import UnbraidError


@contextmanager
def server(folder, *options):
    command = [
        find_server(),
        "--bind",
        "127.0.0.1",
        "--save",
        "",
        "--dir",
        str(folder),
        *map(str, options),
    ]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        try:
            yield
        finally:
            process.kill()


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture
async def cluster_url(tmp_path):
    """Three nodes with a password."""
    async with servers(tmp_path, 3) as nodes:
        yield nodes[0].url


async def test_the_whole_service_runs_on_a_cluster(cluster_url, engine, settings):
    async with (
        aclosing(await connect(cluster_url)) as store,
        running_bot(store, engine, settings) as bot,
    ):
        for channel in bot.platform.messages:
            question, *_ = await bot.two_talks(channel)
        assert "6 conversations in 3 channels" in await bot.read("catchup")
        await bot.click(action(await bot.show(question, channel=channel), "Rename"), "Keys")
        await bot.ask(f"digest daily {now() + timedelta(hours=2):%H:%M} UTC")
        bot.ahead = timedelta(days=1)
        await asyncio.gather(bot.scheduler.fire_digests(), bot.scheduler.keep_up())
        await eventually(lambda: bot.platform.posts)
        await bot.ask("optout", user="cat")
        await eventually(lambda: "invoice" not in bot.public_text())

        async def queue_is_empty():
            return await queue.lag(store) == (0, 0)

        await eventually(queue_is_empty)
        await bot.gateway.receive(SpaceRemoved(SPACE))
        assert not await ingest.channels_of(store, SPACE)


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl to make a certificate")
async def test_tls_is_verified_and_a_wrong_password_is_named_but_never_shown(tmp_path):
    (port,), certificate, private = free_ports(1), tmp_path / "cert.pem", tmp_path / "key.pem"
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=test"
    names = ("-addext", "subjectAltName=IP:127.0.0.1", "-keyout", private, "-out", certificate)
    await asyncio.to_thread(
        subprocess.run, ["openssl", *request.split(), *names], check=True, capture_output=True
    )
    tls = (
        "--tls-port",
        port,
        "--tls-cert-file",
        certificate,
        "--tls-key-file",
        private,
        "--tls-auth-clients",
        "no",
    )
    if (
        await asyncio.to_thread(
            subprocess.run, [find_server(), "--tls-port", "x"], capture_output=True
        )
    ).stderr.count(b"Bad directive"):
        pytest.skip("this Redis was built without TLS")
    with server(tmp_path, "--port", 0, "--requirepass", "secret", *tls):
        await eventually(lambda: listens(port))
        async with aclosing(
            await connect(f"rediss://:secret@127.0.0.1:{port}?ssl_ca_certs={certificate}")
        ) as store:
            assert await store.call("GET", "unbraid:format") == b"1"
        with pytest.raises(UnbraidError, match="CERTIFICATE_VERIFY_FAILED"):
            await connect(f"rediss://:secret@127.0.0.1:{port}")
        with pytest.raises(UnbraidError, match="refused the login") as refusal:
            await connect(f"rediss://:hunter2@127.0.0.1:{port}?ssl_ca_certs={certificate}")
        assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("localhost:6379", "not a Redis URL"),
        ("redis://127.0.0.1:port", "not a Redis URL"),
        ("redis://:hunter2@127.0.0.1:{port}", "cannot reach Redis at 127.0.0.1:"),
    ],
)
async def test_a_bad_address_gets_one_clear_line(url, cause):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(UnbraidError, match=cause) as refusal:
            await connect(url.format(port=closed.getsockname()[1]))
    assert "hunter2" not in str(refusal.value)


async def test_data_of_a_newer_format_is_refused_untouched(store, redis_url):
    await store.call("SET", "unbraid:format", 2)
    before = await everything_in(store)
    with pytest.raises(UnbraidError, match=r"format 2.*upgrade Unbraid"):
        await connect(redis_url)
    assert await everything_in(store) == before


async def test_a_cancellation_is_not_lost_in_a_call_that_fails():
    class Swallowing:
        async def execute_command(self, *_):
            with suppress(asyncio.CancelledError):
                await asyncio.Future()
            raise ConnectionError

    call = asyncio.create_task(Store(Swallowing()).call("PING"))
    await asyncio.sleep(0)
    call.cancel()
    with pytest.raises(asyncio.CancelledError):
        await call
