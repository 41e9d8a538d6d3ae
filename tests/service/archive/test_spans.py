from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from fogline.alerts.policy import AlertPolicy
from fogline.archive import spans
from fogline.archive.picture_taker import with_neighbours
from fogline.archive.timelines import Tail
from fogline.store.tracks import Mark, Track
from tests.support.past import camera

POLICY = AlertPolicy()


def reading(time_s, metres, sees_to_m=None, is_new=True):
    state = "unusable" if metres is None else "online"
    return Mark(time_s * 1000, state, None, 35_000, metres, sees_to_m, "test", is_new)


def follow(marks, end_s, every=1000):
    """As the archive does when it comes by after every so many marks."""
    tail, found = Tail(), []
    entries = [((number + 1, 0), mark) for number, mark in enumerate(marks)]
    for start in range(0, len(marks), every):
        spans.extend(found, tail.advance(Track(entries[max(0, start - 1) : start + every], []), 0, POLICY))
    spans.extend(found, tail.open_spans(end_s * 1000, POLICY))
    return found


def test_an_hour_of_blindness_with_one_clear_frame_is_not_a_clear_hour():
    found = spans.summarise(follow([Mark(0, "offline", "no answer"), reading(1800, 2000)], 3600))
    assert [(each.kind, each.state, each.end_ms // 1000) for each in found] == [
        ("blind", "offline", 1800),
        ("clear", "online", 1835),
        ("blind", "stale", 3600),
    ]


def test_a_summary_keeps_the_least_and_the_median_by_time_and_a_short_view_is_not_clear():
    marks = [reading(0, 300), reading(5, 120), reading(10, 400), reading(40, 1500, sees_to_m=250)]
    fog, short = spans.summarise(follow(marks, 50))
    assert (fog.kind, fog.least_m, fog.typical_m, fog.readings, short.kind) == ("fog", 120, 400, 3, "short")


@st.composite
def days(draw):
    marks, time_s = [], 10_000
    for _ in range(draw(st.integers(1, 40))):
        time_s += draw(st.sampled_from([-20, 0, 10, 10, 30, 200, 5000]))  # A snapshot may be dated earlier.
        metres = draw(st.sampled_from([None, 60, 450, 2000, "offline", "paused"]))
        is_new = draw(st.booleans())
        marks.append(
            Mark(time_s * 1000, metres) if isinstance(metres, str) else reading(time_s, metres, None, is_new)
        )
    return marks


@given(days(), st.integers(1, 7))
def test_every_moment_and_every_reading_is_kept_once_however_the_marks_are_taken(marks, every):
    end_s = max(mark.time_ms for mark in marks) // 1000 + 100
    whole = follow(marks, end_s)
    assert follow(marks, end_s, every) == whole
    by_hour = spans.by_hour(whole).values()
    assert all(spans.unpack(spans.pack(hour)) == hour for hour in by_hour)
    summaries = [each for hour in by_hour for each in spans.summarise(hour)]
    assert all(earlier.end_ms == later.start_ms for earlier, later in pairwise(summaries))
    assert (summaries[0].start_ms, summaries[-1].end_ms) == (marks[0].time_ms, end_s * 1000)
    assert spans.add_up(summaries) == spans.add_up(whole)
    assert sum(each.readings for each in summaries) == sum(mark.is_new_picture for mark in marks)
    seen = [mark for mark in marks if mark.visibility_m]
    assert spans.add_up(summaries)["clear"] <= 35_000 * sum(mark.visibility_m == 2000 for mark in seen)
    for mark in seen:
        assert not mark.is_new_picture or any(
            each.least_m and each.least_m <= mark.visibility_m for each in summaries
        )


def test_neighbours_are_the_next_cameras_each_way_on_the_route_unless_they_are_far():
    kms = {"far": -15, "fog": 0, "opposite": 0, "next": 2, "next-opposite": 2, "beyond": 3}
    cameras = [camera(name, route="A7", km=km) for name, km in kms.items()] + [
        camera("other", route="B", km=1)
    ]
    assert with_neighbours({"fog", "alone"}, cameras) == {"alone", "fog", "opposite", "next", "next-opposite"}
