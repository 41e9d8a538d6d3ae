"""Fits one camera's correction, and tries it on days that it was not fitted to."""

from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fogline_models.inference.site import SiteCorrection, expected_log_m, similarities
from fogline_models.media.pixels import Floats
from fogline_models.reading import BEYOND_CEILING_M, CEILING_M, GRADE_CUTS_M

_MOST_EXAMPLES, _FOLDS = 800, 5
_REACH, _NETWORKS_WEIGHT, _RIDGE = 0.7, 32.0, 2.0
_SMALLEST_DEVIATION, _DEVIATIONS_TO_80_PERCENT = 0.1, 1.28
_LEAST_SAME_VIEW = 0.8


@dataclass(frozen=True)
class Observations:
    """One row for each of a camera's pictures."""

    distributions: Floats
    features: Floats
    layouts: Floats
    sees_to_m: NDArray[np.intp]
    true_m: Floats
    days: NDArray[np.str_]

    def __getitem__(self, rows: NDArray[np.bool_] | NDArray[np.intp]) -> Self:
        return replace(self, **{each.name: getattr(self, each.name)[rows] for each in fields(self)})

    @property
    def true_log_m(self) -> Floats:
        return np.log(np.minimum(self.true_m, BEYOND_CEILING_M))

    @property
    def grades(self) -> NDArray[np.intp]:
        return np.searchsorted(GRADE_CUTS_M, self.true_m, "right")

    @property
    def rarity(self) -> Floats:
        """Weights under which every grade counts the same."""
        weights: Floats = 1 / np.bincount(self.grades)[self.grades]
        return weights


def fitted_and_tried(seen: Observations, log_edges: Floats) -> tuple[SiteCorrection, Floats]:
    """The correction from every day, and each picture's distribution from one that left its day out."""
    folds = _folds_by_day(seen)
    left_out = [(folds == fold, _fitted(seen[folds != fold], log_edges)) for fold in np.unique(folds)]
    errors, nearest, likeness = np.zeros((3, len(folds)))
    for rows, site in left_out:
        log_m, nearest[rows] = site.regressed(seen.distributions[rows], seen.features[rows], log_edges)
        errors[rows] = log_m - seen.true_log_m[rows]
        likeness[rows] = (seen.layouts[rows] @ site.layouts.T).max(1)
    # How wrong, and how unfamiliar, a new day turns out to be.
    limits: dict[str, Any] = {
        "spares_under_m": np.array(0),
        "deviation": np.maximum(
            np.quantile(abs(errors[seen.true_m < CEILING_M]), 0.8) / _DEVIATIONS_TO_80_PERCENT,
            _SMALLEST_DEVIATION,
        ),
        "familiar": np.maximum(np.quantile(nearest, 0.02), 0.1),
        "same_view": np.maximum(np.quantile(likeness, 0.005) - 0.05, _LEAST_SAME_VIEW),
    }
    tried = np.zeros_like(seen.distributions)
    for rows, site in left_out:
        tried[rows] = replace(site, **limits).corrected(
            seen.distributions[rows], seen.features[rows], log_edges
        )
    return replace(_fitted(seen, log_edges), **limits), tried


def _folds_by_day(seen: Observations) -> NDArray[np.intp]:
    """Days are dealt out foggiest first, so that no fold has all the fog."""
    _, day_of = np.unique(seen.days, return_inverse=True)
    fogginess = np.bincount(day_of, seen.rarity)
    folds: NDArray[np.intp] = np.argsort(np.argsort(-fogginess, kind="stable"))[day_of] % _FOLDS
    return folds


def _fitted(seen: Observations, log_edges: Floats) -> SiteCorrection:
    if len(seen.true_m) > _MOST_EXAMPLES:  # It is the common grades that are thinned.
        odds = seen.rarity / seen.rarity.sum()
        seen = seen[np.random.default_rng(0).choice(len(odds), _MOST_EXAMPLES, replace=False, p=odds)]
    log_m = expected_log_m(seen.distributions, log_edges)
    inputs = np.column_stack([log_m, seen.features])
    shares = np.array([_NETWORKS_WEIGHT, *[1] * seen.features.shape[1]])
    scale = np.sqrt(shares / shares.sum()) / (inputs.std(0) + 0.05) / _REACH
    examples, weights = inputs * scale, seen.rarity**0.8
    ridge = np.diag(_RIDGE * weights.mean() / weights)
    solution = np.linalg.solve(similarities(examples, examples) + ridge, seen.true_log_m - log_m)
    limits = dict.fromkeys(("deviation", "familiar", "same_view", "spares_under_m"), np.array(np.nan))
    return SiteCorrection(scale, examples, solution, layouts=seen.layouts.astype(np.float16), **limits)
