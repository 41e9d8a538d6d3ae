"""Trains one network, with a checkpoint after every epoch."""

import logging
from pathlib import Path
from statistics import fmean

import torch
from torch.nn.parallel import DistributedDataParallel
from torch.optim.swa_utils import AveragedModel
from torch.utils.data import DataLoader, Dataset
from torch.utils.tensorboard import SummaryWriter

from fogline_models.bundle import Bundle
from fogline_training import team
from fogline_training.errors import TrainingError
from fogline_training.examples import Example
from fogline_training.export.start import load_start
from fogline_training.files import written_whole
from fogline_training.hardware import autocast, training_device
from fogline_training.losses import total_loss
from fogline_training.networks.network import VisibilityNetwork
from fogline_training.progress import reported
from fogline_training.recipes import NetworkRecipe
from fogline_training.schedules import rate_share
from fogline_training.supply import Supply

logger = logging.getLogger(__name__)

_BATCH_NORM_BATCHES, _WATCHED_BATCHES = 60, 4
_LARGEST_GRADIENT = 5.0


class _Examples(Dataset[Example]):
    def __init__(self, supply: Supply) -> None:
        self._supply = supply

    def __getitem__(self, index: int) -> Example:
        return Example.of(self._supply.shot(index))


def first_network(
    name: str, recipe: NetworkRecipe, supply: Supply, start: Bundle | None
) -> VisibilityNetwork:
    torch.manual_seed(supply.seed)
    network = VisibilityNetwork(recipe, recipe.pretrained and not start)
    if start:
        load_start(network, start, name)
    elif not supply.renders:  # Only a render knows how far its view goes.
        torch.nn.init.zeros_(network.view_head.weight)
    # At the start too, so that the later layers learn to live with the frozen ones' rounding.
    if recipe.int8:
        network.trunk.round_to_int8()
    return network


class Fit:
    def __init__(
        self, name: str, network: VisibilityNetwork, supply: Supply, held_out: Supply, loaders: int = 0
    ) -> None:
        self._name, self._supply, self._held_out, self._loaders = name, supply, held_out, loaders
        self._recipe, self._device = network.recipe, training_device()
        self._network: VisibilityNetwork = network.to(self._device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._averaged = AveragedModel(self._network)
        self._learner = DistributedDataParallel(self._network) if team.size() > 1 else self._network
        learning = [each for each in self._network.parameters() if each.requires_grad]
        self._optimiser = torch.optim.AdamW(
            learning, self._recipe.learning_rate, weight_decay=self._recipe.weight_decay, fused=True
        )

    def run(self, checkpoint: Path, curves: Path) -> VisibilityNetwork:
        """Goes on from the checkpoint if there is one, and gives what an unbroken run would."""
        recipe = self._recipe
        for epoch in range(self._resume(checkpoint), recipe.epochs):
            loss = self._epoch(epoch)
            if epoch >= recipe.epochs - recipe.averaged_epochs:
                self._averaged.update_parameters(self._network)
            if team.leads():
                self._save(checkpoint, epoch + 1)
                self._log(curves, epoch + 1, loss)
        if recipe.averaged_epochs:
            self._adopt_average()
        if recipe.int8:
            self._network.trunk.round_to_int8()
        return self._network.eval()

    def _batches(self, supply: Supply, first_step: int, steps: int) -> DataLoader[Example]:
        """A team shares out each batch."""
        own_size = max(2, self._recipe.batch_size // team.size())
        size = own_size * team.size()
        numbers = range(first_step * size + team.rank(), (first_step + steps) * size, team.size())
        pinned = self._device.type == "cuda"
        return DataLoader(
            _Examples(supply), own_size, sampler=numbers, num_workers=self._loaders, pin_memory=pinned
        )

    def _epoch(self, epoch: int) -> float:
        steps = self._recipe.steps_per_epoch
        torch.manual_seed(self._supply.seed + epoch)
        self._learner.train()
        batches = reported(
            self._batches(self._supply, epoch * steps, steps), f"{self._name}, epoch {epoch + 1}"
        )
        return fmean(self._step(batch, step) for step, batch in enumerate(batches, epoch * steps))

    def _loss(self, network: torch.nn.Module, batch: Example) -> torch.Tensor:
        batch = batch.to(self._device)
        with autocast(self._device, self._recipe.mixed_precision):
            prediction = network(batch.pixels)
        return total_loss(prediction, batch, self._recipe)

    def _step(self, batch: Example, step: int) -> float:
        self._optimiser.param_groups[0]["lr"] = self._recipe.learning_rate * rate_share(self._recipe, step)
        loss = self._loss(self._learner, batch)
        if not loss.isfinite():
            raise TrainingError(f"{self._name} diverged at step {step}; lower its learning_rate")
        self._optimiser.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        torch.nn.utils.clip_grad_norm_(self._network.parameters(), _LARGEST_GRADIENT)
        self._optimiser.step()
        return loss.item()

    @torch.no_grad()
    def _log(self, curves: Path, epoch: int, loss: float) -> None:
        batches = self._batches(self._held_out, 0, _WATCHED_BATCHES)
        held_out_loss = fmean(self._loss(self._network.eval(), batch).item() for batch in batches)
        figures = {
            "loss/training": loss,
            "loss/held_out": held_out_loss,
            "learning_rate": self._optimiser.param_groups[0]["lr"],
        }
        with SummaryWriter(curves) as writer:
            for tag, value in figures.items():
                writer.add_scalar(tag, value, epoch)
        logger.info(
            "%s: epoch %d of %d, loss %.3f, held out %.3f",
            self._name,
            epoch,
            self._recipe.epochs,
            loss,
            held_out_loss,
        )

    @torch.no_grad()
    def _adopt_average(self) -> None:
        """Averaged weights need BatchNorm statistics of their own, in the layers that were learning them."""
        for own, mean in zip(self._network.parameters(), self._averaged.module.parameters(), strict=True):
            own.copy_(mean)
        self._network.train()
        for module in self._network.modules():
            if isinstance(module, torch.nn.BatchNorm2d) and module.training:
                module.reset_running_stats()
                module.momentum = None  # A plain mean over the batches.
        for batch in self._batches(self._supply, 0, min(_BATCH_NORM_BATCHES, self._recipe.steps_per_epoch)):
            self._network(batch.pixels.to(self._device))

    def _parts(self) -> dict[str, torch.nn.Module | torch.optim.Optimizer]:
        return {"network": self._network, "averaged": self._averaged, "optimiser": self._optimiser}

    def _save(self, checkpoint: Path, epochs_done: int) -> None:
        state = {name: part.state_dict() for name, part in self._parts().items()}
        with written_whole(checkpoint) as partial:
            torch.save({"epochs_done": epochs_done, **state}, partial)

    def _resume(self, checkpoint: Path) -> int:
        if not checkpoint.exists():
            return 0
        state = torch.load(checkpoint, self._device)
        for name, part in self._parts().items():
            part.load_state_dict(state[name])
        logger.info("%s: resuming after epoch %d", self._name, state["epochs_done"])
        return int(state["epochs_done"])
