"""Turns what the user gave into a plan, and says what will be left out and how the rest is split."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from fogline_models.errors import PictureError
from fogline_models.frame import Frame
from fogline_models.inference.bundle import Bundle
from fogline_training.data.label import Label
from fogline_training.data.sources import is_labelled, read_labels, require_text_name
from fogline_training.data.splitting import Split, split
from fogline_training.data.stills import Still, find_stills
from fogline_training.errors import TrainingError
from fogline_training.fitting.run import Plan
from fogline_training.progress import reported
from fogline_training.recipes import Recipe, load_recipe
from fogline_training.synthetic.renders import held_out_cameras

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Request:
    labelled: Sequence[Path] = ()
    clear: Sequence[Path] = ()  # Pictures that the user says show clear air.
    recipe: str | None = None
    epochs: int | None = None
    start_from: Path | None = None
    seed: int = 0


def make_plan(request: Request) -> Plan:
    _require_known_weather(request)
    recipe = load_recipe(request.recipe or ("shipped" if request.clear else "own-data"))
    if request.clear and not recipe.stills_share:
        raise TrainingError("this recipe takes no clear stills; set its stills_share, or leave out --clear")
    start = _start(request, recipe)
    stills = _stills(request) if request.clear else []
    sides = _labelled(request, recipe) if request.labelled else None
    real = len(stills) + len(sides.training if sides else ())
    one_pass = round(real / (1 - recipe.rendered_share))
    recipe = recipe.sized(one_pass, request.epochs)
    return Plan(recipe=recipe, seed=request.seed, start=start, stills=stills, labelled=sides)


def _require_known_weather(request: Request) -> None:
    """Foggy pictures taken for clear ones would teach that fog is clear."""
    if not (request.labelled or request.clear):
        raise TrainingError("give labelled pictures, or stills taken in clear air with --clear, or both")
    for data in request.labelled:
        if not is_labelled(data):
            raise TrainingError(
                f"{data} has no labels. If every picture in it shows clear air, give it as --clear {data}; "
                "otherwise label the pictures first"
            )
    for data in request.clear:
        if is_labelled(data):
            raise TrainingError(
                f"{data} seems to have labels, so it may show fog. Give it without --clear, "
                "or rename the columns or folders that look like labels"
            )


def _stills(request: Request) -> list[Still]:
    stills = _readable([still for data in request.clear for still in find_stills(data)], [])
    cameras = [still.camera for still in stills]
    counts = len(stills), len(set(cameras)), len(held_out_cameras(cameras, request.seed))
    logger.info("%d clear stills from %d cameras, %d of them kept out for calibration", *counts)
    return stills


def _labelled(request: Request, recipe: Recipe) -> Split:
    sources = [read_labels(data) for data in request.labelled]
    # A picture that is given twice must not fall on both sides.
    by_path = {label.path: label for source in sources for label in source.usable}
    labels = _readable(list(by_path.values()), [fault for source in sources for fault in source.faults])
    sides = split(labels, request.seed) if recipe.keep_test_pictures else _without_test(labels, request.seed)
    logger.info("\n".join(sides.described()))
    return sides


def _without_test(labels: Sequence[Label], seed: int) -> Split:
    cameras = [label.camera or label.path.name for label in labels]
    apart = held_out_cameras(cameras, seed)
    training, calibration = (
        [label for label, camera in zip(labels, cameras, strict=True) if (camera in apart) == side]
        for side in (False, True)
    )
    return Split("camera, or by picture where none is named", training, calibration, [])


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
