"""Signing in with a password, the limits on guessing one, and signing out."""

import ipaddress
import math
from collections import defaultdict
from functools import partial

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, FastAPI, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, ConfigDict, Field

from fogline.api.callers import SESSION_COOKIE, client_address
from fogline.api.context import Service, TheService
from fogline.config.people import LONGEST_NAME, LONGEST_PASSWORD, User, is_password_of, name_key
from fogline.store.audit import Actor
from fogline.store.sessions import BROWSER_KNOWN_FOR

_BROWSER_COOKIE = "fogline-browser"
# Wrong passwords in 15 minutes. Browsers in which someone has signed in before are counted apart, so that no
# stranger can use up their limit, even from the same address.
_IN_KNOWN_BROWSER, _FOR_NAME_AT_ADDRESS, _AT_ADDRESS, _FOR_NAME = 10, 5, 30, 100

_router = APIRouter(include_in_schema=False)


class Credentials(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: str = Field(max_length=LONGEST_NAME)
    password: str = Field(max_length=LONGEST_PASSWORD, repr=False)


def add_sign_in(app: FastAPI) -> None:
    # A check takes 64 MiB. Known browsers have a queue of their own, so that strangers cannot delay them.
    app.state.password_checks = defaultdict(partial(CapacityLimiter, 1))
    app.include_router(_router)


@_router.post("/sign-in", status_code=204)
async def sign_in(given: Credentials, request: Request, response: Response, service: TheService) -> None:
    sessions, address = service.store.sessions, client_address(request)
    user = service.accounts.named(given.name)
    limits, is_known = await run_in_threadpool(_take_guess, service, request, name_key(given.name))
    queue = request.app.state.password_checks[is_known]
    if not await to_thread.run_sync(is_password_of, user, given.password, limiter=queue) or user is None:
        # A name that has no account is left out, since it is often a password in the wrong field.
        entry = Actor("someone not signed in", "form", address=address).did(
            "session.refused", user.name if user else None, why="wrong password" if user else "unknown name"
        )
        await run_in_threadpool(service.store.audit.record, entry)
        raise HTTPException(401, "the name or the password is wrong")
    await run_in_threadpool(sessions.return_guess, limits)
    await run_in_threadpool(_end_session, service, request)
    entry = _actor(user, request).did("session.sign_in", user.name, details={"role": user.role})
    session, browser = await run_in_threadpool(sessions.begin, user, entry)
    _set_cookie(request, response, SESSION_COOKIE, session)
    _set_cookie(request, response, _BROWSER_COOKIE, browser, int(BROWSER_KNOWN_FOR.total_seconds()))


@_router.post("/sign-out", status_code=204)
def sign_out(request: Request, response: Response, service: TheService) -> None:
    _end_session(service, request)
    _set_cookie(request, response, SESSION_COOKIE, "", max_age_s=0)


def _take_guess(service: Service, request: Request, name: str) -> tuple[dict[str, int], bool]:
    """The limits that it counted against, and whether the browser is a known one."""
    sessions, network = service.store.sessions, _network_of(client_address(request))
    stamp = sessions.recognise_browser(request.cookies.get(_BROWSER_COOKIE, ""))
    if stamp and service.accounts.stamped(stamp):
        # By who made the browser known, or signing in again and again would give them endless guesses.
        limits = {f"known {stamp} {name}": _IN_KNOWN_BROWSER, f"known {stamp}": _AT_ADDRESS}
        if not sessions.take_guess(limits):
            return limits, True
    limits = {
        f"at {network} {name}": _FOR_NAME_AT_ADDRESS,
        f"at {network}": _AT_ADDRESS,
        f"for {name}": _FOR_NAME,
    }
    if wait_s := sessions.take_guess(limits):
        detail = f"too many wrong passwords: try again in {math.ceil(wait_s / 60)} min"
        raise HTTPException(429, detail, {"Retry-After": str(wait_s)})
    return limits, False


def _network_of(address: str | None) -> str:
    """One IPv6 machine can choose any address in its /64."""
    try:
        parsed = ipaddress.IPv6Address(address)
    except ValueError:
        return str(address)
    return str(parsed.ipv4_mapped or ipaddress.ip_network((int(parsed), 64), strict=False))


def _end_session(service: Service, request: Request) -> None:
    sessions = service.store.sessions
    if (token := request.cookies.get(SESSION_COOKIE)) and (stamp := sessions.resume(token)):
        user = service.accounts.stamped(stamp)
        sessions.end(token, _actor(user, request).did("session.sign_out", user.name) if user else None)


def _actor(user: User, request: Request) -> Actor:
    return Actor(user.name, "password", address=client_address(request))


def _set_cookie(
    request: Request, response: Response, name: str, value: str, max_age_s: int | None = None
) -> None:
    """With no Path, a browser keeps it to the folder of /sign-in, which may be a proxy's sub-path."""
    is_secure = request.scope["scheme"] == "https" or request.headers.get("origin", "").startswith("https:")
    response.set_cookie(name, value, max_age_s, path=None, secure=is_secure, httponly=True, samesite="lax")
