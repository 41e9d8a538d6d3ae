"""Fits one view's correction, and keeps it only if it does better on days that it was not fitted to."""

from dataclasses import dataclass, fields, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from fogline_models.inference.fusion import Fusion
from fogline_models.inference.site import SiteCorrection, expected_log_m, similarities, sparing
from fogline_models.media.pixels import Floats
from fogline_models.reading import BEYOND_CEILING_M, CEILING_M, CLEAR_M, FOG_M, GRADE_CUTS_M

_LEAST_DAYS, _LEAST_FOGGY_DAYS = 3, 2
_MOST_EXAMPLES, _FOLDS = 800, 5
_REACH, _NETWORKS_WEIGHT, _RIDGE = 0.7, 32.0, 2.0
# A grade is weighted by this power of its rarity. More finds more fog, and doubts more clear air.
_RARITY_POWER = 0.5
_SMALLEST_DEVIATION, _DEVIATIONS_TO_80_PERCENT = 0.1, 1.28
_LEAST_GAIN = 0.05
_SURELY_FOG_M = 0.9 * FOG_M  # A sensor is good to about a tenth.


@dataclass(frozen=True)
class Observations:
    """One row for each picture of a view."""

    distributions: Floats
    features: Floats
    true_m: Floats
    days: NDArray[np.str_]

    def __getitem__(self, rows: NDArray[np.bool_] | NDArray[np.intp]) -> Self:
        return replace(self, **{each.name: getattr(self, each.name)[rows] for each in fields(self)})

    @property
    def true_log_m(self) -> Floats:
        return np.log(np.minimum(self.true_m, BEYOND_CEILING_M))

    @property
    def rarity(self) -> Floats:
        """Weights under which every grade counts the same."""
        grades = np.searchsorted(GRADE_CUTS_M, self.true_m, "right")
        weights: Floats = 1 / np.bincount(grades)[grades]
        return weights


class _Score(NamedTuple):
    error: float  # The mean, in log metres, with rare grades weighted up.
    missed_alerts: int
    false_alerts: int
    fog_detected: int

    @classmethod
    def of(cls, distributions: Floats, seen: Observations, fusion: Fusion) -> Self:
        read_m = np.array([fusion.quantiles_m(each)[1] for each in distributions])
        errors = np.abs(np.log(read_m / np.minimum(seen.true_m, CEILING_M)))
        in_fog_m = read_m[seen.true_m < _SURELY_FOG_M]
        return cls(
            float(np.average(errors, weights=seen.rarity**_RARITY_POWER)),
            int(np.sum(in_fog_m >= FOG_M)),
            int(np.sum(read_m[seen.true_m >= CLEAR_M] < FOG_M)),
            int(np.sum(in_fog_m < CLEAR_M)),
        )

    def beats(self, other: _Score) -> bool:
        return (
            self.error < other.error * (1 - _LEAST_GAIN)
            and self.missed_alerts <= other.missed_alerts
            and self.missed_alerts + self.false_alerts <= other.missed_alerts + other.false_alerts
        )


def fit_and_check(seen: Observations, fusion: Fusion) -> tuple[SiteCorrection | None, str]:
    """The correction, if one gains, and the reason either way."""
    if len(set(seen.days)) < _LEAST_DAYS:
        return None, f"it takes usable pictures from {_LEAST_DAYS} days or more to check a correction"
    # Without fog, a correction would learn to answer "clear" and be right every time.
    if len(set(seen.days[seen.true_m < FOG_M])) < _LEAST_FOGGY_DAYS:
        return None, f"it takes fog under {FOG_M} m on {_LEAST_FOGGY_DAYS} days or more to check one"
    before, trials = _Score.of(seen.distributions, seen, fusion), []
    correction, tried = _fit_and_try(seen, fusion.log_edges)
    # A few foggy days may be too few to improve on the alerts, and yet the thin haze can be put right.
    for spared_m in (0, FOG_M):
        score = _Score.of(sparing(seen.distributions, tried, fusion.log_edges, spared_m), seen, fusion)
        trials.append((score, replace(correction, spares_under_m=np.array(spared_m, float))))
    after, correction = min(trials, key=lambda trial: (not trial[0].beats(before), trial[0].error))
    return correction if after.beats(before) else None, (
        (f"from {FOG_M} m up, " if correction.spares_under_m else "")
        + f"on days left out, the error went from {np.expm1(before.error):.0%} "
        f"to {np.expm1(after.error):.0%}, "
        f"missed alerts from {before.missed_alerts} to {after.missed_alerts}, "
        f"false alerts from {before.false_alerts} to {after.false_alerts}, "
        f"and fog read under {CLEAR_M} m from {before.fog_detected} pictures to {after.fog_detected}"
    )


def _fit_and_try(seen: Observations, log_edges: Floats) -> tuple[SiteCorrection, Floats]:
    """The correction from every day, and each picture's distribution from one that left its day out."""
    folds = _folds_by_day(seen)
    left_out = [(folds == fold, _fit(seen[folds != fold], log_edges)) for fold in np.unique(folds)]
    errors, nearest = np.zeros((2, len(folds)))
    for rows, site in left_out:
        log_m, nearest[rows] = site.regressed(seen.distributions[rows], seen.features[rows], log_edges)
        errors[rows] = log_m - seen.true_log_m[rows]
    # How wrong, and how unfamiliar, a new day turns out to be.
    deviation = np.quantile(abs(errors[seen.true_m < CEILING_M]), 0.8) / _DEVIATIONS_TO_80_PERCENT
    limits: dict[str, Floats] = {
        "deviation": np.array(max(deviation, _SMALLEST_DEVIATION)),
        "familiar": np.array(max(np.quantile(nearest, 0.02), 0.1)),
        "spares_under_m": np.array(0.0),
    }
    tried = np.zeros_like(seen.distributions)
    for rows, site in left_out:
        tried[rows] = replace(site, **limits).corrected(
            seen.distributions[rows], seen.features[rows], log_edges
        )
    return replace(_fit(seen, log_edges), **limits), tried


def _folds_by_day(seen: Observations) -> NDArray[np.intp]:
    """Days are dealt out foggiest first, so that no fold has all the fog."""
    _, day_of = np.unique(seen.days, return_inverse=True)
    fogginess = np.bincount(day_of, seen.rarity)
    folds: NDArray[np.intp] = np.argsort(np.argsort(-fogginess, kind="stable"))[day_of] % _FOLDS
    return folds


def _fit(seen: Observations, log_edges: Floats) -> SiteCorrection:
    weights = seen.rarity**_RARITY_POWER
    if len(weights) > _MOST_EXAMPLES:  # The common grades are thinned, and keep their weight as a whole.
        odds = seen.rarity / seen.rarity.sum()
        rows = np.random.default_rng(0).choice(len(odds), _MOST_EXAMPLES, replace=False, p=odds)
        weights, seen = (weights / seen.rarity)[rows] * seen[rows].rarity, seen[rows]
    log_m = expected_log_m(seen.distributions, log_edges)
    inputs = np.column_stack([log_m, seen.features])
    shares = np.array([_NETWORKS_WEIGHT, *[1] * seen.features.shape[1]])
    scale = np.sqrt(shares / shares.sum()) / (inputs.std(0) + 0.05) / _REACH
    examples, ridge = inputs * scale, np.diag(_RIDGE * weights.mean() / weights)
    solution = np.linalg.solve(similarities(examples, examples) + ridge, seen.true_log_m - log_m)
    limits = dict.fromkeys(("deviation", "familiar", "spares_under_m"), np.array(np.nan))
    return SiteCorrection(scale, examples, solution, **limits)
