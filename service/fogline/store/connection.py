"""The connection to Redis, directly or through Sentinel, and its failures as StoreErrors."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any
from urllib.parse import unquote, urlsplit

import redis
from redis.backoff import NoBackoff
from redis.connection import parse_url
from redis.exceptions import OutOfMemoryError
from redis.retry import Retry
from redis.sentinel import MasterNotFoundError, Sentinel, SentinelConnectionPool

from fogline.config.outputs import MAX_WEBHOOKS
from fogline.runtime.errors import SettingsError, StoreError, network_fault

# redis-py types each reply as "this or an awaitable", which no synchronous caller can use.
type Redis = Any

_TIMEOUT_S = 4
_SENTINEL_TIMEOUT_S = 1  # They are asked in turn, and a worker must renew its leases meanwhile.
_SENTINEL_PORT = 26379
# A webhook waits on one and renews its lease on another. The rest are for the API's 40 threads, two each.
_MAX_CONNECTIONS = 2 * MAX_WEBHOOKS + 100
_CAUSES = {
    redis.BusyLoadingError: "it is still loading its data",
    redis.ReadOnlyError: "it is a replica, and takes no writes",
    redis.AuthenticationError: "it refuses the user name or the password",
    redis.TimeoutError: "it does not answer in time",
    OutOfMemoryError: "its memory is full: raise maxmemory",
    MasterNotFoundError: "no Sentinel answers with a working primary of this name",
}


def connect(url: str) -> Redis:
    """With no retries, because only the caller knows whether a write can be repeated."""
    options: dict[str, Any] = {
        "socket_timeout": _TIMEOUT_S,
        "socket_connect_timeout": _TIMEOUT_S,
        "retry": Retry(NoBackoff(), 0),
        "protocol": 2,
        "max_connections": _MAX_CONNECTIONS,
        "redis_connect_func": _refuse_replica,
    }
    try:
        is_sentinel = urlsplit(url).scheme in ("redis+sentinel", "rediss+sentinel")
        client = (
            _connect_through_sentinel(url, options) if is_sentinel else redis.Redis.from_url(url, **options)
        )
        client.connection_pool.make_connection()  # Checks the options, and opens nothing.
    except TypeError:
        raise SettingsError(
            "redis_url has an option after its `?` that this kind of URL does not take"
        ) from None
    except ValueError:  # Its message may quote part of the password.
        raise SettingsError(
            "redis_url is not a redis://, rediss://, unix:// or redis+sentinel://HOST:PORT,.../NAME URL; "
            "percent-encode its password"
        ) from None
    return client


def _connect_through_sentinel(url: str, options: dict[str, Any]) -> Redis:
    scheme, _, rest = url.partition("://")
    rest, _, query = rest.partition("?")
    authority, _, path = rest.partition("/")
    login, _, hosts = authority.rpartition("@")
    name, _, database = path.partition("/")
    addresses = [urlsplit(f"//{host}") for host in hosts.split(",")]
    if not name or not all(address.hostname for address in addresses):
        raise ValueError
    primary = parse_url(f"redis://{login}@/{int(database or 0)}?{query}")  # type: ignore[no-untyped-call]
    tls = {key: value for key, value in primary.items() if key.startswith("ssl_")}
    tls["ssl"] = scheme.lower().startswith("rediss")
    for_sentinels = {key: primary.pop(f"sentinel_{key}", None) for key in ("username", "password")}
    for_sentinels |= dict.fromkeys(["socket_timeout", "socket_connect_timeout"], _SENTINEL_TIMEOUT_S)
    sentinels = [(address.hostname or "", address.port or _SENTINEL_PORT) for address in addresses]
    return Sentinel(sentinels, sentinel_kwargs=for_sentinels | tls | {"protocol": 2}).master_for(
        unquote(name), **(options | primary | tls)
    )


def _refuse_replica(connection: Any) -> None:
    """A demoted server still answers reads, with data that may be old. HELLO needs no permission."""
    connection.on_connect()
    connection.send_command("HELLO", 2)
    reply = connection.read_response()
    if dict(zip(reply[::2], reply[1::2], strict=True)).get(b"role") == b"replica":
        raise redis.ReadOnlyError


@contextmanager
def following_failover(client: Redis) -> Iterator[None]:
    """Around a regular write. Pooled connections would otherwise stay on a demoted server for ever."""
    pool = client.connection_pool
    if isinstance(pool, SentinelConnectionPool):
        # The old primary takes writes, which are lost, until Sentinel gets round to demoting it.
        with suppress(MasterNotFoundError):
            pool.get_master_address()  # type: ignore[no-untyped-call]
    try:
        yield
    except redis.RedisError:
        pool.disconnect(inuse_connections=False)
        raise


@contextmanager
def reaching_redis() -> Iterator[None]:
    try:
        yield
    except redis.RedisError as error:
        raise StoreError(f"Redis is unavailable: {_cause(error)}") from None


def _cause(error: redis.RedisError) -> str:
    """Readiness needs no key, so this holds neither Redis's address nor the command that failed."""
    for error_type, cause in _CAUSES.items():
        if isinstance(error, error_type):
            return cause
    if not isinstance(error, redis.ResponseError):
        kind, words = network_fault(error)
        if kind == "untrusted":  # Those words may hold the host's name.
            return "its certificate is not trusted, or is for another name"
        return "the connection was lost" if words == "ConnectionError" else words
    reply = str(error).rpartition("caused error: ")[2]
    if "No space left" in reply:
        return "its disk is full"
    if reply.startswith("MISCONF"):
        return "it cannot write to its disk, which may be full"
    return "it is a cluster" if error.status_code in ("MOVED", "CROSSSLOT") else reply[:200]
