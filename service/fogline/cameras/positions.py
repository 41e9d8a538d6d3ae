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
_STAKE = re.compile(r"(?:[A-Z]?K|KM|PK|CH)? ?(\d{1,4}) ?\+ ?(\d{3}(?:\.\d+)?)", re.IGNORECASE)
# A postmile's letters, as in R101.0L, tell of a realignment or a carriageway and leave its value alone.
_MARKER = re.compile(
    r"(?:(?P<mile>mp|mm|pm|mile ?(?:post|marker)?)|(?P<km>km|kp|pk|k))?(?:(?<=[a-z])[.: ]+)?"
    r"(?:(?<![a-z])[RMNLTDGHSC])?(?P<number>[-+\u2212]?[.,]?\d[\d.,'\u2019\s]*?(?:e[-+]?\d+)?)"
    r" ?(?:(?P<miles>mi|miles?)|(?P<kms>km)|[LRAB])?",
    re.IGNORECASE,
)
_MILES_IN_NAME = re.compile(r"mile|\b(mi|mp|mm|pm)\b")
_DECIMAL = r"([-+]?\d+(?:\.\d+)?)"
_WKT = re.compile(rf"(?:SRID=\d+;)?POINT ?Z?M? ?\( ?{_DECIMAL} +{_DECIMAL}[-+\d. ]*\)", re.IGNORECASE)
_SOCRATA = re.compile(r"\( ?([-+]?\d+\.\d+)°?, ?([-+]?\d+\.\d+)°? ?\)$")  # Latitude first.


def is_marker(cell: str) -> bool:
    return bool(_STAKE.fullmatch(cell) or _MARKER.fullmatch(cell))


def states_unit(cell: str) -> bool:
    """Such a cell is a distance whatever its column is called. `K12` may as well be a camera's name."""
    found = _MARKER.fullmatch(cell)
    return bool(_STAKE.fullmatch(cell) or (found and (found["mile"] or len(found["km"] or "") > 1)))


def km_in(columns: Columns, row: Row) -> float | None:
    """The cell's own unit comes first, then its column's."""
    for field in ("km", "milepost", "marker"):
        for column in columns.found.get(field, ()):
            if not (text := row.text(column)):
                continue
            if stake := _STAKE.fullmatch(text):
                return round(int(stake[1]) + float(stake[2]) / 1000, 3)
            if not (found := _MARKER.fullmatch(text)) or (field == "marker" and not states_unit(text)):
                raise row.error(f"{column} is not a number, nor a marker such as MP 99.5 or K118+500")
            in_miles = found["mile"] or found["miles"] or field == "milepost"
            if (in_miles or _MILES_IN_NAME.search(column_words(column))) and not (
                found["km"] or found["kms"]
            ):
                return round(row.number_in(found["number"], column, MAX_KM / KM_PER_MILE) * KM_PER_MILE, 3)
            return row.number_in(found["number"], column, MAX_KM)
    return None


def is_latitude(cell: str) -> bool:
    return _is_degrees(cell, 90)


def is_longitude(cell: str) -> bool:
    return _is_degrees(cell, 180)


def _is_degrees(cell: str, at_most: int) -> bool:
    found = re.fullmatch(r"[-+\u2212]?(\d+)([.,]\d+)?", cell)
    return found is not None and len(found[1]) < 4 and int(found[1]) <= at_most


def point_in(cell: str) -> tuple[float, float] | None:
    """Latitude and longitude. None for a point on a projected grid, which is in metres or feet."""
    if found := _WKT.fullmatch(cell):
        longitude, latitude = map(float, found.groups())
    elif found := _SOCRATA.search(cell):
        latitude, longitude = map(float, found.groups())
    else:
        return None
    return (latitude, longitude) if abs(latitude) <= 90 and abs(longitude) <= 180 else None


def coordinates_in(columns: Columns, row: Row) -> tuple[float | None, float | None]:
    found = columns.number(row, "latitude", 90), columns.number(row, "longitude", 180)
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
