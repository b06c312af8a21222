"""From a URL to a store that is ready for use."""

from typing import Any
from urllib.parse import urlsplit

from redis.asyncio import Redis, RedisCluster
from redis.asyncio.retry import Retry
from redis.backoff import ConstantBackoff
from redis.exceptions import AuthenticationError

from unbraid.bot.store.connection import STORE_ERRORS, Store
from unbraid.bot.store.formats import prepare_format
from unbraid.core.errors import UnbraidError

_OLDEST_REDIS = (6, 2)


async def connect(url: str) -> Store:
    """Connect, finding out whether it is a cluster, and refuse data that this release cannot read."""
    options: dict[str, Any] = {
        "protocol": 2,
        "socket_timeout": 10,
        "retry": Retry(ConstantBackoff(0.05), 2),
    }
    try:
        address = urlsplit(url).netloc.rpartition("@")[2] or urlsplit(url).path
        store = Store(Redis.from_url(url, **options))
    except (ValueError, TypeError):
        raise UnbraidError(
            "REDIS_URL is not a Redis URL: write redis://[:password@]host:port or rediss://…"
        ) from None
    try:
        info = await store.client.info()
        if tuple(int(part) for part in str(info["redis_version"]).split(".")[:2]) < _OLDEST_REDIS:
            raise UnbraidError(
                f"Redis at {address} is version {info['redis_version']}: Unbraid needs 6.2 or later"
            )
        if info.get("cluster_enabled"):
            await store.aclose()
            store = Store(RedisCluster.from_url(url, require_full_coverage=False, **options))
        await prepare_format(store)
    except BaseException as error:
        await store.aclose()
        if isinstance(error, AuthenticationError):
            raise UnbraidError(
                f"Redis at {address} refused the login: check the password in REDIS_URL"
            ) from None
        if isinstance(error, (*STORE_ERRORS, OSError, TypeError)):
            raise UnbraidError(
                f"cannot reach Redis at {address} ({error}): start it, or correct REDIS_URL"
            ) from None
        raise
    return store
