"""Evidence of a place and time, and the holds that keep it from expiring."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field

from fogline.api.callers import TheCaller
from fogline.api.context import TheService
from fogline.api.corrections import Zip
from fogline.api.problems import documented
from fogline.archive import audit, holds
from fogline.archive.holds import Hold
from fogline.archive.sites import Scope
from fogline.cameras.camera import Text
from fogline.outputs.records.evidence import Evidence
from fogline.runtime.clock import utc_now, zone_named

router = APIRouter(prefix="/v1", tags=["records"], responses=documented(503))


class EvidenceQuery(Scope):
    timezone: Text = Field("UTC", description="For the times in the ZIP, such as Europe/Vienna.")


class HoldRequest(Scope):
    reason: Text = Field(min_length=1)


@router.get("/evidence.zip", response_class=Zip, status_code=200, responses=documented(404))
def export_evidence(query: Annotated[EvidenceQuery, Query()], service: TheService) -> Zip:
    """What cameras saw, what was advised and who acted: a printable timeline, CSV, pictures and checksums."""
    evidence = Evidence(
        service.archive, query, zone_named(query.timezone), service.settings.alerts, utc_now()
    )
    return Zip(evidence.zip(), headers={"Content-Disposition": f'attachment; filename="{evidence.name}"'})


@router.post("/holds", status_code=201, responses=documented(404))
def add_hold(request: HoldRequest, service: TheService, caller: TheCaller) -> Hold:
    """Keep the events, readings and pictures of a place and time until the hold is released."""
    service.archive.follower.take_site_changes(utc_now())
    with service.archive.database.writing(exclusive=True) as connection:
        hold = holds.add(connection, request, request.reason)
        audit.add(
            connection, caller.actor().did("hold.add", hold.id, why=hold.reason, details=_details(hold))
        )
    return hold


@router.get("/holds")
def list_holds(service: TheService) -> list[Hold]:
    """The last one made is first."""
    with service.archive.database.reading() as connection:
        return holds.read(connection)


@router.delete("/holds/{hold_id}", status_code=204, responses=documented(404))
def release_hold(hold_id: str, service: TheService, caller: TheCaller, reason: Text | None = None) -> None:
    """What it kept beyond its retention goes within the hour."""
    with service.archive.database.writing(exclusive=True) as connection:
        hold = holds.release(connection, hold_id)
        audit.add(connection, caller.actor().did("hold.remove", hold.id, why=reason, details=_details(hold)))


def _details(hold: Hold) -> dict[str, object]:
    return hold.model_dump(mode="json", include={"cameras", "since", "until"})
