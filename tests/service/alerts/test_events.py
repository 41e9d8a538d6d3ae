from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fogline.alerts.events import ONE_PICTURE
from fogline.alerts.policy import AlertPolicy, Step
from fogline.alerts.reports import Unchanged
from fogline.alerts.status import Status, dismissed, expiry, fold, lapsed, withdrawn
from tests.support.reports import at, graded, offline

POLICY = AlertPolicy()
LATER = at(10**6)
CLEAR = 2000


def reports_of(figures, every_s=10):
    """A figure is metres, None for an unusable picture, or "offline"."""
    times = [at(number * every_s) for number in range(len(figures))]
    return [
        offline(t) if each == "offline" else graded(t, each) for t, each in zip(times, figures, strict=True)
    ]


def run(reports, status=None, policy=POLICY):
    status, events = status or Status(), []
    for report in reports:
        change = fold(status, report, policy, LATER)
        # Through JSON each time, as it goes through Redis.
        status = Status.model_validate_json(change.status.model_dump_json(exclude_defaults=True))
        events += filter(None, [change.event])
    return status, events


def story(figures, every_s=10, policy=POLICY):
    events = run(reports_of(figures, every_s), policy=policy)[1]
    return [(round((event.time - at(0)).total_seconds()), event.kind, event.severity) for event in events]


def test_fog_raises_changes_and_clears_one_alert():
    assert story([CLEAR, 400, 400, 40, 40, *[CLEAR] * 7]) == [
        (20, "raised", "yellow"),
        (40, "changed", "red"),
        (110, "cleared", "red"),
    ]


def test_fog_that_thickens_fast_is_raised_at_its_latest_severity():
    assert story([CLEAR, 400, 40]) == [(20, "raised", "red")]


def test_one_foggy_frame_raises_nothing_and_one_clear_frame_clears_nothing():
    assert story([CLEAR, 40, CLEAR, 40, CLEAR]) == []
    assert story([150, 150, *[CLEAR, CLEAR, 150] * 5]) == [(10, "raised", "orange")]


def test_fog_that_wavers_around_a_limit_raises_once_and_holds():
    assert story([480, 520] * 20) == [(20, "raised", "yellow")]


def test_fog_seen_between_unusable_pictures_still_raises():
    assert story([150, None, 150])[0] == (20, "raised", "orange")


def test_fog_seen_on_either_side_of_a_long_gap_does_not():
    assert story([150, 150], every_s=3600) == []


def test_one_foggy_frame_at_dusk_and_one_at_dawn_with_black_pictures_between_do_not():
    assert story([CLEAR, 150, *[None] * 60, 150, CLEAR]) == []


def test_new_advice_at_the_same_severity_is_an_event():
    _, events = run(reports_of([150, 150, 80, 80]))
    assert [(event.severity, event.severity_number, event.advice) for event in events] == [
        ("orange", 2, "Limit speed to 60 km/h"),
        ("orange", 2, "Limit speed to 40 km/h"),
    ]


@pytest.mark.parametrize("blind", [None, "offline"])
def test_a_blind_camera_keeps_its_alert_unconfirmed(blind):
    status, events = run(reports_of([150, 150, CLEAR, *[blind] * 20, CLEAR, 150]))
    assert [(event.kind, event.confirmed) for event in events] == [
        ("raised", True),
        ("changed", False),
        ("changed", True),
    ]
    assert status.watch.alert.severity == "orange"


def test_silence_between_clear_readings_does_not_count_toward_clearing():
    status, _ = run([*reports_of([150, 150, CLEAR]), graded(at(200), CLEAR)])
    assert status.watch.alert


def test_a_reading_expires_and_its_alert_lapses_once():
    status, _ = run(reports_of([150, 150]))
    assert status.at(at(40))[::2] == ("online", status.reading)
    assert status.at(at(50))[::2] == ("stale", None)
    assert lapsed(status, at(40)).event is None
    assert not status.alert_at(at(50)).confirmed
    change = lapsed(status, at(50))
    assert (change.event.kind, change.event.confirmed) == ("changed", False)
    assert lapsed(change.status, at(60)).event is None


def test_a_camera_in_trouble_shows_no_reading():
    assert run(reports_of([CLEAR, "offline"]))[0].at(at(11))[::2] == ("offline", None)


def unchanged(seconds, captured_s, report=None):
    return Unchanged("k1", at(seconds), at(captured_s), expiry(at(seconds), 10), report)


def test_a_snapshot_that_stands_stays_current_and_can_raise_but_cannot_clear():
    status, events = run([graded(at(0), 150), unchanged(10, 0)])
    assert [event.kind for event in events] == ["raised"]
    status, events = run([graded(at(20), CLEAR), *(unchanged(s, 20) for s in range(30, 620, 10))], status)
    assert (events, status.at(at(620))[0]) == ([], "online")
    assert run([graded(at(620), CLEAR)], status)[1][0].kind == "cleared"


def test_a_standing_snapshot_that_the_store_has_lost_is_put_back():
    status, _ = run([unchanged(300, 0, graded(at(0), 150))])
    assert (status.at(at(305))[0], status.reading.time) == ("online", at(0))


def test_a_standing_snapshot_stays_current_when_its_next_worker_dates_it_a_little_earlier():
    again = graded(at(0), 150)
    status, _ = run([graded(at(0.6), 150), again, *(unchanged(s, 0, again) for s in range(10, 300, 10))])
    assert (status.at(at(300))[0], status.alert_at(at(300)).reason) == ("online", ONE_PICTURE)


def test_a_clock_that_was_put_back_does_not_shut_out_readings():
    status, _ = run([graded(at(3600), CLEAR)])
    assert fold(status, graded(at(0), 40), POLICY, now=at(1)).status.reading.visibility_m == 40


def test_ending_an_alert_by_hand_records_why():
    status, (raised,) = run(reports_of([150, 150]))
    assert dismissed(status, "another", at(20), "why").event is None
    for change in (dismissed(status, raised.id, at(20), "why"), withdrawn(status, at(20), "why")):
        assert (change.event.kind, change.event.reason, change.status.watch.alert) == ("cleared", "why", None)


def test_an_alert_from_other_settings_follows_the_new_ones():
    status, _ = run(reports_of([400, 400]))
    stricter = AlertPolicy(steps=[Step(below_m=274, severity="level 1")])
    later = [graded(at(seconds), CLEAR) for seconds in range(20, 100, 10)]
    assert run(later, status, stricter)[0].watch.alert is None


def test_new_settings_do_not_clear_an_alert_in_fog_that_is_under_their_limit_too():
    status, (raised,) = run(reports_of([250, 250]))
    stricter = AlertPolicy(steps=[Step(below_m=274, severity="level 1")])
    _, events = run([graded(at(seconds), 250) for seconds in (20, 30, 40)], status, stricter)
    assert [(event.id, event.kind, event.severity) for event in events] == [(raised.id, "changed", "level 1")]


@pytest.mark.parametrize(
    ("sees_to_m", "last"),
    [
        (120, ("changed", "orange", False, "the view shows fog only under 120 m")),
        (300, ("changed", "yellow", False, "the view shows fog only under 300 m")),
        (500, ("cleared", "orange", True, None)),
    ],
)
def test_an_alert_eases_only_as_far_as_the_view_reaches(sees_to_m, last):
    status, _ = run(reports_of([150, 150]))
    later = [graded(at(seconds), CLEAR) for seconds in range(20, 400, 10)]
    short = later[0].reading.model_copy(update={"sees_to_m": sees_to_m})
    _, (event,) = run([replace(report, reading=short) for report in later], status)
    assert (event.kind, event.severity, event.confirmed, event.reason) == last


def test_clear_air_after_an_outage_does_not_confirm_the_fog():
    _, events = run(reports_of([40, 40, "offline", *[CLEAR] * 8]))
    assert [(event.kind, event.confirmed, event.visibility_m) for event in events] == [
        ("raised", True, 40),
        ("changed", False, 40),
        ("cleared", True, CLEAR),
    ]


def test_one_picture_raises_an_unconfirmed_alert_which_only_a_new_picture_confirms():
    status, events = run([graded(at(0), 150), *(unchanged(s, 0) for s in range(10, 600, 10))])
    assert [(event.kind, event.confirmed, event.reason) for event in events] == [
        ("raised", False, ONE_PICTURE)
    ]
    assert run([graded(at(600), 150)], status)[1][0].confirmed


def test_a_snooze_holds_back_the_same_fog_until_it_ends_but_not_worse_fog():
    status, (raised,) = run(reports_of([150, 150]))
    status = dismissed(status, raised.id, at(15), "spray", snooze_until=at(100)).status
    _, (again,) = run([graded(at(seconds), 150) for seconds in range(20, 200, 10)], status)
    _, (worse,) = run([graded(at(seconds), 80) for seconds in (20, 30)], status)
    assert (again.time, worse.time, worse.below_m) == (at(110), at(30), 100)


def test_a_watch_only_camera_is_read_but_raises_nothing_and_keeps_an_alert_that_it_has():
    fresh, alerting = Status(), run(reports_of([150, 150]))[0]
    for seconds in (20, 30, 40):
        fresh, alerting = (
            fold(each, graded(at(seconds), 150), POLICY, LATER, may_raise=False).status
            for each in (fresh, alerting)
        )
    assert (fresh.reading.visibility_m, fresh.watch.alert, fresh.suspects_fog) == (150, None, False)
    assert alerting.watch.alert.confirmed


def test_a_limit_near_the_ceiling_can_still_clear():
    wide = AlertPolicy(steps=[Step(below_m=1900, severity="haze")])
    assert story([900, 900, *[CLEAR] * 7], policy=wide)[-1][1] == "cleared"


figures = st.lists(
    st.sampled_from([20, 49, 50, 99, 150, 240, 499, 500, 620, 630, CLEAR, None, "offline"]), max_size=40
)


@given(figures)
def test_every_alert_is_raised_once_numbered_without_gaps_and_cleared_only_by_clear_air(figures):
    reports = reports_of(figures, 20)
    seen = {
        report.captured_at: report.reading.visibility_m for report in reports if hasattr(report, "reading")
    }
    last = None
    for event in run(reports)[1]:
        if last is None or last.kind == "cleared":
            assert (event.kind, event.sequence) == ("raised", 1)
            assert seen[event.time] < event.below_m
        else:
            assert (event.id, event.sequence) == (last.id, last.sequence + 1)
        if event.kind == "cleared":
            before = figures[: round((event.time - at(0)).total_seconds() / 20) + 1][-4:]
            assert set(before) <= {630, CLEAR}
        last = event


@given(figures, st.sampled_from([20, 99, 150, 499]))
def test_steady_fog_ends_in_an_alert_at_least_as_severe_whatever_came_before(figures, fog_m):
    alert = run(reports_of([*figures, fog_m, fog_m, fog_m]))[0].watch.alert
    assert alert.confirmed or fog_m >= alert.below_m
    assert POLICY.rank(alert.below_m - 1) >= POLICY.rank(fog_m)


@given(figures, st.integers(0, 40))
def test_reports_folded_again_change_nothing(figures, start):
    status, _ = run(reports := reports_of(figures))
    assert run(reports[start:], status) == (status, [])
