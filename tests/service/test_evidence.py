"""The three rules of evidence, from a snapshot camera's bytes to the outputs, through every kind of upset.

The networks' part is made up, so that a zoomed view says whatever misleads most.
"""

import json
import random
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import NamedTuple

import pytest

from fogline.alerts.condition import condition
from fogline.alerts.policy import AlertPolicy
from fogline.alerts.reports import Sample, Trouble, Unchanged
from fogline.alerts.status import Status, expiry, fold, lapsed, withdrawn
from fogline.api.schemas import CameraView
from fogline.cameras.camera import Camera
from fogline.capture.sampling import Sampling
from fogline.capture.snapshots import Snapshots
from fogline.capture.source import Picture, SamePicture
from fogline.outputs.formats import geojson
from fogline.views.tracker import CameraTracker
from fogline_models.frame import Frame
from tests.support import clips
from tests.support.tracking import CLEAR, FUSION, believed, render

POLICY, EVERY_S = AlertPolicy(clear_after_s=20), 10
CURRENT_S = 25 + 35  # Until a picture is stale, and then until its last reading expires.


class Taken(NamedTuple):
    position: str
    weather_m: int
    time: datetime
    seed: int


@cache
def scene(position, weather_m):
    if position == "valley":  # A long view of somewhere else, which the fog does not reach.
        return render(CLEAR, 2)
    return render(weather_m)[120:, 100:207].copy() if position == "down" else render(weather_m)


def estimate(taken, misreads_tarmac):
    if taken.position == "down":
        return believed(90 if misreads_tarmac and taken.weather_m == CLEAR else CLEAR, sees_to_m=40)
    return believed(taken.weather_m if taken.position == "home" else CLEAR)


class World:
    def __init__(self, misreads_tarmac):
        self.misreads_tarmac = misreads_tarmac
        self.now, self.position, self.weather_m = datetime(2027, 1, 5, tzinfo=UTC), "home", CLEAR
        self.is_frozen = self.is_paused = False
        self.camera = Camera(id="k1", url="http://camera.example/a.jpg", refresh_s=EVERY_S)
        self.status, self.record, self.views, self.polls = Status(), None, None, 0
        self.pictures, self.first_seen, self.events, self.sights = {}, {}, [], set()
        self.restart()

    def restart(self):
        """A new worker has only what was stored."""
        self.sampling = Sampling(self.camera, 128, record=self.record)
        self.snapshots, self.tracker = Snapshots(self.sampling), CameraTracker(self.views)

    def fail_over(self):
        """No worker has the camera for a while."""
        for _ in range(5):
            self.now += timedelta(seconds=EVERY_S)
            self.apply(lapsed(self.status, self.now))
        self.restart()

    def pause(self):
        self.apply(withdrawn(self.status, self.now, "camera paused"))
        self.now += timedelta(seconds=120)
        self.restart()

    def edit(self):
        self.camera = self.camera.model_copy(
            update={"masks": () if self.camera.masks else ((0, 0, 0.3, 0.1),)}
        )
        self.restart()

    def poll(self):
        self.now, self.polls = self.now + timedelta(seconds=EVERY_S), self.polls + 1
        if not self.is_frozen:
            self.taken = Taken(self.position, self.weather_m, self.now, self.polls)
        pixels = clips.noisy(Frame.from_rgb(scene(*self.taken[:2])).rgb(320, 180), self.taken.seed)
        jpeg = Frame.from_rgb(clips.with_clock(pixels, self.polls, (4, 14))).jpeg(320)
        found, expires_at = self.snapshots.judge(jpeg, {}, self.now), expiry(self.now, EVERY_S)
        self.record = self.sampling.freshness.to_record()
        if isinstance(found, Picture):
            self.pictures[found.captured_at] = self.taken
            self.first_seen.setdefault(self.taken.position, self.now)
            sample = Sample("k1", found.captured_at, expires_at, found.pixels, "snapshot", refresh_s=EVERY_S)
            report = self.tracker.see(sample, estimate(self.taken, self.misreads_tarmac), FUSION)
            self.views = report.attachments.views or self.views
        elif isinstance(found, SamePicture):
            report = self.tracker.standing(Unchanged("k1", self.now, found.captured_at, expires_at))
        else:
            report = Trouble("k1", self.now, found.state, str(found))
        self.apply(fold(self.status, report, POLICY, self.now))

    def apply(self, change):
        before = self.status.watch.alert
        self.status = Status.model_validate_json(change.status.model_dump_json(exclude_defaults=True))
        if event := change.event:
            self.events.append(event)
            self.check_event(before, event)
        self.check_outputs()

    def check_event(self, before, event):
        if event.kind == "cleared" and not event.confirmed:
            assert event.reason == "camera paused"
        elif before and (event.kind == "cleared" or event.below_m > before.below_m):
            assert self.taken.time == self.now
            assert self.first_seen[self.taken.position] < before.raised_at
            assert self.taken.position != "down"
        elif event.kind == "raised":
            assert self.taken.position == "home"
            assert self.taken.weather_m < 500

    def check_outputs(self):
        seen = condition(self.camera, self.status, self.now, POLICY)
        shown = CameraView.of(self.camera, self.status, self.now, POLICY)
        mapped = json.loads(geojson.feature(self.camera, seen))["properties"]
        self.sights.add(shown.sight)
        grades = (mapped["grade"], shown.reading and shown.reading.grade)
        if (
            shown.sight == "clear"
            or 6 in grades
            or max(mapped["visibility_m"] or 0, seen.visibility_m or 0) >= 500
        ):
            taken = self.pictures[shown.reading.time]
            assert (self.now - taken.time).total_seconds() <= CURRENT_S
            assert taken.position != "down"
            if taken.position == "valley":
                assert (self.now - self.first_seen["valley"]).total_seconds() >= 60
                assert shown.alert is None or self.first_seen["valley"] < shown.alert.raised_at


@cache
def story(seed):
    rng, world = random.Random(seed), World(misreads_tarmac=seed % 3 == 0)
    world.weather_m = CLEAR if seed % 2 else 150
    # Half of the cameras start in fog, and the others get to know a short view.
    for position in ["home", *["down"] * 9, "home"] if seed % 2 else ["home"]:
        world.position = position
        world.poll()
    for _ in range(22):
        stays = rng.choice([1, 2, 4, 9])
        match rng.choice(["weather"] * 4 + ["move"] * 3 + ["freeze"] * 2 + ["worker"] * 4):
            case "weather":
                world.weather_m = rng.choice([CLEAR, CLEAR, 300, 150, 60])
            case "move":
                world.position = rng.choice(["home", "home", "down", "valley"])
                if world.position != "home" and rng.random() < 0.4:
                    stays = 66  # Long enough to be learnt, even in fog.
            case "freeze":
                world.is_frozen = not world.is_frozen
            case _:
                rng.choice([world.restart, world.fail_over, world.pause, world.edit])()
        for _ in range(stays):
            world.poll()
        world.is_frozen &= rng.random() < 0.7
    return world


SEEDS = range(12)


@pytest.mark.parametrize("seed", SEEDS)
def test_nothing_is_shown_as_clear_or_eased_without_evidence(seed):
    assert story(seed).sights


def test_the_stories_reach_what_they_are_meant_to():
    events = [event for seed in SEEDS for event in story(seed).events]
    assert {("raised", True), ("changed", False), ("cleared", True)} <= {
        (e.kind, e.confirmed) for e in events
    }
    assert {"camera moved", "no recent picture"} <= {event.reason for event in events}
    assert set().union(*(story(seed).sights for seed in SEEDS)) >= {"fog", "suspect", "blind", "clear"}
