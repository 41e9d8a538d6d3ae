"""Trains one network, with a checkpoint after every epoch."""

import copy
import logging
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

import torch
from torch.nn.parallel import DistributedDataParallel
from torch.utils.data import DataLoader
from torch.utils.tensorboard import SummaryWriter

from fogline_models.inference.bundle import Bundle
from fogline_training.errors import TrainingError
from fogline_training.export.int8_graph import round_to_int8, round_without_bias
from fogline_training.export.start import load_start
from fogline_training.fitting import distributed
from fogline_training.fitting.dataset import Dataset, Example, Examples
from fogline_training.fitting.distributed import autocast, training_device
from fogline_training.fitting.losses import bins_of, total_loss
from fogline_training.fitting.schedules import KEPT_CYCLES, Weights, adopt_average, has_converged, rate_share
from fogline_training.networks.network import VisibilityNetwork
from fogline_training.progress import reported, written_whole
from fogline_training.recipes import NetworkRecipe

logger = logging.getLogger(__name__)

_BATCH_NORM_BATCHES, _WATCHED_BATCHES, _ROUNDING_BATCHES = 60, 2, 6
_LARGEST_GRADIENT = 5.0


def first_network(
    name: str, recipe: NetworkRecipe, dataset: Dataset, start: Bundle | None
) -> VisibilityNetwork:
    torch.manual_seed(dataset.seed)
    network = VisibilityNetwork(recipe, recipe.pretrained and not start)
    if start:
        load_start(network, start, name)
    elif not dataset.renders:  # Only a render knows how far its view goes.
        torch.nn.init.zeros_(network.view_head.weight)
    # At the start too, so that the later layers learn to live with the frozen ones' rounding.
    if recipe.int8 is True:
        round_to_int8(network)
    return network


class Fit:
    def __init__(
        self, name: str, network: VisibilityNetwork, dataset: Dataset, held_out: Dataset, loaders: int = 0
    ) -> None:
        self._name, self._dataset, self._held_out, self._loaders = name, dataset, held_out, loaders
        self._recipe, self._device = network.recipe, training_device()
        self._network: VisibilityNetwork = network.to(self._device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        cyclic = self._recipe.schedule in ("snapshot", "geometric")
        # The last epochs' weights: to be averaged, or to serve as the members of an ensemble.
        self.snapshots: deque[Weights] = deque(maxlen=self._recipe.averaged_epochs or KEPT_CYCLES * cyclic)
        self._accuracies: list[float] = []
        self._learner = DistributedDataParallel(self._network) if distributed.size() > 1 else self._network
        learning = [each for each in self._network.parameters() if each.requires_grad]
        self._optimiser = torch.optim.AdamW(
            learning, self._recipe.learning_rate, weight_decay=self._recipe.weight_decay, fused=True
        )

    def run(self, checkpoint: Path, curves: Path) -> VisibilityNetwork:
        """Goes on from the checkpoint if there is one, and gives what an unbroken run would."""
        recipe = self._recipe
        self._resume(checkpoint)
        while len(self._accuracies) < recipe.epochs and not has_converged(
            self._accuracies, recipe.converged_at
        ):
            loss, accuracy = map(fmean, zip(*self.steps(len(self._accuracies)), strict=True))
            self._accuracies.append(distributed.mean(accuracy))
            if self.snapshots.maxlen:
                self.snapshots.append(copy.deepcopy(self._network.state_dict()))
            if distributed.leads():
                self._save(checkpoint)
                self._log(curves, loss)
        if recipe.averaged_epochs:
            batches = self._batches(self._dataset, 0, min(_BATCH_NORM_BATCHES, recipe.steps_per_epoch))
            adopt_average(self._network, self.snapshots, (batch.pixels.to(self._device) for batch in batches))
        if recipe.int8 is True:
            batches = self._batches(self._dataset, 0, _ROUNDING_BATCHES)
            round_without_bias(self._network, torch.cat([batch.pixels for batch in batches]).to(self._device))
        return self._network.eval()

    def _batches(self, dataset: Dataset, first_step: int, steps: int) -> DataLoader[Example]:
        """Under `torchrun`, the processes share out each batch."""
        own_size = max(2, self._recipe.batch_size // distributed.size())
        size = own_size * distributed.size()
        numbers = range(
            first_step * size + distributed.rank(), (first_step + steps) * size, distributed.size()
        )
        # Between steps the network's threads are idle, so as many render the next batch.
        examples = Examples(dataset, 1 if self._loaders else torch.get_num_threads())
        pinned = self._device.type == "cuda"
        return DataLoader(examples, own_size, sampler=numbers, num_workers=self._loaders, pin_memory=pinned)

    def steps(self, epoch: int) -> Iterator[tuple[float, float]]:
        """Trains for one epoch, giving each step's loss and accuracy."""
        count = self._recipe.steps_per_epoch
        torch.manual_seed(self._dataset.seed + epoch)
        self._learner.train()
        batches = self._batches(self._dataset, epoch * count, count)
        for step, batch in enumerate(reported(batches, f"{self._name}, epoch {epoch + 1}"), epoch * count):
            yield self._step(batch, step)

    def _tried(self, network: torch.nn.Module, batch: Example) -> tuple[torch.Tensor, float]:
        """The loss, and the share of usable pictures put in the right bin."""
        batch = batch.to(self._device)
        with autocast(self._device, self._recipe.mixed_precision):
            prediction = network(batch.pixels)
        right = (prediction.logits.argmax(1) == bins_of(batch.visibility_m, self._recipe.cuts_m))[
            batch.fault == 0
        ]
        return total_loss(prediction, batch, self._recipe, self._dataset.recipe.range_weight), int(
            right.sum()
        ) / max(1, len(right))

    def _step(self, batch: Example, step: int) -> tuple[float, float]:
        self._optimiser.param_groups[0]["lr"] = self._recipe.learning_rate * rate_share(self._recipe, step)
        loss, accuracy = self._tried(self._learner, batch)
        if not loss.isfinite():
            raise TrainingError(f"{self._name} diverged at step {step}; lower its learning_rate")
        self._optimiser.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        torch.nn.utils.clip_grad_norm_(self._network.parameters(), _LARGEST_GRADIENT)
        self._optimiser.step()
        return loss.item(), accuracy

    @torch.no_grad()
    def _log(self, curves: Path, loss: float) -> None:
        epoch = len(self._accuracies)
        held_out = [
            self._tried(self._network.eval(), batch)
            for batch in self._batches(self._held_out, 0, _WATCHED_BATCHES)
        ]
        figures = {
            "loss/training": loss,
            "loss/held_out": fmean(float(each) for each, _ in held_out),
            "accuracy/training": self._accuracies[-1],
            "accuracy/held_out": fmean(each for _, each in held_out),
        }
        with SummaryWriter(curves) as writer:
            for tag, value in figures.items():
                writer.add_scalar(tag, value, epoch)
        summary = "loss {:.3f} (held out {:.3f}), right bin {:.0%} ({:.0%})".format(*figures.values())
        logger.info("%s: epoch %d of %d, %s", self._name, epoch, self._recipe.epochs, summary)

    def _save(self, checkpoint: Path) -> None:
        state = {
            "network": self._network.state_dict(),
            "optimiser": self._optimiser.state_dict(),
            "snapshots": list(self.snapshots),
            "accuracies": self._accuracies,
        }
        with written_whole(checkpoint) as partial:
            torch.save(state, partial)

    def _resume(self, checkpoint: Path) -> None:
        if not checkpoint.exists():
            return
        state = torch.load(checkpoint, self._device)
        self._network.load_state_dict(state["network"])
        self._optimiser.load_state_dict(state["optimiser"])
        self.snapshots.extend(state["snapshots"])
        self._accuracies = state["accuracies"]
        logger.info("%s: resuming after epoch %d", self._name, len(self._accuracies))
