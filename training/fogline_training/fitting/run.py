"""A training run: what it was asked for, and the files in which it keeps its progress."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ValidationError

from fogline_models.errors import describe_invalid, writing_into
from fogline_models.inference.bundle import MANIFEST_FILE
from fogline_training.data.seeds import Stream
from fogline_training.data.sources import write_labels
from fogline_training.data.splitting import Split
from fogline_training.data.stills import Still
from fogline_training.errors import TrainingError
from fogline_training.fitting.dataset import Dataset, Photographs
from fogline_training.progress import written_whole
from fogline_training.recipes import Recipe
from fogline_training.synthetic.pool import ScenePool, ShotCache
from fogline_training.synthetic.renders import Renders, held_out_cameras, split_renders

TEST_FILE = "test.csv"
_WORK_FOLDER, _PLAN_FILE = "work", "plan.json"


class Plan(BaseModel, frozen=True):
    format: Literal[1] = 1
    recipe: Recipe
    seed: int
    start: Path | None = None
    stills: list[Still] = []
    labelled: Split | None = None

    @property
    def renders(self) -> bool:
        return not self.labelled or self.recipe.rendered_share > 0


class Run:
    def __init__(self, out: Path, plan: Plan) -> None:
        self.out, self.plan, self.work = out, plan, out / _WORK_FOLDER
        self.stills = ScenePool(self.work / "stills.scenes")
        self.procedural = ScenePool(self.work / "procedural.scenes")
        self.depth_head = self.work / "depth.pt"
        self.curves = self.work / "curves"
        self.renders = ShotCache(self.work / "renders", plan.recipe.distinct_renders, plan.recipe.input_size)

    @classmethod
    def open(cls, out: Path) -> Self:
        path = out / _WORK_FOLDER / _PLAN_FILE
        try:
            return cls(out, Plan.model_validate_json(path.read_bytes()))
        except OSError as error:
            raise TrainingError(f"{out} holds no training run: {path}: {error.strerror}") from error
        except ValidationError as error:
            raise TrainingError(f"{path} is damaged: {describe_invalid(error)}") from error

    @classmethod
    def start(cls, out: Path, plan: Plan) -> Self:
        """A new run, or the same one again. Nothing else in `out` is overwritten."""
        run = cls(out, plan)
        if (run.work / _PLAN_FILE).exists():
            earlier = cls.open(out).plan
            if changed := [key for key, value in plan if getattr(earlier, key) != value]:
                raise TrainingError(
                    f"{out} holds a run that differs in its {' and '.join(changed)}; choose another --out"
                )
        elif taken := [name for name in (MANIFEST_FILE, TEST_FILE) if (out / name).exists()]:
            raise TrainingError(f"{out} already holds {taken[0]}; choose another --out")
        with writing_into(run.work):
            with written_whole(run.work / _PLAN_FILE) as partial:
                partial.write_text(plan.model_dump_json(indent=1), "utf-8")
            if plan.labelled and plan.labelled.test:
                write_labels(out / TEST_FILE, plan.labelled.test)
        return run

    def checkpoint(self, network: str) -> Path:
        return self.work / f"{network}.checkpoint.pt"

    def trained(self, network: str) -> Path:
        return self.work / f"{network}.trained.pt"

    def datasets(self) -> tuple[Dataset, Dataset]:
        """Pictures to train on, and others to watch the training by and to calibrate on."""
        plan, sides = self.plan, self.plan.labelled
        renders: Sequence[Renders | None] = (None, None)
        cameras = [still.camera for still in plan.stills]
        if plan.renders:
            renders = split_renders(
                self.stills, cameras, plan.recipe.stills_share, self.procedural, plan.seed
            )
        labelled = (
            [Photographs(each) if each else None for each in (sides.training, sides.calibration)]
            if sides
            else [None] * 2
        )
        apart = held_out_cameras(cameras, plan.seed)
        paths = (
            [each.path for each in plan.stills if (each.camera in apart) == side] for side in (False, True)
        )
        stills = [Photographs.of_stills(each) if each else None for each in paths]
        cache = self.renders if self.renders.capacity else None
        return (
            Dataset(plan.recipe, plan.seed, Stream.TRAINING, renders[0], labelled[0], stills[0], cache),
            Dataset(plan.recipe, plan.seed, Stream.HELD_OUT, renders[1], labelled[1], stills[1]),
        )
