"""One camera's correction, fitted to a sensor beside it. It fades out on unfamiliar pictures."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Self

import cv2
import numpy as np

from fogline_models.inference.bundle import Bundle, site_file
from fogline_models.media.pixels import Floats, Pixels, resized
from fogline_models.reading import BEYOND_CEILING_M

_GRID, _LAYOUT_GRID = 4, 12
_LOGISTIC_PER_DEVIATION = 1.7


def contrast_features(picture: Pixels) -> Floats:
    """Edge strength and the dark channel, part by part: what fog takes away, and what it adds."""
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY).astype(np.float32) + 8
    edges = _edges(np.log(grey))
    dark = cv2.erode(picture.min(2), np.ones((5, 5), np.uint8)).astype(np.float32) + 8
    cells = [
        resized(edges, _GRID, _GRID) + 0.005,
        resized(dark, _GRID, _GRID) / np.quantile(grey[::2, ::2], 0.98),
    ]
    features: Floats = np.log(cells).ravel()
    return features


def layout(picture: Pixels) -> Floats:
    """Where the edges are, as a unit vector. It tells one camera's view from another's."""
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY).astype(np.float32)
    strength = np.sqrt(resized(_edges(grey), _LAYOUT_GRID, _LAYOUT_GRID)).ravel()
    centred: Floats = strength - strength.mean()
    return centred / (float(np.linalg.norm(centred)) + 1e-6)


def _edges(grey: Floats) -> Floats:
    soft = cv2.GaussianBlur(grey, (0, 0), 0.8)
    return np.asarray(cv2.magnitude(cv2.Sobel(soft, -1, 1, 0), cv2.Sobel(soft, -1, 0, 1)), np.float32)


def log_centres(log_edges: Floats) -> Floats:
    return np.append((log_edges[:-2] + log_edges[1:-1]) / 2, np.log(BEYOND_CEILING_M))


def expected_log_m(distributions: Floats, log_edges: Floats) -> Floats:
    return np.asarray(distributions @ log_centres(log_edges))


def similarities(first: Floats, second: Floats) -> Floats:
    distances = np.square(first).sum(1)[:, None] + np.square(second).sum(1) - 2 * first @ second.T
    kernel: Floats = np.exp(-np.maximum(distances, 0))
    return kernel


def sparing(before: Floats, after: Floats, log_edges: Floats, under_m: float) -> Floats:
    """The corrected distributions, but the original wherever either of the two reads under this."""
    spared_bins = np.exp(log_edges[1:]).round() <= under_m
    spared = np.maximum(before @ spared_bins, after @ spared_bins) >= 0.5
    return np.where(spared[:, None], before, after)


@dataclass(frozen=True)
class SiteCorrection:
    """Kernel ridge regression of the networks' error, in log metres."""

    scale: Floats
    examples: Floats
    weights: Floats
    deviation: Floats
    familiar: Floats  # From this similarity to an example up, the correction is fully trusted.
    layouts: Floats
    same_view: Floats  # From this likeness up, a picture of unknown origin is taken for this camera's.
    spares_under_m: Floats  # No reading is moved from, to or within the range under this.

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path, allow_pickle=False) as arrays:
            return cls(**arrays)

    def save(self, path: Path) -> None:
        arrays = {each.name: getattr(self, each.name) for each in fields(self)}
        np.savez_compressed(path, allow_pickle=False, **arrays)

    def likeness(self, view: Floats) -> float:
        """Over 0 if the view is this camera's."""
        return float((self.layouts @ view).max() - self.same_view)

    def regressed(self, distributions: Floats, features: Floats, log_edges: Floats) -> tuple[Floats, Floats]:
        """The corrected log metres, and each picture's similarity to its nearest example."""
        log_m = expected_log_m(distributions, log_edges)
        alike = similarities(np.column_stack([log_m, features]) * self.scale, self.examples)
        return log_m + alike @ self.weights, alike.max(1)

    def corrected(self, distributions: Floats, features: Floats, log_edges: Floats) -> Floats:
        log_m, nearest = self.regressed(distributions, features, log_edges)
        steps = (log_edges[1:-1] - log_m[:, None]) / self.deviation
        fitted = np.diff((1 + np.tanh(steps * _LOGISTIC_PER_DEVIATION / 2)) / 2, prepend=0, append=1)
        trust = np.minimum(nearest[:, None] / self.familiar, 1) ** 4
        blended = trust * fitted + (1 - trust) * distributions
        return sparing(distributions, blended, log_edges, float(self.spares_under_m))

    def apply(
        self,
        distribution: Floats,
        picture: Pixels,
        opinions: Mapping[str, Mapping[str, Floats]],
        log_edges: Floats,
    ) -> Floats:
        corrected: Floats = self.corrected(distribution[None], contrast_features(picture)[None], log_edges)[0]
        return corrected


class SiteCorrections:
    def __init__(self, bundle: Bundle) -> None:
        self._sites = {
            each: SiteCorrection.load(bundle.verified(site_file(each))) for each in bundle.manifest.sites
        }

    def find(self, picture: Pixels, camera: str | None) -> SiteCorrection | None:
        """By name; and where the picture or the correction has no name, by the view."""
        if camera and camera in self._sites:
            return self._sites[camera]
        if not (candidates := [site for name, site in self._sites.items() if not (name and camera)]):
            return None
        view = layout(picture)
        likeliest = max(candidates, key=lambda site: site.likeness(view))
        return likeliest if likeliest.likeness(view) > 0 else None
