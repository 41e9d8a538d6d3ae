"""Flattens a camera list in JSON to a table: GeoJSON, ArcGIS, a 511 service's, or any list of objects."""

import itertools
import json
import math
import re
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

from fogline.cameras.camera import MAX_CAMERAS
from fogline.cameras.list_columns import is_feed
from fogline_models.errors import TableError
from fogline_models.media.numbers import unambiguous
from fogline_models.media.sheets import decode, encoding_of
from fogline_models.media.tables import Column, Row, Table, column_key

_MAX_OBJECTS = 10 * MAX_CAMERAS  # Caltrans nests seven for each camera.
_MAX_COLUMNS = 1000
_WEB_MERCATOR = re.compile(r"\b(3857|102100|900913)\b")
_MERCATOR_RADIUS_M = 6_378_137
_ID_KEYS = ("id", "cameraid", "index", "objectid")
# Inside another object, such as the camera's owner, these are about that object.
_VAGUE_KEYS = (
    *_ID_KEYS,
    "name",
    "title",
    "label",
    "description",
    "url",
    "status",
    "code",
    "password",
    "username",
)
_API_LINKS = ("links", "_links")  # A REST service's lists of links to its own pages.
_PARTIAL = "the service sent only part of its list (exceededTransferLimit); give fogline the query's URL"

type Record = dict[str, Any]
type Cells = dict[str, str]  # By the column's name.


def is_json(data: bytes) -> bool:
    return (
        re.match(rb"[\s\xef\xbb\xbf\xff\xfe]*(\{|\[\s*[\[\]{])", data[:200].replace(b"\0", b"")) is not None
    )


def parse_json_table(where: str, data: bytes, fetch_from: Callable[[int], bytes] | None = None) -> Table:
    """`fetch_from` gives the page that starts at an offset, for ArcGIS, which sends a long list in pages."""
    document = _loaded(where, data)
    page = _records(where, document)
    records, is_partial = list(page), _has_more(document)
    while is_partial and fetch_from and page and len(records) <= MAX_CAMERAS:
        following = _loaded(where, fetch_from(len(records)))
        if (page := _records(where, following)) == records[: len(page)] and page:
            break  # An old server ignores the offset.
        records += page
        is_partial = _has_more(following)
    grid = document.get("spatialReference") or document.get("crs") if isinstance(document, dict) else None
    table = _table(where, records[: MAX_CAMERAS + 1], is_mercator=bool(_WEB_MERCATOR.search(str(grid))))
    table.rows += [Row(where, {}, table, _PARTIAL)] if is_partial else []
    return table


def _loaded(where: str, data: bytes) -> Any:
    objects = itertools.count()

    def counted(record: Record) -> Record:
        if next(objects) > _MAX_OBJECTS:
            raise TableError(f"{where} is over the limit of {MAX_CAMERAS} cameras")
        return record

    try:
        return json.loads(decode(data, encoding_of(where, data)), object_hook=counted)
    except (ValueError, RecursionError) as error:
        raise TableError(f"{where} is not valid JSON: {error}") from None


def _has_more(document: Any) -> bool:
    match document:
        case {"exceededTransferLimit": True} | {"properties": {"exceededTransferLimit": True}}:
            return True
    return False


def _records(where: str, document: Any) -> list[Any]:
    match document:
        case list(records) | {"features": list(records)}:
            return records
        case {"error": {"message": message}}:  # ArcGIS sends this with the status 200.
            raise TableError(f"{where} holds an error, not a list: {str(message)[:200]!r}")
    lists = {".".join(path): value for path, value in _leaves(document) if _are_cameras(value)}
    if len(lists) == 1:
        return list(*lists.values())
    found = f"several: {', '.join(lists)}" if lists else "none with a URL"
    raise TableError(f"{where} needs one list of cameras, and has {found}")


def _leaves(record: Any) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Every value that is not an object, with its path, the shallowest first."""
    waiting = deque[tuple[tuple[str, ...], Any]]([((), record)])
    while waiting:
        path, value = waiting.popleft()
        if isinstance(value, dict) and (not path or _cell(path[-1], value) is None):
            waiting.extend(((*path, key), each) for key, each in value.items())
        elif path and value is not None and not (path[-1] in _API_LINKS and _are_cameras(value)):
            yield path, value


def _are_cameras(value: Any) -> bool:
    return isinstance(value, list) and any(isinstance(each, dict) and "://" in str(each) for each in value)


def _cell(key: str, value: Any) -> str | None:
    """None for an object that is to be taken apart."""
    match value:
        case {"type": "Point", "coordinates": [x, y, *_]}:
            return f"POINT ({x} {y})"
        case {"url": str(url), **rest} if rest.keys() <= {"description"}:  # A link, as Socrata gives it.
            return url
        case dict():
            return "\n".join(f"{name}: {each}" for name, each in value.items()) if key == "headers" else None
        case float():
            return unambiguous(value)
        case list() if all(isinstance(each, list) for each in value):
            return "|".join(map(str, value))
    return str(value)


def _table(where: str, records: list[Any], is_mercator: bool) -> Table:
    table, names = Table(where, []), dict[str, str]()
    for number, record in enumerate(records, 1):
        match record:
            case {"properties": dict(fields)} | {"attributes": dict(fields)} if "url" not in record:
                place, rows = f"{where}, feature {number}", _views(_feature(record, fields, is_mercator))
            case dict():
                place, rows = f"{where}, item {number}", _views(record)
            case _:
                table.rows.append(Row(f"{where}, item {number}", {}, table, "it is not an object"))
                continue
        for cells in rows:
            names |= {column_key(name): name for name in cells}
            table.rows.append(Row(place, {column_key(name): cell for name, cell in cells.items()}, table))
        if len(names) > _MAX_COLUMNS:
            raise TableError(f"{where} is over the limit of {_MAX_COLUMNS} different keys")
    table.columns = (
        [Column(name, name) for key, name in names.items() if key] if records else [Column("url", "url")]
    )
    return table


def _feature(feature: Record, fields: Record, is_mercator: bool) -> Record:
    keys = {column_key(key): value for key, value in fields.items() if value is not None}
    if feature.get("id") not in (None, keys.get("fid")) and keys.keys().isdisjoint(_ID_KEYS):
        fields = fields | {"id": feature["id"]}
    match feature.get("geometry"):
        case {"type": "Point", "coordinates": [x, y, *_]} | {"x": x, "y": y}:
            try:
                x, y = float(x), float(y)
                if is_mercator:
                    x = round(math.degrees(x / _MERCATOR_RADIUS_M), 6)
                    y = round(math.degrees(math.atan(math.sinh(y / _MERCATOR_RADIUS_M))), 6)
            except TypeError, ValueError, OverflowError:
                return fields
            if abs(x) <= 180 and abs(y) <= 180:  # Otherwise it is on a local grid.
                return fields | {"longitude": x, "latitude": y}
    return fields


def _views(record: Record) -> list[Cells]:
    """A 511 site lists its views inside it. Each is a camera, and the first keeps the site's id."""
    site, lists = _flattened(record)
    if len(lists) != 1 or any(map(is_feed, site.values())):
        return [site]
    [(list_name, items)] = lists.items()
    views = [_flattened(item)[0] for item in items if isinstance(item, dict)]
    if not (site_id := _id_column(site)):
        return [site | view for view in views]
    ids = [view.pop(_id_column(view) or "", str(number)) for number, view in enumerate(views, 1)]
    rows: list[Cells] = []
    for view_id, view in sorted(zip(ids, views, strict=True), key=lambda pair: (len(pair[0]), pair[0])):
        own = {
            f"{list_name}.{name}" if column_key(name) in ("name", "description") else name: cell
            for name, cell in view.items()
        }
        rows.append(site | own | ({site_id: f"{site[site_id]}-{view_id}"} if rows else {}))
    return rows


def _id_column(cells: Cells) -> str | None:
    return next((name for name in cells if column_key(name) in (*_ID_KEYS, "viewid", "siteid")), None)


def _flattened(record: Record) -> tuple[Cells, dict[str, list[Any]]]:
    """The cells, and apart from them any lists of views. A nested key keeps its own name where it can."""
    while len(record) == 1 and isinstance(inner := next(iter(record.values())), dict) and len(inner) > 2:
        record = inner  # As in Caltrans's {"cctv": {...}}.
    cells: Cells = {}
    lists, taken = {}, set()
    for path, value in _leaves(record):
        key = column_key(path[-1])
        name = ".".join(path[-2:]) if key in taken or key in _VAGUE_KEYS else path[-1]
        taken.add(key)
        match value:
            case [{"key": _, "value": _}, *_]:  # Transport for London's `additionalProperties`.
                pairs = (each for each in value if isinstance(each, dict))
                cells = {str(each.get("key")): str(each.get("value")) for each in pairs} | cells
            case list() if _are_cameras(value):
                lists[name] = value
            case _:
                cells[name] = _cell(name, value) or ""
    return cells, lists
