import asyncio
import shutil
import socket
import subprocess
from contextlib import AsyncExitStack, aclosing, suppress
from datetime import timedelta
from urllib.parse import quote

import hypothesis
import pytest
from hypothesis import strategies as st
from redis.asyncio.connection import parse_url

from tests.bot.memory import SPACE, action, eventually, running_bot
from tests.servers import free_ports, replicated_pair, servers
from tests.standins import until
from unbraid.bot.contract.events import SpaceRemoved
from unbraid.bot.contract.times import now
from unbraid.bot.runtime.redis_server import find_server
from unbraid.bot.store import Store, connect, ingest, queue
from unbraid.bot.store.connection import STORE_ERRORS, explain
from unbraid.bot.store.opening import read_address
from unbraid.core.errors import UnbraidError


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
        assert "6 items" in await bot.read("catchup")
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


async def test_writes_follow_an_address_that_moves_to_a_new_primary(tmp_path):
    async with replicated_pair(tmp_path) as pair, aclosing(await connect(pair.url)) as store:

        async def write_on_many_connections():
            script = "return redis.call('INCR', KEYS[1])"
            await asyncio.gather(*(store.call("EVAL", script, 1, "count") for _ in range(20)))

        await write_on_many_connections()
        await eventually(lambda: pair.replica.ask("GET", "count") == b"20")
        pair.fail_over()
        await write_on_many_connections()
        assert pair.primary.ask("GET", "count") == b"40"


async def test_a_process_that_only_reads_notices_a_failover(tmp_path):
    async with replicated_pair(tmp_path) as pair, aclosing(await connect(pair.url)) as store:
        await store.run_ids()
        pair.fail_over()
        await store.run_ids()
        assert await store.run_ids() == {str(pair.primary.ask("INFO")["run_id"])}


async def test_calls_share_the_few_connections_that_a_server_has(tmp_path):
    async with servers(tmp_path, 1, "--maxclients", 20) as (server,), AsyncExitStack() as stack:
        waits = []
        for _ in range(3):
            store = await stack.enter_async_context(aclosing(await connect(server.url)))
            waits += [store.call("BLPOP", "nothing", 0.01) for _ in range(16)]
        assert await asyncio.gather(*waits) == [None] * 48


async def test_a_server_with_no_connection_left_is_named_as_such(tmp_path):
    async with (
        servers(tmp_path, 1, "--maxclients", 9) as (server,),
        aclosing(await connect(server.url)) as store,
    ):
        await store.call("CONFIG SET", "maxclients", 1)
        waits = [store.call("BLPOP", "nothing", 0.3) for _ in range(2)]
        with pytest.raises(STORE_ERRORS) as failure:
            await asyncio.gather(*waits)
        assert "maxclients" in explain(failure.value)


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


async def works(url):
    async with aclosing(await connect(url)) as store:
        return await store.call("PING")


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture
async def server(tmp_path):
    async with servers(tmp_path) as (server,):
        yield server


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--maxmemory 99mb --maxmemory-policy allkeys-lru", "evicts keys.*noeviction"),
        ("--maxmemory 99mb --maxmemory-policy volatile-ttl", "evicts keys.*noeviction"),
        ("--appendonly no", "no append-only file.*appendonly yes"),
    ],
)
async def test_a_redis_that_could_forget_is_refused_untouched_even_without_config(
    tmp_path, options, cause
):
    async with servers(tmp_path, 1, *options.split(), "--rename-command", "CONFIG", "") as (
        server,
    ):
        with pytest.raises(UnbraidError, match=cause):
            await connect(server.url)
        assert server.ask("DBSIZE") == 0


async def test_a_providers_persistence_stands_in_for_the_file_but_not_for_eviction(server):
    server.ask("CONFIG", "SET", "appendonly", "no")
    assert await works(f"{server.url}?persistence=provider")
    server.ask("CONFIG", "SET", "maxmemory", "99mb")
    server.ask("CONFIG", "SET", "maxmemory-policy", "allkeys-lfu")
    with pytest.raises(UnbraidError, match="evicts keys"):
        await connect(f"{server.url}?persistence=provider")


async def test_a_user_without_info_is_told_how_to_grant_it_and_then_needs_no_more(server):
    url = f"redis://bot:{quote('a/b+c@=', safe='')}@127.0.0.1:{server.port}/3?protocol=2"
    server.ask("ACL", "SETUSER", "bot", "on", ">a/b+c@=", "~unbraid:*", "+@all", "-@dangerous")
    with pytest.raises(UnbraidError, match=r"refuses INFO.*\+info"):
        await connect(url)
    server.ask("ACL", "SETUSER", "bot", "+info")
    assert await works(url)


async def test_a_missing_database_and_a_wrong_password_are_named(server):
    with pytest.raises(UnbraidError, match="no such database"):
        await connect(f"{server.url}/99")
    with pytest.raises(UnbraidError, match="refused the login") as refusal:
        await connect(f"redis://:hunter2@127.0.0.1:{server.port}")
    assert "hunter2" not in str(refusal.value)


async def test_a_server_that_is_loading_its_data_is_named_as_such(tmp_path):
    async with servers(tmp_path, 1, "--key-load-delay", 100) as (server,):
        server.ask("EVAL", "for n = 1, 99999 do redis.call('SET', n, n) end", 0)
        server.ask("SHUTDOWN")
        server.kill()
        server.start()
        await until(lambda: listens(server.port))
        with pytest.raises(UnbraidError, match="still loading"):
            await connect(server.url)


async def test_a_sentinel_is_named_as_such(tmp_path):
    (port,) = free_ports(1)
    (tmp_path / "sentinel.conf").write_text(f"bind 127.0.0.1\nport {port}\n")
    sentinel = await asyncio.create_subprocess_exec(
        find_server(), "sentinel.conf", "--sentinel", cwd=tmp_path, stdout=subprocess.DEVNULL
    )
    try:
        await until(lambda: listens(port))
        for database in ("", "/1"):
            with pytest.raises(UnbraidError, match="is a Sentinel"):
                await connect(f"redis://127.0.0.1:{port}{database}")
    finally:
        sentinel.kill()
        await sentinel.wait()


@pytest.fixture
def tls_options(tmp_path):
    """Skips where there is no TLS, of which Redis and Valkey tell in different words."""
    without_certificate = [find_server(), "--port", "0", "--tls-port", str(*free_ports(1))]
    without_certificate += ["--bind", "127.0.0.1"]
    ended = subprocess.run(without_certificate, capture_output=True, cwd=tmp_path, timeout=60)
    if b"tls-cert-file" not in ended.stdout + ended.stderr:
        pytest.skip("this Redis was built without TLS")
    if not shutil.which("openssl"):
        pytest.skip("needs openssl to make a certificate")
    request = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=test"
        " -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem"
    )
    subprocess.run(request.split(), cwd=tmp_path, check=True, capture_output=True)
    files = ("--tls-cert-file", tmp_path / "cert.pem", "--tls-key-file", tmp_path / "key.pem")
    return (*files, "--tls-auth-clients", "no")


async def test_tls_is_verified(tmp_path, tls_options):
    (port,) = free_ports(1)
    async with servers(tmp_path, 1, "--tls-port", port, *tls_options) as (server,):
        url = server.url.replace("redis:", "rediss:").replace(str(server.port), str(port))
        assert await works(f"{url}?ssl_ca_certs={tmp_path / 'cert.pem'}")
        with pytest.raises(UnbraidError, match="CERTIFICATE_VERIFY_FAILED"):
            await connect(url)


async def test_an_address_where_nothing_listens_is_named_without_its_password():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(UnbraidError, match=r"cannot reach Redis at 127\.0\.0\.1:") as refusal:
            await connect(f"redis://:hunter2@127.0.0.1:{closed.getsockname()[1]}")
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("localhost:6379", "not a Redis URL"),
        ("redis://127.0.0.1:port", "not a Redis URL"),
        ("redis+sentinel://host", "Sentinel"),
        ("redis://:ab/cd+e=@host:6379", "percent-encode the password"),
        ("redis://:4711/cd@host:6379", "percent-encode the password"),
        ("redis://user:4711?cd=e@host", "percent-encode the password"),
        ("unix://:4711/cd@/run/redis.sock", "percent-encode the password"),
        ("redis://host?password=ab&4711=e", "percent-encode the password"),
        ("redis://host?protocol=3", "`protocol`"),
        ("unix:///run/redis.sock?password=4711&protocol=3", "`protocol`"),
        ("redis://host?decode_responses=true", "`decode_responses`"),
        ("redis://host?socket_timeout=0.1", "`socket_timeout`"),
    ],
)
def test_a_url_that_would_be_misread_is_refused_with_the_way_out(url, cause):
    with pytest.raises(UnbraidError, match=cause) as refusal:
        read_address(url)
    assert "4711" not in str(refusal.value)


@hypothesis.settings(max_examples=300, derandomize=True, deadline=None)
@hypothesis.given(
    st.lists(st.sampled_from(["4711", "qzx", *"/?#@:&=[]+ "]), min_size=1).map("".join)
)
def test_any_password_reaches_the_right_host_or_is_refused_and_is_never_shown(password):
    encoded = read_address(f"redis://:{quote(password, safe='')}@host:6379")
    assert parse_url(encoded.url)["password"] == password
    try:
        address = read_address(f"redis://:{password}@host:6379")
    except UnbraidError as error:
        shown = str(error)
    else:
        shown = address.place
        assert parse_url(address.url) == {"password": password, "host": "host", "port": 6379}
    assert "4711" not in shown
    assert "qzx" not in shown
