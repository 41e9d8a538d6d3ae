"""Alert events as messages of the OASIS Common Alerting Protocol, 1.2.

They may be passed on to the public, so they leave out what operators wrote, and why a camera has failed.
"""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from fogline.alerts.events import ONE_PICTURE, AlertEvent
from fogline.alerts.place import Place, PlacedEvent
from fogline.alerts.status import EXPIRED
from fogline.config.outputs import CapSeverity
from fogline.config.settings import Settings
from fogline.outputs.formats.markup import Node, document

MEDIA_TYPE = "application/cap+xml"
_NAMESPACE = "urn:oasis:names:tc:emergency:cap:1.2"
_MESSAGE_TYPES = {"raised": "Alert", "changed": "Update", "cleared": "Cancel"}
_MOST_REFERENCES = 100  # Beyond the first. A camera that keeps dropping out can make thousands of events.
_MOST_HEADLINE_CHARACTERS = 160
_WITHDRAWN = "The alert has been withdrawn. The road has not been seen to be clear, and fog may remain."


class _Doubt(NamedTuple):
    """How an unconfirmed alert is worded."""

    in_headline: str
    sentence: str  # {} is the visibility.


_DOUBTS = {  # By how the event's reason starts. The reason itself is never quoted.
    ("offline:", "stale:", "unauthorized:", "unusable:", EXPIRED): _Doubt(
        "when last reported", "The camera showed fog, with {}, and cannot see now."
    ),
    ("camera moved; fog confirmed",): _Doubt(
        "(seen by an operator)", "An operator has confirmed fog. The camera's picture suggests {}."
    ),
    ("camera moved",): _Doubt(
        "when last reported", "The camera showed fog, with {}, and has since been turned to another view."
    ),
    (ONE_PICTURE,): _Doubt(
        "(not yet confirmed)", "One picture shows fog, with {}. No second picture has confirmed it yet."
    ),
    ("the view shows fog only",): _Doubt(
        "when last reported", "The camera showed fog, with {}. Its view cannot show whether that has lifted."
    ),
}
_OTHER_DOUBT = _Doubt("(not confirmed)", "The camera has shown fog, with {}. That is not confirmed now.")


def identifier(alert_id: str, sequence: int) -> str:
    return f"{alert_id}_{sequence}"


def alert(event: PlacedEvent, life: Sequence[AlertEvent], settings: Settings) -> bytes:
    """`life` is what is still kept of the alert's events, oldest first."""
    return document(
        "alert",
        _NAMESPACE,
        [
            *_origin(identifier(event.id, event.sequence), event.time, settings),
            ("status", "Test" if event.simulated else "Actual"),
            ("msgType", _MESSAGE_TYPES[event.kind]),
            ("scope", "Public"),
            ("note", "The camera and the fog are simulated." if event.simulated else None),
            ("references", _references(event, life, settings.cap.sender)),
            ("incidents", event.id),
            ("info", _info(event, settings)),
        ],
    )


def trial(message_id: str, now: datetime, settings: Settings) -> bytes:
    rest = [("status", "Test"), ("msgType", "Alert"), ("scope", "Public"), ("note", "A test of the webhook.")]
    return document("alert", _NAMESPACE, [*_origin(message_id, now, settings), *rest])


def headline(event: PlacedEvent) -> str:
    if event.kind == "cleared":
        news = "Fog has lifted" if event.confirmed else "Fog alert withdrawn, visibility unknown"
    else:
        news = f"Fog, visibility under {event.below_m} m"
        news += "" if event.confirmed else f" {_doubt(event).in_headline}"
    mark = "SIMULATED: " if event.simulated else ""
    return f"{mark}{news}: {_area(event)}"[:_MOST_HEADLINE_CHARACTERS]


def description(event: AlertEvent) -> str:
    if event.kind == "cleared":
        # With no figure, which could be farther than the camera can see.
        return "The camera no longer shows fog." if event.confirmed else _WITHDRAWN
    figure = f"of about {event.visibility_m}" if _is_under_limit(event) else f"under {event.below_m}"
    visibility = f"a visibility {figure} m"
    if not event.confirmed:
        return _doubt(event).sentence.format(visibility)
    if _is_under_limit(event):
        return f"The camera shows fog, with {visibility}."
    return f"The camera showed fog, with {visibility}. The alert stands until the view stays well above that."


def _is_under_limit(event: AlertEvent) -> bool:
    """An alert is eased slowly, so the last visibility seen may not be the fog's."""
    return event.visibility_m < event.below_m


def _doubt(event: AlertEvent) -> _Doubt:
    reason = event.reason or ""
    return next((doubt for starts, doubt in _DOUBTS.items() if reason.startswith(starts)), _OTHER_DOUBT)


def _origin(message_id: str, sent: datetime, settings: Settings) -> list[Node]:
    return [("identifier", message_id), ("sender", settings.cap.sender), ("sent", _time(sent))]


def _references(event: AlertEvent, life: Sequence[AlertEvent], sender: str) -> str | None:
    """Not only the last message: a reader of the feed may have missed that one."""
    if event.sequence == 1:
        return None
    updates = [(each.sequence, each.time) for each in life if 1 < each.sequence < event.sequence]
    earlier = [(1, event.raised_at), *updates[-_MOST_REFERENCES:]]
    return " ".join(f"{sender},{identifier(event.id, sequence)},{_time(time)}" for sequence, time in earlier)


def _info(event: PlacedEvent, settings: Settings) -> list[Node]:
    """With no `expires`, because an alert lasts until it is cancelled."""
    in_force = event.kind != "cleared"
    if in_force:
        response = "Execute" if event.advice else "Monitor"
        urgency, certainty = (
            "Immediate",
            "Observed" if event.confirmed and _is_under_limit(event) else "Likely",
        )
    elif event.confirmed:
        response, urgency, certainty = "AllClear", "Past", "Observed"
    else:
        response, urgency, certainty = "Monitor", "Unknown", "Unknown"
    parameters = {
        "camera": event.camera,
        "severity": event.severity,
        "visibility_m": str(event.visibility_m) if in_force and _is_under_limit(event) else None,
        "confirmed": str(event.confirmed).lower(),
    }
    return [
        ("language", "en"),
        ("category", "Met"),
        ("category", "Transport"),
        ("event", "Fog"),
        ("responseType", response),
        ("urgency", urgency),
        ("severity", _severity(event, settings)),
        ("certainty", certainty),
        ("onset", _time(event.raised_at)),
        ("senderName", settings.cap.sender_name),
        ("headline", headline(event)),
        ("description", description(event)),
        ("instruction", event.advice if in_force else None),
        *(_parameter(name, value) for name, value in parameters.items() if value),
        ("area", [("areaDesc", _area(event)), ("circle", _circle(event.place, settings.cap.radius_km))]),
    ]


def _parameter(name: str, value: str) -> Node:
    return "parameter", [("valueName", name), ("value", value)]


def _severity(event: AlertEvent, settings: Settings) -> CapSeverity:
    if chosen := settings.cap.severities.get(event.severity):
        return chosen
    densest = settings.alerts.severity_number(len(settings.alerts.steps))
    if event.severity_number >= max(densest, 3):
        return "Extreme"
    return "Moderate" if event.severity_number == 1 else "Severe"


def _area(event: PlacedEvent) -> str:
    place = event.place or Place()
    along = [place.route, None if place.km is None else f"km {place.km:.8g}"]
    return ", ".join(filter(None, [" ".join(filter(None, along)), place.name or event.camera]))


def _circle(place: Place | None, radius_km: float) -> str | None:
    if place is None or place.latitude is None or place.longitude is None:
        return None
    return f"{place.latitude:.6f},{place.longitude:.6f} {radius_km:g}"


def _time(time: datetime) -> str:
    """CAP has whole seconds, and writes UTC as -00:00."""
    return f"{time.astimezone(UTC):%Y-%m-%dT%H:%M:%S}-00:00"
