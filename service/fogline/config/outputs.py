"""The `[webhooks.NAME]` and `[cap]` tables of the settings."""

import base64
import re
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, SecretStr, field_validator

from fogline.cameras import address

MAX_WEBHOOKS = 100
_KEY_PREFIX = "whsec_"
_FEWEST_KEY_BYTES, _MOST_KEY_BYTES = 24, 64

# In lower case, because the names of variables are read so.
WebhookName = Annotated[str, Field(pattern=r"^[a-z0-9_-]{1,50}$")]
CapSeverity = Literal["Minor", "Moderate", "Severe", "Extreme"]


def web_url(text: str) -> str:
    url, login = address.split_login(text.strip())
    if address.scheme_of(url) not in address.WEB_SCHEMES:
        raise ValueError("the URL must start with http:// or https://")
    address.check_network_url(url)
    return address.with_login(url, login)


class Webhook(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)

    url: SecretStr
    secret: SecretStr = Field(description="Several, apart by spaces, while one replaces another.")
    format: Literal["json", "cap"] = "json"
    timeout_s: float = Field(15, ge=0.1, le=120)
    give_up_after_s: float | None = Field(None, ge=0, description="The age at which a failure is final.")

    @field_validator("url")
    @classmethod
    def _check_url(cls, url: SecretStr) -> SecretStr:
        return SecretStr(web_url(url.get_secret_value()))

    @field_validator("secret")
    @classmethod
    def _check_secret(cls, secret: SecretStr) -> SecretStr:
        for text in secret.get_secret_value().split() or [""]:
            _key(text)
        return secret

    @property
    def keys(self) -> list[bytes]:
        return [_key(text) for text in self.secret.get_secret_value().split()]


def _key(text: str) -> bytes:
    found = re.fullmatch(rf"{_KEY_PREFIX}([A-Za-z0-9+/]+)={{0,2}}", text)
    key = base64.b64decode(found[1] + "==") if found and len(found[1]) % 4 != 1 else b""
    if not _FEWEST_KEY_BYTES <= len(key) <= _MOST_KEY_BYTES:
        raise ValueError(
            f"a secret is {_KEY_PREFIX} and {_FEWEST_KEY_BYTES} to {_MOST_KEY_BYTES} bytes in base64; "
            f"make one with: echo {_KEY_PREFIX}$(openssl rand -base64 32)"
        )
    return key


class Cap(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    sender: str = Field("fogline", pattern=r"^[^\s,<&\p{C}]{1,200}$")  # What CAP allows in a reference.
    sender_name: str | None = Field(None, min_length=1, max_length=200)
    radius_km: float = Field(1, ge=0.01, le=100, description="Of the circle around a camera.")
    severities: dict[str, CapSeverity] = Field({}, description="By the name of fogline's severity.")
