"""Scenes and renders in files, read one at a time so that memory does not grow with their number."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fogline_models.reading import FAULTS
from fogline_training.progress import written_whole
from fogline_training.synthetic.scene import Light, Scene
from fogline_training.synthetic.shots import MAP_SIDE, Shot

WIDTH, HEIGHT = 352, 264
_RECORD = np.dtype(
    [("light", "u2"), ("radiance", "f2", (HEIGHT, WIDTH, 3)), ("depth_m", "f2", (HEIGHT, WIDTH))]
)


@dataclass(frozen=True)
class ScenePool:
    path: Path

    def write(self, scenes: Iterable[Scene]) -> None:
        with written_whole(self.path) as partial, partial.open("wb") as file:
            for scene in scenes:
                file.write(np.array((scene.light, scene.radiance, scene.depth_m), _RECORD).tobytes())

    def __len__(self) -> int:
        return self.path.stat().st_size // _RECORD.itemsize

    def __getitem__(self, index: int) -> Scene:
        record = np.asarray(np.memmap(self.path, _RECORD, "r", index * _RECORD.itemsize, 1))[0]
        return Scene(record["radiance"], record["depth_m"], Light(record["light"]))


@dataclass(frozen=True)
class ShotCache:
    """Renders, kept as they are made, for later epochs and the other networks' processes.

    Whoever renders a number gets the same picture, so two that write it at once do no harm.
    """

    path: Path
    capacity: int
    size: int

    def get(self, number: int) -> Shot | None:
        self.path.touch()
        with self.path.open("rb") as file:
            stored = np.fromfile(file, self._record, 1, offset=number * self._record.itemsize)
        if not (len(stored) and stored[0]["is_whole"]):
            return None
        pixels, farthest, haze = (stored[name][0] for name in ("pixels", "farthest", "haze"))
        visibility_m, view_m, fault = (stored[name].item() for name in ("visibility_m", "view_m", "fault"))
        return Shot(pixels, visibility_m, view_m, farthest, haze, (None, *FAULTS)[fault])

    def put(self, number: int, shot: Shot) -> Shot:
        fault = (None, *FAULTS).index(shot.fault)
        fields = shot.pixels, shot.visibility_m, shot.view_m, shot.farthest, shot.haze, fault, True
        with self.path.open("r+b") as file:
            file.seek(number * self._record.itemsize)
            file.write(np.array(fields, self._record).tobytes())
        return shot

    @property
    def _record(self) -> np.dtype[np.void]:
        maps = [(name, "f4", (MAP_SIDE, MAP_SIDE)) for name in ("farthest", "haze")]
        picture = [("pixels", "u1", (self.size, self.size, 3)), ("visibility_m", "f8"), ("view_m", "f8")]
        # The mark goes last, so that a record that is still being written, or was cut short, has none.
        return np.dtype([*picture, *maps, ("fault", "u1"), ("is_whole", "?")])
