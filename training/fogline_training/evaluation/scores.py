"""Figures from labels and readings. An answer with no grade is never a right one."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Self

from pydantic import BaseModel, computed_field

from fogline_models.reading import CEILING_M, CLEAR_M, FOG_M, Reading, grade_of, level_of
from fogline_training.data.label import GRADE_SPANS, Label


@dataclass(frozen=True)
class Pair:
    label: Label
    reading: Reading

    @property
    def grades(self) -> range:
        """Those that the label allows: one, unless it is a level."""
        low_m, high_m = self.label.span_m
        return range(grade_of(low_m), grade_of(max(low_m, high_m - 1e-6)) + 1)

    @property
    def true_grade(self) -> int:
        """Of the grades that the label allows, the nearest to the reading."""
        return min(self.grades, key=lambda grade: abs(grade - (self.reading.grade or self.label.grade)))

    @property
    def log_error(self) -> float:
        """How far the reading is outside the label's span; infinite for an unusable one."""
        if not (read_m := self.reading.visibility_m):
            return math.inf
        low_m, high_m = (min(each, CEILING_M) for each in self.label.span_m)
        return max(math.log(low_m / read_m), math.log(read_m / high_m), 0)


class Proportion(BaseModel):
    count: int
    of: int

    @classmethod
    def true_among(cls, outcomes: Iterable[bool]) -> Self:
        listed = list(outcomes)
        return cls(count=sum(listed), of=len(listed))

    @computed_field  # type: ignore[prop-decorator]
    @property
    def share(self) -> float | None:
        return self.count / self.of if self.of else None

    def __str__(self) -> str:
        return f"{self.share:.1%} ({self.count}/{self.of})" if self.of else "-"


class Scores(BaseModel):
    pictures: int
    unusable: Proportion
    beyond_view: Proportion  # Answered "at least N m", with no grade.
    accuracy: Proportion
    level_accuracy: Proportion
    within_one_grade: Proportion
    accuracy_by_grade: dict[int, Proportion]
    mean_accuracy_over_grades: float
    macro_f1: float
    rmse_grades: float | None
    rmse_m: float | None
    fog_detected: Proportion
    fog_alerted: Proportion
    false_alarms: Proportion
    interval_coverage: Proportion
    confusion: list[list[int]]  # A row for each true grade; a column for each grade read, then none.


def _root_mean_square(errors: Sequence[float]) -> float | None:
    return math.sqrt(fmean(each**2 for each in errors)) if errors else None


def _confusion(pairs: Sequence[Pair]) -> list[list[int]]:
    counts = [[0] * (len(GRADE_SPANS) + 1) for _ in GRADE_SPANS]
    for pair in pairs:
        counts[pair.true_grade - 1][(pair.reading.grade or 0) - 1] += 1
    return counts


def score_pairs(pairs: Sequence[Pair]) -> Scores:
    confusion = _confusion(pairs)
    by_grade = {
        grade: Proportion(count=row[grade - 1], of=sum(row))
        for grade, row in enumerate(confusion, 1)
        if any(row)
    }
    times_read = [sum(column) for column in zip(*confusion, strict=True)]
    grade_errors = [pair.reading.grade - pair.true_grade for pair in pairs if pair.reading.grade]
    # At the ceiling both mean "this or more", so neither an error nor an interval says much there.
    measured = [
        (metres, pair.reading) for pair in pairs if (metres := pair.label.measured_m) and metres < CEILING_M
    ]
    read_in_fog_m = [
        pair.reading.visibility_m or math.inf for pair in pairs if pair.grades[-1] < grade_of(FOG_M)
    ]
    return Scores(
        pictures=len(pairs),
        unusable=Proportion.true_among(pair.reading.status != "ok" for pair in pairs),
        beyond_view=Proportion.true_among(
            pair.reading.status == "ok" and pair.reading.grade is None for pair in pairs
        ),
        accuracy=Proportion(count=grade_errors.count(0), of=len(pairs)),
        level_accuracy=Proportion.true_among(
            pair.reading.level == level_of(pair.label.typical_m) for pair in pairs
        ),
        within_one_grade=Proportion(count=sum(abs(each) <= 1 for each in grade_errors), of=len(pairs)),
        accuracy_by_grade=by_grade,
        mean_accuracy_over_grades=fmean(each.count / each.of for each in by_grade.values()),
        macro_f1=fmean(
            2 * each.count / (each.of + times_read[grade - 1]) for grade, each in by_grade.items()
        ),
        rmse_grades=_root_mean_square(grade_errors),
        rmse_m=_root_mean_square(
            [each.visibility_m - metres for metres, each in measured if each.visibility_m]
        ),
        fog_detected=Proportion.true_among(read_m < CLEAR_M for read_m in read_in_fog_m),
        fog_alerted=Proportion.true_among(read_m < FOG_M for read_m in read_in_fog_m),
        false_alarms=Proportion.true_among(
            (pair.reading.visibility_m or math.inf) < FOG_M
            for pair in pairs
            if pair.grades[0] >= grade_of(CLEAR_M)
        ),
        interval_coverage=Proportion.true_among(
            each.interval_m is not None and each.interval_m[0] <= metres <= each.interval_m[1]
            for metres, each in measured
        ),
        confusion=confusion,
    )


def headlines(scores: Scores) -> dict[str, str]:
    return {
        "Exact grade": str(scores.accuracy),
        "Exact grade, mean over grades": f"{scores.mean_accuracy_over_grades:.1%}",
        "Within one grade": str(scores.within_one_grade),
        "Exact level": str(scores.level_accuracy),
        "Macro-F1": f"{scores.macro_f1:.3f}",
        "RMSE in grades": "-" if scores.rmse_grades is None else f"{scores.rmse_grades:.3f}",
        f"RMSE under {CEILING_M} m": "-" if scores.rmse_m is None else f"{scores.rmse_m:.0f} m",
        f"Fog detected (under {FOG_M} m, read under {CLEAR_M})": str(scores.fog_detected),
        f"Fog alerted (under {FOG_M} m, read so)": str(scores.fog_alerted),
        f"False alarms ({CLEAR_M} m or more, read under {FOG_M})": str(scores.false_alarms),
        f"80% interval holds (under {CEILING_M} m)": str(scores.interval_coverage),
        "Beyond a short view, so no grade": str(scores.beyond_view),
        "Unusable": str(scores.unusable),
    }
