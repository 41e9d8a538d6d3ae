"""A picture in, a Reading out."""

from functools import cache
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # Every process imports this package, and few need ONNX Runtime.
    from fogline_models.grader import Grader
    from fogline_models.media.pixels import Pixels
    from fogline_models.reading import Reading


def grade(
    picture: str | PathLike[str] | bytes | Pixels, model_dir: str | PathLike[str] | None = None
) -> Reading:
    """Grades a picture file, its bytes, or an RGB array. A bad picture raises a PictureError."""
    from fogline_models.errors import PictureError
    from fogline_models.frame import Frame
    from fogline_models.media.pictures import require_gradable_size

    match picture:
        case str() | PathLike():
            frame = Frame.from_file(Path(picture))
        case bytes():
            frame = Frame.from_bytes(picture)
        case _ if picture.dtype == "uint8" and picture.shape[2:] == (3,):
            frame = Frame.from_rgb(picture)
            require_gradable_size(frame.width, frame.height)
        case _:
            raise PictureError(
                f"an RGB array is uint8 of height x width x 3, not {picture.dtype} {picture.shape}"
            )
    grader = _grader(Path(model_dir) if model_dir else None)
    return grader.grade([grader.prepare(frame)])[0]


@cache
def _grader(model_dir: Path | None) -> Grader:
    from fogline_models.grader import Grader

    return Grader(model_dir)
