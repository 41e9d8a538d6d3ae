"""Downloads a camera list. No message holds its URL, which often has a key in it."""

import re
import string
from contextlib import closing
from urllib.parse import quote

import pycurl

from fogline.cameras import address
from fogline.cameras.authorities import authorities_file
from fogline_models.errors import FoglineError, TableError

TIMEOUT_S = 30
_MAX_HOPS = 8


def fetch_list(url: str, max_bytes: int, offset: int | None = None) -> bytes:
    """`offset` asks ArcGIS for a later page."""
    url, login = address.split_login(url)
    if offset:
        path, _, query = url.partition("#")[0].partition("?")
        url = f"{path}?{re.sub(r'(?i)\bresultOffset=\d*', '', query)}&resultOffset={offset}"
    try:
        with closing(pycurl.Curl()) as curl:
            return _download(curl, address.with_login(url, login), max_bytes)
    except FoglineError as error:
        raise TableError(f"the list at {address.shown(url)} cannot be fetched: {error}") from None


def _download(curl: pycurl.Curl, url: str, max_bytes: int) -> bytes:
    sockets, body = address.CheckedSockets(), bytearray()
    options: dict[int, object] = {
        pycurl.PROTOCOLS: pycurl.PROTO_HTTP | pycurl.PROTO_HTTPS,
        pycurl.USERAGENT: "fogline",
        pycurl.ACCEPT_ENCODING: "",
        pycurl.COOKIEFILE: "",
        pycurl.NOSIGNAL: True,
        pycurl.TIMEOUT: TIMEOUT_S,
        pycurl.CAINFO: authorities_file(),
        pycurl.PROXY_CAINFO: authorities_file(),
        pycurl.OPENSOCKETFUNCTION: sockets.open,
        pycurl.MAXFILESIZE_LARGE: max_bytes,
        pycurl.WRITEFUNCTION: body.extend,
    }
    for option, value in options.items():
        curl.setopt(option, value)
    for _ in range(_MAX_HOPS):
        address.check_for_proxy(address.split_login(url)[0])  # HTTPS_PROXY may name one.
        curl.setopt(pycurl.URL, quote(url, safe=string.punctuation))
        body.clear()
        try:
            curl.perform()
        except pycurl.error as error:  # Its own message may quote the URL.
            if error.args[0] == pycurl.E_FILESIZE_EXCEEDED:
                raise TableError(f"it is over the limit of {max_bytes // 2**20} MiB") from None
            raise sockets.refusal or TableError(pycurl.easy_strerror(error.args[0])) from None
        if 200 <= (status := curl.getinfo(pycurl.RESPONSE_CODE)) < 300:
            return bytes(body)
        if not (url := curl.getinfo(pycurl.REDIRECT_URL) or ""):
            raise TableError(f"the server answered with HTTP status {status}")
    raise TableError("the server redirects too many times")
