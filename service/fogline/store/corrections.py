"""Operators' verdicts on readings, each with the picture that was judged. Nothing here expires."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from fogline.runtime.errors import ConflictError, NotFoundError
from fogline.store import keys
from fogline.store.connection import Redis, reaching_redis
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
    note: str | None
    made_at: datetime


class Corrections:
    def __init__(self, redis: Redis) -> None:
        self._redis = redis

    @reaching_redis()
    def add(self, correction: Correction, jpeg: bytes) -> None:
        """Replaces an earlier verdict on the same picture. When full it refuses, and drops no other."""

        def attempt(pipe: Redis) -> None:
            is_new = not pipe.hexists(keys.CORRECTIONS, correction.id)
            if is_new and pipe.hlen(keys.CORRECTIONS) >= MAX_CORRECTIONS:
                raise ConflictError(
                    f"the limit of {MAX_CORRECTIONS} corrections has been reached: export and remove them"
                )
            pipe.multi()
            pipe.hset(keys.CORRECTIONS, correction.id, correction.model_dump_json())
            pipe.set(keys.correction_picture(correction.id), jpeg)

        self._redis.transaction(attempt, keys.CORRECTIONS)

    @reaching_redis()
    def all(self) -> list[Correction]:
        """The last one made is first."""
        stored = map(Correction.model_validate_json, self._redis.hvals(keys.CORRECTIONS))
        return sorted(stored, key=lambda correction: (correction.made_at, correction.id), reverse=True)

    @reaching_redis()
    def picture(self, correction_id: str) -> bytes | None:
        jpeg: bytes | None = self._redis.get(keys.correction_picture(correction_id))
        return jpeg

    @reaching_redis()
    def remove(self, correction_id: str) -> None:
        with self._redis.pipeline() as pipe:
            _delete(pipe, correction_id)
            if not pipe.execute()[0]:
                raise NotFoundError("there is no correction with this id")

    @reaching_redis()
    def remove_until(self, time: datetime) -> None:
        def attempt(pipe: Redis) -> None:
            old = [correction.id for correction in self.all() if correction.made_at <= time]
            pipe.multi()
            for correction_id in old:
                _delete(pipe, correction_id)

        self._redis.transaction(attempt, keys.CORRECTIONS)


def _delete(pipe: Redis, correction_id: str) -> None:
    pipe.hdel(keys.CORRECTIONS, correction_id)
    pipe.delete(keys.correction_picture(correction_id))
