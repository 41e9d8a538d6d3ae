import pytest
from hypothesis import given
from hypothesis import strategies as st

from fogline.capture.cadence import AFTER_REFUSED_LOGIN, RECONNECTION, Cadence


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


def test_reconnection_backs_off_with_jitter_to_a_limit():
    assert RECONNECTION.delay_s(1) <= 1 < RECONNECTION.delay_s(4)
    delays = {RECONNECTION.delay_s(10_000) for _ in range(20)}
    assert len(delays) == 20
    assert 15 <= min(delays) <= max(delays) <= 30
    assert AFTER_REFUSED_LOGIN.delay_s(1) >= 600
