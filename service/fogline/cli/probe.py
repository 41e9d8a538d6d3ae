"""`fogline probe`."""

import os
from pathlib import Path
from typing import Annotated, Literal

import typer

from fogline.cli.options import Config, Interval, Model
from fogline_models.errors import FoglineError, describe_invalid

_PASSWORD_VARIABLE = "FOGLINE_CAMERA_PASSWORD"


def probe(
    url: Annotated[str, typer.Argument(metavar="URL", help="The camera's address.")],
    username: Annotated[
        str | None, typer.Option(help=f"The password comes from {_PASSWORD_VARIABLE}, or is asked for.")
    ] = None,
    reader: Literal["auto", "opencv"] = "auto",
    transport: Literal["tcp", "udp"] = "tcp",
    verify_tls: bool = True,
    header: Annotated[
        list[str] | None, typer.Option(help="Such as 'Referer: https://roads.example/'.")
    ] = None,
    ca_file: Annotated[Path | None, typer.Option(help="The authority that signed its certificate.")] = None,
    proxy: Annotated[str | None, typer.Option(help="The URL of an HTTP or SOCKS proxy.")] = None,
    interval: Interval = None,
    config: Config = None,
    model: Model = None,
) -> None:
    """Say what a camera sends, what it will cost and what is wrong. Exits with 1 if it does not work."""
    from pydantic import ValidationError

    from fogline.cameras.camera import Camera
    from fogline.capture.probe import examine
    from fogline.config.settings import load_settings
    from fogline_models.grader import Grader

    settings = load_settings(config, interval_s=interval, model=model)
    password = os.environ.get(_PASSWORD_VARIABLE)
    if username and password is None:
        password = typer.prompt("Password", hide_input=True)
    try:
        camera = Camera(
            id="probe",
            url=url,
            username=username,
            password=password,
            reader=reader,
            transport=transport,
            verify_tls=verify_tls,
            headers={
                name: value.strip() for name, _, value in (each.partition(":") for each in header or ())
            },
            ca_file=ca_file,
            proxy=proxy,
        )
    except ValidationError as error:
        raise FoglineError(describe_invalid(error)) from None
    findings = examine(camera, settings.interval_s, Grader(settings.model, settings.device, settings.threads))
    for name, text in findings.lines.items():
        print(f"{name:<10} {text}")
    raise typer.Exit(0 if findings.works else 1)
