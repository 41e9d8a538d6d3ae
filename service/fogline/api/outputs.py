"""Alerts as CAP, and cameras as GeoJSON."""

from datetime import datetime, timedelta
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response

from fogline.alerts.condition import condition
from fogline.alerts.place import PlacedEvent
from fogline.api.context import TheService
from fogline.api.problems import documented
from fogline.archive import events
from fogline.outputs.formats import atom, cap, geojson
from fogline.runtime.clock import utc_now
from fogline.runtime.errors import NotFoundError
from fogline.store.store import Store

router = APIRouter(prefix="/v1", tags=["outputs"], responses=documented(503))

_CANCELS_STAY = timedelta(hours=1)


def _giving(media_type: str, *problems: int) -> dict[str, Any]:
    success: dict[int | str, dict[str, Any]] = {200: {"content": {media_type: {}}}}
    return {"response_class": Response, "responses": success | documented(*problems)}


@router.get("/alerts/{alert_id}/cap", **_giving(cap.MEDIA_TYPE, 404))
def alert_as_cap(
    alert_id: str,
    service: TheService,
    sequence: Annotated[int | None, Query(ge=1, description="By default, the latest event.")] = None,
) -> Response:
    """One event of an alert, as a CAP 1.2 message."""
    store = service.store
    # An alert that is still in force may have outlived its events in the capped stream.
    life = store.history.alert_events(alert_id) or [each for each in _in_force(store) if each.id == alert_id]
    if not life or (sequence and sequence < life[0].sequence):
        with service.archive.database.reading() as connection:
            life = [*events.of_alert(connection, alert_id)]
    if not (wanted := [event for event in life if sequence in (None, event.sequence)]):
        raise NotFoundError("there is no such alert or event")
    message = cap.alert(wanted[-1], life, service.settings)
    return Response(message, media_type=cap.MEDIA_TYPE)


@router.get("/alerts.atom", **_giving(atom.MEDIA_TYPE))
def alerts_as_feed(request: Request, service: TheService) -> Response:
    """Links to the CAP message of each alert that is in force, or was cleared in the last hour."""
    store, now = service.store, utc_now()
    # In this order, an alert that clears in between is listed as cleared, not left out.
    latest = {event.id: event for event in [*_in_force(store), *_cleared_since(store, now - _CANCELS_STAY)]}
    site = service.settings.public_url or str(request.base_url).rstrip("/")
    text = atom.atom(list(latest.values()), service.settings, site, now)
    return Response(text, media_type=atom.MEDIA_TYPE)


@router.get("/cameras.geojson", **_giving(geojson.MEDIA_TYPE))
def cameras_as_geojson(service: TheService) -> Response:
    """Every camera, with its state, its current reading and its alert."""
    now, policy = utc_now(), service.settings.alerts
    conditions = (
        (camera, condition(camera, status, now, policy)) for camera, status in service.store.cameras()
    )
    features = (geojson.feature(camera, seen) for camera, seen in conditions)
    return Response(geojson.collection(features), media_type=geojson.MEDIA_TYPE)


def _in_force(store: Store) -> list[PlacedEvent]:
    """As last published, since a CAP message must not change under its identifier."""
    statuses = store.statuses.alerting().values()
    return store.history.last_published([status.watch.alert for status in statuses if status.watch.alert])


def _cleared_since(store: Store, time: datetime) -> list[PlacedEvent]:
    position, cleared = f"{round(time.timestamp() * 1000)}-0", []
    while page := store.history.after({"alert": position}):
        events = (store.history.parse_event(entry.data) for entry in page)
        cleared += [event for event in events if event.kind == "cleared"]
        position = page[-1].position
    return cleared
