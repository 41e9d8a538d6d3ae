"""Settings: flags, then FOGLINE_* variables, then fogline.toml."""

import difflib
import logging
import os
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import platformdirs
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    IPvAnyNetwork,
    SecretStr,
    ValidationError,
    field_validator,
    model_validator,
)
from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsConfigDict
from pydantic_settings import SettingsError as UnparsedVariableError

from fogline.alerts.policy import AlertPolicy
from fogline.cameras.address import WEB_SCHEMES, check_network_url, scheme_of, split_login
from fogline.cameras.camera import DEFAULT_INTERVAL_S, Camera, IntervalS, read_secret
from fogline.config.outputs import MAX_WEBHOOKS, Cap, Webhook, WebhookName, web_url
from fogline.runtime.errors import SettingsError
from fogline_models.errors import describe_invalid
from fogline_models.inference.devices import Device
from fogline_models.media.sheets import read_text

logger = logging.getLogger(__name__)

DEFAULT_FILE = Path("fogline.toml")
_PREFIX = "FOGLINE_"
_SECRETS = ("redis_url", "database_url", "api_key", "read_key")
_PATHS = ("inventory", "data_dir", "model", *(f"{secret}_file" for secret in _SECRETS))
_WEBHOOK_SECRETS = ("url", "secret")

Role = Literal["viewer", "operator", "admin"]  # Each may do all that the one before it may.


class Retention(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    readings: int = Field(100_000, ge=100, description="Entries in the readings stream.")
    alert_events: int = Field(100_000, ge=100, description="Entries in the alerts stream.")
    picture_hours: int = Field(24, ge=1, le=8760, description="For the latest pictures, in Redis.")
    backlog: int = Field(5000, ge=100, description="Readings of each camera that may wait for the archive.")
    history_days: int = Field(365, ge=1, le=36_500)
    event_days: int = Field(365, ge=1, le=36_500)
    picture_days: int = Field(365, ge=1, le=36_500)
    picture_gb: float = Field(20, ge=0, le=1e6, description="The cap on the archive's pictures.")


class S3(BaseModel):
    """A bucket for the archive's pictures."""

    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)

    endpoint: Annotated[str, AfterValidator(web_url)]
    bucket: str = Field(pattern=r"^[A-Za-z0-9._-]{1,255}$")
    prefix: str = Field("fogline", pattern=r"^[A-Za-z0-9_-]+(/[A-Za-z0-9_-]+)*$")
    region: str = Field("us-east-1", pattern=r"^[A-Za-z0-9_-]+$")
    access_key_id: str = Field(pattern=r"^[!-~]+$")
    secret_access_key: SecretStr


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix=_PREFIX,
        env_nested_delimiter="__",
        env_ignore_empty=True,
        extra="forbid",
        frozen=True,
        hide_input_in_errors=True,
    )

    config: Path | None = None
    cameras: tuple[Camera, ...] = ()
    inventory: Path | SecretStr | None = None  # A URL is secret, since services take their key in it.
    inventory_refresh_s: float = Field(900, ge=1, le=604_800)
    columns: dict[str, str] = {}
    interval_s: IntervalS = DEFAULT_INTERVAL_S
    alerts: AlertPolicy = AlertPolicy()
    retention: Retention = Retention()

    host: str = "127.0.0.1"
    port: int = Field(8000, ge=0, le=65535)
    api_key: SecretStr | None = None
    api_key_file: Path | None = None
    read_key: SecretStr | None = None
    read_key_file: Path | None = None
    trusted_proxies: tuple[IPvAnyNetwork, ...] = ()
    user_header: str | None = Field(None, pattern=r"^[A-Za-z0-9_-]+$")
    proxy_role: Role | None = None
    max_waiting_uploads: int = Field(64, ge=1)
    public_url: str | None = None
    webhooks: dict[WebhookName, Webhook] = Field({}, max_length=MAX_WEBHOOKS)
    cap: Cap = Cap()

    data_dir: Path = Field(default_factory=lambda: platformdirs.user_data_path("fogline"))
    redis_url: SecretStr | None = None
    redis_url_file: Path | None = None
    database_url: SecretStr | None = None
    database_url_file: Path | None = None
    s3: S3 | None = None

    workers: int = Field(1, ge=0, le=256)
    lease_s: float = Field(8, ge=2, le=300)
    max_buffered_readings: int = Field(50_000, ge=10)
    max_capture_processes: int = Field(32, ge=1)
    model: Path | None = None
    device: Device = "auto"
    decode: Literal["cpu", "cuda"] = "cpu"
    batch_size: int | None = Field(None, ge=1, le=256)
    threads: int = Field(1, ge=1, le=256)
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    @classmethod
    def settings_customise_sources(cls, *_: Any, **sources: Any) -> tuple[Any, ...]:
        """Only `load_settings` reads variables, so that the demo can never write to a real Redis."""
        return (sources["init_settings"],)

    @field_validator(*_SECRETS)
    @classmethod
    def _without_surrounding_space(cls, secret: SecretStr | None) -> SecretStr | None:
        """A Kubernetes secret made from a file keeps the file's last line break."""
        return None if secret is None else SecretStr(secret.get_secret_value().strip())

    @field_validator("inventory", mode="plain")
    @classmethod
    def _file_or_url(cls, source: object) -> Path | SecretStr | None:
        if source is None or isinstance(source, Path | SecretStr):
            return source
        if not isinstance(source, str):
            raise ValueError("it must be one file or URL")
        if scheme_of(source := source.strip()) == "file":
            return Path(source.removeprefix("file://"))
        if scheme_of(source) not in WEB_SCHEMES:
            raise ValueError("a list's URL must start with http:// or https://")
        check_network_url(split_login(source)[0])
        return SecretStr(source)

    @field_validator("public_url")
    @classmethod
    def _fit_for_links(cls, url: str | None) -> str | None:
        if url is None:
            return None
        if split_login(url := web_url(url))[1] or not set(url).isdisjoint("?# "):
            raise ValueError("the URL is published, and cannot hold a login, a query or a space")
        return url.rstrip("/")

    @model_validator(mode="after")
    def _check(self) -> Self:
        ids = [camera.id for camera in self.cameras]
        if len(set(ids)) < len(ids):
            raise ValueError(f"two cameras have the id {max(ids, key=ids.count)!r}")
        keys = [key.get_secret_value() for key in (self.api_key, self.read_key) if key is not None]
        if not all(keys) or len(set(keys)) < len(keys):
            raise ValueError("api_key and read_key cannot be empty or the same")
        if self.user_header and not self.trusted_proxies:
            raise ValueError("user_header needs trusted_proxies, the addresses that may set it")
        if any(network.prefixlen == 0 for network in self.trusted_proxies):
            raise ValueError("trusted_proxies cannot be every address: give the proxy's own")
        if self.proxy_role and not self.user_header:
            raise ValueError("proxy_role needs user_header")
        if unknown := self.cap.severities.keys() - {step.severity for step in self.alerts.steps}:
            raise ValueError(f"cap.severities: no alert step has the severity {min(unknown)!r}")
        return self

    def read_cameras_again(self) -> tuple[Camera, ...]:
        return load_settings(self.config).cameras if self.config else self.cameras


def load_settings(config: Path | None = None, **flags: Any) -> Settings:
    """A flag that is None was not given."""
    _check_variable_names()
    try:
        variables = EnvSettingsSource(Settings)()
        config = config or variables.get("config") or (DEFAULT_FILE if DEFAULT_FILE.exists() else None)
        values = {} if config is None else _with_secrets(_read_file(Path(config)))
        given = {key: value for key, value in flags.items() if value is not None}
        values = _overlaid(_overlaid(values, _with_secrets(variables)), given) | {"config": config}
        return Settings(**values)
    except ValidationError as error:
        faults = describe_invalid(error).replace("Extra inputs are not permitted", "unknown key")
        raise SettingsError(f"invalid settings: {faults}") from None
    except UnparsedVariableError as error:
        raise SettingsError(f"a {_PREFIX}* variable is not valid JSON: {error}") from None


def _read_file(path: Path) -> dict[str, Any]:
    """Paths in the file are relative to it.

    pydantic-settings' TOML source would pass over a missing file, and refuse one that Notepad saved.
    """
    try:
        values = tomllib.loads(read_text(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise SettingsError(f"{path} is not valid TOML: {error}") from None
    if hidden := [key for key in values if key.startswith("_")]:  # BaseSettings would take these as options.
        raise SettingsError(f"invalid settings: {hidden[0]}: unknown key")
    for webhook in _webhook_tables(values).values():
        for key in (f"{secret}_file" for secret in _WEBHOOK_SECRETS):
            if isinstance(webhook.get(key), str):
                webhook[key] = path.parent / Path(webhook[key]).expanduser()
    cameras = values.get("cameras")
    for table in [values, *(cameras if isinstance(cameras, list) else [])]:
        for key in (*_PATHS, "password_file", "ca_file"):
            if isinstance(table, dict) and isinstance(table.get(key), str) and "://" not in table[key]:
                table[key] = (path.parent / Path(table[key]).expanduser()).absolute()
        url = table.get("url") if isinstance(table, dict) else None
        if isinstance(url, str) and url.strip() and scheme_of(url.strip()) == "file":
            table["url"] = str((path.parent / url.strip().removeprefix("file://")).absolute())
    return values


def _webhook_tables(values: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """Anything of another shape is left for validation to name."""
    webhooks = values.get("webhooks")
    named = webhooks.items() if isinstance(webhooks, dict) else ()
    return {name: table for name, table in named if isinstance(table, dict)}


def _with_secrets(values: dict[str, Any]) -> dict[str, Any]:
    for webhook in _webhook_tables(values).values():
        for name in _WEBHOOK_SECRETS:
            if file := webhook.pop(f"{name}_file", None):
                webhook[name] = read_secret(Path(str(file)))
    return values | {
        name: read_secret(Path(str(file))) for name in _SECRETS if (file := values.get(f"{name}_file"))
    }


def _overlaid(below: dict[str, Any], above: dict[str, Any]) -> dict[str, Any]:
    tables = {key for key in above if isinstance(above[key], dict) and isinstance(below.get(key), dict)}
    return below | above | {key: _overlaid(below[key], above[key]) for key in tables}


def _check_variable_names() -> None:
    """A misspelt setting is an error. Other names may be a camera's password, or set by Kubernetes."""
    for variable in os.environ:
        name = variable.removeprefix(_PREFIX).lower().partition("__")[0]
        if not variable.startswith(_PREFIX) or name in Settings.model_fields or "password" in name:
            continue
        if meant := difflib.get_close_matches(name, Settings.model_fields, n=1, cutoff=0.82):
            raise SettingsError(f"{variable} is not a setting; did you mean {_PREFIX}{meant[0].upper()}?")
        logger.warning("%s is not a setting and is ignored", variable)
