"""Operators' verdicts on readings, each with the picture that was judged. Nothing here expires."""

from datetime import datetime
from typing import Literal

import sqlalchemy as sa
from pydantic import BaseModel, Field

from fogline.alerts.events import Via
from fogline.archive import audit
from fogline.archive.database import Database, put, upsert
from fogline.archive.tables import corrections
from fogline.runtime.errors import ConflictError, NotFoundError
from fogline.store.audit import Actor, AuditEntry
from fogline.store.handover import Handover
from fogline_models.media.regions import Framing
from fogline_models.reading import Reading

MAX_CORRECTIONS = 5000


class Correction(BaseModel):
    id: str = Field(description="The same for the same camera and picture.")
    camera: str
    time: datetime = Field(description="When the picture was captured.")
    reading: Reading | None = Field(description="What the operator was shown for this picture.")
    framing: Framing | None = Field(None, description="The camera's region and masks when it was made.")
    verdict: Literal["confirmed", "corrected"]
    visibility_m: int | None = Field(description="Null where the operator gave only a grade.")
    grade: int
    by: str | None
    via: Via | None = Field(
        None, description="With `password` or `proxy`, `by` was signed in, not just claimed."
    )
    note: str | None
    made_at: datetime


class Corrections:
    def __init__(self, database: Database, handover: Handover) -> None:
        self._database, self._handover = database, handover
        self._has_older = False

    def take_older(self) -> None:
        """Moves in those that 0.2.0 kept in Redis."""
        for text, jpeg in self._handover.older_corrections():
            with self._database.writing() as connection:
                row = _row(Correction.model_validate_json(text), jpeg)
                connection.execute(upsert(connection, corrections).on_conflict_do_nothing(), row)
        self._has_older = True

    def add(self, correction: Correction, jpeg: bytes, actor: Actor) -> None:
        """Replaces an earlier verdict on the same picture. When full it refuses, and drops no other."""
        with self._whole().writing(exclusive=True) as connection:
            others = sa.select(sa.func.count()).where(corrections.c.id != correction.id)
            if connection.execute(others).scalar_one() >= MAX_CORRECTIONS:
                raise ConflictError(
                    f"the limit of {MAX_CORRECTIONS} corrections has been reached: export and remove them"
                )
            put(connection, corrections, [_row(correction, jpeg)])
            audit.add(connection, _describe("correction.add", correction, actor, correction.note))

    def all(self) -> list[Correction]:
        """The last one made is first."""
        query = sa.select(corrections.c.data).order_by(corrections.c.made_at.desc(), corrections.c.id.desc())
        with self._whole().reading() as connection:
            return list(map(Correction.model_validate_json, connection.scalars(query)))

    def picture(self, correction_id: str) -> bytes | None:
        with self._whole().reading() as connection:
            jpeg: bytes | None = connection.scalar(
                sa.select(corrections.c.jpeg).where(_has_id(correction_id))
            )
        return jpeg

    def remove(self, correction_id: str, actor: Actor, why: str | None) -> None:
        if not self._remove(_has_id(correction_id), actor, why):
            raise NotFoundError("there is no correction with this id")

    def remove_until(self, time: datetime, actor: Actor, why: str | None) -> None:
        self._remove(corrections.c.made_at <= time, actor, why)

    def _remove(self, which: sa.ColumnElement[bool], actor: Actor, why: str | None) -> bool:
        """Whether there were any."""
        with self._whole().writing() as connection:
            texts = connection.scalars(corrections.delete().where(which).returning(corrections.c.data)).all()
            if removed := list(map(Correction.model_validate_json, texts)):
                audit.add(connection, *(_describe("correction.remove", each, actor, why) for each in removed))
        return bool(removed)

    def _whole(self) -> Database:
        if not self._has_older:
            self.take_older()
        return self._database


def _describe(action: str, correction: Correction, actor: Actor, why: str | None) -> AuditEntry:
    details = correction.model_dump(mode="json", include={"time", "verdict", "visibility_m", "grade"})
    return actor.did(action, correction.id, camera=correction.camera, why=why, details=details)


def _row(correction: Correction, jpeg: bytes) -> dict[str, object]:
    return {
        "id": correction.id,
        "made_at": correction.made_at,
        "data": correction.model_dump_json(),
        "jpeg": jpeg,
    }


def _has_id(correction_id: str) -> sa.ColumnElement[bool]:
    """PostgreSQL refuses text with a NUL in it."""
    return corrections.c.id == correction_id if correction_id.isprintable() else sa.false()
