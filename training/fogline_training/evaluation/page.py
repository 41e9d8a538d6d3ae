"""The evaluation as one HTML page that needs nothing else."""

import base64
import math
from collections.abc import Sequence
from pathlib import Path

import jinja2

from fogline_models.frame import Frame
from fogline_models.reading import CEILING_M, FLOOR_M, GRADE_CUTS_M, range_of
from fogline_training.evaluation.evaluate import Evaluation, EvaluationReport
from fogline_training.evaluation.scores import Pair, headlines

_WORST_SHOWN, _THUMBNAIL_SIDE, _PLOT_SIDE = 18, 400, 400


def _place(metres: float) -> int:
    return round(_PLOT_SIDE * math.log(min(max(metres, FLOOR_M), CEILING_M) / FLOOR_M, CEILING_M / FLOOR_M))


def _dots(pairs: Sequence[Pair]) -> list[tuple[int, int]]:
    """One for each place, however many pictures share it."""
    both_m = ((pair.label.typical_m, pair.reading.visibility_m) for pair in pairs)
    return sorted({(_place(true_m), _PLOT_SIDE - _place(read_m)) for true_m, read_m in both_m if read_m})


def _worst(pairs: Sequence[Pair]) -> list[Pair]:
    """Unusable answers take a third of the places at most."""
    wrong = sorted((pair for pair in pairs if pair.log_error), key=lambda pair: -pair.log_error)
    unusable = [pair for pair in wrong if math.isinf(pair.log_error)][: _WORST_SHOWN // 3]
    return [pair for pair in wrong if math.isfinite(pair.log_error)][
        : _WORST_SHOWN - len(unusable)
    ] + unusable


def _thumbnail(path: Path) -> str:
    return base64.b64encode(Frame.from_file(path).jpeg(_THUMBNAIL_SIDE)).decode()


def page(report: EvaluationReport, evaluations: Sequence[Evaluation]) -> str:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    return templates.get_template("report.html").render(
        report=report,
        evaluations=evaluations,
        ticks={metres: _place(metres) for metres in (*GRADE_CUTS_M, CEILING_M)},
        side=_PLOT_SIDE,
        headlines=headlines,
        range_of=range_of,
        dots=_dots,
        worst=_worst,
        thumbnail=_thumbnail,
    )
