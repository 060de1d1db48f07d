"""The HTTP client with which anything leaves the machine, and its choice of a proxy.

httpx takes 0.1 s to import, so import this only when it is needed, and in a thread.
"""

import asyncio
from contextlib import suppress
from ipaddress import ip_address, ip_network
from urllib.request import getproxies

import httpx
from socksio import SOCKSError

_LIMITS = httpx.Limits(keepalive_expiry=120)


def new_client() -> httpx.AsyncClient:
    """Return a new client. It loads more modules, so call it in a thread."""
    return httpx.AsyncClient(timeout=None, transport=_Routes())


class _Routes(httpx.AsyncBaseTransport):
    """Sets each route up when it is first taken.

    httpx would set them all up at once, and then a proxy variable or a certificate file that it
    cannot use would also cut off the servers that need neither.
    """

    def __init__(self) -> None:
        self._plain = httpx.AsyncHTTPTransport(verify=False, limits=_LIMITS)  # never used for TLS
        self._by_proxy: dict[str | None, httpx.AsyncHTTPTransport] = {}

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        proxy = proxy_for(request.url)
        if proxy is None and request.url.scheme == "http":
            return await self._plain.handle_async_request(request)
        if proxy not in self._by_proxy:
            self._by_proxy.setdefault(proxy, await asyncio.to_thread(_new_transport, proxy))
        try:
            return await self._by_proxy[proxy].handle_async_request(request)
        except SOCKSError as error:  # httpx lets it through
            raise httpx.ConnectError(f"the proxy does not speak SOCKS 5: {error}") from None

    async def aclose(self) -> None:
        for transport in (self._plain, *self._by_proxy.values()):
            await transport.aclose()


def _new_transport(proxy: str | None) -> httpx.AsyncHTTPTransport:
    try:
        return httpx.AsyncHTTPTransport(proxy=proxy, limits=_LIMITS)
    except (ValueError, httpx.InvalidURL):  # its message could quote the proxy's password
        raise httpx.ConnectError(
            "HTTPS_PROXY, HTTP_PROXY or ALL_PROXY is no http://, https:// or socks5:// address"
        ) from None
    except OSError as error:
        raise httpx.ConnectError(f"SSL_CERT_FILE or SSL_CERT_DIR is unusable: {error}") from None


def proxy_for(url: httpx.URL) -> str | None:
    """Return the proxy that the environment names for an address, or None to go directly."""
    if _is_this_machine(url.host):
        return None
    proxies = getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    exempt = proxies.get("no", "").lower().replace(",", " ").split()
    if not proxy or any(_covers(entry, url) for entry in exempt):
        return None
    if proxy.startswith("socks://"):  # GNOME's spelling
        return proxy.replace("socks", "socks5", 1)
    return proxy if "://" in proxy else f"http://{proxy}"


def _is_this_machine(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback or ip_address(host).is_unspecified
    return host.rpartition(".")[2] == "localhost"


def _covers(entry: str, url: httpx.URL) -> bool:
    """Return whether an entry of NO_PROXY covers an address: as a range, a host or a domain."""
    with suppress(ValueError):
        return ip_address(url.host) in ip_network(entry.strip("[]"), strict=False)
    name = entry.rpartition("://")[2].lstrip("*.")
    places = [url.host, url.netloc.decode()]
    if url.port is None:  # httpx leaves out a scheme's usual port
        places.append(f"{url.netloc.decode()}:{443 if url.scheme == 'https' else 80}")
    return entry == "*" or any(f".{place}".endswith(f".{name}") for place in places)
