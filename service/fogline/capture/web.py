"""HTTP requests to a camera. Every hop is checked, and the login goes to the camera's own origin only."""

import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from typing import Self

import httpx

from fogline.cameras.address import WEB_SCHEMES, resolve
from fogline.cameras.camera import Camera
from fogline.capture.network import tls_context
from fogline.capture.source import TIMEOUT_S, CaptureError, refused_login, unreachable
from fogline.runtime.errors import AddressError
from fogline_models.media.pictures import MAX_BYTES

_MAX_HOPS = 8
_DOWNLOAD_S = 30


class _CheckedTransport(httpx.HTTPTransport):
    def handle_request(self, request: httpx.Request) -> httpx.Response:
        if request.url.scheme not in WEB_SCHEMES:
            raise AddressError("only http and https are followed")
        *others, last = resolve(request.url.raw_host.decode())
        for address in others:
            try:
                return self._send_to(address, request)
            except httpx.ConnectError, httpx.ConnectTimeout:
                continue
        return self._send_to(last, request)

    def _send_to(self, address: str, request: httpx.Request) -> httpx.Response:
        extensions = request.extensions | {"sni_hostname": request.url.raw_host.decode()}
        url = request.url.copy_with(host=address)
        return super().handle_request(
            httpx.Request("GET", url, headers=request.headers, extensions=extensions)
        )


class Web:
    def __init__(self, camera: Camera) -> None:
        self._home = camera.url
        self._login = camera.login()
        self._auth: httpx.Auth | None = None
        transport = _CheckedTransport(verify=tls_context(camera.verify_tls))
        headers = {"User-Agent": "fogline", "Accept-Encoding": "identity"}
        self._client = httpx.Client(transport=transport, timeout=TIMEOUT_S, headers=headers, trust_env=False)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._client.close()

    @contextmanager
    def get(self, url: str, headers: Mapping[str, str] | None = None) -> Iterator[httpx.Response]:
        """A successful or Not Modified response, its body unread."""
        try:
            with closing(self._follow(httpx.URL(url), headers)) as response:
                if response.status_code in (401, 403) and self._is_home(response.url):
                    raise refused_login()
                if not response.is_success and response.status_code != 304:
                    raise CaptureError(
                        "offline", f"the server answered with HTTP status {response.status_code}"
                    )
                yield response
        except (httpx.HTTPError, httpx.InvalidURL, OSError, UnicodeError) as error:
            raise unreachable(error) from None

    def _follow(self, url: httpx.URL, headers: Mapping[str, str] | None) -> httpx.Response:
        """httpx's own following would read each redirect's body, however long."""
        for _ in range(_MAX_HOPS):
            request = self._client.build_request("GET", url, headers=headers)
            response = self._client.send(
                request, auth=self._auth if self._is_home(url) else None, stream=True
            )
            if response.next_request:
                url = response.next_request.url
            elif response.status_code == 401 and self._login and self._is_home(url) and self._auth is None:
                is_digest = "digest" in response.headers.get("WWW-Authenticate", "").lower()
                self._auth = httpx.DigestAuth(*self._login) if is_digest else httpx.BasicAuth(*self._login)
            else:
                return response
            response.close()
        raise CaptureError("offline", "the server redirects too many times")

    def _is_home(self, url: httpx.URL) -> bool:
        home = httpx.URL(self._home)
        return url.netloc == home.netloc and url.scheme in (home.scheme, "https")


def read_body(response: httpx.Response) -> bytes:
    body = bytearray()
    deadline = time.monotonic() + _DOWNLOAD_S
    for chunk in response.iter_bytes():
        body += chunk
        if len(body) > MAX_BYTES or time.monotonic() > deadline:
            raise CaptureError(
                "offline", f"the answer is over the limit of {MAX_BYTES // 2**20} MiB or {_DOWNLOAD_S} s"
            )
    return bytes(body)
