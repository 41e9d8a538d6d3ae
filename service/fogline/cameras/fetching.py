"""Downloads a camera list. No message holds its URL, which often has a key in it."""

import socket
import time
from contextlib import closing, suppress

import httpx

from fogline.cameras import address
from fogline.runtime.errors import AddressError
from fogline_models.errors import TableError

TIMEOUT_S = 30
_MAX_HOPS = 8


def fetch_list(url: str, max_bytes: int, offset: int | None = None) -> bytes:
    """`offset` asks ArcGIS for a later page."""
    try:
        target = httpx.URL(url)
        target = target.copy_set_param("resultOffset", offset) if offset else target
        with httpx.Client(timeout=TIMEOUT_S, headers={"User-Agent": "fogline"}) as client:
            return _download(client, client.build_request("GET", target), max_bytes)
    except (TableError, AddressError, httpx.HTTPError, httpx.InvalidURL, OSError, UnicodeError) as error:
        cause = "it does not answer" if isinstance(error, httpx.TimeoutException) else error
        raise TableError(
            f"the list at {address.shown(address.split_login(url)[0])} cannot be fetched: {cause}"
        ) from None


def _download(client: httpx.Client, request: httpx.Request, max_bytes: int) -> bytes:
    """httpx's own following would read each redirect's body, however long."""
    deadline = time.monotonic() + TIMEOUT_S
    for _ in range(_MAX_HOPS):
        with suppress(socket.gaierror):  # Behind a proxy, only the proxy knows outside names.
            address.resolve(request.url.raw_host.decode())
        with closing(client.send(request, stream=True)) as response:
            if response.next_request:
                request = response.next_request
                continue
            if not response.is_success:
                raise TableError(f"the server answered with HTTP status {response.status_code}")
            body = bytearray()
            for chunk in response.iter_bytes():
                body += chunk
                if len(body) > max_bytes or time.monotonic() > deadline:
                    raise TableError(f"it is over the limit of {max_bytes // 2**20} MiB or {TIMEOUT_S} s")
            return bytes(body)
    raise TableError("the server redirects too many times")
