"""Decodes picture files to upright 8-bit RGB, whatever their name."""

import io
import re
import warnings
from pathlib import Path

import numpy as np
from PIL import ExifTags, GifImagePlugin, Image, ImageOps, UnidentifiedImageError

from fogline_models.errors import NotAPictureError, PictureError, PictureTooLargeError
from fogline_models.media.pixels import Pixels

MAX_BYTES = 64 * 2**20
MAX_PIXELS = 50_000_000
MIN_SIDE = 32
FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "TIFF", "GIF", "AVIF")
SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".png", ".webp", ".bmp", ".tif", ".tiff", ".gif", ".avif", ".heic", ".heif"}
)
VIDEO_SUFFIXES = frozenset(
    {".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".ts", ".flv", ".mpg", ".wmv", ".h264", ".h265"}
)
_JPEG_START, _JPEG_END = b"\xff\xd8\xff", b"\xff\xd9"
# HEIC and AVIF share MP4's container, so FFmpeg would open one as a video and give a single tile of it.
_HEIF = rb"....ftyp(?:he[iv][cxms]|m[is]f1)"
_SIGNATURE = re.compile(
    rb"\xff\xd8\xff|\x89PNG|RIFF....WEBP|BM....\0\0\0\0|II[*+]\0|MM\0[*+]|GIF8[79]a|....ftypavi[fs]|" + _HEIF,
    re.DOTALL,
)
_KEPT_SIDE = 1280  # Other formats are slow to decode again, so enough is kept to show.
_SIDEWAYS_ORIENTATIONS = (5, 6, 7, 8)
_TOO_MANY_PIXELS = f"the picture is over the limit of {MAX_PIXELS // 10**6} megapixels"

# Pillow warns only past a limit that is higher than ours, so the picture is about to be refused anyway.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


def files_under(folder: Path) -> list[Path]:
    """Every file at any depth that is not hidden, in order of name."""
    paths = (path for path in folder.rglob("*") if path.is_file() or not path.exists())
    return sorted(
        path for path in paths if not any(part[0] == "." for part in path.relative_to(folder).parts)
    )


def pictures_under(folder: Path) -> list[Path]:
    return [path for path in files_under(folder) if may_be_picture(path)]


def may_be_picture(path: Path) -> bool:
    """By its name or its content. A file that cannot be read may be one, so that it gets reported."""
    try:
        return path.suffix.lower() in SUFFIXES or is_picture(path)
    except PictureError:
        return True


def is_picture(path: Path) -> bool:
    """Whether the file starts as a picture does, whole or not."""
    return _SIGNATURE.match(read_limited(path, 12)) is not None


def read_limited(path: Path, most_bytes: int = MAX_BYTES + 1) -> bytes:
    """The file's bytes, or just enough of them for `decode` to tell that there are too many."""
    try:
        with path.open("rb") as file:
            return file.read(most_bytes)
    except OSError as error:
        raise PictureError(f"the file cannot be read: {error.strerror}") from error


def decode(data: bytes, least_side: int) -> tuple[Pixels, tuple[int, int]]:
    """The pixels and the full upright size. A large picture comes shrunk, as far as `least_side` allows."""
    if not data:
        raise PictureError("the picture is empty (0 bytes)")
    if len(data) > MAX_BYTES:
        raise PictureTooLargeError(f"the picture is over the limit of {MAX_BYTES // 2**20} MiB")
    try:
        with _opened(_with_jpeg_end(data)) as image:
            size = _checked_size(image)
            if isinstance(image, GifImagePlugin.GifImageFile):
                _seek_newest(image)
            image.draft("RGB", (least_side, least_side))
            ImageOps.exif_transpose(image, in_place=True)
            shrink = min(max(image.size) // _KEPT_SIDE, min(image.size) // least_side)
            return np.asarray(_rgb(image).reduce(shrink) if shrink > 1 else _rgb(image)), size
    except UnidentifiedImageError as error:
        if re.match(_HEIF, data, re.DOTALL):
            raise NotAPictureError("HEIC pictures are not read; save it as JPEG") from error
        raise NotAPictureError(
            "not a JPEG, PNG, WebP, BMP, TIFF, GIF or AVIF picture, or its header is truncated"
        ) from error
    except Image.DecompressionBombError as error:
        raise PictureTooLargeError(_TOO_MANY_PIXELS) from error
    except PictureError:
        raise
    except Exception as error:  # On damaged data, Pillow's decoders raise errors of every kind.
        raise PictureError(f"the picture is truncated or corrupt: {error}") from error


def _opened(data: bytes) -> Image.Image:
    return Image.open(io.BytesIO(data), formats=FORMATS)


def _with_jpeg_end(data: bytes) -> bytes:
    """Some cameras leave the end marker off. Adding it blindly would have missing data painted grey."""
    if not data.startswith(_JPEG_START) or data.endswith(_JPEG_END):
        return data
    with _opened(data) as image:
        require_gradable_size(*image.size)
        if not image.info.get("progressive"):
            return data + bytes(8)  # The decoder reads this far ahead, and needs no marker.
        if _finished_coefficients(data) < 64 * len(image.getbands()):  # Without its last scans, it is a blur.
            return data
    # A progressive picture does need it. It is whole if nothing put before the marker gets into it.
    with _opened(data + _JPEG_END) as ended, _opened(data + bytes(range(255)) + _JPEG_END) as padded:
        return data + _JPEG_END if ended.tobytes() == padded.tobytes() else data


def _finished_coefficients(data: bytes) -> int:
    """How many a progressive JPEG's scans give to the last bit, of the 64 that each colour has."""
    total = 0
    for scan in re.finditer(rb"\xff\xda\0(?:\x08\x01..|\x0a\x02.{4}|\x0c\x03.{6})(...)", data, re.DOTALL):
        colours, (first, last, bits) = scan[0][4], scan[1]
        if not bits & 15 and (first, last) != (0, 63):  # All 64 at once is a thumbnail's scan.
            total += colours * (last - first + 1)
    return total


def _seek_newest(animation: GifImagePlugin.GifImageFile) -> None:
    """A camera's loop ends with the present. Each frame is drawn over the last, so all are decoded."""
    if animation.n_frames * animation.width * animation.height > MAX_PIXELS:
        raise PictureTooLargeError(f"{_TOO_MANY_PIXELS} in its {animation.n_frames} frames")
    animation.seek(animation.n_frames - 1)


def require_gradable_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise PictureTooLargeError(f"{_TOO_MANY_PIXELS}: {width}x{height}")
    if min(width, height) < MIN_SIDE:
        raise PictureError(
            f"the picture is too small to grade: {width}x{height}, under {MIN_SIDE} pixels a side"
        )


def _checked_size(image: Image.Image) -> tuple[int, int]:
    width, height = image.size
    require_gradable_size(width, height)
    # Pillow reports a TIFF's size upright already.
    sideways = (
        image.format != "TIFF" and image.getexif().get(ExifTags.Base.Orientation) in _SIDEWAYS_ORIENTATIONS
    )
    return (height, width) if sideways else (width, height)


def _rgb(image: Image.Image) -> Image.Image:
    if image.mode == "F":
        raise PictureError("floating-point pictures have no agreed white; save it with 8 or 16 bits")
    if image.mode.startswith("I"):  # Pillow's own conversion clips 16-bit grey instead of scaling it.
        image = Image.fromarray((np.asarray(image).clip(0, 65535) >> 8).astype(np.uint8))
    if image.mode == "P":  # Straight to RGB, a palette with transparency draws a warning.
        image = image.convert("RGBA")
    return image if image.mode == "RGB" else image.convert("RGB")
