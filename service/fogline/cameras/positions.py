"""Where a listed camera stands: its distance along the route, its coordinates, and whether they agree."""

import itertools
import math
import re
from collections import defaultdict
from collections.abc import Iterable

from fogline.cameras.camera import MAX_KM, Camera
from fogline_models.media.columns import Columns, column_words
from fogline_models.media.tables import Row

KM_PER_MILE = 1.609344
_EARTH_RADIUS_KM = 6371
_STAKE = re.compile(r"(?:[A-Z]?K|KM|PK|CH)? ?(\d{1,4})K? ?\+ ?(\d{3}(?:\.\d+)?)", re.IGNORECASE)
_POST_AND_OFFSET = re.compile(r"(\d{1,4}) ?\+ ?(\d{0,2}\.\d+)")  # 123+00.450, both in the column's unit.
# A postmile's letters, as in R101.0L, tell of a realignment or a carriageway and leave its value alone.
_MARKER = re.compile(
    r"(?:(?P<mile>mp|mm|pm|mile ?(?:post|marker)?)|(?P<km>km|kp|pk|k))?(?:(?<=[a-z])[.: ]+)?"
    r"(?:(?<![a-z])[RMNLTDGHSC])?(?P<number>[-+\u2212]?[.,]?\d[\d.,'\u2019\s]*?(?:e[-+]?\d+)?)"
    r" ?(?:(?P<miles>mi|miles?)|(?P<kms>km)|[LRAB])?",
    re.IGNORECASE,
)
_MILES_IN_NAME = re.compile(r"mile|\b(mi|mp|mm|pm)\b")
_METRES_IN_NAME = re.compile(r"(?<!\bk )\b(m|met(re|er)s?)$")
_DECIMAL = r"([-+]?\d+(?:\.\d+)?)"
_WKT = re.compile(rf"(?:SRID=\d+;)?POINT ?Z?M? ?\( ?{_DECIMAL} +{_DECIMAL}[-+\d. ]*\)", re.IGNORECASE)
# Latitude first, as Socrata writes it after an address, and as web maps copy it. KML's `x,y` has no space.
_PAIR = re.compile(r"(?:\( ?|^(?=\S+, ))([-+]?\d+\.\d+)°?, ?([-+]?\d+\.\d+)°? ?\)?$")
_ANGLE = re.compile(  # 41.5 N, N41°30.2' or 93°36'10"W.
    r"([NSEW]?) ?(-?)(\d{1,3}(?:\.\d+)?)[°º]?"
    r"(?: ?(?<!\d)([0-5]?\d(?:\.\d+)?)['\u2032\u2019]"
    r"(?: ?([0-5]?\d(?:\.\d+)?)(?:[\"\u2033\u201d]|''))?)? ?([NSEW]?)"
)


def is_marker(cell: str) -> bool:
    return any(pattern.fullmatch(cell) for pattern in (_STAKE, _POST_AND_OFFSET, _MARKER))


def states_unit(cell: str) -> bool:
    """Such a cell is a distance whatever its column is called. `K12` may as well be a camera's name."""
    found = _MARKER.fullmatch(cell)
    return bool(_STAKE.fullmatch(cell) or (found and (found["mile"] or len(found["km"] or "") > 1)))


def km_in(columns: Columns, row: Row) -> float | None:
    for field in ("km", "milepost", "marker"):
        for column in columns.found.get(field, ()):
            if text := row.text(column):
                return _km(row, field, column, text)
    return None


def _km(row: Row, field: str, column: str, text: str) -> float:
    """The cell's own unit comes first, then its column's."""
    words = column_words(column)
    in_miles = field == "milepost" or _MILES_IN_NAME.search(words)
    unit_km = KM_PER_MILE if in_miles else 0.001 if _METRES_IN_NAME.search(words) else 1
    if stake := _STAKE.fullmatch(text):
        if in_miles and not re.search("[A-Za-z]", text):
            raise row.error(f"{column} is {text}, whose offset has no unit; write it as a decimal")
        return round(int(stake[1]) + float(stake[2]) / 1000, 3)
    if field != "marker" and (post := _POST_AND_OFFSET.fullmatch(text)):
        return round((int(post[1]) + float(post[2])) * unit_km, 3)
    if not (found := _MARKER.fullmatch(text)) or (field == "marker" and not states_unit(text)):
        raise row.error(f"{column} is not a number, nor a marker such as MP 99.5 or K118+500")
    unit_km = (
        1 if found["km"] or found["kms"] else KM_PER_MILE if found["mile"] or found["miles"] else unit_km
    )
    number = row.number_in(found["number"], column, MAX_KM / unit_km)
    return number if unit_km == 1 else round(number * unit_km, 3)


def is_latitude(cell: str) -> bool:
    return _is_degrees(cell, "NS", 90)


def is_longitude(cell: str) -> bool:
    return _is_degrees(cell, "EW", 180)


def _is_degrees(cell: str, sides: str, at_most: int) -> bool:
    if found := re.fullmatch(r"[-+\u2212]?(\d{1,3})([.,]\d+)?", cell):
        return int(found[1]) <= at_most
    return _angle(cell, sides) is not None


def _angle(cell: str, sides: str) -> float | None:
    """One with a degree sign or a compass letter. `sides` is the positive letter, then the negative."""
    if not re.search("[°ºNSEW]", cell) or not (found := _ANGLE.fullmatch(cell)):
        return None
    before, minus, *parts, after = found.groups("")
    if before + after not in ("", *sides) or (minus and before + after):
        return None
    degrees = round(sum(float(part or 0) / 60**place for place, part in enumerate(parts)), 6)
    return -degrees if minus or before + after == sides[1] else degrees


def point_in(cell: str) -> tuple[float, float] | None:
    """Latitude and longitude. None for a point on a projected grid, which is in metres or feet."""
    if found := _WKT.fullmatch(cell):
        longitude, latitude = map(float, found.groups())
    elif found := _PAIR.search(cell):
        latitude, longitude = map(float, found.groups())
    else:
        return None
    return (latitude, longitude) if abs(latitude) <= 90 and abs(longitude) <= 180 else None


def coordinates_in(columns: Columns, row: Row) -> tuple[float | None, float | None]:
    def degrees(field: str, sides: str, at_most: int) -> float | None:
        angle = _angle(columns.text(row, field) or "", sides)
        return columns.number(row, field, at_most) if angle is None else angle

    found = degrees("latitude", "NS", 90), degrees("longitude", "EW", 180)
    if None in found and (text := columns.text(row, "point")):
        if (point := point_in(text)) is None:
            raise row.error(
                f"{columns.found['point'][0]} is not a point in degrees, such as POINT (-98.1 31.2)"
            )
        found = point
    return (None, None) if found == (0, 0) else found  # Lists put 0, 0 where they have no position.


def km_disagreements(cameras: Iterable[Camera]) -> list[str]:
    """One warning for each route on which neighbours by km are not neighbours on the map."""
    routes = defaultdict(list)
    for each in cameras:
        if each.route and each.km is not None and each.latitude is not None and each.longitude is not None:
            routes[each.route].append((each.km, each.id, (each.latitude, each.longitude)))
    warnings = []
    for route, placed in routes.items():
        pairs = []
        for (km, one, here), (next_km, other, there) in itertools.pairwise(sorted(placed)):
            by_road, straight = next_km - km, _straight_km(here, there)
            # A road winds, but is never shorter than the straight line.
            if straight > 1.1 * by_road + 1 or by_road > 5 * straight + 20:
                pairs.append(
                    f"{one} and {other} are {by_road:.1f} km apart by km, but {straight:.1f} on the map"
                )
        if pairs:
            more = f", and {len(pairs) - 1} more pairs" if pairs[1:] else ""
            warnings.append(f"km disagrees with the coordinates on {route}: {pairs[0]}{more}")
    return warnings


def _straight_km(here: tuple[float, float], there: tuple[float, float]) -> float:
    def in_space(latitude: float, longitude: float) -> tuple[float, float, float]:
        north, east = math.radians(latitude), math.radians(longitude)
        return math.cos(north) * math.cos(east), math.cos(north) * math.sin(east), math.sin(north)

    return _EARTH_RADIUS_KM * math.dist(in_space(*here), in_space(*there))
