"""Who has sent a request: a person known by the proxy or by a session, a key, or someone on this machine."""

import base64
import ipaddress
import secrets
import time
from dataclasses import dataclass
from typing import Annotated

from anyio import CapacityLimiter, to_thread
from fastapi import Depends, HTTPException, Request
from pydantic import SecretStr
from starlette.datastructures import Headers

from fogline.alerts.events import Via
from fogline.api.context import Service
from fogline.config.people import check_name, name_key
from fogline.config.settings import Role
from fogline.store.audit import Actor
from fogline.store.sessions import IDLE_LIMIT
from fogline_models.errors import FoglineError

SESSION_COOKIE = "fogline-session"
_LOOKUPS_AT_ONCE = 16  # Apart from the routes' threads, so that neither can starve the other.


@dataclass(frozen=True)
class Caller:
    name: str
    role: Role
    via: Via
    address: str | None

    @property
    def is_person(self) -> bool:
        return self.via in ("password", "proxy")

    def sign(self, claimed: str | None) -> str | None:
        """The `by` of an acknowledgement or a correction. A person cannot choose it."""
        return self.name if self.is_person else claimed

    def actor(self, claimed: str | None = None) -> Actor:
        return Actor(self.name, self.via, None if self.is_person else claimed or None, self.address)


async def _caller(request: Request) -> Caller:
    caller: Caller = request.state.caller
    return caller


TheCaller = Annotated[Caller, Depends(_caller)]


def is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def client_address(request: Request) -> str | None:
    return request.client.host[:100] if request.client else None


class Identifier:
    def __init__(self, service: Service) -> None:
        self._settings, self._accounts, self._store = service.settings, service.accounts, service.store
        self._lookups = CapacityLimiter(_LOOKUPS_AT_ONCE)
        self._arrived_at: dict[str, float] = {}

    @property
    def has_keys(self) -> bool:
        return bool(self._settings.api_key or self._settings.read_key)

    @property
    def is_open(self) -> bool:
        """A first run. Removing the last account never opens a service that listens beyond loopback."""
        is_guarded = self.has_keys or self._settings.user_header or self._accounts.may_exist
        return not is_guarded and is_loopback(self._settings.host)

    async def identify(self, request: Request) -> Caller | None:
        """A person comes before a key, since a browser goes on sending a key that it was once given."""
        address = client_address(request)
        if self.is_open:
            return Caller("someone on this machine", "admin", "loopback", address)
        if name := self._name_from_proxy(request):
            return await self._welcome(name, address)
        if token := request.cookies.get(SESSION_COOKIE):
            stamp = await to_thread.run_sync(self._store.sessions.resume, token, limiter=self._lookups)
            if user := stamp and self._accounts.stamped(stamp):
                return Caller(user.name, user.role, "password", address)
        offered = _offered_key(request.headers)
        if _matches(offered, self._settings.api_key):
            return Caller("the admin key", "admin", "key", address)
        if _matches(offered, self._settings.read_key):
            return Caller("the read key", "viewer", "key", address)
        return None

    def _name_from_proxy(self, request: Request) -> str | None:
        header, peer = self._settings.user_header, request.state.peer
        proxies = self._settings.trusted_proxies
        if not (header and peer and any(ipaddress.ip_address(peer[0]) in each for each in proxies)):
            return None
        names = request.headers.getlist(header)
        if len(names) > 1:  # One of them is the browser's own.
            raise HTTPException(403, f"the proxy must replace the {header} header, not add to it")
        try:
            return check_name(names[0].encode("latin-1").decode()) if any(names) else None
        except UnicodeError, FoglineError:
            raise HTTPException(403, f"the proxy's {header} header does not hold a name in UTF-8") from None

    async def _welcome(self, name: str, address: str | None) -> Caller:
        user = self._accounts.named(name)
        if not (role := user.role if user else self._settings.proxy_role):
            raise HTTPException(403, f"{name} has no account: an admin can add one with `fogline user add`")
        caller, now = Caller(user.name if user else name, role, "proxy", address), time.monotonic()
        last = self._arrived_at.get(name_key(name))
        if last is None or now - last > IDLE_LIMIT.total_seconds():
            entry = caller.actor().did("session.sign_in", caller.name, details={"role": role})
            await to_thread.run_sync(self._store.audit.record, entry, limiter=self._lookups)
        self._arrived_at[name_key(name)] = now
        return caller


def _offered_key(headers: Headers) -> bytes:
    scheme, _, value = headers.get("authorization", "").partition(" ")
    if scheme.lower() == "basic":
        try:
            return base64.b64decode(value).partition(b":")[2]
        except ValueError:
            return b""
    return (value if scheme.lower() == "bearer" else headers.get("x-api-key", "")).strip().encode("latin-1")


def _matches(offered: bytes, key: SecretStr | None) -> bool:
    return key is not None and secrets.compare_digest(offered, key.get_secret_value().encode())
