"""`fogline cameras`."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Annotated, Any

import typer

from fogline.cli.options import Column, Config, Model

if TYPE_CHECKING:
    from fogline.cameras.camera import Camera
    from fogline.config.settings import Settings

_PROBES_AT_ONCE = 32
_SECRET_IN_URL = re.compile(r"((?:pass\w*|pwd|pw|token|key|secret|auth\w*|sig\w*)=)[^&;]*", re.IGNORECASE)
_SHOWN = ("id", "name", "route", "km", "direction", "latitude", "longitude")


def cameras(
    file: Annotated[str, typer.Argument(metavar="FILE", help="A list in CSV, Excel or JSON, or its URL.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print one camera a line.")] = False,
    probe: Annotated[
        bool, typer.Option("--probe", help="Try every camera, and sum up what is wrong.")
    ] = False,
    column: Column = None,
    config: Config = None,
    model: Model = None,
) -> None:
    """Show what a camera list would load. Exits with 1 if a row is left out or a probed camera fails."""
    import json

    from fogline.cameras.inventory import read_inventory
    from fogline.cli.grade_report import print_faults
    from fogline.config.settings import load_settings
    from fogline_models.media.columns import given_columns

    settings = load_settings(config, inventory=file, columns=given_columns(column or ()), model=model)
    if settings.inventory is None:
        raise typer.BadParameter("FILE is blank")
    inventory = read_inventory(settings.inventory, settings.columns)
    listed = list(inventory.cameras.values())
    found = _probe_all([camera for camera in listed if camera.active], settings) if probe else {}
    if as_json:
        for camera in listed:
            print(json.dumps(_public(camera) | found.get(camera.id, {}), ensure_ascii=not _prints_unicode()))
    else:
        _print_table(listed, found)
    print_faults(["Columns", *(f"  {line}" for line in inventory.columns)])
    print_faults([f"Warning: {warning}" for warning in inventory.warnings])
    print_faults([f"Left out: {fault}" for fault in inventory.faults])
    idle = sum(not camera.active for camera in listed)
    print_faults(
        [f"Cameras: {len(listed)}. Paused or out of service: {idle}. Rows left out: {len(inventory.faults)}."]
    )
    print_faults(_summary(found))
    raise typer.Exit(1 if inventory.faults or any("problem" in each for each in found.values()) else 0)


def _prints_unicode() -> bool:
    return sys.stdout.encoding.lower().startswith("utf")


def _public(camera: Camera) -> dict[str, Any]:
    from fogline.cameras.camera import SECRETS

    fields = camera.model_dump(mode="json", exclude={*SECRETS, "origin", "revision"})
    return {"id": camera.id} | fields | {"url": _SECRET_IN_URL.sub(r"\1***", camera.url)}


def _print_table(listed: Sequence[Camera], found: dict[str, dict[str, str]]) -> None:
    from rich.cells import cell_len, set_cell_size

    from fogline.cameras.address import shown
    from fogline.cli.grade_report import printable

    rows = [[*_SHOWN, "host", "state"]]
    for camera in listed:
        state = camera.why_inactive or found.get(camera.id, {}).get("state")
        values = [*(getattr(camera, field) for field in _SHOWN), shown(camera.url), state]
        rows.append(["-" if value is None else printable(str(value)) for value in values])
    widths = [max(map(cell_len, cells)) for cells in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(set_cell_size, row, widths, strict=True)).rstrip())


def _probe_all(listed: Sequence[Camera], settings: Settings) -> dict[str, dict[str, str]]:
    from concurrent.futures import ThreadPoolExecutor

    from rich.console import Console
    from rich.progress import track

    from fogline.capture.probe import examine
    from fogline_models.grader import Grader

    grader = Grader(settings.model, settings.device, settings.threads)

    def outcome(camera: Camera) -> tuple[str, dict[str, str]]:
        lines = examine(camera, settings.interval_s, grader, measure=False).lines
        return camera.id, {key: lines[key] for key in ("state", "problem", "advice") if key in lines}

    console = Console(stderr=True)
    with ThreadPoolExecutor(_PROBES_AT_ONCE) as pool:
        outcomes = pool.map(outcome, listed, buffersize=8 * _PROBES_AT_ONCE)
        return dict(
            track(
                outcomes,
                "Probing",
                len(listed),
                console=console,
                transient=True,
                disable=not console.is_terminal,
            )
        )


def _summary(found: dict[str, dict[str, str]]) -> Iterable[str]:
    """Cameras with the same problem make one line, the commonest first."""
    groups = defaultdict(list)
    for camera_id, lines in found.items():
        groups[lines["state"], lines.get("problem"), lines.get("advice")].append(camera_id)
    for (state, problem, advice), ids in sorted(groups.items(), key=lambda group: -len(group[1])):
        if problem is None:
            yield f"{len(ids)} {state}"
        else:
            yield f"{len(ids)} {state}: {problem} ({', '.join(ids[:5])}{', ...' if ids[5:] else ''})"
            yield f"  {advice}"
