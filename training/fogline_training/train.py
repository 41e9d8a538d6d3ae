"""From clear stills to a bundle: scenery, the networks, then export. No finished stage is repeated."""

import logging
from functools import partial
from pathlib import Path

import numpy as np
import torch

from fogline_models.bundle import Manifest
from fogline_models.devices import usable_cores
from fogline_training.errors import TrainingError
from fogline_training.export.bundling import write_bundle
from fogline_training.files import written_whole
from fogline_training.fit import Fit
from fogline_training.hardware import training_device
from fogline_training.jobs import run_side_by_side
from fogline_training.networks.network import VisibilityNetwork
from fogline_training.recipes import Recipe
from fogline_training.renders import held_out_cameras
from fogline_training.run import Plan, Run
from fogline_training.scenery.building import build_procedural, lifted_stills, taught_estimator
from fogline_training.scenery.stills import find_stills, require_readable

logger = logging.getLogger(__name__)


def train(data: Path, out: Path, recipe: Recipe, seed: int) -> Manifest:
    stills = find_stills(data)
    require_readable(stills)
    run = Run.start(out, Plan(recipe=recipe, seed=seed, stills=stills))
    cameras = [still.camera for still in stills]
    counts = len(stills), len(set(cameras)), len(held_out_cameras(cameras, seed))
    logger.info("%d stills from %d cameras, %d of them kept out for calibration", *counts)
    logger.info("training on the %s", training_device().type.replace("cuda", "gpu").upper())
    builders = {run.stills: _lift_stills, run.procedural: _generate_scenes}
    run_side_by_side([partial(build, run) for pool, build in builders.items() if not pool.path.exists()])
    run_side_by_side([partial(_fit, run, name) for name in recipe.networks if not run.trained(name).exists()])
    return export(run)


def export(run: Run) -> Manifest:
    recipe = run.plan.recipe
    networks = {name: _trained_network(run, name) for name in recipe.networks}
    _, held_out = run.renders()
    shots = (held_out.shot(number) for number in range(recipe.calibration_pictures))
    pictures, visibility_m = zip(
        *((each.pixels, np.nan if each.fault else each.visibility_m) for each in shots), strict=True
    )
    return write_bundle(run.out, networks, recipe, np.stack(pictures), np.array(visibility_m))


def _generate_scenes(run: Run) -> None:
    build_procedural(run.procedural, run.plan.recipe.procedural_scenes, run.plan.seed)


def _lift_stills(run: Run) -> None:
    estimator = taught_estimator(run.depth_head, run.plan.recipe.depth_lessons, run.plan.seed)
    run.stills.write(lifted_stills(run.plan.stills, estimator))


def _fit(run: Run, name: str) -> None:
    networks = run.plan.recipe.networks
    # A GPU waits for pictures, so every core renders; on a CPU the cores are busy with the networks.
    loaders = usable_cores() // len(networks) if training_device().type == "cuda" else 0
    network = Fit(name, networks[name], run.renders()[0], loaders).run(run.checkpoint(name))
    with written_whole(run.trained(name)) as unfinished:
        torch.save(network.state_dict(), unfinished)


def _trained_network(run: Run, name: str) -> VisibilityNetwork:
    if not run.trained(name).exists():
        raise TrainingError(
            f"{name} has not finished training in {run.out}; run `fogline train` again to resume"
        )
    network = VisibilityNetwork(run.plan.recipe.networks[name])
    network.load_state_dict(torch.load(run.trained(name), "cpu"))
    return network.eval()
