"""The proxy for a URL, from `HTTPS_PROXY`, `HTTP_PROXY`, `ALL_PROXY` and `NO_PROXY`.

httpx reads these too, but it raises over a proxy that the request would not use, and never says which variable
led to a connection that failed.
"""

import os
import ssl
from contextlib import suppress
from functools import lru_cache
from ipaddress import ip_address, ip_network
from urllib.request import getproxies

import httpx2

from ...domain.errors import SettingsError

_DEFAULT_PORTS = {"http": 80, "https": 443}
_LIMITS = httpx2.Limits(max_connections=None, max_keepalive_connections=100)


def _trust() -> ssl.SSLContext:
    return _trust_under(os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR"))


@lru_cache(maxsize=1)
def _trust_under(*_variables: str | None) -> ssl.SSLContext:
    """Loading the authorities blocks for 20 ms, which each model and each worker would otherwise pay."""
    return httpx2.create_ssl_context()


class _Proxied(httpx2.AsyncHTTPTransport):
    def __init__(self, proxy: httpx2.Proxy, variable: str) -> None:
        super().__init__(proxy=proxy, verify=_trust(), limits=_LIMITS)
        self._variable = variable

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        from socksio import SOCKSError

        try:
            return await super().handle_async_request(request)
        except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError, SOCKSError) as error:
            cause = str(error) or type(error).__name__
            raise httpx2.ConnectError(f"through the proxy in {self._variable}: {cause}", request=request) from None


def transport_to(address: str) -> httpx2.AsyncHTTPTransport:
    """Raises `SettingsError` if the address needs a proxy that cannot be used."""
    url, proxies = httpx2.URL(address), getproxies()
    scheme = url.scheme if url.scheme in proxies else "all"
    if scheme not in proxies or is_direct(url, proxies.get("no", "")):
        return httpx2.AsyncHTTPTransport(verify=_trust(), limits=_LIMITS)
    variable = f"{scheme}_proxy" if os.environ.get(f"{scheme}_proxy") else f"{scheme.upper()}_PROXY"
    return _Proxied(_proxy(proxies[scheme].strip(), variable, url.host), variable)


def _proxy(value: str, variable: str, host: str) -> httpx2.Proxy:
    scheme, _, place = value.rpartition("://")
    # GNOME writes `socks://`.
    scheme = {"": "http", "socks": "socks5"}.get(scheme.lower(), scheme)
    with suppress(ValueError, httpx2.InvalidURL):
        proxy = httpx2.Proxy(f"{scheme}://{place}")
        if proxy.url.host and (proxy.url.port or 0) < 2**16:
            return proxy
    raise SettingsError(
        f"{variable} is not a proxy that Perdure can use: write it like http://HOST:PORT or socks5://HOST:PORT, "
        f"or add {host} to NO_PROXY"
    )


def is_direct(url: httpx2.URL, no_proxy: str) -> bool:
    """A proxy on another machine cannot reach this one's loopback, so that never goes through one."""
    entries = ["localhost", "127.0.0.0/8", "::1", "0.0.0.0", *no_proxy.lower().replace(",", " ").split()]
    return any(_covers(entry, url) for entry in entries)


def _covers(entry: str, url: httpx2.URL) -> bool:
    name = entry.rpartition("://")[2].rstrip("/")
    before, _, port = name.rpartition(":")
    if port.isdecimal() and (before.endswith("]") or (before and ":" not in before)):
        if int(port) != (url.port or _DEFAULT_PORTS.get(url.scheme)):
            return False
        name = before
    if name == "*":
        return True
    try:
        address = ip_address(url.host)
    except ValueError:
        return f".{url.host.rstrip('.')}".endswith(f".{name.removeprefix('*').strip('.')}")
    with suppress(ValueError):
        return address in ip_network(name.strip("[]"), strict=False)
    return False
