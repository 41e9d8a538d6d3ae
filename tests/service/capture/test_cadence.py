import pytest
from hypothesis import given
from hypothesis import strategies as st

from fogline.capture.cadence import Cadence, Retries


@given(interval_s=st.floats(1, 60), share=st.floats(0.05, 1))
def test_the_interval_is_kept_on_average_whatever_the_keyframe_gap(interval_s, share):
    cadence, gap_s, taken = Cadence(interval_s), interval_s * share, 0
    for number in range(round(100 / share)):
        if cadence.is_due(now := number * gap_s):
            cadence.taken(now)
            taken += 1
    assert taken == pytest.approx(100, abs=2)


def test_a_pause_is_not_made_up_for_with_a_burst():
    cadence = Cadence(10)
    cadence.taken(0)
    cadence.taken(100)
    assert not cadence.is_due(105)


def test_reconnection_backs_off_with_jitter_to_a_limit_and_starts_over_after_a_picture():
    retries = Retries()
    delays = [retries.delay_s(login_refused=False) for _ in range(2000)]
    assert delays[0] <= 1 < delays[3]
    assert len(set(delays)) == 2000
    assert 15 <= min(delays[5:]) <= max(delays) <= 30
    retries.worked()
    assert retries.delay_s(login_refused=False) <= 1


def test_a_refused_login_waits_long_unless_it_has_just_worked():
    retries = Retries()
    assert retries.delay_s(login_refused=True) >= 600
    retries.worked()
    assert retries.delay_s(login_refused=True) <= 120
    assert retries.delay_s(login_refused=True) >= 600


def test_haste_brings_one_picture_forward_and_the_interval_starts_from_it():
    cadence = Cadence(10)
    cadence.taken(0)
    cadence.hurry()
    assert (cadence.is_due(1), cadence.is_due(2)) == (False, True)
    cadence.taken(2)
    assert cadence.wait_s(2) == 10


def test_endless_haste_costs_little_more_than_none():
    cadence, taken = Cadence(10), 0
    for now in range(0, 3600, 2):
        if cadence.is_due(now):
            cadence.taken(now)
            cadence.hurry()
            taken += 1
    assert 360 < taken < 450
