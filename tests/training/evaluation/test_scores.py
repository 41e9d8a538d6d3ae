import math
from pathlib import Path

import pytest

from fogline_models.reading import Reading, grade_of, level_of
from fogline_training.data.label import LEVEL_SPANS, Label
from fogline_training.evaluation.scores import Pair, score_pairs


def pair(true_m, read_m):
    label = Label(path=Path("a"), span_m=true_m if isinstance(true_m, tuple) else (true_m, true_m))
    if read_m is None:
        return Pair(label, Reading(status="unusable", reason="blank", model="m"))
    figures = {"visibility_m": read_m, "interval_m": (read_m - 20, read_m + 20)}
    return Pair(
        label, Reading(status="ok", grade=grade_of(read_m), level=level_of(read_m), model="m", **figures)
    )


def test_figures_match_a_case_worked_by_hand():
    scores = score_pairs(
        [pair(150, 160), pair(150, 1200), pair(150, None), pair(5000, 2000), pair(5000, 400)]
    )
    assert str(scores.accuracy) == "40.0% (2/5)"
    assert scores.mean_accuracy_over_grades == pytest.approx((1 / 3 + 1 / 2) / 2)
    assert scores.macro_f1 == pytest.approx((2 / 4 + 2 / 4) / 2)
    assert scores.rmse_grades == pytest.approx(math.sqrt((9 + 4) / 4))
    assert scores.rmse_m == pytest.approx(math.hypot(10, 1050) / math.sqrt(2))
    assert (scores.fog_detected.share, scores.false_alarms.share) == (1 / 3, 1 / 2)
    assert scores.interval_coverage.share == 1 / 3
    assert scores.confusion[2] == [0, 0, 1, 0, 0, 1, 1]


def test_a_level_allows_any_of_its_grades():
    scores = score_pairs([pair(LEVEL_SPANS["moderate"], read_m) for read_m in (250, 900, 1000)])
    assert (scores.accuracy.count, scores.level_accuracy.count, scores.rmse_m) == (2, 2, None)


def test_an_answer_beyond_a_short_view_is_neither_right_nor_unusable():
    short = Reading(status="ok", visibility_m=1900, interval_m=(900, 2000), sees_to_m=300, model="m")
    scores = score_pairs([Pair(pair(5000, None).label, short), pair(5000, None), pair(5000, 2000)])
    counted = scores.accuracy, scores.level_accuracy, scores.beyond_view, scores.unusable
    assert [each.count for each in counted] == [1, 1, 1, 1]
    assert scores.confusion[5] == [0, 0, 0, 0, 0, 1, 2]
