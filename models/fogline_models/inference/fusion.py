"""Joins the networks' outputs into one distribution over metres, and reads it off."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from fogline_models.inference.bundle import Manifest
from fogline_models.inference.site import log_centres
from fogline_models.media.pixels import Floats
from fogline_models.reading import (
    CEILING_M,
    CLEAR_M,
    FAULTS,
    FLOOR_M,
    GRADE_CUTS_M,
    Fault,
    Reading,
    Region,
    grade_of,
    level_of,
    range_of,
)

Outputs = dict[str, Floats]

# Fog of five times the farthest distance in view still takes 45% of the contrast there.
# Thinner fog cannot be told from a dull day or a dull lens.
SEEN_PER_METRE_OF_VIEW = 5


def softmax(logits: Floats) -> Floats:
    odds = np.exp(logits - logits.max(-1, keepdims=True), dtype=np.float64)
    probabilities: Floats = odds / odds.sum(-1, keepdims=True)
    return probabilities


@dataclass(frozen=True)
class Estimate:
    distribution: Floats  # Over the fusion's bins.
    fault: Fault | None
    sees_to_m: int
    region: Region | None
    calibrated: bool = False  # Whether a site correction has been applied.
    opinions: Mapping[str, Outputs] = field(default_factory=dict)  # If every network saw this very picture.


class Fusion:
    """A weighted product of the networks' distributions, on the union of their bins and the grades."""

    def __init__(self, manifest: Manifest) -> None:
        self._manifest = manifest
        cuts = {cut for network in manifest.networks.values() for cut in network.cuts_m}
        self.cuts_m = np.array(sorted({*cuts, *GRADE_CUTS_M, CEILING_M}))
        lower_m = np.array([FLOOR_M, *self.cuts_m])
        # The last bin is "the ceiling or more", so all of it reads as the ceiling.
        self.log_edges = np.log([*lower_m, lower_m[-1]])
        self.centres_m = np.exp(log_centres(self.log_edges))
        self._grade_starts = np.searchsorted(lower_m, [FLOOR_M, *GRADE_CUTS_M])
        self._clear = lower_m >= CLEAR_M
        self._own_bins = {
            name: np.searchsorted(network.cuts_m, lower_m, side="right")
            for name, network in manifest.networks.items()
        }

    def distributions(self, outputs: Mapping[str, Outputs]) -> Floats:
        """One row of bin probabilities for each picture. Networks that are left out pass on their weight."""
        exponents = {name: network.exponent for name, network in self._manifest.networks.items()}
        boost = sum(exponents.values()) / sum(exponents[name] for name in outputs)
        pooled = self._clear * self._manifest.clear_log_odds
        for name, output in outputs.items():
            own = self._own_bins[name]
            shared_out = output["logits"][:, own] - np.log(np.bincount(own))[own]
            pooled = pooled + boost * exponents[name] * shared_out
        return softmax(pooled)

    def estimates(self, outputs: Mapping[str, Outputs]) -> list[Estimate]:
        distributions = self.distributions(outputs)
        # Pictures by networks by kinds of picture, of which the first is usable.
        usability = softmax(np.stack([output["usability"] for output in outputs.values()], axis=1))
        view_m = np.exp(np.mean([output["log_view_m"][:, 0] for output in outputs.values()], axis=0))
        attended = (output["region"] for output in outputs.values() if "region" in output)
        regions = next((each.astype(float).round(3).tolist() for each in attended), [None] * len(view_m))
        return [
            Estimate(
                distribution,
                self._fault(shares),
                max(round(float(view) * SEEN_PER_METRE_OF_VIEW / 10), 1) * 10,
                region,
            )
            for distribution, shares, view, region in zip(
                distributions, usability, view_m, regions, strict=True
            )
        ]

    def quantiles_m(self, distribution: Floats) -> list[int]:
        """The median, between the ends of the 80% interval."""
        cumulative = np.concatenate([[0], distribution.cumsum()])
        quantiles = np.exp(np.interp([0.1, 0.5, 0.9], cumulative, self.log_edges))
        return [min(round(metres), CEILING_M) for metres in quantiles]

    def reading(self, estimate: Estimate) -> Reading:
        if estimate.fault:
            return Reading(status="unusable", reason=estimate.fault, model=self._manifest.model)
        low_m, visibility_m, high_m = self.quantiles_m(estimate.distribution)
        # Fog itself hides how far the view goes, so the limit is given only where it is the tighter one.
        is_short = estimate.sees_to_m < min(visibility_m, CLEAR_M)
        known_m = estimate.sees_to_m if is_short else visibility_m
        # A grade or a level is a claim, and the view must be long enough to back it.
        grade = grade_of(visibility_m) if grade_of(known_m) == grade_of(visibility_m) else None
        return Reading(
            status="ok",
            visibility_m=visibility_m,
            interval_m=(low_m, high_m),
            sees_to_m=estimate.sees_to_m if is_short else None,
            grade=grade,
            range=range_of(grade) if grade else f"at least {known_m} m",
            level=level_of(visibility_m) if level_of(known_m) == level_of(visibility_m) else None,
            probabilities=np.add.reduceat(estimate.distribution, self._grade_starts).round(3).tolist(),
            region=estimate.region,
            model=self._manifest.model,
        )

    def _fault(self, usability: Floats) -> Fault | None:
        """Only if every network says so: a whiteout that one takes for a blank frame is still fog."""
        if 1 - usability[:, 0].max() <= self._manifest.unusable_above:
            return None
        return FAULTS[int(usability[:, 1:].sum(0).argmax())]
