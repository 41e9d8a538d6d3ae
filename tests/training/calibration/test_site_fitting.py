"""On made-up arrays, so that no figure depends on the shipped weights."""

import numpy as np
import pytest

from fogline_models.inference.bundle import Bundle
from fogline_models.inference.fusion import Fusion
from fogline_training.calibration.site_fitting import Observations, fit_and_check

FUSION = Fusion(Bundle.open().manifest)


def observed(true_m, read_m, features, days=6):
    odds = np.exp(-np.square(np.log(FUSION.centres_m / read_m[:, None]) / 0.3))
    day_names = (np.arange(len(true_m)) % days).astype(str)
    return Observations(
        odds / odds.sum(1, keepdims=True), features.reshape(len(true_m), -1), true_m, day_names
    )


def corrected_m(correction, seen):
    distributions = correction.corrected(seen.distributions, seen.features, FUSION.log_edges)
    return np.array([FUSION.quantiles_m(each)[1] for each in distributions])


@pytest.mark.parametrize("factor", [0.4, 3])
def test_a_camera_that_reads_too_near_or_too_far_is_put_right(factor):
    true_m, new_m = np.geomspace(80, 4000, 180), np.array([150, 300, 600])
    correction, _ = fit_and_check(observed(true_m, true_m * factor, np.log(true_m)), FUSION)
    new = observed(new_m, new_m * factor, np.log(new_m))
    assert corrected_m(correction, new) == pytest.approx(new_m, rel=0.15)


def test_alerts_are_not_given_up_to_be_right_more_often():
    """Low cloud that looks just like fog is the commoner, and thin haze is misread too."""
    true_m, read_m = np.repeat([(300, 300), (5000, 300), (5000, 800)], [12, 120, 120], 0).T
    seen = observed(true_m, read_m, np.log(read_m))
    correction, why = fit_and_check(seen, FUSION)
    after_m = corrected_m(correction, seen)
    assert after_m[read_m == 300].max() < 500
    assert after_m[read_m == 800].min() >= 1000
    assert "from 500 m up" in why


def test_a_picture_unlike_any_that_was_fitted_keeps_the_networks_answer():
    true_m = np.geomspace(80, 4000, 180)
    correction, _ = fit_and_check(observed(true_m, true_m * 3, np.log(true_m)), FUSION)
    night = observed(np.array([300]), np.array([300]), np.array([-9]))
    assert corrected_m(correction, night) == FUSION.quantiles_m(night.distributions[0])[1]


@pytest.mark.parametrize(
    ("least_m", "factor", "days", "words"),
    [(80, 3, 2, "from 3 days"), (500, 3, 6, "fog under 500 m on 2 days"), (80, 1, 6, "on days left out")],
)
def test_there_is_no_correction_without_a_gain_that_can_be_checked(least_m, factor, days, words):
    true_m = np.geomspace(least_m, 1400, 90)
    correction, why = fit_and_check(observed(true_m, true_m * factor, np.log(true_m), days), FUSION)
    assert correction is None
    assert words in why
