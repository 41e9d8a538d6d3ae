"""Confirming or correcting a reading, and exporting the verdicts as labels."""

import hashlib
from datetime import UTC
from typing import Annotated, Self

from fastapi import APIRouter, Query
from fastapi.responses import StreamingResponse
from pydantic import AwareDatetime, Base64Bytes, BaseModel, ConfigDict, Field, model_validator

from fogline.api.callers import Caller, TheCaller
from fogline.api.context import Jpeg, TheService
from fogline.api.labels_zip import labels_zip
from fogline.api.problems import documented
from fogline.archive.corrections import Correction
from fogline.cameras.camera import CameraId
from fogline.runtime.clock import utc_now
from fogline.runtime.errors import NotFoundError
from fogline_models.errors import NotAPictureError
from fogline_models.frame import Frame
from fogline_models.media.regions import Framing
from fogline_models.reading import GRADE_CUTS_M, Reading, grade_of

router = APIRouter(prefix="/v1/corrections", tags=["corrections"], responses=documented(503))

_JPEG_START = b"\xff\xd8\xff"
Line = Annotated[str, Field(max_length=300, pattern=r"^[^\x00-\x1f]*$")]


class CorrectionRequest(BaseModel):
    """With neither `visibility_m` nor `grade`, it confirms the reading."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    camera: CameraId
    time: AwareDatetime = Field(description="When the picture was captured.")
    # The camera's snapshot may have been renewed since the operator saw it, so it cannot be looked up.
    jpeg: Base64Bytes = Field(description="The snapshot that was judged.")
    reading: Reading | None = Field(None, description="The Fogline-Reading header that came with it.")
    visibility_m: int | None = Field(None, ge=1, le=100_000)
    grade: int | None = Field(None, ge=1, le=len(GRADE_CUTS_M) + 1)
    by: Line | None = Field(None, description="Only a claim. Ignored for a signed-in person.")
    note: Line | None = None

    @model_validator(mode="after")
    def _gives_one_label(self) -> Self:
        if not 1970 < self.time.year < 3000:
            raise ValueError("time is not when a picture was captured")
        if self.visibility_m and self.grade:
            raise ValueError("give visibility_m or grade, not both")
        if self.visibility_m or self.grade:
            return self
        if not self.reading or self.reading.status != "ok" or (self.reading.visibility_m or 0) < 1:
            raise ValueError("there is no figure to confirm: give visibility_m or grade")
        if self.reading.sees_to_m:  # The operator was shown "at least", not the figure beyond it.
            raise ValueError("the view is too short to confirm its figure: give visibility_m or grade")
        return self

    def correction(self, framing: Framing, caller: Caller) -> Correction:
        is_confirmed = not (self.visibility_m or self.grade)
        metres = self.reading.visibility_m if self.reading and is_confirmed else self.visibility_m
        return Correction(
            id=hashlib.sha256(f"{self.camera}/".encode() + self.jpeg).hexdigest()[:24],
            camera=self.camera,
            time=self.time.astimezone(UTC),
            reading=self.reading,
            framing=framing,
            verdict="confirmed" if is_confirmed else "corrected",
            visibility_m=metres,
            grade=self.grade or grade_of(metres or 0),
            by=caller.sign(self.by),
            via=caller.via,
            note=self.note,
            made_at=utc_now(),
        )


class Zip(StreamingResponse):
    media_type = "application/zip"


@router.post("", status_code=201, responses=documented(404, 409, 415))
def add_correction(verdict: CorrectionRequest, service: TheService, caller: TheCaller) -> Correction:
    """Confirm or correct a picture's reading. A second verdict on the same picture replaces the first."""
    camera = service.store.registry.get(verdict.camera)
    if not verdict.jpeg.startswith(_JPEG_START):
        raise NotAPictureError("the picture is not a JPEG")
    Frame.from_bytes(verdict.jpeg)
    correction = verdict.correction(Framing(camera.roi, camera.masks), caller)
    service.archive.corrections.add(correction, verdict.jpeg, caller.actor(verdict.by))
    return correction


@router.get("")
def list_corrections(service: TheService) -> list[Correction]:
    """The last one made is first."""
    return service.archive.corrections.all()


@router.get(".zip", response_class=Zip, status_code=200)
def export_corrections(service: TheService) -> Zip:
    """labels.csv and its pictures, for `fogline train`, `calibrate` and `evaluate`. It removes nothing."""
    corrections = service.archive.corrections
    name = f"fogline-corrections-{utc_now():%Y%m%dT%H%M%SZ}.zip"
    return Zip(
        labels_zip(corrections.all(), corrections.picture, service.store.registry.all()),
        headers={"Content-Disposition": f'attachment; filename="{name}"'},
    )


@router.get("/{correction_id}/picture", response_class=Jpeg, status_code=200, responses=documented(404))
def correction_picture(correction_id: str, service: TheService) -> Jpeg:
    if (jpeg := service.archive.corrections.picture(correction_id)) is None:
        raise NotFoundError("there is no correction with this id")
    return Jpeg(jpeg)


@router.delete("/{correction_id}", status_code=204, responses=documented(404))
def remove_correction(
    correction_id: str, service: TheService, caller: TheCaller, reason: Line | None = None
) -> None:
    service.archive.corrections.remove(correction_id, caller.actor(), reason)


@router.delete("", status_code=204)
def remove_corrections(
    service: TheService,
    caller: TheCaller,
    until: Annotated[AwareDatetime, Query(description="The latest `made_at` in your export.")],
    reason: Line | None = None,
) -> None:
    """Make room after an export, sparing whatever has been made since."""
    service.archive.corrections.remove_until(until, caller.actor(), reason)
