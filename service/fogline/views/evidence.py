"""What a loss of contrast against the clear view says about visibility."""

import numpy as np

from fogline_models.inference.signature import Loss
from fogline_models.media.pixels import Floats
from fogline_models.reading import FOG_M

# By Koschmieder's law, fog divides contrast by about 1 + h / visibility. The visibility h that halves the
# near field's contrast depends on how far away and how dark that is, so it is known only within a factor.
_HALVING_M = 350
_HALVING_DOUBT = 0.4  # In log metres.
_LIGHTING_DOUBT = 0.15  # How much sun, traffic and a wet road move the loss in clear air.
_LEAST_LIKELIHOOD = 0.3  # The clear view tips a doubtful estimate, and cannot overturn a sure one.
_BY_DISTANCE = 0.15


def grows_with_distance(loss: Loss) -> bool:
    """As fog's does. Dirt, drops and glare take as much from the near field as from the far."""
    return loss.far > max(loss.near, 0) + _BY_DISTANCE


def weighed(distribution: Floats, centres_m: Floats, loss: Loss, night: bool) -> Floats:
    """The networks' distribution, after Bayes' rule."""
    expected = np.log1p(_HALVING_M / centres_m)
    spread = np.hypot(_LIGHTING_DOUBT, _HALVING_DOUBT * _HALVING_M / (_HALVING_M + centres_m))
    surprise = (max(loss.near, 0) - expected) / spread
    if not grows_with_distance(loss):  # Then it is no sign of fog, however large.
        surprise = np.minimum(surprise, 0)
    # Lamps keep their contrast in fog, and a bank that lies ahead spares the near field.
    if night or (grows_with_distance(loss) and distribution @ (centres_m < FOG_M) >= 0.5):
        surprise = np.maximum(surprise, 0)
    posterior: Floats = distribution * (_LEAST_LIKELIHOOD + np.exp(-(surprise**2) / 2))
    return posterior / float(posterior.sum())
