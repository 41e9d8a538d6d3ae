"""An Atom feed of CAP messages, which is how alert hubs poll a source."""

import uuid
from collections.abc import Sequence
from datetime import datetime

from fogline.alerts.place import PlacedEvent
from fogline.config.settings import Settings
from fogline.outputs.formats import cap
from fogline.outputs.formats.markup import Node, document

MEDIA_TYPE = "application/atom+xml"


def atom(events: Sequence[PlacedEvent], settings: Settings, site: str, now: datetime) -> bytes:
    newest_first = sorted(events, key=lambda event: event.time, reverse=True)
    return document(
        "feed",
        "http://www.w3.org/2005/Atom",
        [
            ("id", _urn(settings.cap.sender)),
            ("title", "Fog alerts"),
            ("updated", now.isoformat()),
            ("author", [("name", settings.cap.sender_name or settings.cap.sender)]),
            ("link", {"rel": "self", "href": f"{site}/v1/alerts.atom"}),
            *(("entry", _entry(event, site)) for event in newest_first),
        ],
    )


def _entry(event: PlacedEvent, site: str) -> list[Node]:
    """Each message has an id and an address of its own, because hubs fetch only what is new to them."""
    address = f"{site}/v1/alerts/{event.id}/cap?sequence={event.sequence}"
    return [
        ("id", _urn(cap.identifier(event.id, event.sequence))),
        ("title", cap.headline(event)),
        ("updated", event.time.isoformat()),
        ("summary", cap.description(event)),
        ("link", {"rel": "alternate", "type": cap.MEDIA_TYPE, "href": address}),
    ]


def _urn(name: str) -> str:
    return uuid.uuid5(uuid.NAMESPACE_URL, f"fogline:{name}").urn
