"""Both papers' experiments: python -m benchmarks.papers DATA --work DIR --size 128 --epochs 8"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Annotated

import numpy as np
import torch
import typer

from benchmarks import papers_data
from benchmarks.accuracy_renders import lifted_pool
from fogline_models.frame import Frame
from fogline_training.data.label import Label
from fogline_training.data.seeds import Stream
from fogline_training.fitting.dataset import Dataset, Photographs
from fogline_training.fitting.fit import Fit, first_network
from fogline_training.fitting.jobs import run_side_by_side
from fogline_training.networks.network import VisibilityNetwork
from fogline_training.recipes import NetworkRecipe, Recipe, load_recipe

# Each run's recipe, network and data, and the paper's accuracy.
RUNS = {
    "full": ("frida", "full", "frida", "96.78%"),
    "full_scenes_apart": ("frida", "full", "frida_scenes_apart", "-"),
    "resnet": ("frida", "resnet", "frida", "89.78%"),
    "base_branch": ("frida", "base_branch", "frida", "92.56%"),
    "both_branches": ("frida", "both_branches", "frida", "95.33%"),
    "distributions_in_both": ("frida", "distributions_in_both", "frida", "94.44%"),
    "swa": ("ensembles", "swa", "three_levels", "91.79%"),
    "snapshot": ("ensembles", "snapshot", "three_levels", "-"),
    "geometric": ("ensembles", "geometric", "three_levels", "-"),
}
_TRAINING_SHARE = 0.7
_THREE_LEVELS = {"train": 2500, "test": 650}  # The paper's numbers of pictures.

Sides = tuple[list[Label], list[Label]]


@dataclass(frozen=True)
class Experiment:
    name: str
    recipe: Recipe
    network: NetworkRecipe
    sides: Sides
    folder: Path


def _sides(name: str, data: Path, work: Path, size: int) -> Sides:
    if name == "three_levels":
        training, test = (
            papers_data.kept(
                work / f"levels-{split}-{size}",
                papers_data.three_levels(lifted_pool(data / "road-cameras", split, work), count, size),
            )
            for split, count in _THREE_LEVELS.items()
        )
        return training, test
    labels, rng = (
        papers_data.kept(work / f"frida-{size}", papers_data.frida(data / "frida2", size)),
        np.random.default_rng(0),
    )
    if name == "frida_scenes_apart":
        scenes = rng.permutation(sorted({label.camera or "" for label in labels})).tolist()
        chosen = {label for label in labels if label.camera in scenes[: round(len(scenes) * _TRAINING_SHARE)]}
    else:  # The paper's split: 70% of each level at random, so that a scene is on both sides.
        levels = [
            [label for label in labels if label.measured_m == metres] for metres in papers_data.FRIDA_LEVELS_M
        ]
        chosen = {
            level[at]
            for level in levels
            for at in rng.permutation(len(level))[: round(len(level) * _TRAINING_SHARE)]
        }
    return [label for label in labels if label in chosen], [label for label in labels if label not in chosen]


@torch.no_grad()
def _probabilities(network: VisibilityNetwork, labels: Sequence[Label], size: int) -> torch.Tensor:
    pictures = torch.tensor(np.stack([Frame.from_file(label.path).rgb(size, size) for label in labels]))
    device = next(network.parameters()).device
    return torch.cat(
        [network.eval()(batch.to(device)).logits.softmax(1).cpu() for batch in torch.split(pictures, 16)]
    )


def _figures(probabilities: torch.Tensor, truth: torch.Tensor) -> list[str]:
    read = probabilities.argmax(1)
    right = read == truth
    f1 = fmean(
        float(2 * right[truth == each].sum() / ((truth == each).sum() + (read == each).sum()))
        for each in set(truth.tolist())
    )
    rmse = float((read - truth).float().square().mean().sqrt())
    return [f"{right.float().mean():.1%} ({right.sum()}/{len(right)})", f"{rmse:.3f}", f"{f1:.3f}"]


def _conduct(experiments: Sequence[Experiment]) -> None:
    """The test pictures are scored once, after the last epoch, and choose nothing."""
    for each in experiments:
        training, test = each.sides
        dataset = Dataset(each.recipe, 0, Stream.TRAINING, None, Photographs(training))
        fit = Fit(each.name, first_network(each.name, each.network, dataset, None), dataset, dataset)
        network = fit.run(each.folder / f"{each.name}.pt", each.folder / "curves" / each.name)
        read = partial(_probabilities, network, test, each.recipe.input_size)
        results = {each.name: read()}
        members = []
        for weights in list(fit.snapshots)[-1:] if each.network.averaged_epochs else fit.snapshots:
            network.load_state_dict(weights)
            members.append(read())
        if each.network.averaged_epochs:
            results[f"{each.name}, last epoch alone"] = members[0]
        elif members:
            results[each.name] = torch.stack(members).mean(0)
        truth = torch.tensor(
            np.searchsorted(each.network.cuts_m, [label.typical_m for label in test], "right")
        )
        (each.folder / f"{each.name}.json").write_text(
            json.dumps({name: _figures(found, truth) for name, found in results.items()})
        )


def main(
    data: Annotated[Path, typer.Argument(help="Holds frida2 and road-cameras.")],
    work: Annotated[Path, typer.Option(help="Keeps data and checkpoints, so that a run resumes.")],
    size: int = 224,
    epochs: Annotated[int | None, typer.Option(help="By default, the papers' own.")] = None,
    schedule: Annotated[str | None, typer.Option(help="In place of the recipes' own.")] = None,
    run: Annotated[list[str] | None, typer.Option(help=f"Any of {', '.join(RUNS)}; by default, all.")] = None,
    processes: int = 2,
) -> None:
    folder = work / "-".join(map(str, ["papers", size, epochs, schedule]))
    folder.mkdir(parents=True, exist_ok=True)
    experiments = []
    for name in run or RUNS:
        recipe_name, network_name, data_name, _ = RUNS[name]
        sides = _sides(data_name, data, work, size)
        recipe = load_recipe(recipe_name).sized(len(sides[0]), epochs).model_copy(update={"input_size": size})
        own = recipe.networks[network_name]
        changes = {"crop_size": own.crop_size and size, "schedule": schedule or own.schedule}
        experiments.append(
            Experiment(name, recipe, NetworkRecipe(**own.model_dump() | changes), sides, folder)
        )
    waiting = [each for each in experiments if not (folder / f"{each.name}.json").exists()]
    run_side_by_side(
        [partial(_conduct, waiting[start::processes]) for start in range(min(processes, len(waiting)))]
    )
    print("| Run | Accuracy | RMSE in levels | Macro-F1 | Paper |\n" + "|---" * 5 + "|")
    for each in experiments:
        for name, figures in json.loads((folder / f"{each.name}.json").read_text()).items():
            print(f"| {name} | {' | '.join(figures)} | {RUNS[name][3] if name in RUNS else '-'} |")


if __name__ == "__main__":
    typer.run(main)
