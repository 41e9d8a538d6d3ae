"""Cameras as GeoJSON (RFC 7946), with flat properties, which is what GIS programs can style by."""

from collections.abc import Iterable
from typing import Any

from pydantic_core import to_json

from fogline.alerts.condition import Condition
from fogline.cameras.camera import Camera

MEDIA_TYPE = "application/geo+json"
_OF_CONDITION = ("state", "sight", "view", "visibility_m", "sees_to_m")
_OF_READING = ("time", "grade", "level")
_OF_ALERT = ("id", "severity", "severity_number", "advice", "confirmed", "raised_at")


def feature(camera: Camera, seen: Condition) -> bytes:
    reading, alert = seen.reading, seen.alert
    properties: dict[str, Any] = {
        "camera": camera.id,
        **{name: getattr(camera, name) for name in ("name", "route", "km")},
        **{name: getattr(seen, name) for name in _OF_CONDITION},
        **{name: reading and getattr(reading, name) for name in _OF_READING},
        **{f"alert_{name}": alert and getattr(alert, name) for name in _OF_ALERT},
    }
    position = [camera.longitude, camera.latitude]
    geometry = None if None in position else {"type": "Point", "coordinates": position}
    return to_json({"type": "Feature", "id": camera.id, "geometry": geometry, "properties": properties})


def collection(features: Iterable[bytes]) -> bytes:
    return b'{"type":"FeatureCollection","features":[' + b",".join(features) + b"]}"
