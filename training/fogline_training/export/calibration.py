"""Fits the fusion to held-out pictures: each network's exponent, and when the first may answer alone."""

from collections.abc import Mapping

import numpy as np

from fogline_models.inference.bundle import Manifest
from fogline_models.inference.fusion import Fusion, Outputs
from fogline_models.inference.shortcuts import doubts
from fogline_models.media.pixels import Floats
from fogline_models.reading import CEILING_M

# No network drops out: renders flatter the stronger one, and two opinions are steadier on real pictures.
_EXPONENTS = np.arange(0.3, 1.55, 0.05).round(2).tolist()
_ROUNDS = 4
_MOST_DOUBT, _SAFETY_FACTOR, _LEAST_EVIDENCE = 0.05, 2, 40


def _with_exponents(manifest: Manifest, exponents: Mapping[str, float]) -> Manifest:
    networks = {
        name: each.model_copy(update={"exponent": exponents[name]})
        for name, each in manifest.networks.items()
    }
    return manifest.model_copy(update={"networks": networks})


def calibrated(manifest: Manifest, outputs: Mapping[str, Outputs], visibility_m: Floats) -> Manifest:
    """The exponents under which the true visibilities are likeliest. NaN marks a picture that has none."""
    known = np.flatnonzero(~np.isnan(visibility_m))
    even_handed = manifest.model_copy(update={"clear_log_odds": 0.0})

    def surprise(exponents: Mapping[str, float]) -> float:
        fusion = Fusion(_with_exponents(even_handed, exponents))
        bins = np.searchsorted(fusion.cuts_m, visibility_m[known], side="right")
        return -float(np.log(fusion.distributions(outputs)[known, bins] + 1e-12).sum())

    best = {name: each.exponent for name, each in manifest.networks.items()}
    for name in list(best) * _ROUNDS:
        best = min([best, *(best | {name: exponent} for exponent in _EXPONENTS)], key=surprise)
    return _with_exponents(manifest, best)


def with_shortcut(manifest: Manifest, outputs: Mapping[str, Outputs]) -> Manifest:
    """Well short of any picture that the other networks would have read otherwise; or no shortcut."""
    fusion, first = Fusion(manifest), next(iter(manifest.networks))
    readings = map(fusion.reading, fusion.estimates(outputs))
    plainly_clear = np.array([each.visibility_m == CEILING_M and not each.sees_to_m for each in readings])
    doubt = doubts(fusion, first, outputs[first])
    limit = min(_MOST_DOUBT, float(doubt[~plainly_clear].min(initial=1)) / _SAFETY_FACTOR)
    is_tried = np.count_nonzero(doubt < limit) >= _LEAST_EVIDENCE
    return manifest.model_copy(update={"shortcut_doubt": round(limit, 4) if is_tried else 0})
