"""Alerts, present and past, and each camera's history."""

from datetime import datetime, timedelta
from typing import Annotated, Literal, Self
from urllib.parse import quote

from fastapi import APIRouter, Query, Request, Response
from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, TypeAdapter, model_validator

from fogline.alerts.condition import bare_figure_m
from fogline.alerts.events import AlertEvent
from fogline.api.context import Service, TheService
from fogline.api.problems import documented
from fogline.archive import events
from fogline.archive.events import AlertFilter, ArchivedEvent, Gap, Page
from fogline.archive.sites import MOST_NAMED_CAMERAS, Time
from fogline.archive.spans import Kind, Span
from fogline.cameras.camera import CameraId, Text
from fogline.outputs.formats import spreadsheet
from fogline.runtime.clock import from_ms, utc_now
from fogline.runtime.errors import NotFoundError
from fogline.store.tracks import PastState
from fogline_models.errors import FoglineError
from fogline_models.reading import Level, grade_of, level_of

router = APIRouter(prefix="/v1", responses=documented(503))

_LONGEST = {False: timedelta(days=31), True: timedelta(days=2)}  # By whether it is asked for in full.


class AlertQuery(BaseModel):
    model_config = ConfigDict(extra="forbid")

    active: bool | None = Field(None, description="False adds cleared alerts, as `since` and `until` do.")
    camera: list[CameraId] = Field([], max_length=MOST_NAMED_CAMERAS)
    route: Text | None = None
    since: Time | None = Field(None, description="Leaves out alerts that had ended by then.")
    until: Time | None = Field(None, description="Leaves out alerts that were raised from then on.")
    limit: int = Field(100, ge=1, le=10_000, description="Applies only when cleared alerts are included.")
    page: str | None = Field(None, pattern=r"^[0-9]{1,18}-[0-9]{1,18}$", description="From the Link header.")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.active and (self.since or self.until or self.page):
            raise ValueError("since, until and page ask about the past, so active cannot be true")
        if self.since and self.until and self.since >= self.until:
            raise ValueError("since must be before until")
        return self


class PastReading(BaseModel):
    """A reading or, beyond the last hour, the summary of up to five minutes of them."""

    camera: str
    time: datetime = Field(description="When its first picture was captured.")
    status: Literal["ok", "unusable"]
    reason: str | None
    visibility_m: int | None = Field(description="The least.")
    sees_to_m: int | None
    grade: int | None
    level: Level | None
    typical_m: int | None = Field(description="The median over its time.")
    until: datetime = Field(description="From then until the next one, the camera had no reading.")

    @classmethod
    def of(cls, camera: str, span: Span) -> Self:
        metres = bare_figure_m(span.least_m, span.sees_to_m)
        return cls(
            camera=camera,
            time=from_ms(span.captured_ms or span.start_ms),
            status="unusable" if span.least_m is None else "ok",
            reason=span.detail,
            visibility_m=metres,
            sees_to_m=span.sees_to_m,
            grade=None if metres is None else grade_of(metres),
            level=None if metres is None else level_of(metres),
            typical_m=bare_figure_m(span.typical_m, span.sees_to_m),
            until=from_ms(span.end_ms),
        )


class PastSpan(BaseModel):
    since: datetime
    until: datetime
    kind: Kind = Field(description="Only `clear` means that the road was seen to be above every limit.")
    state: PastState
    detail: str | None
    least_m: int | None
    typical_m: int | None
    sees_to_m: int | None
    readings: int
    model: str | None

    @classmethod
    def of(cls, span: Span) -> Self:
        figures = {
            name: bare_figure_m(getattr(span, name), span.sees_to_m) for name in ("least_m", "typical_m")
        }
        return cls(since=from_ms(span.start_ms), until=from_ms(span.end_ms), **span._asdict() | figures)


class Period(BaseModel):
    model_config = ConfigDict(extra="forbid")

    since: Time
    until: Time | None = Field(None, description="By default, now.")


class HistoryQuery(Period):
    full: bool = Field(False, description="Gives each reading, where the archive still has them all.")


_READINGS, _SPANS = TypeAdapter(list[PastReading]), TypeAdapter(list[PastSpan])


@router.get("/alerts", tags=["alerts"])
def list_alerts(
    query: Annotated[AlertQuery, Query()], request: Request, response: Response, service: TheService
) -> list[AlertEvent]:
    """Each alert's latest event: those in force, worst first, or else past ones too, newest first."""
    if query.active is not False and not (query.since or query.until or query.page):
        return _in_force(query, service)
    wanted = AlertFilter(query.camera, query.route, query.since, query.until)
    page = Page(*map(int, query.page.split("-"))) if query.page else None
    service.archive.follower.take_events(utc_now())
    with service.archive.database.reading() as connection:
        alerts, following = events.latest(connection, wanted, query.limit, page)
    if following:  # Relative, since a proxy may have put the API under another path.
        url = request.url.include_query_params(page=f"{following.newest}-{following.before}")
        response.headers["Link"] = f'<?{url.query}>; rel="next"'
    return alerts


def _in_force(query: AlertQuery, service: Service) -> list[AlertEvent]:
    now, statuses = utc_now(), service.store.statuses.alerting()
    wanted = set(query.camera or statuses)
    if query.route is not None:
        wanted &= {each.id for each in service.store.registry.all().values() if each.route == query.route}
    alerts = [status.alert_at(now) for camera, status in statuses.items() if camera in wanted]
    return sorted(filter(None, alerts), key=lambda alert: alert.below_m)


@router.get("/alerts/{alert_id}/events", tags=["alerts"], responses=documented(404))
def alert_events(alert_id: str, service: TheService) -> list[ArchivedEvent]:
    """All of one alert's events as they were sent, oldest first, with the model and limits of each."""
    service.archive.follower.take_events(utc_now())
    with service.archive.database.reading() as connection:
        if found := events.of_alert(connection, alert_id):
            return found
    raise NotFoundError("there is no alert with this id")


@router.get("/gaps", tags=["records"])
def list_gaps(period: Annotated[Period, Query()], service: TheService) -> list[Gap]:
    """Times from which the archive may lack events or pictures. A camera's own gaps are in its history."""
    service.archive.follower.take_events(utc_now())
    with service.archive.database.reading() as connection:
        return events.gaps_during(connection, period.since, period.until or utc_now())


@router.get(
    "/cameras/{camera_id}/readings",
    tags=["cameras"],
    response_model=list[PastReading],
    responses=documented(404),
)
def past_readings(
    camera_id: str,
    service: TheService,
    since: AwareDatetime | None = None,
    limit: Annotated[int, Query(ge=1, le=10_000)] = 1000,
) -> Response:
    """The newest readings, oldest first. Beyond an hour, each stands for up to five minutes."""
    readings = _past_readings(service, camera_id, since, limit)
    return Response(_READINGS.dump_json(readings), media_type="application/json")


@router.get(
    "/cameras/{camera_id}/readings.csv",
    tags=["outputs"],
    response_class=Response,
    responses={200: {"content": {"text/csv": {}}}} | documented(404),
)
def readings_as_csv(camera_id: str, service: TheService, since: AwareDatetime | None = None) -> Response:
    """All the history that is kept, oldest first."""
    rows = (each.model_dump(mode="json").values() for each in _past_readings(service, camera_id, since, None))
    name = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(camera_id, safe='')}.csv"}
    return Response(spreadsheet.table([PastReading.model_fields, *rows]), headers=name, media_type="text/csv")


def _past_readings(
    service: Service, camera_id: str, since: datetime | None, limit: int | None
) -> list[PastReading]:
    camera = service.store.registry.get(camera_id).id
    return [
        PastReading.of(camera, span)
        for span in service.archive.history.readings(camera, since, limit, utc_now())
    ]


@router.get(
    "/cameras/{camera_id}/history", tags=["cameras"], response_model=list[PastSpan], responses=documented(404)
)
def camera_history(camera_id: str, query: Annotated[HistoryQuery, Query()], service: TheService) -> Response:
    """What the camera saw, and when and why it could not, oldest first."""
    camera, now = service.store.registry.get(camera_id).id, utc_now()
    until = min(query.until or now, now)
    if not timedelta(0) < until - query.since <= _LONGEST[query.full]:
        raise FoglineError(f"since must be before until, by at most {_LONGEST[query.full].days} days")
    found = service.archive.history.spans(camera, query.since, until, query.full, now)
    return Response(_SPANS.dump_json(list(map(PastSpan.of, found))), media_type="application/json")
