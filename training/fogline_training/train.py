"""From pictures to a bundle: scenery, the networks, then export. No finished stage is repeated."""

import logging
from functools import partial
from pathlib import Path

import numpy as np
import torch

from fogline_models.inference.bundle import Bundle, Manifest
from fogline_training.data.fitted_record import FittedRecord
from fogline_training.data.label import Label
from fogline_training.data.stills import Still
from fogline_training.errors import TrainingError
from fogline_training.export.bundling import write_bundle
from fogline_training.fitting import distributed
from fogline_training.fitting.distributed import loader_count, training_device
from fogline_training.fitting.fit import Fit, first_network
from fogline_training.fitting.jobs import run_side_by_side
from fogline_training.fitting.planning import Request, make_plan
from fogline_training.fitting.run import Run
from fogline_training.fitting.scenery.building import build_procedural, lifted_stills, taught_estimator
from fogline_training.networks.network import VisibilityNetwork
from fogline_training.progress import written_whole

logger = logging.getLogger(__name__)


def train(request: Request, out: Path) -> Manifest | None:
    """Under `torchrun`, only the leader gets the manifest."""
    with distributed.process_group():
        if distributed.leads():
            _build_scenery(Run.start(out, make_plan(request)))
        distributed.wait_for_all()
        run = Run.open(out)
        logger.info("training on the %s", "GPU" if training_device().type == "cuda" else "CPU")
        fits = [
            partial(_fit, run, name) for name in run.plan.recipe.networks if not run.trained(name).exists()
        ]
        if distributed.size() == 1:
            run_side_by_side(fits)
        else:
            for fit in fits:
                fit()
        leads = distributed.leads()
    return export(run) if leads else None


def export(run: Run) -> Manifest:
    plan, recipe = run.plan, run.plan.recipe
    networks = {name: _trained_network(run, name) for name in recipe.networks}
    _, held_out = run.datasets()
    shots = (held_out.shot(number) for number in range(recipe.calibration_pictures))
    pictures, visibility_m = zip(
        *((each.pixels, np.nan if each.fault else each.visibility_m) for each in shots), strict=True
    )
    seen: list[Label | Still] = [
        *plan.stills,
        *(plan.labelled.training + plan.labelled.calibration if plan.labelled else []),
    ]
    record = FittedRecord.of(Bundle.open(plan.start) if plan.start else None).including(seen)
    return write_bundle(run.out, networks, recipe, np.stack(pictures), np.array(visibility_m), record)


def _build_scenery(run: Run) -> None:
    wanted = [
        (run.stills, _lift_stills, bool(run.plan.stills)),
        (run.procedural, _generate_scenes, run.plan.renders),
    ]
    run_side_by_side(
        [partial(build, run) for pool, build, needed in wanted if needed and not pool.path.exists()]
    )


def _generate_scenes(run: Run) -> None:
    build_procedural(run.procedural, run.plan.recipe.procedural_scenes, run.plan.seed)


def _lift_stills(run: Run) -> None:
    estimator = taught_estimator(run.depth_head, run.plan.recipe.depth_lessons, run.plan.seed)
    run.stills.write(lifted_stills(run.plan.stills, estimator))


def _fit(run: Run, name: str) -> None:
    networks = run.plan.recipe.networks
    loaders = loader_count(max(len(networks), distributed.size()))
    dataset, held_out = run.datasets()
    network = first_network(
        name, networks[name], dataset, Bundle.open(run.plan.start) if run.plan.start else None
    )
    network = Fit(name, network, dataset, held_out, loaders).run(run.checkpoint(name), run.curves / name)
    if distributed.leads():
        with written_whole(run.trained(name)) as unfinished:
            torch.save(network.state_dict(), unfinished)


def _trained_network(run: Run, name: str) -> VisibilityNetwork:
    if not run.trained(name).exists():
        raise TrainingError(f"{name} has not finished training in {run.out}; run `fogline train` again")
    network = VisibilityNetwork(run.plan.recipe.networks[name])
    network.load_state_dict(torch.load(run.trained(name), "cpu"))
    return network.eval()
