"""Camera addresses: taking credentials out of them, showing them, and refusing the dangerous ones."""

import ipaddress
import re
import socket
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import quote, unquote, urlsplit

from fogline.runtime.errors import AddressError

RTSP_SCHEMES = ("rtsp", "rtsps")
WEB_SCHEMES = ("http", "https")
_URL = re.compile(r"(?P<scheme>[A-Za-z][A-Za-z0-9+.-]*)://(?P<rest>.*)")
_ORIGIN = re.compile(r"[^/]+://[^/?#]*")
_HOST_AND_PORT = re.compile(r"(\[[0-9A-Fa-f:.]+\]|[\w.-]+)(:\d{0,5})?")
# What follows an `@` when it ends a login. `road@2x.jpg` is a file's name.
_PICTURE_NAME = r"[\w.-]*\.(?:jpe?g|png|gif|webp|m3u8)(?:\?|$)"
_AT_A_HOST = re.compile(rf"@(?!{_PICTURE_NAME}){_HOST_AND_PORT.pattern}(?:[/?#]|$)", re.IGNORECASE)
_NO_USER_NAME = re.compile(r"\[.*\]|\d+(\.\d+){3}|localhost")
_CLOUD_METADATA = ipaddress.ip_address("fd00:ec2::254")  # The IPv6 twin of 169.254.169.254.


class Login(NamedTuple):
    username: str
    password: str


def scheme_of(url: str) -> str:
    """A plain path has the scheme `file`."""
    return found["scheme"].lower() if (found := _URL.match(url)) else "file"


def split_login(url: str) -> tuple[str, Login | None]:
    """The URL without its login. The password may hold an unquoted `@`, `#` or `/`."""
    if not url.isprintable():
        raise AddressError("the URL holds a control character")
    if not (found := _URL.fullmatch(url)) or scheme_of(url) == "file":
        return url, None
    rest = found["rest"]
    authority = re.split(r"[/?#]", rest)[0]
    # `admin:2024#x@host` starts as a host and port do, but no camera's URL has a fragment or an empty port.
    ends_as_a_host = not authority.endswith(":") and not rest.startswith("#", len(authority))
    if (ends_as_a_host and _HOST_AND_PORT.fullmatch(authority)) or "@" not in rest:
        return f"{scheme_of(url)}://{rest}", None
    if "@" in authority and re.match(r"[/?].*@", rest[len(authority) :]):
        raise AddressError("the URL's `@` signs are ambiguous: give the password apart from the URL")
    login, _, rest = rest.rpartition("@")
    username, _, password = login.partition(":")
    return f"{scheme_of(url)}://{rest}", Login(unquote(username), unquote(password))


def check_no_hidden_login(url: str) -> None:
    """`admin:2024/xyz@host` reads as the host `admin`, which would be sent the rest of the password."""
    if "@" not in url or scheme_of(url) == "file":
        return
    rest = url.partition("://")[2]
    authority = re.split(r"[/?#]", rest)[0]
    host = re.sub(r":\d*$", "", authority)
    may_be_user = not _NO_USER_NAME.fullmatch(host) and (host != authority or "." not in host)
    if may_be_user and any(":" in rest[: at.start()] for at in _AT_A_HOST.finditer(rest)):
        raise AddressError(
            "the URL's `@` may end a login: give the password apart from the URL, or write the `@` as %40"
        )


def with_login(url: str, login: Login | None) -> str:
    if login is None:
        return url
    return url.replace("://", f"://{quote(login.username, safe='')}:{quote(login.password, safe='')}@", 1)


def shown(url: str) -> str:
    """Scheme, host and port only: cameras put tokens and passwords in the path as well as the query."""
    # In `admin:2024/x@host`, what looks like a port may be the start of a password.
    return re.sub(r":\d*$", "", origin(url)) if "@" in url else origin(url)


def origin(url: str) -> str:
    return found[0] if (found := _ORIGIN.match(url)) and scheme_of(url) != "file" else "file"


def check_network_url(url: str) -> None:
    """Refuses a malformed or link-local host. A name is checked later, each time that it is resolved."""
    try:
        parts = urlsplit(url)
        host, _ = parts.hostname or "", parts.port
        host.encode("idna")
    except ValueError:
        raise AddressError("the URL has no valid host and port") from None
    if not _HOST_AND_PORT.fullmatch(parts.netloc):
        raise AddressError("the URL has no valid host and port")
    try:
        resolve(host, socket.AI_NUMERICHOST)
    except socket.gaierror:
        return


def check_for_proxy(url: str) -> None:
    """A proxy makes the connection itself, and may know names that this machine does not."""
    check_network_url(url)
    with suppress(socket.gaierror):
        resolve(urlsplit(url).hostname or "")


class CheckedSockets:
    """libcurl calls `open` for each connection, with the very address that it is about to use."""

    refusal: AddressError | None = None

    def open(self, _purpose: int, address: Any) -> socket.socket | int:
        try:
            check_ip_address(address.addr[0])
            return socket.socket(address.family, address.socktype, address.protocol)
        except AddressError as error:
            self.refusal = error
        except OSError:  # Such as IPv6 on a machine without it. libcurl goes on to the next address.
            pass
        return -1  # CURL_SOCKET_BAD


def resolve(host: str, flags: int = 0) -> list[str]:
    """The host's addresses. Connect to these, not to the name, which could resolve differently next time."""
    found = [str(info[4][0]) for info in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM, flags=flags)]
    for text in found:
        check_ip_address(text)
    return found


def check_ip_address(text: str) -> None:
    address = ipaddress.ip_address(text)
    address = getattr(address, "ipv4_mapped", None) or address
    if address.is_link_local or address == _CLOUD_METADATA:
        raise AddressError("link-local addresses are not allowed")
