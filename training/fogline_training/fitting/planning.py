"""Turns what the user gave into a plan, and says what will be left out and how the rest is split."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from fogline_models.errors import PictureError
from fogline_models.inference.bundle import Bundle
from fogline_models.media.frames import Frame
from fogline_training.data.label import Label
from fogline_training.data.sources import is_labelled, read_labels, require_text_name
from fogline_training.data.splitting import split
from fogline_training.data.stills import Still, find_stills
from fogline_training.errors import TrainingError
from fogline_training.fitting.run import Plan
from fogline_training.progress import reported
from fogline_training.recipes import Recipe, load_recipe
from fogline_training.synthetic.renders import held_out_cameras

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Request:
    data: Path
    recipe: str | None = None
    epochs: int | None = None
    start_from: Path | None = None
    seed: int = 0


def make_plan(request: Request) -> Plan:
    labelled = is_labelled(request.data)
    recipe = load_recipe(request.recipe or ("own-data" if labelled else "shipped"))
    start = _start(request, recipe)
    if not labelled:
        if not recipe.stills_share:
            raise TrainingError(f"{request.data} has no labels, and this recipe takes no clear stills")
        logger.warning("no labels found, so every picture is taken to show CLEAR air")
        stills = _readable(find_stills(request.data), [])
        cameras = [still.camera for still in stills]
        counts = len(stills), len(set(cameras)), len(held_out_cameras(cameras, request.seed))
        logger.info("%d clear stills from %d cameras, %d of them kept out for calibration", *counts)
        return Plan(
            recipe=recipe.sized(len(stills), request.epochs), seed=request.seed, start=start, stills=stills
        )
    labels = read_labels(request.data)
    sides = split(_readable(labels.usable, labels.faults), request.seed)
    logger.info("\n".join(sides.described()))
    one_pass = round(len(sides.training) / (1 - recipe.rendered_share))
    return Plan(recipe=recipe.sized(one_pass, request.epochs), seed=request.seed, start=start, labelled=sides)


def _start(request: Request, recipe: Recipe) -> Path | None:
    if not (request.start_from or recipe.start_from_shipped):
        return None
    bundle = Bundle.open(request.start_from)
    logger.info("starting from %s", bundle.manifest.model)
    if bundle.manifest.sites:
        logger.warning("its site corrections will not fit the new networks; calibrate again afterwards")
    return bundle.folder.absolute()


def _readable[Picture: (Still, Label)](pictures: Sequence[Picture], faults: Sequence[str]) -> list[Picture]:
    for fault in faults:
        logger.warning("left out: %s", fault)
    readable = []
    for picture in reported(pictures, "checking pictures"):
        try:
            require_text_name(picture.path)
            Frame.from_file(picture.path)
            readable.append(picture)
        except (PictureError, ValueError) as error:
            logger.warning("left out: %s: %s", picture.path, error)
    if not readable:
        raise TrainingError("none of the pictures can be read")
    return readable
