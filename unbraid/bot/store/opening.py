"""From a URL to a store that is ready for use, or to the reason why that Redis will not do.

No error here holds any part of a password.
"""

from dataclasses import dataclass
from typing import Any
from urllib.parse import SplitResult, parse_qsl, urlencode, urlsplit

from redis.asyncio import Redis, RedisCluster
from redis.asyncio.connection import URL_QUERY_ARGUMENT_PARSERS, parse_url
from redis.asyncio.retry import Retry
from redis.backoff import ConstantBackoff
from redis.exceptions import AuthenticationError, BusyLoadingError, ResponseError

from unbraid.bot.store.connection import MAX_CALLS, STORE_ERRORS, Store, explain
from unbraid.bot.store.formats import prepare_format, read_format
from unbraid.core.errors import UnbraidError

OLDEST_REDIS = (6, 2)
_FEWEST_CALLS = 2  # A worker's wait for a job takes one.
_SENTINEL = "is a Sentinel, which Unbraid does not ask: give an address that leads to the primary"
_OPENING_ERRORS = (*STORE_ERRORS, OSError, TypeError)  # TypeError: an option that does not apply.

ENCODING_ADVICE = "percent-encode the password (/ is %2F, ? %3F, # %23, @ %40, [ %5B and % %25)"

# redis-py lets a URL override the program's own options. These, and `ssl_…`, do no harm.
_HARMLESS_OPTIONS = frozenset(
    {
        "client_name",
        "db",
        "health_check_interval",
        "max_connections",
        "password",
        "retry_on_timeout",
        "socket_connect_timeout",
        "socket_keepalive",
        "socket_read_size",
        "socket_timeout",
        "username",
    }
)
_PROVIDER_PERSISTS = ("persistence", "provider")
_SHORTEST_TIMEOUT_SECONDS = 1  # A worker's wait for a job must fit in it.


@dataclass(frozen=True, slots=True, repr=False)
class RedisAddress:
    """A URL that was checked.

    Attributes:
        url: What redis-py is given.
        place: The host and port, or the socket's path, for messages.
        max_connections: The URL's own limit, or else the store's.
        provider_persists: The operator's word that the data is safe without an append-only file.
    """

    url: str
    place: str
    max_connections: int
    provider_persists: bool


async def connect(url: str, *, migrate: bool = True) -> Store:
    """Connect to a server or a cluster that keeps what it is given.

    Data of an older format is migrated, or left as it is if `migrate` is false.
    """
    address = read_address(url)
    try:
        store = await _open(address)
        try:
            for node in await store.describe_primaries():
                _check_keeps_data(node, address)
            await (prepare_format(store) if migrate else read_format(store))
        except BaseException:
            await store.aclose()
            raise
    except _OPENING_ERRORS as error:
        raise UnbraidError(_explain_failure(error, address.place)) from None
    return store


async def _open(address: RedisAddress) -> Store:
    options: dict[str, Any] = {
        "protocol": 2,
        "socket_timeout": 10,
        "retry": Retry(ConstantBackoff(0.05), 2),
    }
    async with Redis.from_url(address.url, **options) as first_contact:
        server = await first_contact.info()
    _check_kind(server, address.place)

    max_calls = min(_share_of_connections(server), address.max_connections or MAX_CALLS)
    if server.get("cluster_enabled"):
        cluster = RedisCluster.from_url(address.url, require_full_coverage=False, **options)
        return Store(cluster, max_calls)
    return Store(Redis.from_url(address.url, **options), max_calls)


def _share_of_connections(server: dict[str, Any]) -> int:
    """A quarter of the free ones, so that the other processes find some too."""
    if "maxclients" not in server:
        return MAX_CALLS
    free: int = server["maxclients"] - server.get("connected_clients", 0)
    return max(_FEWEST_CALLS, min(MAX_CALLS, free // 4))


def _check_kind(server: dict[str, Any], place: str) -> None:
    version = str(server["redis_version"])
    if "sentinel_masters" in server:
        raise UnbraidError(f"Redis at {place} {_SENTINEL}")
    if tuple(int(part) for part in version.split(".")[:2]) < OLDEST_REDIS:
        raise UnbraidError(f"Redis at {place} is version {version}: Unbraid needs 6.2 or later")
    if server.get("loading"):
        raise BusyLoadingError


def _check_keeps_data(node: dict[str, Any], address: RedisAddress) -> None:
    """A Redis that forgets an opt-out would read the erased text in again.

    This goes by `INFO`, as managed servers have no `CONFIG`. Some give no `maxmemory` either, and
    still have a limit.
    """
    policy = node.get("maxmemory_policy", "noeviction")
    if policy != "noeviction" and node.get("maxmemory") != 0:
        raise UnbraidError(
            f"Redis at {address.place} evicts keys when it is full ({policy}), so it could forget "
            "opt-outs and deletions: set its `maxmemory-policy` to `noeviction`"
        )
    if not node.get("aof_enabled") and not address.provider_persists:
        raise UnbraidError(
            f"Redis at {address.place} has no append-only file on disk, so a restart could forget "
            "opt-outs and deletions: set `appendonly yes`, or unset REDIS_URL for a private "
            "server; if a provider keeps every write in another way, add `?persistence=provider`"
        )


def _explain_failure(error: BaseException, place: str) -> str:
    text = str(error).lower().replace("`", "'")
    if isinstance(error, AuthenticationError):
        return (
            f"Redis at {place} refused the login: check the user and the password in REDIS_URL, "
            f"and {ENCODING_ADVICE}"
        )
    if isinstance(error, BusyLoadingError):
        return f"Redis at {place} is still loading its data: try again when it has finished"
    if isinstance(error, TypeError):
        return f"REDIS_URL has an option that does not apply ({error}): remove it"
    if not isinstance(error, ResponseError):
        if "maxclients" in explain(error):
            return f"cannot reach Redis at {place}: {explain(error)}; or it may want rediss://"
        return f"cannot reach Redis at {place} ({error}): start it, or correct REDIS_URL"
    if "db index" in text or "select is not allowed" in text:
        return f"Redis at {place} has no such database: remove the number from the end of REDIS_URL"
    if "unknown command 'select'" in text:
        return f"Redis at {place} has no databases, and probably {_SENTINEL}"
    if "'info'" in text:
        return (
            f"Redis at {place} refuses INFO, which Unbraid needs to notice a restart: grant it, "
            "as with `ACL SETUSER name +info`"
        )
    return f"at {place}, {explain(error)}"


def read_address(url: str) -> RedisAddress:
    """Refuse a URL that redis-py would misread, or that would change how Redis answers."""
    if "sentinel" in url.partition(":")[0]:
        raise UnbraidError("REDIS_URL names a Sentinel: give an address that leads to the primary")
    try:
        parts = urlsplit(url)
        if _ends_inside_password(parts):
            raise ValueError
        parse_url(url)
    except ValueError:
        advice = f", and {ENCODING_ADVICE}" if "@" in url else ""
        raise UnbraidError(
            "REDIS_URL is not a Redis URL: write redis://[:password@]host:port or rediss://…"
            + advice
        ) from None

    options = parse_qsl(parts.query)
    passed_on = [option for option in options if option != _PROVIDER_PERSISTS]
    _check_options(dict(passed_on))
    return RedisAddress(
        url=f"{url.partition('?')[0]}?{urlencode(passed_on)}",
        place=parts.netloc.rpartition("@")[2] or parts.path,
        max_connections=int(dict(options).get("max_connections", MAX_CALLS)),
        provider_persists=_PROVIDER_PERSISTS in options,
    )


def _ends_inside_password(parts: SplitResult) -> bool:
    """A bare `/`, `?` or `#` in a password ends the host early, and leaves the `@` behind it."""
    if not parts.netloc:
        return False
    if "@" in parts.path or "@" in parts.fragment:
        return True
    for option in parts.query.split("&"):
        if "@" in option and not _is_harmless(option.partition("=")[0]):
            return True
    return False


def _is_harmless(name: str) -> bool:
    return name in _HARMLESS_OPTIONS or (name.startswith("ssl_") and name.isidentifier())


def _check_options(options: dict[str, str]) -> None:
    for name, value in options.items():
        if _is_harmless(name) or (name, value) == ("protocol", "2"):
            continue
        if "password" in options and name not in URL_QUERY_ARGUMENT_PARSERS:
            # The name may be what follows a `&` in the password.
            raise UnbraidError(f"REDIS_URL has an unknown option: remove it, or {ENCODING_ADVICE}")
        raise UnbraidError(f"Unbraid cannot work with the option `{name}` in REDIS_URL: remove it")
    if float(options.get("socket_timeout", "inf")) < _SHORTEST_TIMEOUT_SECONDS:
        raise UnbraidError(
            f"`socket_timeout` in REDIS_URL must be at least {_SHORTEST_TIMEOUT_SECONDS} second"
        )
