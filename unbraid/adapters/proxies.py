"""The proxy that HTTPS_PROXY, HTTP_PROXY and NO_PROXY choose for an address.

Neither SDK reads all three, and aiohttp's `trust_env` would also send passwords from `.netrc`.
"""

from urllib.request import getproxies, proxy_bypass

import aiohttp
from aiohttp.connector import Connection
from aiohttp.tracing import Trace
from yarl import URL

from unbraid.core.errors import UnbraidError


def proxy_for(address: URL) -> URL | None:
    """The proxy for the address's scheme, or else the other one. None for a direct connection."""
    proxies = getproxies()
    is_secure = address.scheme in ("https", "wss")
    own, other = ("https", "http") if is_secure else ("http", "https")
    scheme = own if own in proxies else other
    if scheme not in proxies or proxy_bypass(f"{address.host}:{address.port}"):
        return None
    return _parse(proxies[scheme], f"{scheme.upper()}_PROXY")


def _parse(text: str, variable: str) -> URL:
    # The value may hold a password, so the message leaves it out.
    refusal = UnbraidError(f"{variable} must look like http://[user:password@]host:port")
    try:
        proxy = URL(text if "://" in text else f"http://{text}")
    except ValueError:
        raise refusal from None
    if proxy.scheme not in ("http", "https") or not proxy.host:
        raise refusal
    return proxy


class ProxyConnector(aiohttp.TCPConnector):
    """Chooses the proxy for each request, where an SDK would use one for all its hosts."""

    async def connect(
        self,
        req: aiohttp.ClientRequest,
        traces: list[Trace],
        timeout: aiohttp.ClientTimeout,  # noqa: ASYNC109
    ) -> Connection:
        req.update_proxy(proxy_for(req.url), None, None)
        return await super().connect(req, traces, timeout)
