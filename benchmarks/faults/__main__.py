"""Runs the trials, prints their results as Markdown, and exits with 1 if any missed its target."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated
from urllib.parse import quote

import typer

from benchmarks.faults import bad_cameras, failover, fuzzing, many_cameras, reconnections, sudden_fog
from benchmarks.faults.trial import API_KEY, TOKEN, WRONG_PASSWORD, Result, Trial
from tests.support.servers import PASSWORD

_TRIALS: dict[str, Trial] = {
    "sudden-fog": sudden_fog.trial,
    "bad-cameras": bad_cameras.trial,
    "failover": failover.trial,
    "reconnections": reconnections.trial,
    "many-cameras": many_cameras.trial,
    "fuzzing": fuzzing.trial,
}
_SECRETS = (PASSWORD, quote(PASSWORD, safe=""), WRONG_PASSWORD, TOKEN, API_KEY)


def _results(names: list[str], size: float, root: Path) -> Iterator[Result]:
    for name in names:
        (root / name).mkdir()
        yield from _TRIALS[name](root / name, size)
    output = "".join(path.read_text() for path in root.glob("*/fogline-*.log"))
    leaks = sum(output.count(secret) for secret in _SECRETS)
    what = "Passwords, tokens and keys in logs, argv, answers, events and metrics"
    yield Result(what, f"{leaks} in {len(output):,} characters", bool(output) and leaks == 0)


def main(
    trials: Annotated[
        list[str] | None, typer.Argument(help=f"By default, all: {', '.join(_TRIALS)}.")
    ] = None,
    size: Annotated[float, typer.Option(min=0.05, help="A share of the full size, for a quick run.")] = 1,
) -> None:
    if unknown := set(trials or ()) - _TRIALS.keys():
        raise typer.BadParameter(f"there is no trial named {unknown.pop()}")
    passed = True
    print("| Trial | Measured | Target met |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as root:
        for result in _results(trials or list(_TRIALS), size, Path(root)):
            print(f"| {result.what} | {result.measured} | {'yes' if result.passed else 'NO'} |", flush=True)
            passed &= result.passed
    raise typer.Exit(0 if passed else 1)


if __name__ == "__main__":
    typer.run(main)
