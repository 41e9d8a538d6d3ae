import pytest
from hypothesis import given
from hypothesis import strategies as st

from fogline.alerts.condition import condition
from fogline.alerts.events import AlertWatch
from fogline.alerts.fog_banks import NEIGHBOUR_KM, Post, routes
from fogline.alerts.policy import AlertPolicy
from fogline.alerts.status import Status
from fogline.cameras.camera import Camera
from fogline_models.reading import Reading
from tests.support.events import raised
from tests.support.reports import at

POLICY = AlertPolicy()
# Fog, dense fog, an alert whose camera has gone blind, clear, blind, unusable, a short view, and fog too new
# for an alert: as visibility, sees_to_m and the limit of the alert in force.
KINDS = {
    "F": (150, None, 200),
    "D": (30, None, 50),
    "U": (None, None, 200),
    ".": (2000, None, None),
    "x": (None, None, None),
    "u": (None, None, None),
    "s": (2000, 300, None),
    "?": (150, None, None),
}


def post(camera, kind, km, route="A1", policy=POLICY):
    visibility_m, sees_to_m, below_m = KINDS[kind]
    status = "ok" if visibility_m else "unusable"
    reading = Reading(status=status, visibility_m=visibility_m, sees_to_m=sees_to_m, model="test")
    alert = below_m and raised(camera, below_m=below_m, confirmed=kind != "U")
    status = Status(
        reading=reading, expires_at=at(9), troubled=kind in "xU", watch=AlertWatch(alert=alert or None)
    )
    return Post(
        camera, route, km, condition(Camera(id=camera, url="rtsp://camera.example"), status, at(0), policy)
    )


def banks(road, kms=None):
    posts = [post(f"c{n}", kind, kms[n] if kms else n) for n, kind in enumerate(road)]
    return routes(posts)[0].banks


@pytest.mark.parametrize(
    ("road", "kms", "expected"),
    [
        (".FDF.", None, [(1, 3, False)]),
        (".F.F.", None, [(1, 1, True), (3, 3, True)]),
        (".U.", None, [(1, 1, True)]),
        ("F.", None, [(0, 0, False)]),
        *((f"F{unsure}F", None, [(0, 2, False)]) for unsure in "xus?"),
        *((f".F{unsure}.", None, [(1, 1, False)]) for unsure in "xus?"),
        ("FF", [6.1, 16.1], [(6.1, 16.1, False)]),
        ("FF", [0, 10.5], [(0, 0, False), (10.5, 10.5, False)]),
        ("FxxF", [0, 8, 16, 24], [(0, 0, False), (24, 24, False)]),
        (".F.", [0, 1, 40], [(1, 1, False)]),
        (".F..", [0, 1, 1, 2], [(1, 1, True)]),
        ("F.FF", [0, 1, 1, 2], [(0, 2, False)]),
        ("F.xF", [0, 1, 1, 2], [(0, 0, False), (2, 2, False)]),
        ("F.?F", [0, 1, 1, 2], [(0, 2, False)]),
        (".FF.", [-1, None, None, 1], [(None, None, False)] * 2),
    ],
)
def test_alerts_join_unless_a_clear_view_or_a_long_gap_parts_them(road, kms, expected):
    assert [(bank.from_km, bank.to_km, bank.patchy) for bank in banks(road, kms)] == expected


def test_a_bank_has_its_worst_alert_its_blind_cameras_and_how_far_it_may_reach():
    (bank,) = banks("..xFxDUsx")
    assert (bank.cameras, bank.blind, bank.below_m, bank.visibility_m) == (["c3", "c5", "c6"], ["c4"], 50, 30)
    assert (bank.clear_before_km, bank.clear_after_km, bank.confirmed) == (1, None, True)
    assert [(each.confirmed, each.visibility_m) for each in banks("UU")] == [(False, None)]


def test_whether_a_view_is_too_short_depends_on_the_authoritys_limits():
    lenient = AlertPolicy(steps=[{"below_m": 274, "severity": "advisory"}])
    assert [post("c", "s", 0, policy=policy).seen.sight for policy in (POLICY, lenient)] == ["short", "clear"]


def test_the_worst_route_is_first_and_a_blind_one_comes_before_a_clear_one():
    posts = [post(name, kind, 0, name) for name, kind in zip("abcd", ".xFD", strict=True)]
    assert [each.route for each in routes([*posts, post("e", "D", 0, None)])] == list("dcba")


ROADS = st.lists(
    st.tuples(st.sampled_from(list(KINDS)), st.none() | st.integers(-4, 12).map(lambda n: n * 2.5)),
    min_size=1,
    max_size=12,
).map(lambda road: [post(f"c{n}", *each) for n, each in enumerate(road)])


@given(ROADS)
def test_every_alert_is_in_exactly_one_bank_whatever_its_neighbours_see(posts):
    found = [camera for bank in routes(posts)[0].banks for camera in bank.cameras]
    assert sorted(found) == sorted(each.camera for each in posts if each.seen.alert)


@given(ROADS, st.data())
def test_the_order_of_the_cameras_does_not_matter(posts, data):
    assert routes(data.draw(st.permutations(posts))) == routes(posts)


@given(ROADS, st.data())
def test_a_camera_that_goes_blind_never_splits_a_bank_narrows_its_reach_or_makes_it_patchy(posts, data):
    lost = data.draw(st.sampled_from(posts))
    if lost.seen.sight == "suspect":  # It was all that contradicted a clear camera at the same km.
        posts = [each for each in posts if each is lost or each.km != lost.km]
    blinded = lost.seen._replace(reading=None, sight="fog" if lost.seen.alert else "blind")
    after = routes([each._replace(seen=blinded) if each is lost else each for each in posts])[0].banks
    for bank in routes(posts)[0].banks:
        (same,) = [each for each in after if set(bank.cameras) <= set(each.cameras)]
        assert same.patchy <= bank.patchy
        assert same.clear_before_km is None or same.clear_before_km <= bank.clear_before_km
        assert same.clear_after_km is None or same.clear_after_km >= bank.clear_after_km


@given(ROADS)
def test_a_banks_alerts_are_neighbours_and_its_bounds_were_seen_to_be_clear(posts):
    clear_kms = {None, *(each.km for each in posts if each.seen.sight == "clear")}
    for bank in routes(posts)[0].banks:
        kms = sorted(each.km for each in posts if each.camera in bank.cameras and each.km is not None)
        assert all(kms[n + 1] - kms[n] <= NEIGHBOUR_KM for n in range(len(kms) - 1))
        assert (bank.from_km, bank.to_km) == ((kms[0], kms[-1]) if kms else (None, None))
        assert {bank.clear_before_km, bank.clear_after_km} <= clear_kms
