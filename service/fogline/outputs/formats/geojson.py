"""Cameras as GeoJSON (RFC 7946), with flat properties, which is what GIS programs can style by."""

from collections.abc import Iterable
from typing import Any

from pydantic_core import to_json

from fogline.alerts.condition import bare_figure_m
from fogline.alerts.events import AlertEvent
from fogline.alerts.status import State
from fogline.cameras.camera import Camera
from fogline_models.reading import Reading

MEDIA_TYPE = "application/geo+json"
_OF_READING = ("time", "visibility_m", "sees_to_m", "grade", "level")
_OF_ALERT = ("id", "severity", "severity_number", "advice", "confirmed", "raised_at")


def feature(camera: Camera, state: State, reading: Reading | None, alert: AlertEvent | None) -> bytes:
    properties: dict[str, Any] = {
        "camera": camera.id,
        **{name: getattr(camera, name) for name in ("name", "route", "km")},
        "state": state,
        **{name: reading and getattr(reading, name) for name in _OF_READING},
        "visibility_m": reading and bare_figure_m(reading.visibility_m, reading.sees_to_m),
        **{f"alert_{name}": alert and getattr(alert, name) for name in _OF_ALERT},
    }
    position = [camera.longitude, camera.latitude]
    geometry = None if None in position else {"type": "Point", "coordinates": position}
    return to_json({"type": "Feature", "id": camera.id, "geometry": geometry, "properties": properties})


def collection(features: Iterable[bytes]) -> bytes:
    return b'{"type":"FeatureCollection","features":[' + b",".join(features) + b"]}"
