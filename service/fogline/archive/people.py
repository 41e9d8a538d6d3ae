"""The accounts. Each change is written together with its audit row."""

import secrets

import sqlalchemy as sa

from fogline.archive import audit
from fogline.archive.database import Database, UtcTime, metadata, upsert
from fogline.config.people import User, check_name, name_key
from fogline.config.settings import Role
from fogline.runtime.clock import utc_now
from fogline.runtime.errors import ConflictError, NotFoundError
from fogline.store.audit import Actor

REREAD_EVERY_S = 0.25  # By each API.

users = sa.Table(
    "users",
    metadata,
    sa.Column("name_key", sa.Text, primary_key=True),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("role", sa.Text, nullable=False),
    sa.Column("password_hash", sa.Text),
    sa.Column("stamp", sa.Text, nullable=False),
    sa.Column("added_at", UtcTime, nullable=False),
)


class People:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> list[User]:
        with self._database.reading() as connection:
            rows = connection.execute(users.select().order_by(users.c.name_key)).mappings()
            return [User.model_validate(dict(row)) for row in rows]

    def get(self, name: str) -> User:
        with self._database.reading() as connection:
            return _find(connection, name)

    def add(self, name: str, role: Role, password_hash: str | None, actor: Actor, why: str | None) -> None:
        user = User(
            name=check_name(name), role=role, password_hash=password_hash, stamp=_stamp(), added_at=utc_now()
        )
        with self._database.writing() as connection:
            insert = upsert(connection, users).values(name_key=name_key(name), **user.model_dump())
            if connection.scalar(insert.on_conflict_do_nothing().returning(users.c.name)) is None:
                raise ConflictError(f"there is already a user named {user.name}")
            audit.add(connection, actor.did("user.add", user.name, why=why, details={"role": role}))

    def set_password(self, name: str, password_hash: str, actor: Actor, why: str | None) -> None:
        with self._database.writing() as connection:
            user = _find(connection, name)
            connection.execute(
                users.update().where(_is(name)).values(password_hash=password_hash, stamp=_stamp())
            )
            audit.add(connection, actor.did("user.password", user.name, why=why))

    def set_role(self, name: str, role: Role, actor: Actor, why: str | None) -> None:
        with self._database.writing() as connection:
            user = _find(connection, name)
            connection.execute(users.update().where(_is(name)).values(role=role, stamp=_stamp()))
            details = {"role": {"from": user.role, "to": role}}
            audit.add(connection, actor.did("user.role", user.name, why=why, details=details))

    def remove(self, name: str, actor: Actor, why: str | None) -> None:
        with self._database.writing() as connection:
            user = _find(connection, name)
            connection.execute(users.delete().where(_is(name)))
            audit.add(connection, actor.did("user.remove", user.name, why=why, details={"role": user.role}))


def _find(connection: sa.Connection, name: str) -> User:
    if (row := connection.execute(users.select().where(_is(name))).mappings().first()) is None:
        raise NotFoundError(f"there is no user named {name}")
    return User.model_validate(dict(row))


def _is(name: str) -> sa.ColumnElement[bool]:
    return users.c.name_key == name_key(check_name(name))


def _stamp() -> str:
    return secrets.token_hex(16)
