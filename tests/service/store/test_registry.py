"""What a change to the camera files may do, and what must wait."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from fogline.alerts.policy import AlertPolicy
from fogline.alerts.status import fold
from fogline.cameras.camera import Camera
from fogline.runtime.clock import utc_now
from fogline.runtime.errors import ConflictError
from fogline.store import keys
from tests.support.reports import at, graded


def listing(numbers, **edits):
    usual = {"url": "rtsp://127.0.0.1/road", "origin": "inventory"}
    return {f"k{n}": Camera(id=f"k{n}", **usual | edits.get(f"k{n}", {})) for n in numbers}


def load(store, numbers, **edits):
    store.registry.load(listing(numbers, **edits), {"inventory"})


def watched(store):
    return {key for key, camera in store.registry.all().items() if camera.active}


def show(store, camera, visibility_m, from_s=0):
    """For long enough to raise or clear an alert."""
    store.fleet.hold("w1", [camera], 300)
    reports = [graded(at(from_s + s), visibility_m, camera) for s in range(0, 100, 10)]
    return store.statuses.publish(
        "w1", reports, {}, lambda *step: fold(*step, AlertPolicy(), utc_now())
    ).events


@pytest.mark.parametrize(
    ("numbers", "edit", "in_the_end"),
    [
        ([1, 2], {}, "removed"),
        ([0, 1, 2], {"paused": True}, "paused"),
        ([0, 1, 2], {"in_service": False}, "out of service"),
    ],
)
def test_an_alerting_camera_is_watched_until_evidence_ends_its_alert(store, numbers, edit, in_the_end):
    load(store, range(3))
    show(store, "k0", 150)
    load(store, numbers, k0=edit)
    store.registry.finish_leaving()
    assert (watched(store), list(store.registry.leaving())) == ({"k0", "k1", "k2"}, ["k0"])
    assert [event.severity for event in show(store, "k0", 40, from_s=100)] == ["red"]
    assert [(event.kind, event.confirmed) for event in show(store, "k0", 2000, from_s=200)] == [
        ("cleared", True)
    ]
    store.registry.finish_leaving()
    camera = store.registry.all().get("k0")
    assert (camera.why_inactive if camera else "removed", store.registry.leaving()) == (in_the_end, {})
    assert store.fleet.hold("w1", ["k0"], 300) == set()


def test_a_camera_that_comes_back_in_time_does_not_leave(store):
    load(store, range(3))
    show(store, "k0", 150)
    load(store, [1, 2])
    load(store, range(3))
    show(store, "k0", 2000, from_s=100)
    store.registry.finish_leaving()
    assert watched(store) == {"k0", "k1", "k2"}


@pytest.mark.parametrize(
    ("had", "left", "waits"),
    [
        (1, 0, True),
        (2, 1, False),
        (3, 1, True),
        (30, 27, False),
        (30, 26, True),
        (300, 280, False),
        (300, 279, True),
    ],
)
def test_a_large_loss_waits_and_a_small_one_does_not(store, had, left, waits):
    load(store, range(had))
    load(store, range(left))
    assert (len(watched(store)), len(store.registry.missing())) == ((had, had - left) if waits else (left, 0))


def test_half_a_last_row_changes_nothing_while_other_edits_apply(store):
    load(store, range(6))
    load(store, [9, 0, 1], k0={"name": "Ford"}, k1={"url": "rtsp://127.0.0.1/ro"})
    cameras = store.registry.all()
    assert (len(cameras), cameras["k0"].name, cameras["k1"].url) == (7, "Ford", "rtsp://127.0.0.1/road")


def test_an_accepted_loss_ends_no_alert_and_is_not_asked_about_again(store):
    load(store, range(50))
    show(store, "k3", 150)
    load(store, [])
    with pytest.raises(ConflictError, match="is 50, not 3"):
        store.registry.accept_loss(3)
    store.registry.accept_loss(50)
    load(store, [])
    assert (watched(store), list(store.statuses.alerting()), store.registry.missing()) == ({"k3"}, ["k3"], [])
    store.registry.remove("k3", "taken down")
    assert (store.statuses.alerting(), store.registry.leaving()) == ({}, {})


def test_what_a_camera_learnt_outlasts_its_removal_by_a_file(store, redis_server):
    learnt = {key("k0"): "learnt" for key in (keys.memory, keys.clear_view, keys.freshness)}
    load(store, range(2))
    redis_server.client.mset(learnt)
    load(store, [1])
    assert watched(store) == {"k1"}
    load(store, range(2))
    assert redis_server.client.mget(learnt) == ["learnt"] * 3


ROWS = st.dictionaries(st.integers(0, 4), st.sampled_from([{}, {"paused": True}, {"in_service": False}]))


@settings(max_examples=25, suppress_health_check=list(HealthCheck))
@given(st.lists(st.tuples(ROWS, st.booleans()), min_size=1, max_size=6))
def test_no_series_of_files_ends_an_alert_and_the_whole_file_puts_all_right(store, redis_server, files):
    redis_server.client.flushall()
    load(store, range(5))
    show(store, "k1", 150)
    for rows, accepts in files:
        load(store, rows, **{f"k{number}": edit for number, edit in rows.items()})
        if accepts:
            store.registry.accept_loss(len(store.registry.missing()))
        assert ("k1" in watched(store), len(redis_server.entries("alerts"))) == (True, 1)
    load(store, range(5), **{f"k{number}": {"paused": False} for number in range(5)})
    assert (len(watched(store)), store.registry.missing(), store.registry.leaving()) == (5, [], {})
