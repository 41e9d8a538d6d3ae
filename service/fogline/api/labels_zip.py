"""Corrections as a ZIP of labelled pictures, written as it is sent."""

from collections.abc import Callable, Iterable, Iterator, Mapping

from zipstream import ZipStream

from fogline.alerts.events import signature
from fogline.archive.corrections import Correction
from fogline.cameras.camera import Camera
from fogline.outputs.formats.spreadsheet import table
from fogline_models.media.regions import Framing
from fogline_models.reading import range_of

_HEADER = (
    *("file", "visibility_m", "camera", "time", "verdict", "shown_m", "model", "by", "note", "made_at"),
    *("roi", "masks"),
)
_NOT_TEXT = ("null", "not reported", "true", "false")


def labels_zip(
    corrections: Iterable[Correction], picture: Callable[[str], bytes | None], cameras: Mapping[str, Camera]
) -> Iterator[bytes]:
    archive, rows = ZipStream(), []
    for correction in sorted(corrections, key=lambda each: (each.camera, each.time)):
        if jpeg := picture(correction.id):  # It may have been removed since the download began.
            name = f"pictures/{correction.time:%Y%m%dT%H%M%SZ}-{correction.id}.jpg"  # No user's text.
            archive.add(jpeg, name)
            rows.append(_row(name, correction, cameras.get(correction.camera)))
            yield b"".join(archive.all_files())
    archive.add(table([_HEADER, *rows]), "labels.csv")
    yield b"".join(archive.finalize())


def _row(name: str, correction: Correction, camera: Camera | None) -> tuple[object, ...]:
    reading = correction.reading
    framing = correction.framing or (camera and Framing(camera.roi, camera.masks))  # 0.2.0 stored none.
    return (
        name,
        correction.visibility_m or range_of(correction.grade),
        _camera_cell(correction.camera),
        correction.time.isoformat(),
        correction.verdict,
        reading and (reading.sees_to_m or reading.visibility_m),
        reading and reading.model,
        signature(correction.by, correction.via),
        correction.note,
        correction.made_at.isoformat(),
        *(framing or Framing()).cells(),
    )


def _camera_cell(camera: str) -> str:
    """The labels reader drops one apostrophe. It keeps `007` from becoming 7, and `null` from being blank."""
    return camera if camera[0].isalpha() and camera.casefold() not in _NOT_TEXT else f"'{camera}"
