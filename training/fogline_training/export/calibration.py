"""Fits each network's exponent in the fusion, so that the fused probabilities mean what they say."""

from collections.abc import Mapping

import numpy as np

from fogline_models.bundle import Manifest
from fogline_models.fusion import Fusion, Outputs
from fogline_models.pixels import Floats

# No network drops out: renders flatter the stronger one, and two opinions are steadier on real pictures.
_EXPONENTS = np.arange(0.3, 1.55, 0.05).round(2).tolist()
_ROUNDS = 4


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
