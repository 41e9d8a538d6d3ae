"""A training run: what it was asked for, and the files in which it keeps its progress."""

from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ValidationError

from fogline_models.bundle import MANIFEST_FILE
from fogline_models.errors import describe_invalid
from fogline_training.errors import TrainingError
from fogline_training.files import written_whole
from fogline_training.recipes import Recipe
from fogline_training.renders import Renders, split_renders
from fogline_training.scenery.pool import ScenePool
from fogline_training.scenery.stills import Still

_WORK_FOLDER, _PLAN_FILE = "work", "plan.json"


class Plan(BaseModel, frozen=True):
    format: Literal[1] = 1
    recipe: Recipe
    seed: int
    stills: list[Still]


class Run:
    def __init__(self, out: Path, plan: Plan) -> None:
        self.out, self.plan, self.work = out, plan, out / _WORK_FOLDER
        self.stills = ScenePool(self.work / "stills.scenes")
        self.procedural = ScenePool(self.work / "procedural.scenes")
        self.depth_head = self.work / "depth.pt"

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
        elif (out / MANIFEST_FILE).exists():
            raise TrainingError(f"{out} already holds a bundle; choose another --out")
        try:
            run.work.mkdir(parents=True, exist_ok=True)
            with written_whole(run.work / _PLAN_FILE) as partial:
                partial.write_text(plan.model_dump_json(indent=1), "utf-8")
        except OSError as error:
            raise TrainingError(f"{out} cannot be written to: {error.strerror}") from error
        return run

    def checkpoint(self, network: str) -> Path:
        return self.work / f"{network}.checkpoint.pt"

    def trained(self, network: str) -> Path:
        return self.work / f"{network}.trained.pt"

    def renders(self) -> tuple[Renders, Renders]:
        cameras = [still.camera for still in self.plan.stills]
        return split_renders(self.plan.recipe, self.plan.seed, self.stills, cameras, self.procedural)
