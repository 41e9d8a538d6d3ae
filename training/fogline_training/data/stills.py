"""Finds the clear stills in a folder, and which camera took each."""

from pathlib import Path

from pydantic import BaseModel

from fogline_models.media.pictures import pictures_under
from fogline_models.media.tables import read_table
from fogline_training.data.sources import listed_path, listing_of
from fogline_training.errors import TrainingError


class Still(BaseModel, frozen=True):
    path: Path
    camera: str


def find_stills(data: Path, split: str = "train") -> list[Still]:
    """Those that a list names, if `data` is or holds one; else every picture, a camera to a folder."""
    listing = listing_of(data)
    stills = _listed(listing, split) if listing else _in_folders(data.absolute())
    if not stills:
        raise TrainingError(f"{data} has no pictures" + (f" in the {split} split" if listing else ""))
    return stills


def _listed(listing: Path, split: str) -> list[Still]:
    rows = read_table(listing, ["file"])
    if any(row.text("split") for row in rows):
        rows = [row for row in rows if (row.text("split") or "").casefold() == split]
    return [Still(path=listed_path(listing, row), camera=row.text("camera") or row.where) for row in rows]


def _in_folders(data: Path) -> list[Still]:
    paths = pictures_under(data)
    one_folder = len({path.parent for path in paths}) == 1
    return [
        Still(path=path, camera=str((path if one_folder else path.parent).relative_to(data)))
        for path in paths
    ]
