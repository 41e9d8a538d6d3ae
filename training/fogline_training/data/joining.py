"""Labels an archive of frames from a sensor's log, by time."""

from bisect import bisect_left
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from pathlib import Path

from dateutil import tz

from fogline_models.media.pictures import pictures_under
from fogline_training.data.label import Label
from fogline_training.data.sensor_log import Measurement, SensorLog
from fogline_training.data.sources import Labels, require_text_name
from fogline_training.data.times import time_in_exif, time_in_name
from fogline_training.errors import TrainingError

_NEEDS_ZONE = (
    "some times have a zone and some have none; give --timezone, and --sensor-timezone if it differs"
)


@dataclass(frozen=True)
class Joining:
    tolerance_s: float
    frames_zone: tzinfo | None = None
    sensor_zone: tzinfo | None = None
    camera: str | None = None


def join_labels(frames: Path, log: SensorLog, how: Joining) -> Labels:
    """Each frame takes the nearest measurement. Those that get none are the faults."""
    frames = frames.absolute()
    sensor_zone = how.sensor_zone or log.zone or (UTC if log.utc_by_format else how.frames_zone)
    frames_zone = how.frames_zone or (UTC if assumes_utc(log, how) else None)
    series = {
        camera and camera.casefold(): _in_order(each, sensor_zone, log.in_standard_time)
        for camera, each in log.by_camera.items()
    }
    labels = Labels()
    for path in pictures_under(frames):
        relative = path.relative_to(frames)
        camera = how.camera or _camera_folder(relative)
        measurements = series.get(camera and camera.casefold()) or series.get(None)
        if not camera and len(series) == 1:
            [(camera, measurements)] = [(name, series[name and name.casefold()]) for name in log.by_camera]
        try:
            require_text_name(path)
            if not measurements:
                raise ValueError(
                    f"the log has nothing for the camera {camera}" if camera else "no camera; give --camera"
                )
            time = _taken_at(path, relative, frames_zone)
            metres = _nearest_m(measurements, time, how.tolerance_s)
            labels.usable.append(Label(path=path, span_m=(metres, metres), camera=camera, time=time))
        except ValueError as error:
            labels.faults.append(f"{path}: {error}")
    return labels


def assumes_utc(log: SensorLog, how: Joining) -> bool:
    """Whether frames with no zone are taken to share the clock of a log that is in UTC without saying so."""
    return log.utc_by_format and not (log.zone or how.sensor_zone or how.frames_zone)


def _camera_folder(relative: Path) -> str | None:
    """The first folder, unless it is a date or just says what it holds."""
    name = relative.parts[0] if len(relative.parts) > 1 else ""
    dated = name[:2] in ("19", "20") and len(name) >= 4 and not name.strip("0123456789-_.")
    return None if dated or name.casefold() in ("", "images", "frames", "pictures") else name


def _zoned(time: datetime, zone: tzinfo | None, standard: bool = False) -> datetime | None:
    """With a plain offset. None in the hour that the clocks repeat or skip."""
    if time.tzinfo is None and zone:
        time = time.replace(tzinfo=zone)
        if standard:
            time = time.replace(
                tzinfo=timezone((time.utcoffset() or timedelta()) - (time.dst() or timedelta()))
            )
        elif tz.datetime_ambiguous(time) or not tz.datetime_exists(time):
            return None
    return datetime.fromisoformat(time.isoformat())


def _in_order(measurements: list[Measurement], zone: tzinfo | None, standard: bool) -> list[Measurement]:
    zoned = [(placed, metres) for time, metres in measurements if (placed := _zoned(time, zone, standard))]
    if len({time.tzinfo is None for time, _ in zoned}) > 1:
        raise TrainingError(_NEEDS_ZONE)
    values: dict[datetime, set[float]] = {}
    for time, metres in zoned:
        values.setdefault(time, set()).update([metres] if metres else [])
    return [(time, min(values[time]) if len(values[time]) == 1 else None) for time in sorted(values)]


def _taken_at(path: Path, relative: Path, zone: tzinfo | None) -> datetime:
    if not (time := time_in_name(path.name) or time_in_name(relative.as_posix()) or time_in_exif(path)):
        raise ValueError("no time in its name or its EXIF")
    if not (placed := _zoned(time, zone)):
        raise ValueError(f"{time} falls in a change of the clocks")
    return placed.astimezone(zone) if zone else placed


def _nearest_m(measurements: list[Measurement], time: datetime, tolerance_s: float) -> float:
    if (time.tzinfo is None) != (measurements[0][0].tzinfo is None):
        raise TrainingError(_NEEDS_ZONE)
    place = bisect_left(measurements, time, key=lambda each: each[0])
    at, metres = min(measurements[max(0, place - 1) : place + 1], key=lambda each: abs(each[0] - time))
    if (gap_s := abs((at - time).total_seconds())) > tolerance_s:
        raise ValueError(f"the nearest measurement is {gap_s:.0f} s away")
    if metres is None:
        raise ValueError(f"the log has no single measurement at {at}")
    return metres
