"""Sessions, the browsers that have had one, counts of wrong passwords, and a copy of the accounts.

All are in Redis, so that every API shares them and none needs the database.
"""

import hashlib
import secrets
from collections.abc import Mapping, Sequence
from datetime import timedelta

from pydantic import TypeAdapter

from fogline.config.people import User
from fogline.store import audit, keys
from fogline.store.audit import AuditEntry
from fogline.store.connection import Redis, reaching_redis

IDLE_LIMIT = timedelta(hours=12)
BROWSER_KNOWN_FOR = timedelta(days=365)
GUESSES_COUNTED_FOR = timedelta(minutes=15)
_RENEWED_EVERY = timedelta(minutes=5)  # Each renewal is a write to disk, and a console asks every second.
_USERS = TypeAdapter(list[User])


class Sessions:
    """A session or a browser is stored under a hash of its token, and holds its user's stamp."""

    def __init__(self, redis: Redis) -> None:
        self._redis = redis

    @reaching_redis()
    def begin(self, user: User, entry: AuditEntry) -> tuple[str, str]:
        """The session's token, and one by which its browser will be known."""
        session, browser = secrets.token_urlsafe(), secrets.token_urlsafe()
        with self._redis.pipeline() as pipe:
            pipe.set(keys.session(_digest(session)), user.stamp, ex=IDLE_LIMIT)
            pipe.set(keys.browser(_digest(browser)), user.stamp, ex=BROWSER_KNOWN_FOR)
            audit.append(pipe, entry)
            pipe.execute()
        return session, browser

    @reaching_redis()
    def resume(self, token: str) -> str | None:
        """The stamp, unless the session has ended."""
        key = keys.session(_digest(token))
        with self._redis.pipeline(transaction=False) as pipe:
            stamp, left_s = pipe.get(key).ttl(key).execute()
        if stamp and left_s < (IDLE_LIMIT - _RENEWED_EVERY).total_seconds():
            self._redis.expire(key, IDLE_LIMIT)
        return stamp.decode() if stamp else None

    @reaching_redis()
    def end(self, token: str, entry: AuditEntry | None = None) -> None:
        with self._redis.pipeline() as pipe:
            pipe.delete(keys.session(_digest(token)))
            if entry:
                audit.append(pipe, entry)
            pipe.execute()

    @reaching_redis()
    def recognise_browser(self, token: str) -> str | None:
        """The stamp of the last user who signed in with it."""
        return stamp.decode() if (stamp := self._redis.get(keys.browser(_digest(token)))) else None

    @reaching_redis()
    def take_guess(self, limits: Mapping[str, int]) -> int:
        """Adds one to each count and gives 0, or, if one is at its limit, gives the seconds to wait.

        It is taken before the password is checked, so that guesses sent together cannot pass the limit.
        """
        most = {keys.guesses(_digest(name)): limit for name, limit in limits.items()}

        def attempt(pipe: Redis) -> int:
            counts = zip(most, pipe.mget(list(most)), strict=True)
            if full := [key for key, count in counts if int(count or 0) >= most[key]]:
                return max(1, *(int(pipe.ttl(key)) for key in full))
            _count(pipe, list(most), 1)
            return 0

        return int(self._redis.transaction(attempt, *most, value_from_callable=True))

    @reaching_redis()
    def return_guess(self, limits: Mapping[str, int]) -> None:
        """For a password that was right."""
        counted = [keys.guesses(_digest(name)) for name in limits]
        self._redis.transaction(lambda pipe: _count(pipe, list(filter(pipe.exists, counted)), -1), *counted)

    @reaching_redis()
    def users(self) -> list[User] | None:
        return _USERS.validate_json(text) if (text := self._redis.get(keys.USERS)) else None

    @reaching_redis()
    def keep_users(self, users: list[User]) -> None:
        if self._redis.get(keys.USERS) != (text := _USERS.dump_json(users)):
            self._redis.set(keys.USERS, text)


def _count(pipe: Redis, counted: Sequence[str], step: int) -> None:
    pipe.multi()
    for key in counted:
        pipe.set(key, 0, nx=True, ex=GUESSES_COUNTED_FOR).incrby(key, step)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
