"""Depth for real stills: a small head on frozen DINOv2 features, taught by procedural scenes."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

from fogline_models.media.pixels import Floats, Pixels, resized
from fogline_training.fitting.distributed import autocast, training_device
from fogline_training.progress import written_whole
from fogline_training.synthetic.fields import Rng
from fogline_training.synthetic.lens import through_lens
from fogline_training.synthetic.overlays import with_overlays
from fogline_training.synthetic.scene import Light, Scene
from fogline_training.synthetic.sensor import developed

ENCODER = "vit_small_patch14_dinov2.lvd142m"
_PATCH, _ROWS, _COLUMNS, _CELLS_PER_PATCH = 14, 18, 24, 2
_LAYERS = (7, 11)
_TYPICAL_LOG_M = 4.0
_FARTHEST_LOG_M = float(np.log(2500))
_STEPS_PER_LESSON, _BATCH = 2, 10


@dataclass(frozen=True)
class CoarseDepth:
    log_depth_m: Floats  # Of what is not sky.
    sky: Floats  # A probability, as is the next.
    burnt_in: Floats
    dark: bool


class _Head(nn.Module):
    """Kept small and heavily dropped out, so that it learns what carries over from renders to photographs."""

    def __init__(self, channels: int, width: int = 64) -> None:
        super().__init__()
        self.narrow = nn.Sequential(nn.Dropout2d(0.25), nn.Conv2d(channels, width, 1))
        self.whole = nn.Conv2d(width, width, 1)
        self.rows = nn.Parameter(torch.zeros(width, _ROWS, 1))
        self.maps = nn.Sequential(
            nn.GELU(),
            nn.Conv2d(width, width, 3, padding=1, padding_mode="replicate"),
            nn.GELU(),
            nn.Conv2d(width, 4 * _CELLS_PER_PATCH**2, 3, padding=1, padding_mode="replicate"),
            nn.PixelShuffle(_CELLS_PER_PATCH),
        )

    def forward(self, features: Tensor) -> tuple[Tensor, ...]:
        """Log depth, then logits of sky, of burnt-in text and of darkness."""
        narrow = self.narrow(features.float())
        maps = self.maps(narrow + self.rows + self.whole(narrow.mean((2, 3), keepdim=True)))
        return maps[:, 0] + _TYPICAL_LOG_M, maps[:, 1], maps[:, 2], maps[:, 3].mean((1, 2))


class DepthEstimator:
    def __init__(self) -> None:
        self._device = training_device()
        encoder = timm.create_model(ENCODER, pretrained=True, img_size=(_ROWS * _PATCH, _COLUMNS * _PATCH))
        self._encoder = encoder.eval().to(self._device)
        config = timm.data.resolve_model_data_config(encoder)  # type: ignore[attr-defined, no-untyped-call]
        self._mean, self._deviation = (255 * np.array(config[key], np.float32) for key in ("mean", "std"))
        self._head = _Head(len(_LAYERS) * encoder.num_features).to(self._device)  # type: ignore[operator, arg-type]
        self._lessons: list[tuple[Tensor, ...]] = []

    def study(self, scene: Scene, rng: Rng) -> None:
        """Keeps one scene of known depth for `learn`."""
        cells = (_COLUMNS * _CELLS_PER_PATCH, _ROWS * _CELLS_PER_PATCH)
        solid = scene.solid.astype(np.float32)
        solid_share = resized(solid, *cells)
        log_depth_m = resized(np.log(scene.depth_m) * solid, *cells) / np.maximum(solid_share, 1e-3)
        dark = np.float32(scene.light in (Light.NIGHT, Light.INFRARED))
        plain = developed(through_lens(scene.radiance, rng), scene.light, rng)
        pixels = with_overlays(plain, rng)
        burnt_in = np.minimum(3 * resized((pixels != plain).any(2).astype(np.float32), *cells), 1)
        truth = (
            torch.tensor(each, device=self._device) for each in (log_depth_m, solid_share, burnt_in, dark)
        )
        self._lessons.append((self._features(pixels), *truth))

    def learn(self, rng: Rng) -> None:
        steps = _STEPS_PER_LESSON * len(self._lessons)
        optimiser = torch.optim.AdamW(self._head.parameters(), weight_decay=0.1)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 2e-3, total_steps=steps)
        for _ in range(steps):
            chosen = [self._lessons[index] for index in rng.integers(len(self._lessons), size=_BATCH)]
            features, true_log_m, solid, burnt_in, dark = map(torch.stack, zip(*chosen, strict=True))
            log_m, sky_logit, burnt_in_logit, dark_logit = self._head(features)
            error = (log_m - true_log_m) * solid
            loss = error.abs().mean() + error.diff(dim=1).abs().mean() + error.diff(dim=2).abs().mean()
            loss += functional.binary_cross_entropy_with_logits(sky_logit, 1 - solid)
            loss += functional.binary_cross_entropy_with_logits(burnt_in_logit, burnt_in)
            loss += 0.1 * functional.binary_cross_entropy_with_logits(dark_logit, dark)
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
        self._head.eval()
        self._lessons.clear()

    @torch.no_grad()
    def estimate(self, pixels: Pixels) -> CoarseDepth:
        log_m, *logits = (each[0].cpu() for each in self._head(self._features(pixels)[None]))
        sky, burnt_in, dark = (each.sigmoid().numpy() for each in logits)
        return CoarseDepth(log_m.clamp(1, _FARTHEST_LOG_M).numpy(), sky, burnt_in, bool(dark > 0.5))

    def save(self, path: Path) -> None:
        with written_whole(path) as partial:
            torch.save(self._head.state_dict(), partial)

    def load(self, path: Path) -> None:
        self._head.load_state_dict(torch.load(path, self._device))
        self._head.eval()

    @torch.no_grad()
    def _features(self, pixels: Pixels) -> Tensor:
        small = resized(pixels, _COLUMNS * _PATCH, _ROWS * _PATCH)
        batch = torch.from_numpy((small - self._mean) / self._deviation).permute(2, 0, 1)[None]
        with autocast(self._device):
            layers = self._encoder.forward_intermediates(  # type: ignore[operator]
                batch.to(self._device), indices=list(_LAYERS), norm=True, intermediates_only=True
            )
        return torch.cat(layers, 1)[0].half()
