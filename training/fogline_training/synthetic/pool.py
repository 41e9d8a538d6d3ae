"""Scenes in a file, read one at a time so that memory does not grow with their number."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fogline_training.progress import written_whole
from fogline_training.synthetic.scene import Light, Scene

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
