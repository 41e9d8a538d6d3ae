"""An account, what its role allows, and the rules for names and passwords."""

import secrets
import unicodedata
from datetime import datetime
from typing import get_args

from argon2 import PasswordHasher
from argon2.exceptions import VerifyMismatchError
from pydantic import BaseModel, ConfigDict, Field

from fogline.config.settings import Role
from fogline_models.errors import FoglineError

LONGEST_NAME = 100
SHORTEST_PASSWORD, LONGEST_PASSWORD = 10, 1000
_HASHER = PasswordHasher()


class User(BaseModel):
    model_config = ConfigDict(frozen=True)

    name: str
    role: Role
    password_hash: str | None = Field(repr=False)  # None for someone who comes only through the proxy.
    stamp: str = Field(repr=False)  # New with each password or role. A session with an older one has ended.
    added_at: datetime


def is_allowed(role: Role, needed: Role) -> bool:
    return get_args(Role).index(role) >= get_args(Role).index(needed)


def name_key(name: str) -> str:
    """Names that differ only in case, or in how an accent was typed, are one name."""
    return unicodedata.normalize("NFKC", name.strip()).casefold()


def check_name(name: str) -> str:
    if not (name.isprintable() and 0 < len(name.strip()) <= LONGEST_NAME):
        raise FoglineError(f"a name has 1 to {LONGEST_NAME} characters, and no control character")
    return name.strip()


def hash_password(password: str) -> str:
    if not SHORTEST_PASSWORD <= len(password) <= LONGEST_PASSWORD:
        raise FoglineError(f"a password has {SHORTEST_PASSWORD} to {LONGEST_PASSWORD:,} characters")
    if any(unicodedata.category(each) in ("Cc", "Cs") for each in password):
        raise FoglineError("a password is one line of UTF-8 text, with no control character")
    return _HASHER.hash(unicodedata.normalize("NFKC", password))


def is_password_of(user: User | None, password: str) -> bool:
    if user is None or user.password_hash is None:
        _HASHER.hash(secrets.token_hex())  # As slow as a check, so the wait does not tell who has an account.
        return False
    try:
        return _HASHER.verify(user.password_hash, unicodedata.normalize("NFKC", password))
    except VerifyMismatchError:
        return False
