import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from fogline_models.inference.bundle import Manifest, NetworkEntry
from fogline_models.inference.fusion import Fusion
from fogline_models.reading import CEILING_M, FAULTS, GRADE_CUTS_M, LEVEL_CUTS_M, grade_of, level_of

FINE_CUTS_M = (25, 50, 100, 140, 200, 500, 700, 1000, 2000)


def fusion(clear_log_odds=0.0, **cuts_m):
    networks = {name: NetworkEntry(cuts_m=cuts, variants=(), exponent=1) for name, cuts in cuts_m.items()}
    return Fusion(
        Manifest(
            format=1,
            model="m",
            input_size=64,
            networks=networks,
            clear_log_odds=clear_log_odds,
            unusable_above=0.5,
            sha256={},
        )
    )


def output(logits, usability=(9, 0, 0, 0, 0), view_m=2000):
    return {
        "logits": np.array([logits]),
        "usability": np.array([usability]),
        "log_view_m": np.log([[view_m]]),
    }


def readings(fusion, outputs):
    return [fusion.reading(each) for each in fusion.estimates(outputs)]


def sure_of(place, bins):
    return np.eye(bins)[place] * 30


@settings(derandomize=True, deadline=None)
@given(arrays(float, 10, elements=st.floats(-40, 40)), arrays(float, 3, elements=st.floats(-40, 40)))
def test_a_reading_agrees_with_itself(fine, coarse):
    [reading] = readings(fusion(a=FINE_CUTS_M, b=LEVEL_CUTS_M), {"a": output(fine), "b": output(coarse)})
    assert reading.interval_m[0] <= reading.visibility_m <= reading.interval_m[1] <= CEILING_M
    assert (reading.grade, reading.level) == (grade_of(reading.visibility_m), level_of(reading.visibility_m))
    assert sum(reading.probabilities) == pytest.approx(1, abs=0.004)


def test_six_grades_and_three_levels_fuse():
    torn = np.array([0, 0, 9, 9, 0, 0])
    [reading] = readings(fusion(a=GRADE_CUTS_M, b=LEVEL_CUTS_M), {"a": output(torn), "b": output([0, 6, 0])})
    assert reading.grade == 4
    assert reading.probabilities[3] > 0.98


@pytest.mark.parametrize("cuts_m", [FINE_CUTS_M, GRADE_CUTS_M, LEVEL_CUTS_M])
def test_a_network_alone_keeps_its_own_probabilities(cuts_m):
    odds = np.arange(1, len(cuts_m) + 2)
    [reading] = readings(fusion(a=cuts_m), {"a": output(np.log(odds))})
    assert reading.probabilities[5] == pytest.approx(
        odds[cuts_m.index(1000) + 1 :].sum() / odds.sum(), abs=1e-3
    )


def test_clear_air_reads_as_the_ceiling():
    [reading] = readings(fusion(a=FINE_CUTS_M), {"a": output(sure_of(9, 10))})
    assert (reading.visibility_m, reading.interval_m, reading.sees_to_m) == (2000, (2000, 2000), None)


def test_a_short_view_is_said_and_does_not_lower_the_visibility():
    [reading] = readings(fusion(a=FINE_CUTS_M), {"a": output(sure_of(9, 10), view_m=60)})
    assert (reading.visibility_m, reading.sees_to_m) == (2000, 300)


@pytest.mark.parametrize("fault", FAULTS)
def test_an_unusable_picture_has_a_reason_and_no_figures(fault):
    usability = sure_of(1 + FAULTS.index(fault), 5)
    [reading] = readings(fusion(a=FINE_CUTS_M), {"a": output(sure_of(0, 10), usability)})
    assert reading.model_dump(exclude_none=True) == {"status": "unusable", "reason": fault, "model": "m"}


@pytest.mark.parametrize("view_m", range(20, 200, 10))
def test_a_short_view_never_turns_doubt_into_clear_air(view_m):
    logits = np.log([1e-9] * 5 + [0.88] + [1e-9] * 3 + [0.12])
    long, short = (
        readings(fusion(a=FINE_CUTS_M), {"a": output(logits, view_m=each)})[0] for each in (900, view_m)
    )
    assert short.visibility_m == long.visibility_m < 500
    assert short.grade in (long.grade, None)


@pytest.mark.parametrize("view_m", [10, 60, 138, 142, 198])
def test_beyond_a_short_view_there_is_a_lower_bound_and_no_grade(view_m):
    [reading] = readings(fusion(a=FINE_CUTS_M), {"a": output(sure_of(9, 10), view_m=view_m)})
    assert (reading.grade, reading.level, reading.range) == (None, None, f"at least {5 * view_m} m")
