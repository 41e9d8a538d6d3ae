"""HTTP requests to a camera. Every hop is checked, and secrets go to the camera's own origin only."""

import string
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from typing import Self
from urllib.parse import quote, urljoin

import pycurl

from fogline.cameras import address
from fogline.cameras.authorities import authorities_file
from fogline.cameras.camera import Camera
from fogline.capture.network import OLD_CIPHERS
from fogline.capture.source import TIMEOUT_S, CaptureError, LoginRefusedError, login_wanted
from fogline.capture.transfers import Transfer
from fogline.runtime.errors import AddressError

_MAX_HOPS = 8
_REDIRECTS = (301, 302, 303, 307, 308)
_USUAL_WAIT_S, _LONGEST_WAIT_S = 60, 3600  # When a server asks for fewer requests.
_CURRENT_CIPHERS = "ECDHE+AESGCM:ECDHE+CHACHA20:ECDHE+AES:DHE+AES:!aNULL:!SHA1:!aDSS:@SECLEVEL=2"
_LOGIN_KINDS = pycurl.HTTPAUTH_BASIC | pycurl.HTTPAUTH_DIGEST
_WANTS_HEADER = "it may want a token, or a header such as Referer"


class RefusedError(CaptureError):
    """The server has answered, with a status that is no success."""


class Web:
    def __init__(self, camera: Camera) -> None:
        self._camera, self._login = camera, camera.login()
        self._login_kinds = _LOGIN_KINDS
        self._sends_login = False  # Once asked for it, libcurl sends it unasked.
        self._curl = _open_handle(camera)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._curl.close()

    @contextmanager
    def get(self, url: str, headers: Mapping[str, str] | None = None) -> Iterator[Transfer]:
        """A successful or Not Modified answer, its body unread."""
        is_own_url = url == self._camera.url
        for _ in range(_MAX_HOPS):
            with closing(self._start(url, headers or {})) as answer:
                self._sends_login |= answer.was_challenged
                if 200 <= answer.status < 300 or answer.status == 304:
                    yield answer
                    return
            if answer.status in _REDIRECTS and (location := answer.headers.get("location")):
                url = join_url(url, quote(location, safe=string.punctuation, encoding="latin-1"))
            elif self._should_offer_login(answer):
                self._login_kinds, self._sends_login = pycurl.HTTPAUTH_BASIC, True
            else:
                raise self._explain(answer, is_own_url)
        raise CaptureError("offline", "the server redirects too many times")

    def _start(self, url: str, headers: Mapping[str, str]) -> Transfer:
        camera, curl = self._camera, self._curl
        if address.scheme_of(url) not in address.WEB_SCHEMES:
            raise AddressError("only http and https are followed")
        if camera.proxy:
            address.check_for_proxy(url)
        is_home = self._is_home(url)
        sent = {**(camera.headers or {}), **headers} if is_home else headers
        lines = [f"{name}: {value}".encode("latin-1") for name, value in sent.items()]
        curl.setopt(pycurl.HTTPHEADER, lines or None)  # An empty list would leave the last ones in place.
        if self._login:
            for option, text in zip((pycurl.USERNAME, pycurl.PASSWORD), self._login, strict=True):
                curl.setopt(option, text.encode() if is_home else None)
            curl.setopt(pycurl.HTTPAUTH, self._login_kinds)
        return Transfer(curl, quote(url, safe=string.punctuation), bool(camera.proxy))

    def _is_home(self, url: str) -> bool:
        scheme, _, place = address.origin(url).lower().partition("://")
        home_scheme, _, home = address.origin(self._camera.url).lower().partition("://")
        is_same_place = _without_usual_port(scheme, place) == _without_usual_port(home_scheme, home)
        return is_same_place and scheme in (home_scheme, "https")

    def _should_offer_login(self, answer: Transfer) -> bool:
        """Some cameras want a basic login, and do not say so."""
        is_silent = answer.status == 401 and "www-authenticate" not in answer.headers
        return is_silent and bool(self._login) and not self._sends_login and self._is_home(answer.url)

    def _explain(self, answer: Transfer, is_own_url: bool) -> CaptureError:
        """Only the camera's own URL can refuse a login. What its playlists name expires with a session."""
        status, is_home = answer.status, self._is_home(answer.url)
        said = f"the server answered with HTTP status {status}"
        asked_s = self._curl.getinfo(pycurl.RETRY_AFTER)
        if status == 429 or (status == 503 and asked_s):
            wait_s = min(asked_s or _USUAL_WAIT_S, _LONGEST_WAIT_S)
            return CaptureError("offline", f"{said}, and is left alone for {wait_s} s", wait_s)
        if status == 407:
            return CaptureError("offline", "the proxy wants a login, or has refused the one in its URL")
        if status not in (401, 403) or not is_own_url:
            return RefusedError("offline", said)
        if not is_home:
            return RefusedError("offline", f"{said} on another host, which is sent no login or headers")
        if self._sends_login:
            is_asked = "www-authenticate" in answer.headers
            return LoginRefusedError("" if is_asked else f" with HTTP status {status}, or {_WANTS_HEADER}")
        if status == 403 or "www-authenticate" not in answer.headers:
            return RefusedError("offline", f"{said} and asks for no login: {_WANTS_HEADER}")
        if self._login:
            return CaptureError("unauthorized", "the camera asks for a login that is not basic or digest")
        return login_wanted()


def join_url(base: str, reference: str) -> str:
    try:
        return urljoin(base, reference)
    except ValueError:
        raise AddressError("the server names a URL that is malformed") from None


def _without_usual_port(scheme: str, place: str) -> str:
    return place.removesuffix(":443" if scheme == "https" else ":80")


def _open_handle(camera: Camera) -> pycurl.Curl:
    curl = pycurl.Curl()
    options: dict[int, object] = {
        pycurl.PROTOCOLS: pycurl.PROTO_HTTP | pycurl.PROTO_HTTPS,
        pycurl.HTTP_VERSION: pycurl.CURL_HTTP_VERSION_1_1,
        pycurl.USERAGENT: "fogline",
        pycurl.ACCEPT_ENCODING: "identity",  # Which also unpacks what a server compresses unasked.
        pycurl.COOKIEFILE: "",  # In memory: some HLS servers keep their session in a cookie.
        pycurl.NOSIGNAL: True,
        pycurl.CONNECTTIMEOUT_MS: round(TIMEOUT_S * 1000),
        pycurl.PROXY: address.with_login(*address.split_login(camera.proxy or "")).encode(),
        pycurl.NOPROXY: "",  # With the line above, this shuts out the proxy variables.
        pycurl.CAPATH: None,  # Or libcurl parses the authorities again for each connection.
        pycurl.CAINFO: authorities_file(camera.ca_file if camera.verify_tls else None).encode(),
        pycurl.SSL_VERIFYPEER: camera.verify_tls,
        pycurl.SSL_VERIFYHOST: 2 * camera.verify_tls,
        pycurl.SSL_CIPHER_LIST: _CURRENT_CIPHERS if camera.verify_tls else OLD_CIPHERS,
        pycurl.SSLVERSION: pycurl.SSLVERSION_TLSv1_2 if camera.verify_tls else pycurl.SSLVERSION_TLSv1_0,
    }
    if camera.proxy:
        options[pycurl.PROXY_CAINFO] = authorities_file()
    for option, value in options.items():
        curl.setopt(option, value)
    return curl
