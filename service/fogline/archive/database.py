"""The database, SQLite or PostgreSQL: connections, migrations, and failures as ArchiveErrors."""

import fcntl
import os
import sqlite3
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any, Self

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from fogline.config.settings import Settings
from fogline.runtime.clock import from_ms, to_ms
from fogline.runtime.errors import ArchiveError, ConflictError, SettingsError

SQLITE_FILE = "archive.sqlite"
_MIGRATIONS = Path(__file__).with_name("migrations")
_LOCK = 0x666F676C  # Any number that no other program on the database locks.
_TIMEOUT_S = 4
_BUSY_TIMEOUT_S = 30
_SILENT = "it does not answer in time"
# Readiness needs no key and libpq's own words name the host and the user, so only these are passed on.
_CAUSES = {
    "authentication failed": "it refuses the user name or the password",
    "does not exist": "it has no such database, user or table",
    "permission denied": "its user may not make or change the tables",
    "refused": "connection refused",
    "timeout": _SILENT,
    "resolve host": "its host name is unknown",
    "starting up": "it is still starting",
    "read-only": "it takes no writes",
    "No space left": "its disk is full",
    "certificate": "its certificate is not trusted, or is for another name",
}

type Connection = sa.Connection  # For code outside the archive, which only passes one on.
metadata = sa.MetaData(
    naming_convention={"pk": "pk_%(table_name)s", "ix": "ix_%(table_name)s_%(column_0_N_name)s"}
)
# SQLite numbers rows by itself only in a column that is declared INTEGER, which there has 64 bits.
Serial = sa.BigInteger().with_variant(sa.Integer, "sqlite")


class UtcTime(sa.TypeDecorator[datetime]):
    """Milliseconds since 1970, which both databases store and compare alike."""

    impl = sa.BigInteger
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: sa.Dialect) -> int | None:
        return None if value is None else to_ms(value)

    def process_result_value(self, value: int | None, dialect: sa.Dialect) -> datetime | None:
        return None if value is None else from_ms(value)


def upsert(connection: sa.Connection, table: sa.Table) -> postgresql.Insert | sqlite.Insert:
    """An INSERT that has `on_conflict_do_update` and `on_conflict_do_nothing`."""
    return sqlite.insert(table) if connection.dialect.name == "sqlite" else postgresql.insert(table)


def put(connection: sa.Connection, table: sa.Table, rows: Sequence[Mapping[str, Any]]) -> None:
    """Adds the rows, or sets the given columns of those that are there."""
    if rows:
        insert = upsert(connection, table)
        changes = {name: insert.excluded[name] for name in rows[0] if not table.c[name].primary_key}
        connection.execute(insert.on_conflict_do_update(index_elements=table.primary_key, set_=changes), rows)


class Database:
    """It connects and migrates at first use, so the service starts and alerts while its database is away."""

    def __init__(self, location: Path | str, is_scratch: bool = False) -> None:
        """A scratch file has no journal, and is of no use unless it is finished."""
        self.file = location if isinstance(location, Path) else None
        self._engine = (
            _open_sqlite(location, is_scratch) if isinstance(location, Path) else _open_postgresql(location)
        )
        self._is_migrated = self._is_silent = False
        self._probing = threading.Lock()

    @classmethod
    def of(cls, settings: Settings) -> Self:
        url = settings.database_url
        return cls(url.get_secret_value() if url else settings.data_dir / SQLITE_FILE)

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        """Every query sees the database as it was at the first."""
        self.migrate()
        with self._transaction(writes=False) as connection:
            yield connection

    @contextmanager
    def writing(self, exclusive: bool = False) -> Iterator[sa.Connection]:
        """One transaction, on disk when the block ends and undone if it raises. Exclusive ones take turns."""
        self.migrate()
        with self._transaction(writes=True) as connection:
            if exclusive:
                _take_turn(connection)
            yield connection

    @contextmanager
    def at_revision(self, revision: str | None) -> Iterator[sa.Connection]:
        """For filling a new database from a backup, which the next use then migrates."""
        _require_known(revision, "the backup")
        with self._first_use(), self._transaction(writes=True) as connection:
            _upgrade(connection, revision or "head")
            if revision_of(connection) != revision:
                raise ConflictError("a newer fogline has used this database; restore to a new one")
            yield connection

    def migrate(self) -> None:
        if self._is_migrated:
            return
        with self._first_use():
            with self._transaction(writes=False) as connection:
                found = revision_of(connection)
            if found != _require_known(found, "the archive"):
                with self._transaction(writes=True) as connection:
                    _upgrade(connection, "head")
        self._is_migrated = True

    @contextmanager
    def _first_use(self) -> Iterator[None]:
        """Makes SQLite's file private. Two who set a new file's journal at once would not wait, but fail."""
        with ExitStack() as stack:
            if self.file:
                try:
                    self.file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                    stack.callback(os.close, folder := os.open(self.file.parent, os.O_RDONLY))
                    fcntl.flock(folder, fcntl.LOCK_EX)
                    self.file.touch(0o600)
                except OSError as error:
                    raise ArchiveError(
                        f"the archive cannot be made in the data folder: {error.strerror}"
                    ) from None
            yield

    def _connect(self) -> sa.Connection:
        """While it is silent only one caller waits for it, or waiting would take all of the API's threads."""
        if (is_probe := self._is_silent) and not self._probing.acquire(blocking=False):
            raise ArchiveError(f"the archive is unavailable: {_SILENT}")
        try:
            connection = self._engine.connect()
        except (sa.exc.DBAPIError, sa.exc.TimeoutError) as error:
            self._is_silent = _cause(error) == _SILENT
            raise
        finally:
            if is_probe:
                self._probing.release()
        self._is_silent = False
        return connection

    @contextmanager
    def _transaction(self, writes: bool) -> Iterator[sa.Connection]:
        try:
            with self._connect() as connection:
                if self.file:  # A writer that took its lock late would fail at once, where this one waits.
                    connection.exec_driver_sql("BEGIN IMMEDIATE" if writes else "BEGIN")
                elif not writes:
                    connection.execution_options(isolation_level="REPEATABLE READ")
                yield connection
                connection.commit()
        except sa.exc.IntegrityError:
            raise
        except (sa.exc.DBAPIError, sa.exc.TimeoutError) as error:
            raise ArchiveError(f"the archive is unavailable: {_cause(error)}") from error


def revision_of(connection: sa.Connection) -> str | None:
    if not sa.inspect(connection).has_table("alembic_version"):
        return None
    revision: str | None = connection.scalar(sa.text("SELECT version_num FROM alembic_version"))
    return revision


def _require_known(revision: str | None, holder: str) -> str:
    """Gives the newest revision."""
    known = sorted(path.name.partition("_")[0] for path in _MIGRATIONS.glob("versions/[0-9]*.py"))
    if revision and revision not in known:
        raise ArchiveError(
            f"{holder} is at revision {revision}, from a newer fogline; this one reads up to {known[-1]}"
        )
    return known[-1]


def _take_turn(connection: sa.Connection, may_idle: str = "60s") -> None:
    """SQLite has one writer in any case. A process that freezes in its turn loses it."""
    if connection.dialect.name == "postgresql":
        limit = sa.func.set_config("idle_in_transaction_session_timeout", may_idle, True)
        connection.execute(sa.select(limit, sa.func.pg_advisory_xact_lock(_LOCK)))


def _upgrade(connection: sa.Connection, revision: str) -> None:
    """In one transaction and under a lock, so a second API waits and then finds nothing to do."""
    from alembic import command  # Slow to import, and seldom needed.
    from alembic.config import Config

    _take_turn(connection, may_idle="0")
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
    with _ALEMBIC:
        command.upgrade(config, revision)


_ALEMBIC = threading.Lock()  # Alembic keeps its context in module globals.


def _open_sqlite(file: Path, is_scratch: bool) -> sa.Engine:
    options = {"timeout": _BUSY_TIMEOUT_S, "isolation_level": None}
    url = sa.URL.create("sqlite", database=str(file))
    engine = sa.create_engine(url, connect_args=options, max_overflow=-1, hide_parameters=True)

    @sa.event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: Any) -> None:
        connection.execute(f"PRAGMA journal_mode = {'OFF' if is_scratch else 'WAL'}")
        connection.execute("PRAGMA synchronous = FULL")
        connection.execute("PRAGMA journal_size_limit = 67108864")

    return engine


def _open_postgresql(text: str) -> sa.Engine:
    try:
        url = sa.make_url(text)
        if url.get_backend_name() not in ("postgresql", "postgres"):
            raise ValueError
    except sa.exc.ArgumentError, ValueError:
        raise SettingsError(
            "database_url is not a postgresql://USER:PASSWORD@HOST/NAME URL; percent-encode its password"
        ) from None
    timeouts = {"connect_timeout": str(_TIMEOUT_S), "tcp_user_timeout": "10000", "keepalives_idle": "10"}
    url = url.set(drivername="postgresql+psycopg", query=timeouts | dict(url.query))
    return sa.create_engine(url, pool_pre_ping=True, pool_timeout=_TIMEOUT_S, hide_parameters=True)


def _cause(error: sa.exc.DBAPIError | sa.exc.TimeoutError) -> str:
    if isinstance(error, sa.exc.TimeoutError):
        return _SILENT
    if isinstance(error.orig, sqlite3.Error):
        return str(error.orig)
    known = (cause for words, cause in _CAUSES.items() if words in str(error.orig))
    lost = isinstance(error, sa.exc.OperationalError)
    return next(known, "the connection was lost" if lost else type(error.orig).__name__)
