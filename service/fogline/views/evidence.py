"""Weighs the networks' estimate by the contrast that a picture has lost against its clear view."""

import numpy as np

from fogline_models.inference.contrast import loss_features, shipped_model
from fogline_models.inference.signature import ViewSignature
from fogline_models.media.pixels import Floats

_LEAST_LIKELIHOOD = 0.02


def weigh(distribution: Floats, centres_m: Floats, picture: ViewSignature, clear: ViewSignature) -> Floats:
    """By Bayes' rule, with a bound on how far the clear view can overturn the networks."""
    if (features := loss_features(picture, clear)) is None:
        return distribution
    likelihood = np.exp(shipped_model().log_likelihoods(features, centres_m))
    if picture.night:  # Lamps keep their contrast in fog, so keeping it is no sign of clear air.
        likelihood = np.maximum.accumulate(likelihood[::-1])[::-1]
    posterior: Floats = distribution * (_LEAST_LIKELIHOOD + likelihood)
    return posterior / float(posterior.sum())
