"""Reads a CSV or GeoJSON list of cameras, under fogline's column names or an agency's."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from fogline.cameras import address
from fogline.cameras.camera import MAX_CAMERAS, MAX_KM, Camera
from fogline_models.errors import describe_invalid
from fogline_models.media.tables import Row, TableError, column_key, read_table, read_text

KM_PER_MILE = 1.609344
# In each, the first column that is not blank is used.
_ID = ("id", "camera_id", "index", "objectid")
_URL = ("url", "streamingVideoURL", "video_url", "currentImageURL", "image_url")
_NAME = ("name", "locationName")
_LATITUDE = ("latitude", "lat")
_LONGITUDE = ("longitude", "lon", "lng")
_MILES = ("postmile", "milepost")
_WORDS = ("reader", "transport", "verify_tls", "paused", "in_service")


@dataclass
class Inventory:
    cameras: dict[str, Camera] = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)


def read_inventory(path: Path) -> Inventory:
    """The good rows, and a message for each bad one. A file with bad rows and no good one is an error."""
    is_json = path.suffix.lower() in (".geojson", ".json")
    rows = _feature_rows(path) if is_json else read_table(path, [_ID, _URL])
    if len(rows) > MAX_CAMERAS:
        raise TableError(f"{path} is over the limit of {MAX_CAMERAS} cameras")
    inventory = Inventory()
    for row in rows:
        try:
            camera = _camera(replace(row, may_hold_secrets=True), path.parent)
            if inventory.cameras.setdefault(camera.id, camera) is not camera:
                raise row.error(f"the id {camera.id!r} is used by an earlier row")
        except TableError as error:
            inventory.faults.append(str(error))
    if inventory.faults and not inventory.cameras:
        raise TableError("no row is a valid camera: " + "; ".join(inventory.faults[:5]))
    return inventory


def _camera(row: Row, folder: Path) -> Camera:
    miles = _first(lambda column: row.number(column, MAX_KM / 10), _MILES)
    km = row.number("km", MAX_KM / 10)
    refresh_min = row.number("currentImageUpdateFrequency")
    password_file = row.text("password_file")
    fields = {
        "id": _id(row),
        "url": _url(row, folder),
        "name": _first(row.text, _NAME),
        "username": row.verbatim("username"),
        "password": row.verbatim("password"),
        "password_env": row.text("password_env"),
        "password_file": password_file and (folder / password_file).absolute(),
        "route": row.text("route"),
        "km": round(miles * KM_PER_MILE, 3) if km is None and miles is not None else km,
        "latitude": _first(lambda column: row.number(column, 90), _LATITUDE),
        "longitude": _first(lambda column: row.number(column, 180), _LONGITUDE),
        "interval_s": _first(row.number, ("interval_s", "interval")),
        "refresh_s": refresh_min * 60 if refresh_min else row.number("refresh_s"),
        "roi": _box(roi) if (roi := row.text("roi")) else None,
        "masks": [_box(mask) for mask in masks.split("|")] if (masks := row.text("masks")) else None,
        "origin": "inventory",
    } | {column: word.lower() for column in _WORDS if (word := row.text(column))}
    try:
        return Camera.model_validate({key: value for key, value in fields.items() if value is not None})
    except ValidationError as error:
        raise row.error(describe_invalid(error)) from None


def _first(read: Callable[[str], Any], columns: tuple[str, ...]) -> Any:
    return next((value for column in columns if (value := read(column)) is not None), None)


def _id(row: Row) -> str | None:
    district, index = row.text("district"), row.text("index")
    if district and index and not row.text("id"):  # Caltrans numbers its cameras afresh in each district.
        return f"d{district}-{index}"
    found: str | None = _first(row.text, _ID)
    return found


def _url(row: Row, folder: Path) -> str:
    url: str | None = _first(row.text, _URL)
    if url is None:
        raise row.error("it has no URL")
    if address.scheme_of(url) != "file":
        return url
    if not (file := folder / url.removeprefix("file://")).is_file():
        raise row.error(
            "the URL does not start with rtsp://, rtsps://, http:// or https://, and is not a file"
        )
    return str(file.absolute())


def _box(text: str) -> list[str]:
    return text.translate(str.maketrans("[],", "   ")).split()


def _feature_rows(path: Path) -> list[Row]:
    try:
        document = json.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise TableError(f"{path} is not valid JSON: {error}") from None
    features = document.get("features") if isinstance(document, dict) else None
    if not isinstance(features, list):
        raise TableError(f"{path} is not a GeoJSON FeatureCollection")
    return [_feature_row(f"{path}, feature {number}", feature) for number, feature in enumerate(features, 1)]


def _feature_row(where: str, feature: Any) -> Row:
    if not (isinstance(feature, dict) and isinstance(feature.get("properties"), dict)):
        return Row(where, {}, fault="it is not a feature with properties")
    cells = {
        column_key(key): _cell(value) for key, value in feature["properties"].items() if value is not None
    }
    if feature.get("id") is not None and not any(column_key(column) in cells for column in _ID):
        cells["id"] = str(feature["id"])
    match feature.get("geometry"):
        case {"type": "Point", "coordinates": [longitude, latitude, *_]}:
            cells |= {"longitude": str(longitude), "latitude": str(latitude)}
    return Row(where, cells)


def _cell(value: Any) -> str:
    is_boxes = isinstance(value, list) and all(isinstance(each, list) for each in value)
    return "|".join(map(str, value)) if is_boxes else str(value)
