"""The HTTP client with which anything leaves the machine."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import httpx


def new_client() -> "httpx.AsyncClient":
    """Return a new client. Its imports and certificates take 0.1 s, so call it in a thread."""
    import httpx

    # A server on this machine is reached directly, whatever proxy the environment names.
    direct = dict.fromkeys(["all://localhost", "all://127.0.0.1", "all://[::1]"])
    return httpx.AsyncClient(timeout=None, limits=httpx.Limits(keepalive_expiry=120), mounts=direct)
