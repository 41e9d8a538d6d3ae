"""The shipped bundle's shortcut, on synthetic pictures."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from fogline_models.frame import Frame
from fogline_models.grader import Grader
from fogline_models.inference.bundle import Bundle
from fogline_models.inference.fusion import Fusion
from fogline_models.inference.shortcuts import doubts
from fogline_training.export.calibration import with_shortcut
from fogline_training.synthetic.road_view import RoadView

MANIFEST = Bundle.open().manifest


def opinions(count, clear=12.0, usable=9.0, view_m=800):
    logits, usability = np.zeros((count, 15)), np.zeros((count, 5))
    logits[:, -1], usability[:, 0] = clear, usable
    return {"logits": logits, "usability": usability, "log_view_m": np.full((count, 1), np.log(view_m))}


def test_it_is_taken_in_clear_air_alone_and_changes_no_figure():
    grader, metres = Grader(device="cpu"), (20_000, 60, 1800, 50_000, 900, 300)
    views = [RoadView(seed, 320, 180) for seed in range(4)]
    pictures = [grader.prepare(Frame.from_rgb(view.render(0, each))) for view in views for each in metres]
    quick, full = grader.assess(pictures), grader.uncorrected().assess(pictures)
    taken = [
        not np.allclose(one.distribution, other.distribution) for one, other in zip(quick, full, strict=True)
    ]
    assert set(np.array(metres * 4)[taken]) == {20_000, 50_000}
    fields = {"status", "visibility_m", "grade", "sees_to_m", "region"}
    figures = [
        [grader.fusion.reading(each).model_dump(include=fields) for each in path] for path in (quick, full)
    ]
    assert figures[0] == figures[1]
    with ThreadPoolExecutor(1) as spare:
        assert grader.grade(pictures, spare=spare) == grader.grade(pictures)


@pytest.mark.parametrize("flaw", [{"clear": 4}, {"usable": 5}, {"view_m": 240}])
def test_any_doubt_asks_the_other_network(flaw):
    sure, flawed = (doubts(Fusion(MANIFEST), "dual_branch", opinions(1, **each))[0] for each in ({}, flaw))
    assert sure < MANIFEST.shortcut_doubt < flawed


def test_export_stays_short_of_a_picture_that_the_second_network_overrules():
    first = opinions(201, clear=[8] + [12] * 200)
    agreed = with_shortcut(MANIFEST, {"dual_branch": first, "efficientnet": opinions(201)})
    overruled = with_shortcut(
        MANIFEST, {"dual_branch": first, "efficientnet": opinions(201, [-9] + [12] * 200)}
    )
    doubt = doubts(Fusion(MANIFEST), "dual_branch", first)[0]
    assert 0 < overruled.shortcut_doubt < doubt < agreed.shortcut_doubt


def test_export_allows_none_on_few_pictures():
    assert not with_shortcut(MANIFEST, dict.fromkeys(MANIFEST.networks, opinions(20))).shortcut_doubt
