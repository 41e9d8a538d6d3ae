import itertools
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from fogline_training.data.label import Label
from fogline_training.data.splitting import split
from fogline_training.errors import TrainingError

START = datetime(2026, 1, 1, 13, tzinfo=UTC)


def every_five_minutes(count):
    """Patchy fog: the grade changes from frame to frame."""
    return [
        Label(path=Path(str(place)), span_m=(metres, metres), time=START + timedelta(minutes=5 * place))
        for place, metres in zip(range(count), itertools.cycle([80, 300, 5000]))
    ]


def sides_of(found):
    return found.training, found.calibration, found.test


@given(st.integers(60, 900), st.integers(0, 99))
def test_no_two_sides_come_within_half_an_hour_even_at_midnight(count, seed):
    found = split(every_five_minutes(count), seed)
    assert all(sides_of(found))
    assert sum(map(len, sides_of(found))) + found.unused == count
    in_order = sorted((label.time, side) for side, labels in enumerate(sides_of(found)) for label in labels)
    gaps = [b[0] - a[0] for a, b in itertools.pairwise(in_order) if a[1] != b[1]]
    assert min(gaps) >= timedelta(minutes=30)


@pytest.mark.parametrize("count", [1, 2, 8])
def test_one_short_stretch_cannot_be_split(count):
    with pytest.raises(TrainingError, match="too few or too alike"):
        split(every_five_minutes(count), 0)


@pytest.mark.parametrize("seed", range(3))
def test_pictures_with_no_time_stay_with_their_near_copies_whatever_their_names(tmp_path, seed):
    rng, scene_of, labels = np.random.default_rng(seed), {}, []
    scenes = rng.integers(20, 230, (10, 6, 6, 3)).repeat(8, 1).repeat(8, 2)
    for place, scene in enumerate(rng.permutation(50) % 10):
        path = tmp_path / f"{place}.png"
        Image.fromarray((scenes[scene] + rng.integers(-9, 10, scenes[0].shape)).astype(np.uint8)).save(path)
        scene_of[path] = scene
        labels.append(Label(path=path, span_m=[(50, 100), (200, 500)][place % 2]))
    found = split(labels, seed)
    assert [len(side) for side in sides_of(found)] == [35, 5, 10]
    assert [len({scene_of[label.path] for label in side}) for side in sides_of(found)] == [7, 1, 2]


@given(st.integers(1, 8), st.integers(3, 6), st.integers(0, 9))
def test_a_split_loses_nothing_and_shares_no_camera_or_day(cameras, days, seed):
    labels = [
        Label(path=Path(f"{camera} {day}"), span_m=(300, 300), camera=camera, time=START + timedelta(day))
        for camera, day in itertools.product("abcdefgh"[:cameras], range(days))
    ]
    found = split(labels, seed)
    assert found.unit == ("camera" if cameras >= 5 else "day")
    assert all(sides_of(found))
    assert sum(map(len, sides_of(found))) == len(labels)
    owners = [{getattr(label, found.unit) for label in side} for side in sides_of(found)]
    assert sum(map(len, owners)) == len(set().union(*owners))


def test_a_grade_seen_on_few_days_reaches_training_and_test():
    labels = [
        Label(path=Path(str(day)), span_m=(80, 80) if day < 4 else (5000, 5000), time=START + timedelta(day))
        for day in range(30)
    ]
    for seed in range(5):
        found = split(labels, seed)
        assert all(any(label.grade == 2 for label in side) for side in (found.training, found.test))
