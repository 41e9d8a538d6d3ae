from hypothesis import given
from hypothesis import strategies as st

from fogline.store.history import Point, surplus

NOW_S = 10 * 86_400


def test_an_hour_is_kept_whole_then_a_point_every_five_minutes_then_every_hour():
    points = [Point(second * 1000, 2000, None, None) for second in range(NOW_S - 3 * 86_400, NOW_S, 10)]
    assert len(points) - len(surplus(points, NOW_S - 5)) == 360 + 47 * 12 + 24


@given(st.dictionaries(st.integers(0, 7200), st.none() | st.integers(15, 2000), min_size=1))
def test_thinning_keeps_the_worst_fog_and_is_then_done(seen):
    points = {Point(second * 1000, metres, None, None) for second, metres in seen.items()}
    kept = points - set(surplus(points, NOW_S))
    assert min(point.visibility_m or 9999 for point in kept) == min(
        metres or 9999 for metres in seen.values()
    )
    assert surplus(kept, NOW_S) == []
