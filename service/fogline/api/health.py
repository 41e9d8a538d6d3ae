"""Liveness and readiness."""

from typing import Literal

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field

from fogline.api.context import TheService
from fogline.store.embedded import DISK_FULL
from fogline_models.errors import FoglineError

router = APIRouter(tags=["health"])

_LATE_S = 60


class Health(BaseModel):
    status: Literal["ok"] = "ok"


class Readiness(BaseModel):
    ready: bool
    problems: list[str] = Field(description="Why it is not ready.")
    warnings: list[str]
    workers: int
    model: str
    variants: dict[str, str] = Field(description="Where, and at what precision, each network runs.")


@router.get("/healthz")
async def health() -> Health:
    """The process is alive."""
    return Health()


@router.get("/readyz", responses={503: {"model": Readiness, "description": "Redis takes no writes."}})
def readiness(service: TheService, response: Response) -> Readiness:
    """Having no worker is only a warning: the API must stay reachable, to say that its cameras are stale."""
    store, housekeeping = service.store, service.housekeeping
    problems, warnings, workers = [], [], 0
    try:
        store.check_format()
        workers = len(store.fleet.members()[0])
        warnings = housekeeping.warnings() + ([] if workers else ["no worker is running"])
        warnings += service.archive.warnings()
        if late := sum(store.deliveries.delay_s(name) > _LATE_S for name in service.settings.webhooks):
            warnings.append(f"webhooks that are over {_LATE_S} s behind: {late}; see the log")
        if DISK_FULL in warnings:  # The probe's few bytes may still fit where an alert would not.
            warnings.remove(DISK_FULL)
            problems.append(DISK_FULL)
        if not housekeeping.has_loaded:
            problems.append("the camera list is not in Redis yet")
    except FoglineError as error:
        problems.append(housekeeping.explain(error))
    if problems:
        response.status_code = 503
        response.headers["Retry-After"] = "2"
    grader = service.uploads.grader
    return Readiness(
        ready=not problems,
        problems=problems,
        warnings=warnings,
        workers=workers,
        model=grader.model,
        variants=grader.variants,
    )
