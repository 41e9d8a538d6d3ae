"""The model card's figures, as Markdown: python -m benchmarks.accuracy DATA --work DIR"""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from statistics import fmean, median
from typing import Annotated

import typer

from benchmarks.accuracy_renders import render_sets
from benchmarks.accuracy_sets import Case, alone, graded, read_cases, shortcut_effects
from fogline_models.inference.bundle import Bundle
from fogline_models.reading import CEILING_M, Reading, grade_of

_MEASURED = ("mountain-highway", "weather-field")
_REAL = (*_MEASURED, "fog-photos", "airport-night", "road-cameras", "road-weather", "unusable")
_DERIVED = ("zoomed", "rendered-fog", "rendered-nights", "flat")
_UNUSABLE = ("unusable", "flat")

Result = tuple[Case, Reading]
Test = Callable[[Case, Reading], bool]


def _under(limit_m: int) -> Test:
    """For fog: an unusable answer is a miss."""
    return lambda _, reading: (reading.visibility_m or math.inf) < limit_m


def _under_or_unusable(limit_m: int) -> Test:
    """For clear air: an unusable answer is an error."""
    return lambda _, reading: (reading.visibility_m or 0) < limit_m


def _within_grades(most: int) -> Test:
    """By the metres, since a short view may have no grade."""
    return lambda case, reading: (
        reading.visibility_m is not None
        and abs(grade_of(reading.visibility_m) - grade_of(case.true_m)) <= most
    )


def _unusable(_: Case, reading: Reading) -> bool:
    return reading.status == "unusable"


def _is_short(_: Case, reading: Reading) -> bool:
    return reading.sees_to_m is not None


def _covered(case: Case, reading: Reading) -> bool:
    low_m, high_m = reading.interval_m or (0, 0)
    return low_m <= min(case.true_m, CEILING_M) <= high_m


def _share(results: Sequence[Result], test: Test) -> str:
    count = sum(test(*result) for result in results)
    return f"{count / len(results):.1%} ({count}/{len(results)})" if results else "-"


def _mean_over_grades(results: Sequence[Result], test: Test) -> str:
    grades = sorted({grade_of(case.true_m) for case, _ in results})
    passes = [[test(*each) for each in results if grade_of(each[0].true_m) == grade] for grade in grades]
    return f"{fmean(map(fmean, passes)):.1%} ({', '.join(f'{sum(each)}/{len(each)}' for each in passes)})"


def _of(
    results: Iterable[Result], name: str, low_m: float = 0, high_m: float = math.inf, light: str = ""
) -> list[Result]:
    return [
        (case, reading)
        for case, reading in results
        if case.set_name == name
        and light in case.light
        and not (case.true_m < low_m or case.true_m >= high_m)
    ]


def _median_ratio(results: Sequence[Result]) -> str:
    ratios = [reading.visibility_m / case.true_m for case, reading in results if reading.visibility_m]
    return f"{median(ratios):.2f}" if ratios else "-"


def _headline(results: list[Result]) -> dict[str, str]:
    mountain, field = (_of(results, name, high_m=500) for name in _MEASURED)
    clear, photos = _of(results, "mountain-highway", low_m=2001), _of(results, "fog-photos")
    return {
        "`mountain-highway` under 500 m: read under 500 m": _share(mountain, _under(500)),
        "The same: median read / measured": _median_ratio(mountain),
        "`weather-field` under 500 m: read under 500 m": _share(field, _under(500)),
        "The same, by day: median read / measured": _median_ratio(_of(field, "weather-field", light="day")),
        "`fog-photos`: read under 500 m": _share(photos, _under(500)),
        "`fog-photos`: read under 1,000 m": _share(photos, _under(1000)),
        "`airport-night` under 100 m: read under 200 m": _share(
            _of(results, "airport-night", high_m=100), _under(200)
        ),
        **{
            f"{title}: read under {limit:,} m": _share(chosen, _under_or_unusable(limit))
            for title, chosen in (
                ("`mountain-highway` over 2,000 m", clear),
                ("`road-cameras` test", _of(results, "road-cameras")),
                ("The same, zoomed 3 times on the near road", _of(results, "zoomed")),
            )
            for limit in (500, 1000)
        },
        "Both measured cameras under 2,000 m: inside the 80% interval": _share(
            [each for name in _MEASURED for each in _of(results, name, high_m=CEILING_M)], _covered
        ),
        "`unusable` and flat frames: `unusable`": _share(
            [each for each in results if each[0].set_name in _UNUSABLE], _unusable
        ),
        "All usable sets: `unusable`": _share(
            [each for each in results if each[0].set_name not in _UNUSABLE], _unusable
        ),
    }


def _details(results: list[Result]) -> dict[str, str]:
    figures = {
        "`mountain-highway` under 500 m: read under 1,000 m": _share(
            _of(results, "mountain-highway", high_m=500), _under(1000)
        ),
        "`mountain-highway`: within one grade, mean over grades 3 to 6": _mean_over_grades(
            _of(results, "mountain-highway"), _within_grades(1)
        ),
        "`weather-field` over 2,000 m: read under 1,000 m": _share(
            _of(results, "weather-field", low_m=2001), _under_or_unusable(1000)
        ),
        **{
            f"{title}: called a short view": _share(_of(results, name), _is_short)
            for title, name in (("`road-cameras` test", "road-cameras"), ("The same, zoomed", "zoomed"))
        },
        "Synthetic fog: exact grade": _share(_of(results, "rendered-fog"), _within_grades(0)),
    }
    for light in ("day", "night", "unlabelled"):
        cameras = _of(results, "road-cameras", light=light)
        figures[f"`road-cameras` test, {light}: read under 1,000 m"] = _share(
            cameras, _under_or_unusable(1000)
        )
    for light, name in (("night", "unlit"), ("infrared", "infrared")):
        nights = _of(results, "rendered-nights", light=light)
        figures[f"Synthetic clear nights, {name}: read under 1,000 m"] = _share(
            nights, _under_or_unusable(1000)
        )
    for light in ("day", "night"):
        figures[f"Synthetic fog, {light}: exact grade"] = _share(
            _of(results, "rendered-fog", light=light), _within_grades(0)
        )
    figures["Synthetic fog: exact grade, by grade"] = _mean_over_grades(
        _of(results, "rendered-fog"), _within_grades(0)
    )
    figures["Synthetic fog: within one grade"] = _share(_of(results, "rendered-fog"), _within_grades(1))
    figures["`road-weather` (fog, mist, rain, snowfall): read under 1,000 m"] = _share(
        _of(results, "road-weather"), _under(1000)
    )
    for name, high_m in (
        ("rendered-fog", CEILING_M),
        *((name, CEILING_M) for name in _MEASURED),
        ("airport-night", 100),
    ):
        figures[f"80% interval holds the truth: `{name}` under {high_m:,} m"] = _share(
            _of(results, name, high_m=high_m), _covered
        )
    figures["80% interval reaches the ceiling: `mountain-highway` over 2,000 m"] = _share(
        _of(results, "mountain-highway", low_m=2001), _covered
    )
    return figures


def _days(results: list[Result]) -> Iterator[list[str]]:
    for day in sorted({case.day for case, _ in _of(results, "mountain-highway")}):
        that_day = [each for each in results if each[0].day == day]
        foggy, clear = (
            _of(that_day, "mountain-highway", high_m=500),
            _of(that_day, "mountain-highway", low_m=2001),
        )
        yield [day, _share(foggy, _under(500)), _median_ratio(foggy), _share(clear, _under_or_unusable(500))]


def _print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    for cells in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(cells)} |")
    print()


def main(
    data: Annotated[Path, typer.Argument(help=f"Holds these sets: {', '.join(_REAL)}.")],
    work: Annotated[
        Path, typer.Option(help="Keeps the synthetic sets. A training run's `work` has the depth head.")
    ],
    model: Path | None = None,
) -> None:
    work.mkdir(parents=True, exist_ok=True)
    render_sets(data / "road-cameras", work)
    folders = [*(data / name for name in _REAL), *(work / name for name in _DERIVED)]
    cases = [case for folder in folders for case in read_cases(folder)]
    bundle = Bundle.open(model)
    columns = {"Fused": graded(cases, "--device", "cpu", "--model", bundle.folder)}
    for network in bundle.manifest.networks:
        with alone(bundle, network) as folder:
            columns[f"`{network}`"] = graded(cases, "--device", "cpu", "--model", folder)
    results = [list(zip(cases, readings, strict=True)) for readings in columns.values()]
    print(f"{bundle.manifest.model}\n")
    for figures_of in (_headline, _details):
        figures = [figures_of(each) for each in results]
        _print_table(["Figure", *columns], ([name, *(each[name] for each in figures)] for name in figures[0]))
    _print_table(
        [
            "Day",
            "Under 500 m: read under 500 m",
            "Median read / measured",
            "Over 2,000 m: read under 500 m",
        ],
        _days(results[0]),
    )
    in_float = dict(zip(cases, graded(cases, "--precision", "float", "--model", bundle.folder), strict=True))
    print(
        "Same grade on the fast path as with both networks in float:",
        _share(results[0], lambda case, reading: reading.grade == in_float[case].grade),
    )
    effects = shortcut_effects(cases, bundle.folder)
    print("Took the shortcut:", dict(Counter(case.set_name for case in effects)))
    print(f"Changed by it: {sum(effects.values())} of {len(effects)}")


if __name__ == "__main__":
    typer.run(main)
