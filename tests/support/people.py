"""Accounts on a service that runs in this process, and browsers that sign in to it."""

from typing import Any

import httpx
from argon2 import PasswordHasher

from fogline.config.settings import Role
from fogline.store.audit import Actor

PASSWORD = "fog on the Tyne"
TESTER = Actor("tester", "command")
# A hash names its own cost, so these accounts are checked by the real code and take no time.
QUICK_HASH = PasswordHasher(time_cost=1, memory_cost=8, parallelism=1).hash(PASSWORD)


def add_users(api: Any, **roles: Role) -> None:
    for name, role in roles.items():
        api.service.archive.people.add(name, role, QUICK_HASH, TESTER, None)
    api.service.accounts.reread()


def visitor(api: httpx.Client, address: str = "127.0.0.1", **options: Any) -> httpx.Client:
    """A client with cookies of its own, which keeps no connection open."""
    limits = httpx.Limits(max_keepalive_connections=0)
    transport = httpx.HTTPTransport(verify=False, local_address=address, limits=limits)
    return httpx.Client(base_url=api.base_url, transport=transport, timeout=60, trust_env=False, **options)


def sign_in(client: httpx.Client, name: str, password: str = PASSWORD) -> httpx.Response:
    return client.post("/sign-in", json={"name": name, "password": password})


def signed_in(api: httpx.Client, name: str) -> httpx.Client:
    sign_in(client := visitor(api), name).raise_for_status()
    return client
