"""What is stored beside a camera's reports. It is large, so only the newest waits for the store."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from fogline.watch.clear_view import ClearView
from fogline_models.reading import Reading


class StoredPicture(NamedTuple):
    jpeg: bytes
    captured_at: datetime
    reading: Reading | None = None  # Of this frame alone.

    @property
    def visibility_m(self) -> float:
        return (self.reading and self.reading.visibility_m) or math.inf


@dataclass(frozen=True)
class Keepsakes:
    picture: StoredPicture | None = None
    foggiest: StoredPicture | None = None  # Of the pictures that a newer one replaced while they waited.
    clear_pictures: Mapping[int, StoredPicture] = field(default_factory=dict)  # By the view's slot.
    views: tuple[ClearView, ...] = ()

    @property
    def worst_picture(self) -> StoredPicture | None:
        pictures = filter(None, [self.picture, self.foggiest])
        return min(pictures, key=lambda picture: picture.visibility_m, default=None)

    def followed_by(self, newer: "Keepsakes") -> "Keepsakes":
        return Keepsakes(
            newer.picture or self.picture,
            self.worst_picture,
            {**self.clear_pictures, **newer.clear_pictures},
            newer.views or self.views,
        )


NOTHING = Keepsakes()
