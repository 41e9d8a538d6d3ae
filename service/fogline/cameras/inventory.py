"""Reads a list of cameras from a file or a URL, under fogline's column names or an agency's."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import SecretStr, ValidationError

from fogline.cameras import address, list_columns, positions
from fogline.cameras.camera import MAX_CAMERAS, Camera, CameraSpec
from fogline.cameras.json_lists import is_json, parse_json_table
from fogline.cameras.list_columns import CLUES, find_list_columns, shown_text
from fogline_models.errors import TableError, describe_invalid
from fogline_models.media.columns import Columns, recogniser
from fogline_models.media.regions import Framing
from fogline_models.media.sheets import read_bytes
from fogline_models.media.tables import Row, Table, column_key, parse_table

MAX_BYTES = 64 * 2**20
_POSITION_NAME = re.compile(r"^([xy](pos)?|long)$|coord|geom|easting|northing|latitud|longitud")

type Source = Path | SecretStr  # A URL is secret, since services take their key in it.


@dataclass
class Inventory:
    cameras: dict[str, Camera] = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)  # Each is a row left out.
    warnings: list[str] = field(default_factory=list)
    columns: list[str] = field(default_factory=list)  # Which became which field, and which were unused.


def read_inventory(source: Source, given: Mapping[str, str] | None = None) -> Inventory:
    """The good rows, and a message for each bad one. A list with bad rows and no good one is an error."""
    table = _read_table(source, given or {})
    table.may_hold_secrets = True
    if len(table.rows) > MAX_CAMERAS:
        raise TableError(f"{table.where} is over the limit of {MAX_CAMERAS} cameras")
    columns = find_list_columns(table, given or {})
    rows = _Rows(columns, source.parent if isinstance(source, Path) else None)
    inventory = Inventory(columns=rows.described())
    for row in table.rows:
        try:
            camera = rows.camera(row)
            if inventory.cameras.setdefault(camera.id, camera) is not camera:
                raise row.error(f"the id {camera.id!r} is used by an earlier row")
        except TableError as error:
            inventory.faults.append(str(error))
    if inventory.faults and not inventory.cameras:
        raise TableError("no row is a valid camera: " + "; ".join(inventory.faults[:5]))
    if not inventory.cameras and not isinstance(source, Path):
        raise TableError(f"the list at {table.where} is empty")
    inventory.warnings = _warnings(columns, inventory.cameras)
    return inventory


def _read_table(source: Source, given: Mapping[str, str]) -> Table:
    fetch = None
    if isinstance(source, Path):
        where, data = str(source), read_bytes(source, MAX_BYTES)
    else:
        from fogline.cameras.fetching import fetch_list  # A file does without libcurl.

        fetch = partial(fetch_list, source.get_secret_value(), MAX_BYTES)
        where, data = address.shown(address.split_login(source.get_secret_value())[0]), fetch()
    if re.match(rb"\W{0,20}<(\?xml|!doctype|html)", data, re.IGNORECASE):
        raise TableError(f"{where} is a web page or XML; ask for JSON or CSV, as with format=json or f=json")
    if is_json(data) or where.lower().endswith((".json", ".geojson")):
        return parse_json_table(where, data, fetch)
    return parse_table(where, data, recogniser(CLUES, given), MAX_CAMERAS, MAX_BYTES)


def _warnings(columns: Columns, cameras: Mapping[str, Camera]) -> list[str]:
    warnings = columns.table.warnings + positions.km_disagreements(cameras.values())
    if "postmile" in map(column_key, columns.found.get("milepost", ())):
        warnings.append("a postmile starts again in each county, so km is right only within one")
    places = [name for name in columns.unused() if _POSITION_NAME.search(column_key(name))]
    if places and all(None in (camera.latitude, camera.longitude) for camera in cameras.values()):
        warnings.append(f"no camera has a position, as degrees were not found in {', '.join(places)}")
    if cameras and all(re.fullmatch(r"\d+\.(0|\d+E\+\d+)", key) for key in cameras):
        warnings.append(f"ids such as {min(cameras)} are taken as written; has a spreadsheet changed them?")
    return warnings


class _Rows:
    """Makes a camera of each row. `folder` is None for a fetched list, which may say only what REST may."""

    def __init__(self, columns: Columns, folder: Path | None) -> None:
        self._columns, self._folder = columns, folder
        self._makes_ids = columns.found.keys().isdisjoint({"id", "index"})
        self._slugs = Counter[str]()
        for row in columns.table.rows if self._makes_ids else ():
            with suppress(TableError):
                self._slugs[self._slug(row)] += 1

    def described(self) -> list[str]:
        made = f"id: made from the {'name' if 'name' in self._columns.found else 'URL'}"
        return [made] * self._makes_ids + self._columns.described()

    def camera(self, row: Row) -> Camera:
        fields = {key: value for key, value in self._fields(row).items() if value is not None}
        if self._folder is None and (local := fields.keys() - {*CameraSpec.model_fields, "in_service"}):
            raise row.error(f"{min(local)} is only for a list in a file, not one that is fetched")
        try:
            return Camera.model_validate(
                fields | {"origin": "inventory" if self._folder else "inventory_url"}
            )
        except ValidationError as error:
            raise row.error(describe_invalid(error)) from None

    def _fields(self, row: Row) -> dict[str, Any]:
        columns, text = self._columns, partial(self._columns.text, row)
        url = self._url(row)
        latitude, longitude = positions.coordinates_in(columns, row)
        refresh_min, name = columns.number(row, "refresh_min", 1000), shown_text(columns, row, "name")
        return {
            "id": self._made_id(row, url) if self._makes_ids else self._id(row),
            "url": url,
            "name": name and name[:300],  # It may come from a long description.
            "route": shown_text(columns, row, "route"),
            "direction": shown_text(columns, row, "direction"),
            "km": positions.km_in(columns, row),
            "latitude": latitude,
            "longitude": longitude,
            "interval_s": columns.number(row, "interval_s", 3600),
            "refresh_s": refresh_min * 60 if refresh_min else columns.number(row, "refresh_s", 86_400),
            **vars(Framing.from_row(row, *(columns.found.get(key, [""])[0] for key in ("roi", "masks")))),
            "in_service": list_columns.in_service(columns, row),
            **{key: word.lower() for key in list_columns.OPTIONS if (word := text(key))},
            **{key: text(key) for key in list_columns.TEXTS},
            **{
                key: row.verbatim(each)
                for key in list_columns.VERBATIM
                for each in columns.found.get(key, ())
            },
            **{key: self._file(path) for key in list_columns.FILES if (path := text(key))},
        }

    def _file(self, path: str) -> Path:
        return ((self._folder or Path()) / path).absolute()

    def _url(self, row: Row) -> str:
        cells = [cell for column in self._columns.found["url"] if (cell := row.text(column))]
        if not cells:
            raise row.error("it has no URL")
        url = list_columns.url_in(cells[0])
        if self._folder and address.scheme_of(url) == "file":
            if (file := self._file(url.removeprefix("file://"))).is_file():
                return str(file)
        elif (self._columns.text(row, "reader") or "").lower() == "opencv":
            return url
        url = list_columns.url_in(next(filter(list_columns.is_feed, cells), url))
        if address.scheme_of(url) == "file":
            also = ", and is not a file" if self._folder else ""
            raise row.error(f"the URL does not start with rtsp://, rtsps://, http:// or https://{also}")
        return url

    def _id(self, row: Row) -> str | None:
        district, index = self._columns.text(row, "district"), self._columns.text(row, "index")
        if district and index and not row.text("id"):  # Caltrans numbers its cameras afresh in each district.
            return f"d{district}-{index}"
        return self._columns.text(row, "id") or index

    def _made_id(self, row: Row, url: str) -> str:
        """Never from the row's place, so that it lasts when the list is sorted or grows."""
        if (slug := self._slug(row)) and self._slugs[slug] == 1:
            return slug
        without_login = re.sub(r"^(\w+://).*@", r"\1", url)
        return f"{slug or 'camera'}-{hashlib.sha256(without_login.encode(errors='replace')).hexdigest()[:8]}"

    def _slug(self, row: Row) -> str:
        name = unicodedata.normalize("NFKC", self._columns.text(row, "name") or "")
        return "-".join(re.findall(r"[^\W_]+", name.lower()))[:90]
