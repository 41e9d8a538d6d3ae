"""The connection to Redis, and its failures as StoreErrors."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from fogline.runtime.errors import SettingsError, StoreError

# redis-py types each reply as "this or an awaitable", which no synchronous caller can use.
Redis = Any

_TIMEOUT_S = 4


def connect(url: str) -> Redis:
    """With no retries, because only the caller knows whether a write can be repeated."""
    try:
        return redis.Redis.from_url(
            url,
            socket_timeout=_TIMEOUT_S,
            socket_connect_timeout=_TIMEOUT_S,
            retry=Retry(NoBackoff(), 0),
            protocol=2,
        )
    except ValueError:  # Its message may quote part of the password.
        raise SettingsError(
            "redis_url is not a redis://, rediss:// or unix:// URL; percent-encode its password"
        ) from None


@contextmanager
def reaching_redis() -> Iterator[None]:
    try:
        yield
    except redis.RedisError as error:
        raise StoreError(f"Redis is unavailable: {str(error)[-200:]}") from None
