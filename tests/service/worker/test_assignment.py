import time

from hypothesis import given
from hypothesis import strategies as st

from fogline.store.fleet import Member
from fogline.worker.assignment import Assignment, fair_share

CAMERAS = [f"k{number}" for number in range(7)]
LEASE_S = 300


@given(st.integers(0, 5000), st.sets(st.text(max_size=3), min_size=1))
def test_shares_cover_every_camera_and_differ_by_one_at_most(cameras, workers):
    shares = [fair_share(cameras, workers, worker) for worker in workers]
    assert sum(shares) == cameras
    assert max(shares) - min(shares) <= 1


def rounds(store, shares, count=3):
    for _ in range(count):
        for name, share in shares.items():
            share.renew(CAMERAS)
            store.fleet.announce(
                Member(id=name, cameras=len(share.held), buffered=0, variants={}), LEASE_S, {}
            )
            share.rebalance(CAMERAS, may_release=True)
    return [len(share.held) for share in shares.values()]


def let_a_lease_pass(store, redis_server, shares):
    """As Redis is after LEASE_S in which nobody renewed anything."""
    redis_server.client.delete(*redis_server.client.keys("fogline:lease:*"))
    for name, share in shares.items():
        store.fleet.announce(Member(id=name, cameras=len(share.held), buffered=0, variants={}), -1, {})


def test_cameras_spread_as_workers_come_and_go(store):
    shares = {name: Assignment(store.fleet, name, LEASE_S) for name in "abc"}
    assert rounds(store, {"a": shares["a"]}) == [7]
    assert rounds(store, shares) == [3, 2, 2]
    assert set().union(*(share.held for share in shares.values())) == set(CAMERAS)
    shares.pop("b").leave()
    assert rounds(store, shares) == [4, 3]


def test_after_an_outage_each_worker_gets_its_own_cameras_back(store, redis_server):
    shares = {name: Assignment(store.fleet, name, LEASE_S) for name in "ab"}
    rounds(store, shares)
    before = set(shares["b"].held)
    let_a_lease_pass(store, redis_server, shares)
    shares["a"].lost_touch()
    assert rounds(store, {"a": shares["a"]}) == [4]
    rounds(store, shares, 1)
    assert shares["b"].held == before


def test_a_silent_workers_cameras_are_taken_over_and_it_learns_so(store, redis_server, monkeypatch):
    shares = {name: Assignment(store.fleet, name, LEASE_S) for name in "ab"}
    rounds(store, shares)
    let_a_lease_pass(store, redis_server, shares)
    monotonic = time.monotonic
    monkeypatch.setattr(time, "monotonic", lambda: monotonic() + LEASE_S)
    assert rounds(store, {"a": shares["a"]}, 1) == [7]
    shares["b"].renew(CAMERAS)
    assert shares["b"].held == set()
