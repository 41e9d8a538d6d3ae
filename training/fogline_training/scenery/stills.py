"""Finds the clear stills in a folder, and which camera took each."""

from pathlib import Path

from pydantic import BaseModel

from fogline_models.errors import PictureError
from fogline_models.frame import Frame
from fogline_models.picture_file import SUFFIXES, files_under, is_picture
from fogline_models.scales import CEILING_M
from fogline_models.tables import read_table
from fogline_training.errors import TrainingError

LIST_FILE = "labels.csv"
_MOST_LISTED = 20


class Still(BaseModel, frozen=True):
    path: Path
    camera: str


def find_stills(data: Path, split: str = "train") -> list[Still]:
    """Those that a list names, if `data` is or holds one; else every picture, a camera to a folder."""
    data = data.absolute()
    listing = data / LIST_FILE if data.is_dir() else data
    stills = _listed(listing, split) if listing.exists() or not data.is_dir() else _in_folders(data)
    if not stills:
        raise TrainingError(f"{data} has no pictures for the {split} split")
    return stills


def require_readable(stills: list[Still]) -> None:
    faults = []
    for still in stills:
        try:
            Frame.from_file(still.path)
        except PictureError as error:
            faults.append(f"{still.path}: {error}")
    if faults:
        raise TrainingError(
            "\n  ".join([f"{len(faults)} of the pictures cannot be read:", *faults[:_MOST_LISTED]])
        )


def _listed(listing: Path, split: str) -> list[Still]:
    rows = read_table(listing, ["file"])
    has_splits = any(row.text("split") for row in rows)
    stills = []
    for row in rows:
        if has_splits and (row.text("split") or "").casefold() != split:
            continue
        if not (file := row.verbatim("file")):
            raise row.error("file is blank")
        if (visibility_m := row.number("visibility_m")) is not None and visibility_m < CEILING_M:
            raise row.error(
                f"visibility_m is {visibility_m:g}, but training takes clear stills and adds the fog itself"
            )
        stills.append(Still(path=listing.parent / file.replace("\\", "/"), camera=row.text("camera") or file))
    return stills


def _in_folders(data: Path) -> list[Still]:
    paths = [path for path in files_under(data) if path.suffix.lower() in SUFFIXES or is_picture(path)]
    one_folder = len({path.parent for path in paths}) == 1
    return [
        Still(path=path, camera=str((path if one_folder else path.parent).relative_to(data)))
        for path in paths
    ]
