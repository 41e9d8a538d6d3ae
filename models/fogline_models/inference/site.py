"""Corrections fitted to a sensor beside a camera. Each is for one view, and fades on unfamiliar pictures."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Self

import cv2
import numpy as np

from fogline_models.inference.bundle import Bundle, site_file
from fogline_models.inference.signature import ViewSignature
from fogline_models.inference.site_views import edge_strength, find_view, format_1_layout
from fogline_models.media.pixels import Floats, Pixels, resized
from fogline_models.media.regions import Framing
from fogline_models.reading import BEYOND_CEILING_M

_GRID = 4
_LOGISTIC_PER_DEVIATION = 1.7
_NO_CHANGE = 1e-4  # In probability.

type Arrays = Mapping[str, Floats]


def contrast_features(picture: Pixels) -> Floats:
    """Edge strength and the dark channel, part by part: what fog takes away, and what it adds."""
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY).astype(np.float32) + 8
    edges = edge_strength(np.log(grey))
    dark = cv2.erode(picture.min(2), np.ones((5, 5), np.uint8)).astype(np.float32) + 8
    cells = [
        resized(edges, _GRID, _GRID) + 0.005,
        resized(dark, _GRID, _GRID) / np.quantile(grey[::2, ::2], 0.98),
    ]
    features: Floats = np.log(cells).ravel()
    return features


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
    spares_under_m: Floats  # No reading is moved from, to or within the range under this.

    @classmethod
    def among(cls, arrays: Arrays, prefix: str = "") -> Self:
        return cls(**{each.name: arrays[prefix + each.name] for each in fields(cls)})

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

    def apply(self, distribution: Floats, picture: Pixels, log_edges: Floats) -> Floats:
        """The very same array, where the picture is unfamiliar or its reading is spared."""
        corrected: Floats = self.corrected(distribution[None], contrast_features(picture)[None], log_edges)[0]
        return corrected if np.abs(corrected - distribution).max() > _NO_CHANGE else distribution


@dataclass(frozen=True)
class Site:
    """One camera. Its views that have no correction are kept too, so that none is taken for another."""

    framing: Framing
    views: list[ViewSignature]
    corrections: list[SiteCorrection | None]

    @classmethod
    def among(cls, arrays: Arrays) -> Self:
        boxes = [(left, top, right, bottom) for left, top, right, bottom in arrays["boxes"].tolist()]
        views = [
            ViewSignature(False, *each) for each in zip(arrays["edges"], arrays["contrast"], strict=True)
        ]
        corrections = [
            SiteCorrection.among(arrays, f"{place}.") if f"{place}.weights" in arrays else None
            for place in range(len(views))
        ]
        roi = boxes.pop(0) if arrays["has_roi"] else None
        return cls(Framing(roi, tuple(boxes)), views, corrections)

    def save(self, path: Path) -> None:
        roi, masks = self.framing.roi, self.framing.masks
        np.savez_compressed(
            path,
            allow_pickle=False,
            has_roi=roi is not None,
            boxes=[roi, *masks] if roi else masks,
            edges=[view.edges for view in self.views],
            contrast=[view.contrast for view in self.views],
            **{
                f"{place}.{name}": values
                for place, correction in enumerate(self.corrections)
                for name, values in (asdict(correction) if correction else {}).items()
            },
        )


@dataclass(frozen=True)
class _Format1Site:
    """It has one correction, for whatever its camera shows."""

    correction: SiteCorrection
    layouts: Floats
    same_view: Floats

    def margin(self, layout: Floats) -> float:
        """Over 0 if the view is this camera's."""
        return float((self.layouts @ layout).max() - self.same_view)


class SiteCorrections:
    """A bundle's sites, by camera. The name "" is of one that is known only by its views."""

    def __init__(self, bundle: Bundle) -> None:
        self._sites: dict[str, Site] = {}
        self._format_1: dict[str, _Format1Site] = {}
        for camera in bundle.manifest.sites:
            with np.load(bundle.verified(site_file(camera)), allow_pickle=False) as arrays:
                if "layouts" in arrays:
                    correction = SiteCorrection.among(arrays)
                    self._format_1[camera] = _Format1Site(correction, arrays["layouts"], arrays["same_view"])
                else:
                    self._sites[camera] = Site.among(arrays)

    def framing(self, camera: str | None) -> Framing:
        """The region and masks that this camera was calibrated with."""
        return self._sites[camera].framing if camera and camera in self._sites else Framing()

    def find(self, picture: Pixels, camera: str | None) -> SiteCorrection | None:
        """That of the view shown, among the camera's own; or among any, where either has no name."""
        if camera and camera in self._format_1:
            return self._format_1[camera].correction
        if camera and camera in self._sites:
            return _by_view(picture, [self._sites[camera]], is_their_camera=True)
        sites, format_1 = _possible(self._sites, camera), _possible(self._format_1, camera)
        return _by_view(picture, sites, is_their_camera=False) or _by_layout(picture, format_1)


def _possible[T](sites: Mapping[str, T], camera: str | None) -> list[T]:
    return list(sites.values()) if not camera else [sites[""]] if "" in sites else []


def _by_view(picture: Pixels, sites: list[Site], is_their_camera: bool) -> SiteCorrection | None:
    if not sites:
        return None
    place = find_view(
        ViewSignature.of(picture), [each for site in sites for each in site.views], is_their_camera
    )
    return None if place is None else [each for site in sites for each in site.corrections][place]


def _by_layout(picture: Pixels, sites: list[_Format1Site]) -> SiteCorrection | None:
    if not sites:
        return None
    layout = format_1_layout(picture)
    likeliest = max(sites, key=lambda site: site.margin(layout))
    return likeliest.correction if likeliest.margin(layout) > 0 else None
