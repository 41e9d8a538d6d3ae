"""The changes from the camera files that are waiting, and an admin's word on a large loss."""

import logging

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field

from fogline.api.callers import TheCaller
from fogline.api.context import TheService
from fogline.api.problems import documented
from fogline.cameras.camera import Text

logger = logging.getLogger(__name__)

router = APIRouter(prefix="/v1/camera-list", tags=["cameras"], responses=documented(503))


class WaitingChanges(BaseModel):
    """All these cameras are still watched."""

    missing: list[str] = Field(description="A file has lost these at once. They wait for an admin.")
    leaving: list[str] = Field(description="A file removes or stops these. They wait for alerts to end.")


class Acceptance(BaseModel):
    model_config = ConfigDict(extra="forbid")

    missing: int = Field(ge=1, description="How many cameras you saw missing, and mean to remove.")
    reason: Text | None = Field(None, description="For the audit trail.")


@router.get("")
def waiting_changes(service: TheService) -> WaitingChanges:
    registry = service.store.registry
    return WaitingChanges(missing=registry.missing(), leaving=list(registry.leaving()))


@router.post("/accept", responses=documented(409))
def accept_loss(acceptance: Acceptance, service: TheService, caller: TheCaller) -> WaitingChanges:
    """Remove the missing cameras. One that has an alert stays until the alert ends."""
    service.store.registry.accept_loss(acceptance.missing, caller.actor(), acceptance.reason)
    logger.info("an admin has accepted the loss of cameras from the camera files: %d", acceptance.missing)
    return waiting_changes(service)
