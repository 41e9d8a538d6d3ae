"""Trains one network, with a checkpoint after every epoch."""

import logging
from pathlib import Path
from statistics import fmean

import torch
from torch.optim.swa_utils import AveragedModel
from torch.utils.data import DataLoader, Dataset

from fogline_training.errors import TrainingError
from fogline_training.examples import Example
from fogline_training.files import written_whole
from fogline_training.hardware import autocast, training_device
from fogline_training.losses import total_loss
from fogline_training.networks.network import VisibilityNetwork
from fogline_training.progress import reported
from fogline_training.recipes import NetworkRecipe
from fogline_training.renders import Renders
from fogline_training.schedules import rate_share

logger = logging.getLogger(__name__)

_BATCH_NORM_BATCHES = 60
_LARGEST_GRADIENT = 5.0


class _Examples(Dataset[Example]):
    def __init__(self, renders: Renders) -> None:
        self._renders = renders

    def __getitem__(self, index: int) -> Example:
        return Example.of(self._renders.shot(index))


class Fit:
    def __init__(self, name: str, recipe: NetworkRecipe, renders: Renders, loaders: int = 0) -> None:
        self._name, self._recipe, self._renders, self._loaders = name, recipe, renders, loaders
        self._device = training_device()
        torch.manual_seed(renders.seed)
        network = VisibilityNetwork(recipe, recipe.pretrained)
        if (
            recipe.int8
        ):  # At the start too, so that the later layers learn to live with the frozen ones' rounding.
            network.trunk.round_to_int8()
        self.network = network.to(self._device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._averaged = AveragedModel(self.network)
        learning = [each for each in self.network.parameters() if each.requires_grad]
        self._optimiser = torch.optim.AdamW(
            learning, recipe.learning_rate, weight_decay=recipe.weight_decay, fused=True
        )

    def run(self, checkpoint: Path) -> VisibilityNetwork:
        """Goes on from the checkpoint if there is one, and gives what an unbroken run would."""
        recipe = self._recipe
        for epoch in range(self._resume(checkpoint), recipe.epochs):
            loss = self._epoch(epoch)
            if epoch >= recipe.epochs - recipe.averaged_epochs:
                self._averaged.update_parameters(self.network)
            self._save(checkpoint, epoch + 1)
            logger.info("%s: epoch %d of %d, loss %.3f", self._name, epoch + 1, recipe.epochs, loss)
        if recipe.averaged_epochs:
            self._adopt_average()
        if recipe.int8:
            self.network.trunk.round_to_int8()
        trained: VisibilityNetwork = self.network.eval()
        return trained

    def _batches(self, first_step: int, steps: int) -> DataLoader[Example]:
        size = self._recipe.batch_size
        numbers = range(first_step * size, (first_step + steps) * size)
        pinned = self._device.type == "cuda"
        return DataLoader(
            _Examples(self._renders), size, sampler=numbers, num_workers=self._loaders, pin_memory=pinned
        )

    def _epoch(self, epoch: int) -> float:
        recipe = self._recipe
        torch.manual_seed(self._renders.seed + epoch)
        self.network.train()
        first = epoch * recipe.steps_per_epoch
        batches = reported(self._batches(first, recipe.steps_per_epoch), f"{self._name}, epoch {epoch + 1}")
        return fmean(self._step(batch.to(self._device), step) for step, batch in enumerate(batches, first))

    def _step(self, batch: Example, step: int) -> float:
        self._optimiser.param_groups[0]["lr"] = self._recipe.learning_rate * rate_share(self._recipe, step)
        with autocast(self._device, self._recipe.mixed_precision):
            prediction = self.network(batch.pixels)
        loss = total_loss(prediction, batch, self._recipe)
        if not loss.isfinite():
            raise TrainingError(f"{self._name} diverged at step {step}; lower its learning_rate")
        self._optimiser.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), _LARGEST_GRADIENT)
        self._optimiser.step()
        return loss.item()

    @torch.no_grad()
    def _adopt_average(self) -> None:
        """Averaged weights need BatchNorm statistics of their own, in the layers that were learning them."""
        for own, mean in zip(self.network.parameters(), self._averaged.module.parameters(), strict=True):
            own.copy_(mean)
        self.network.train()
        for module in self.network.modules():
            if isinstance(module, torch.nn.BatchNorm2d) and module.training:
                module.reset_running_stats()
                module.momentum = None  # A plain mean over the batches.
        for batch in self._batches(0, min(_BATCH_NORM_BATCHES, self._recipe.steps_per_epoch)):
            self.network(batch.pixels.to(self._device))

    def _parts(self) -> dict[str, torch.nn.Module | torch.optim.Optimizer]:
        return {"network": self.network, "averaged": self._averaged, "optimiser": self._optimiser}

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
