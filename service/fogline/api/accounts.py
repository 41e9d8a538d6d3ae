"""The accounts as the API last read them, so that no request waits for the database."""

import logging
import threading
from contextlib import suppress

from fogline.archive import audit
from fogline.archive.archive import Archive
from fogline.archive.people import REREAD_EVERY_S
from fogline.config.people import User, name_key
from fogline.runtime.errors import ArchiveError, StoreError
from fogline.store.store import Store

logger = logging.getLogger(__name__)


class Accounts:
    def __init__(self, archive: Archive, store: Store) -> None:
        self._archive, self._store = archive, store
        self._users: list[User] | None = None
        self._by_name: dict[str, User] = {}
        self._by_stamp: dict[str, User] = {}
        self._is_using_copy = False

    @property
    def exist(self) -> bool:
        return bool(self._users)

    @property
    def may_exist(self) -> bool:
        """Accounts that cannot be read must not leave the service open."""
        return self._users != []

    def require_known(self) -> None:
        if self._users is None:
            raise ArchiveError(
                "the accounts cannot be read: the archive is unavailable, and Redis has no copy"
            )

    def named(self, name: str) -> User | None:
        self.require_known()
        return self._by_name.get(name_key(name))

    def stamped(self, stamp: str) -> User | None:
        self.require_known()
        return self._by_stamp.get(stamp)

    def run(self, stop: threading.Event) -> None:
        while not stop.wait(REREAD_EVERY_S):
            self.reread()

    def archive_audit(self, stop: threading.Event) -> None:
        """In a thread of its own, so that a long wait to write does not delay a removed user's end."""
        while not stop.wait(1):
            with suppress(StoreError):  # The entries wait in Redis.
                audit.catch_up(self._archive.database, self._store.audit)

    def reread(self) -> None:
        """From the database, or while that is away, from the copy in Redis."""
        try:
            users = self._archive.people.all()
        except ArchiveError as error:
            if not self._is_using_copy:
                logger.warning("the accounts stay as they were last read, because %s", error)
            self._is_using_copy = True
            with suppress(StoreError):
                self._take(self._store.sessions.users())
        else:
            self._is_using_copy = False
            self._take(users)
            with suppress(StoreError):
                self._store.sessions.keep_users(users)

    def _take(self, users: list[User] | None) -> None:
        if users is not None and users != self._users:
            self._by_name = {name_key(user.name): user for user in users}
            self._by_stamp = {user.stamp: user for user in users}
            self._users = users
