"""What agencies call the columns of a camera list, and how their cells spell each field."""

import re
import unicodedata
from collections.abc import Mapping, Sequence

from fogline.cameras import address, positions
from fogline_models.media.columns import ANY_NAME, Clue, Clues, Columns, mostly
from fogline_models.media.tables import Row, Table, column_key

_SCHEMES = address.RTSP_SCHEMES + address.WEB_SCHEMES
# Socrata writes `Camera 9 (http://...)`; pop-ups and spreadsheet formulas put the URL in quotes.
_WRAPPED_URL = re.compile(r"""[("']((?:https?|rtsps?)://[^\s"'<>(]+?)(?:["']|\)$)""", re.IGNORECASE)
_NO_FEED = re.compile(r"[^?]*\.(html?|mp4|pdf)(\?.*)?", re.IGNORECASE)
_NOT_LIVE = (
    r"reference|previous|\bago\b|replay|archive|thumb|icon|logo|page|website|\bweb\b|owner|credit|proxy"
)
_NOT_A_MARKER = r"name|route|road|\bid\b|distance|length|range|model|type|format|video"  # Such as MP4.
_CAMERA, _NUMBER = "(camera|cam|cctv|webcam)", "(id|no|nr|num|number|code|ref)?"
_TRUE, _FALSE = "true|t|yes|y|1|on", "false|f|no|n|0|off"
# Not "offline" or "fault": those pass, and an exported list would go on saying so.
_WITHDRAWN = (
    "disabled|inactive|removed|retired|void|decommissioned|turnedoff|outofservice|desired|planned|proposed"
)
_WORKING = "enabled|active|turnedon|inservice|online|operational|ok"


def url_in(cell: str) -> str:
    wrapped = address.scheme_of(cell) == "file" and _WRAPPED_URL.search(cell)
    return wrapped[1] if wrapped else cell


def is_feed(cell: str) -> bool:
    """Lists also link to web pages, recorded clips, and streams such as RTMP."""
    url = url_in(cell)
    return address.scheme_of(url) in _SCHEMES and not _NO_FEED.fullmatch(url)


def _holds_ids(cells: Sequence[str]) -> bool:
    """A few repeats are typing errors. They must not hand every camera another column's id."""
    different = len(set(cells))
    is_distinct = 2 * different > len(cells) and len(cells) - different <= max(1, len(cells) // 50)
    return is_distinct and mostly(lambda cell: len(cell) <= 100 and not re.search(r"/| .* ", cell))(cells)


def _is_one_of(words: str, cell: str) -> bool:
    return re.fullmatch(words, column_key(cell)) is not None


_feeds = mostly(is_feed)
_flags = mostly(lambda cell: _is_one_of(f"{_TRUE}|{_FALSE}", cell))
_statuses = mostly(lambda cell: _is_one_of(f"{_WITHDRAWN}|{_WORKING}", cell))
_words = mostly(
    lambda cell: re.search(r"[^\W\d]", cell) and "://" not in cell and not positions.point_in(cell)
)
_latitudes, _longitudes = mostly(positions.is_latitude), mostly(positions.is_longitude)
_points = mostly(positions.point_in)
_markers = mostly(positions.is_marker)


def _each(*names: str) -> list[Clue]:
    return [Clue(name, backup=True) for name in names]


OPTIONS = ("reader", "transport", "verify_tls", "paused", "alerts", "simulated")
VERBATIM = ("username", "password")
TEXTS = ("password_env", "headers", "proxy")
FILES = ("password_file", "ca_file")

# In the order of the search, so that fogline's own names are taken before any loose clue is tried.
CLUES: Clues = {
    **{name: [Clue(column_key(name))] for name in (*OPTIONS, *TEXTS, *FILES, "roi", "masks")},
    "password": [Clue("password"), Clue("passwd|pwd|密码")],  # Not "pass", which is a place on a road.
    "username": [Clue("username"), Clue("user|login|用户名|账号")],
    "alerts": [Clue("alerts", _flags)],
    "simulated": [Clue("simulated", _flags)],
    "interval_s": _each("intervals", "interval"),
    "refresh_s": [Clue("refreshs")],
    "refresh_min": [Clue("refreshmin|currentimageupdatefrequency")],
    "url": [
        *_each("url", "streamingvideourl", "videourl", "currentimageurl", "imageurl"),
        Clue(".*(video|stream|rtsp|hls|m3u8|mjpe?g).*", _feeds, _NOT_LIVE, backup=True),
        Clue(
            r".*(image|img|snapshot|screenshot|still|picture|photo|\bjpe?g).*", _feeds, _NOT_LIVE, backup=True
        ),
        Clue(f"{_CAMERA}(url|uri|link|address|feed)", _feeds),
        Clue(ANY_NAME, _feeds, _NOT_LIVE),
        Clue(ANY_NAME, _feeds, "thumb|icon|logo|reference|previous"),
    ],
    "district": [Clue("district")],
    "index": [Clue("index")],
    "id": [
        *_each("id", "cameraid"),
        Clue(f"{_CAMERA}(id|no|nr|num|number|code)|.*编号", _holds_ids),
        Clue(f"device{_NUMBER}", _holds_ids),
        *_each("index", "objectid"),  # These number the rows, and change when a list is published again.
        Clue(f"(asset|equipment){_NUMBER}|identifier", _holds_ids),
        Clue("fid|oid|esrioid|objectid1", _holds_ids),
        Clue("(site|station|location)(id|no|number|code)", _holds_ids),
        Clue("globalid|guid|uuid", _holds_ids),
        Clue(f"{_CAMERA}|code|ref", _holds_ids),
    ],
    "name": [
        *_each("name", "locationname"),
        Clue(
            f"({_CAMERA}|device|equipment|display|common)(name|label|title)|(.*点位|设备|摄像[机头])?名称",
            _words,
        ),
        Clue("title|label|(site|station)name|nom|nombre|naam|bezeichnung", _words),
        Clue(f"{_CAMERA}?location", _words),
        Clue("desc|descr|description", _words),
        Clue(f"({_CAMERA}|location|site)desc(r|ription)?", _words),
        Clue(f"{_CAMERA}|site|intersection|views?description|.* title", _words),
    ],
    "route": [
        Clue("route"),
        Clue("(route|roadway|highway|hwy|road|motorway)(name|designation)?|路线.*"),
        Clue("(route|roadway|highway|hwy|road|motorway)(id|no|num|number)|rte|corridor|autobahn|carretera"),
    ],
    "direction": [
        Clue("direction"),
        Clue(
            "dir|directionoftravel|(travel|route|roadway|road)dir(ection)?|carriageway|方向|fahrtrichtung|sentido"
        ),
        Clue(f"({_CAMERA}|view)dir(ection)?|facing|orientation"),
    ],
    "km": [
        Clue("km"),
        Clue("(route|road|betriebs)?(km|kilomet(er|re))(s|post|point|mark|marker)?|kp|pk", _markers),
        Clue("chainage|stake|.*桩号", mostly(positions.states_unit)),
        Clue("chainage(km|m)", _markers),
    ],
    "milepost": [
        Clue("milepost"),
        Clue("(state|route)?mile(s|post|point|mark|marker)?|mp|mm|mrm|srmp", _markers),
        Clue("postmile"),
    ],
    "marker": [Clue(ANY_NAME, mostly(positions.states_unit), _NOT_A_MARKER)],
    "latitude": [
        *_each("latitude", "lat"),
        Clue(r".*\b(latitude?|lat)\b.*|breitengrad|纬度", _latitudes),
        Clue("(point)?y(pos|coord|coordinate)?|coordy", _latitudes),
    ],
    "longitude": [
        *_each("longitude", "lon", "lng"),
        Clue(r".*\b(longitude?|long|lon|lng)\b.*|längengrad|经度", _longitudes),
        Clue("(point)?x(pos|coord|coordinate)?|coordx", _longitudes),
    ],
    "point": [
        Clue("geometry|wkt|thegeom|geom|shape|point", _points),
        Clue(ANY_NAME, _points, "(lon|lng).*lat|x ?y"),
    ],
    "in_service": [Clue("inservice"), Clue("(is)?(active|enabled)", _flags)],
    "disabled": [Clue("(is)?disabled", _flags)],
    "status": [Clue(f"({_CAMERA}|device|current)?status", _statuses)],
}


def find_list_columns(table: Table, given: Mapping[str, str]) -> Columns:
    columns = Columns(table, CLUES, given, ", or under [columns] in the settings")
    keys = {column_key(column.name) for column in table.columns}

    def has(*fields: str) -> bool:
        return any(table.cells(column) for field in fields for column in columns.found.get(field, ()))

    def is_needless(field: str) -> bool:
        match field:
            case "username":  # With no password, a `User` is whoever last edited the row.
                return "username" not in keys and not has("password", "password_env", "password_file")
            case "district" | "index":
                return "id" in given or not {"district", "index"} <= keys
            case "km" | "milepost" | "marker" if given.keys() & {"km", "milepost", "marker"}:
                return True
            case "marker":
                return has("km", "milepost")
            case "latitude" | "longitude":
                return bool(given.get("point"))
            case "point":
                return has("latitude") and has("longitude")
            case "disabled" | "status":
                return "in_service" in given or has("in_service")
        return False

    for field in CLUES:
        if not is_needless(field):
            columns.find(field)
    columns.require({"url": "url" in columns.found})
    return columns


def in_service(columns: Columns, row: Row) -> bool | str | None:
    """A word that is not understood comes back as it is, to be refused."""
    if word := columns.text(row, "in_service"):
        is_known = _is_one_of(f"{_WITHDRAWN}|{_WORKING}", word)
        return _is_one_of(_WORKING, word) if is_known else word.lower()
    disabled, status = (columns.text(row, field) or "" for field in ("disabled", "status"))
    return not (_is_one_of(_TRUE, disabled) or _is_one_of(_WITHDRAWN, status))


def shown_text(columns: Columns, row: Row, field: str) -> str | None:
    """The same words are the same text, whichever system typed them."""
    text = unicodedata.normalize("NFC", columns.text(row, field) or "").replace("\xa0", " ")
    return None if text.casefold() in ("", "none", "unknown") else text
