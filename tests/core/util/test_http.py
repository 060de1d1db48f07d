"""Proxies and certificates. Every connection made here goes to a server of the test's own."""

import asyncio

import httpx
import pytest

from bouncer.core.util.http import new_client, proxy_for

PROXY = "http://proxy.invalid:3128"


@pytest.fixture
def environment(world, monkeypatch):
    def set_all(**variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, value)

    return set_all


async def post(url):
    async with new_client() as client:
        return await client.post(url, json={"model": "m"})


@pytest.mark.parametrize(
    ("url", "no_proxy", "is_direct"),
    [
        ("http://localhost:1", "", True),
        ("http://127.0.0.2", "", True),
        ("https://[::1]", "", True),
        ("http://0.0.0.0:11434", "", True),
        ("http://localhost.example.com", "", False),
        ("https://a.example.com", "localhost,[::1],fd00::/8", False),
        ("https://a.example.com", "x, Example.com", True),
        ("https://a.example.com", "*.example.com", True),
        ("https://example.com", ".example.com", True),
        ("https://notexample.com", "example.com", False),
        ("https://example.com", "x,*", True),
        ("https://example.com:8", "example.com:8", True),
        ("https://example.com:9", "example.com:8", False),
        ("http://10.1.2.3", "10.0.0.0/8", True),
        ("http://11.1.2.3", "10.0.0.0/8", False),
        ("https://example.com", "example.com:443", True),
        ("http://api.example.com", ".example.com:80", True),
        ("http://example.com", "example.com:443", False),
        ("https://example.com:8443", "example.com:443", False),
        ("http://[fd00::2]", "fd00::/8", True),
        ("http://[fd00::2]:8", "[fd00::2]", True),
    ],
)
def test_no_proxy_is_read_as_people_write_it(environment, url, no_proxy, is_direct):
    environment(ALL_PROXY=PROXY, NO_PROXY=no_proxy)
    assert proxy_for(httpx.URL(url)) == (None if is_direct else PROXY)


@pytest.mark.parametrize(
    "variables",
    [
        {"ALL_PROXY": "socks5://127.0.0.1:1"},
        {"HTTP_PROXY": "ftp://127.0.0.1:1"},
        {"NO_PROXY": "localhost,[::1],fd00::/8"},
        {"SSL_CERT_FILE": "/no/such/file"},
    ],
)
async def test_no_setting_cuts_off_a_local_server(environment, server, variables):
    environment(**variables)
    assert (await post(server.url)).status_code == 404


async def test_an_http_proxy_is_used(environment, server):
    environment(http_proxy=server.url.removeprefix("http://"), no_proxy="[::1]")
    await post("http://models.invalid/v1")
    assert [request.path for request in server.received] == ["http://models.invalid/v1"]


@pytest.mark.parametrize("scheme", ["socks5", "socks5h", "socks"])
async def test_a_socks_proxy_is_used(environment, scheme):
    async def serve(reader, writer):
        for reply in (b"\5\0", b"\5\0\0\1\0\0\0\0\0\0", b"HTTP/1.1 204 No Content\r\n\r\n"):
            heard.append(await reader.read(1000))
            writer.write(reply)
        await reader.read()
        writer.close()

    heard = []
    async with await asyncio.start_server(serve, "127.0.0.1") as proxy:
        environment(ALL_PROXY=f"{scheme}://127.0.0.1:{proxy.sockets[0].getsockname()[1]}")
        assert (await post("http://models.invalid")).status_code == 204
    assert b"models.invalid" in heard[1]


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("HTTPS_PROXY", "ftp://me:hunter2@127.0.0.1"),
        ("HTTPS_PROXY", "http://me:hunter2/@127.0.0.1"),
        ("SSL_CERT_FILE", "/no/such/file"),
    ],
)
async def test_a_setting_that_cannot_be_used_is_named(environment, server, variable, value):
    environment(**{"ALL_PROXY": server.url, variable: value})
    with pytest.raises(httpx.ConnectError, match=variable) as failure:
        await post("https://models.invalid")
    assert "hunter2" not in str(failure.value)
