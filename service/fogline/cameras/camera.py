"""What the user says about a camera."""

import os
import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
    model_validator,
)

from fogline.cameras import address
from fogline.runtime.errors import AddressError, SettingsError
from fogline_models.errors import TableError
from fogline_models.media.sheets import read_text

MAX_CAMERAS = 50_000
DEFAULT_INTERVAL_S = 10
MAX_KM = 10_000
_SMALLEST_SIDE = 0.01
_HEADER_NAME = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`~-]{1,100}")
_PROXY_SCHEMES = ("http", "https", "socks5", "socks5h")

# What opens a camera. None of it is shown, and none follows the camera to another host.
SECRETS = frozenset({"username", "password", "password_env", "password_file", "headers", "proxy"})

Origin = Literal["settings", "inventory", "inventory_url", "api"]


def _ordered(box: tuple[float, float, float, float]) -> tuple[float, float, float, float]:
    left, top, right, bottom = box
    if min(right - left, bottom - top) < _SMALLEST_SIDE:
        raise ValueError("a box is left, top, right, bottom, and at least 1% of the picture each way")
    return box


def _fit_for_a_path(text: str) -> str:
    if not text.isprintable() or "/" in text or text != text.strip() or text in (".", ".."):
        raise ValueError("an id cannot hold `/` or control characters, nor start or end with a space")
    return text


def _parse_headers(given: Any) -> Any:
    """Checked as a whole, because an error's place would quote a name, and a mistyped one holds its value."""
    if isinstance(given, str):  # A table's cell.
        lines = [line.partition(":") for line in re.split(r"[|\n]", given) if line.strip()]
        given = {name.strip(): value.strip() for name, _, value in lines}
    for name, value in given.items() if isinstance(given, dict) else ():
        is_text = isinstance(value, str) and value.isascii() and value.isprintable()
        if not (_HEADER_NAME.fullmatch(str(name)) and is_text and 0 < len(value.strip()) <= 4000):
            raise ValueError("a header is a name and a value: one line of up to 4,000 ASCII characters")
        if name.lower() in ("content-length", "transfer-encoding"):
            raise ValueError(f"{name} cannot be set, since a request for a picture has no body")
    return given


def _check_proxy(url: str) -> str:
    if address.scheme_of(url) not in _PROXY_SCHEMES:
        raise AddressError("a proxy's URL starts with http://, https://, socks5:// or socks5h://")
    address.check_network_url(address.split_login(url)[0])
    return url


Headers = Annotated[dict[str, str], Field(max_length=20), BeforeValidator(_parse_headers)]
Fraction = Annotated[float, Field(ge=0, le=1)]
Box = Annotated[tuple[Fraction, Fraction, Fraction, Fraction], AfterValidator(_ordered)]
CameraId = Annotated[str, Field(min_length=1, max_length=100), AfterValidator(_fit_for_a_path)]
Text = Annotated[str, Field(max_length=300)]
Url = Annotated[str, Field(min_length=1, max_length=2000)]
IntervalS = Annotated[float, Field(ge=0.1, le=3600)]


class CameraOptions(BaseModel):
    """Everything about a camera that is no secret and may be left out."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, hide_input_in_errors=True)

    name: Text | None = None
    route: Text | None = None
    km: float | None = Field(None, ge=-MAX_KM, le=MAX_KM)
    direction: Text | None = Field(None, description="The way it faces, or its carriageway.")
    latitude: float | None = Field(None, ge=-90, le=90)
    longitude: float | None = Field(None, ge=-180, le=180)
    interval_s: IntervalS | None = Field(None, description="Between pictures. By default, the service's.")
    refresh_s: float | None = Field(None, ge=1, le=86_400, description="How often a snapshot changes.")
    reader: Literal["auto", "opencv"] = "auto"
    transport: Literal["tcp", "udp"] = Field("tcp", description="For RTSP.")
    verify_tls: bool = True
    roi: Box | None = Field(None, description="The part to grade: left, top, right, bottom, in fractions.")
    masks: tuple[Box, ...] = Field((), max_length=16, description="Parts of the picture to ignore.")
    paused: bool = False
    alerts: bool = Field(True, description="False makes it watch-only: it raises no alert.")
    simulated: bool = Field(False, description="Its alerts are marked as tests.")


class CameraSpec(CameraOptions):
    """A camera as anyone with the admin key may describe it."""

    id: CameraId
    url: Url = Field(repr=False, examples=["rtsp://camera.example/stream1"])
    username: Text | None = Field(None, repr=False)
    password: Text | None = Field(None, repr=False)
    headers: Headers | None = Field(None, repr=False, description="For HTTP. Secret, like the password.")


class Camera(CameraSpec):
    password_env: Text | None = None
    password_file: Path | None = None
    ca_file: Path | None = None
    proxy: Annotated[Url, AfterValidator(_check_proxy)] | None = Field(None, repr=False)
    in_service: bool = True
    origin: Origin = "settings"
    revision: int = 0  # Every change over REST makes the worker connect afresh, even one that is undone.

    @model_validator(mode="before")
    @classmethod
    def _take_login_out_of_url(cls, fields: Any) -> Any:
        if not (isinstance(fields, dict) and isinstance(fields.get("url"), str)):
            return fields
        url, login = address.split_login(fields["url"].strip())
        found = {key: fields.get(key) or value for key, value in login._asdict().items()} if login else {}
        return {**fields, **found, "url": url}

    @model_validator(mode="after")
    def _check_url(self, info: ValidationInfo) -> Self:
        if info.mode != "json":  # A stored camera must load whatever its URL. Its feed checks it again.
            address.check_no_hidden_login(self.url)
        scheme = address.scheme_of(self.url)
        known = scheme in address.RTSP_SCHEMES + address.WEB_SCHEMES
        if not self.trusted and not known:
            raise AddressError("the URL must start with rtsp://, rtsps://, http:// or https://")
        if not self.trusted and (self.reader, self.transport) != ("auto", "tcp"):
            # OpenCV follows any redirect, and over UDP the camera says where FFmpeg is to send packets.
            raise AddressError(
                "the opencv reader and UDP are only for cameras in the settings or the inventory"
            )
        if scheme != "file":
            if not known and self.reader != "opencv":
                raise AddressError(
                    "only the opencv reader takes a URL that is not rtsp, rtsps, http or https"
                )
            address.check_network_url(self.url)
        return self

    @property
    def trusted(self) -> bool:
        """Described in a file on the service's own machine, and so free to name files and other protocols."""
        return self.origin in ("settings", "inventory")

    @property
    def active(self) -> bool:
        return self.why_inactive is None

    @property
    def why_inactive(self) -> str | None:
        return "paused" if self.paused else None if self.in_service else "out of service"

    def paced(self, default_interval_s: float) -> Self:
        return self if self.interval_s else self.model_copy(update={"interval_s": default_interval_s})

    def login(self) -> address.Login | None:
        """Reads the password afresh, on the machine that connects."""
        password = self.password
        if self.password_env and (password := os.environ.get(self.password_env)) is None:
            raise SettingsError("the variable that password_env names is not set on this worker")
        if self.password_file:
            password = read_secret(self.password_file)
        return address.Login(self.username or "", password or "") if self.username or password else None


def read_secret(path: Path) -> str:
    try:
        return read_text(path).rstrip("\r\n")
    except TableError as error:
        raise SettingsError(str(error)) from error
