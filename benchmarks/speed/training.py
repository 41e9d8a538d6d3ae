"""Pictures a second through the dual-branch network's training, on the shipped recipe, with rendering."""

import multiprocessing
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import torch
from torch.utils.data import DataLoader

from benchmarks.speed.options import Options
from benchmarks.speed.row import Row
from fogline_training.fitting.dataset import Examples
from fogline_training.fitting.distributed import loader_count, training_device
from fogline_training.fitting.fit import Fit
from fogline_training.fitting.jobs import run_side_by_side
from fogline_training.fitting.losses import total_loss
from fogline_training.fitting.run import Plan, Run
from fogline_training.fitting.scenery.building import build_procedural
from fogline_training.networks.network import VisibilityNetwork
from fogline_training.recipes import Recipe, load_recipe

_NETWORK, _SCENES, _WARM_UP_STEPS = "dual_branch", 40, 2


def _recipe(options: Options) -> Recipe:
    recipe = load_recipe("shipped")
    network = recipe.networks[_NETWORK]
    batch_size = options.batch_size or network.batch_size
    steps = _WARM_UP_STEPS + round(options.seconds)
    network = network.model_copy(update={"batch_size": batch_size, "pictures_per_epoch": steps * batch_size})
    return recipe.model_copy(update={"networks": {_NETWORK: network}, "distinct_renders": 0})


def _rate(steps: Iterator[object], run: Run) -> float:
    times = [time.monotonic() for _ in steps][_WARM_UP_STEPS - 1 :]
    return (len(times) - 1) * run.plan.recipe.networks[_NETWORK].batch_size / (times[-1] - times[0])


def _fogline(run: Run, result: Path) -> None:
    network = VisibilityNetwork(run.plan.recipe.networks[_NETWORK])
    fit = Fit(_NETWORK, network, *run.datasets(), loader_count(1))
    result.write_text(str(_rate(fit.steps(0), run)))


def _plain_steps(run: Run) -> Iterator[float]:
    """PyTorch's defaults and every core, with the same frozen layers, loss and renderer."""
    recipe, device = run.plan.recipe.networks[_NETWORK], training_device()
    network = VisibilityNetwork(recipe).to(device).train()
    optimiser = torch.optim.AdamW(network.parameters(), recipe.learning_rate)
    numbers = range(recipe.pictures_per_epoch)
    examples = Examples(run.datasets()[0])
    workers = loader_count(1) if device.type == "cuda" else 0
    for batch in DataLoader(examples, recipe.batch_size, sampler=numbers, num_workers=workers):
        batch = batch.to(device)
        loss = total_loss(network(batch.pixels), batch, recipe)
        optimiser.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        optimiser.step()
        yield loss.item()


def _plain(run: Run) -> float:
    return _rate(_plain_steps(run), run)


def rows(options: Options) -> Iterator[Row]:
    """Like `fogline train`, both sides use a GPU if PyTorch finds one."""
    run = Run(options.work / "training", Plan(recipe=_recipe(options), seed=0))
    run.work.mkdir(parents=True, exist_ok=True)
    if not run.procedural.path.exists():
        build_procedural(run.procedural, _SCENES, seed=0)
    result = run.work / "rate.txt"
    # In a process of its own, since the trainer's launcher changes the environment.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        plain = pool.submit(_plain, run).result()
        pool.submit(run_side_by_side, [partial(_fogline, run, result)]).result()
    place = "GPU" if training_device().type == "cuda" else "CPU"
    work = f"Training the dual branch on the {place}, with rendering"
    yield Row(work, "pictures a second", float(result.read_text()), plain, at_least=2)
