"""`fogline user`: adding, listing, changing and removing accounts."""

import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from fogline.cli.options import Config
from fogline_models.errors import FoglineError

if TYPE_CHECKING:
    from fogline.archive.people import People
    from fogline.store.audit import Actor

user = typer.Typer(no_args_is_help=True, help="Add, list, change and remove the people who may sign in.")

Role = Literal["viewer", "operator", "admin"]  # The settings' own, which is too slow to import for --help.
Name = Annotated[str, typer.Argument(metavar="NAME", help="As the audit trail is to show it.")]
DataDir = Annotated[Path | None, typer.Option(help="The service's data folder.")]
Reason = Annotated[str | None, typer.Option(help="Why, for the audit trail.")]


@user.command()
def add(
    name: Name,
    role: Annotated[
        Role, typer.Option(help="A viewer looks, an operator answers alerts, an admin does all.")
    ],
    no_password: Annotated[bool, typer.Option("--no-password", help="For single sign-on only.")] = False,
    reason: Reason = None,
    data_dir: DataDir = None,
    config: Config = None,
) -> None:
    """Add a user. The password is asked for, or read from standard input."""
    with _changing(config, data_dir, reason, may_create=True) as (people, actor):
        people.add(name, role, None if no_password else _ask_password_hash(), actor, reason)
    print(f"Added {name}, with the {role} role.")


@user.command("list")
def list_users(data_dir: DataDir = None, config: Config = None) -> None:
    """List the users."""
    with _opened(config, data_dir) as people:
        users = people.all()
    width = max((len(each.name) for each in users), default=0)
    for each in users:
        only = "" if each.password_hash else ", single sign-on only"
        print(f"{each.name:{width}}  {each.role:8}  added {each.added_at:%Y-%m-%d}{only}")


@user.command()
def password(name: Name, reason: Reason = None, data_dir: DataDir = None, config: Config = None) -> None:
    """Give a user a new password, which ends their sessions."""
    with _changing(config, data_dir, reason) as (people, actor):
        people.set_password(people.get(name).name, _ask_password_hash(), actor, reason)
    print(f"{name} has a new password, and is signed out.")


@user.command()
def role(
    name: Name,
    role: Annotated[Role, typer.Argument(metavar="ROLE", help="viewer, operator or admin.")],
    reason: Reason = None,
    data_dir: DataDir = None,
    config: Config = None,
) -> None:
    """Give a user a new role, which ends their sessions."""
    with _changing(config, data_dir, reason) as (people, actor):
        people.set_role(name, role, actor, reason)
    print(f"{name} has the {role} role, and is signed out.")


@user.command()
def remove(name: Name, reason: Reason = None, data_dir: DataDir = None, config: Config = None) -> None:
    """Remove a user, which ends their sessions. What they did stays in the audit trail."""
    with _changing(config, data_dir, reason) as (people, actor):
        people.remove(name, actor, reason)
        is_last = not people.all()
    print(f"Removed {name}.")
    if is_last:
        print("No account is left. On loopback and with no key, everyone on this machine is an admin again.")


@contextmanager
def _opened(config: Path | None, data_dir: Path | None, may_create: bool = False) -> Iterator[People]:
    from fogline.archive.database import Database
    from fogline.archive.people import People
    from fogline.config.settings import load_settings

    with closing(Database.of(load_settings(config, data_dir=data_dir))) as database:
        if database.file and not database.file.exists():
            if not may_create:
                raise FoglineError(f"{database.file.parent} holds no archive: give the service's --data-dir")
            print(f"This starts a new archive in {database.file.parent}.", file=sys.stderr)
        yield People(database)


@contextmanager
def _changing(
    config: Path | None, data_dir: Path | None, reason: str | None, may_create: bool = False
) -> Iterator[tuple[People, Actor]]:
    from fogline.archive.people import REREAD_EVERY_S
    from fogline.store.audit import Actor

    if reason and not reason.isprintable():
        raise FoglineError("a reason is one line of text, with no control character")
    with _opened(config, data_dir, may_create) as people:
        yield people, Actor.at_command_line()
    time.sleep(2 * REREAD_EVERY_S)  # So that a script's next line finds the change in force.


def _ask_password_hash() -> str:
    from fogline.config.people import hash_password

    if sys.stdin.isatty():
        return hash_password(typer.prompt("Password", hide_input=True, confirmation_prompt=True, err=True))
    line = sys.stdin.buffer.readline(2**16)
    return hash_password(line.decode("utf-8-sig", "surrogateescape").rstrip("\r\n"))
