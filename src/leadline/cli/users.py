"""`leadline users`."""

import json
from datetime import datetime
from typing import TYPE_CHECKING, Any

import click

from leadline.cli import options

if TYPE_CHECKING:
    from leadline.state.opening import State
    from leadline.state.records import User

read = click.option("--read", metavar="COLLECTION", multiple=True, help="Let them read it. Repeatable.")
write = click.option("--write", metavar="COLLECTION", multiple=True, help="Let them also change it. Repeatable.")


@click.group("users")
@options.home
def command() -> None:
    """Say who may use the server, and for which collections.

    A change holds from the next request on. Once there is a user, every request needs a key.
    """


@command.command()
@click.argument("name")
@click.option("--admin", is_flag=True, help="Let them use every collection, save flows and see the audit log.")
@read
@write
@options.home
@options.as_json
def add(name: str, as_json: bool, **rights: Any) -> None:
    """Add a user, and print their key. It is not stored, so it is shown only once."""
    with options.open_state() as state:
        _show_key(name, state.users.add(name, **rights), as_json)
        _audit(state, "add_user", name=name, **rights)
    _note_missing(*rights["read"], *rights["write"])


@command.command("list")
@options.home
@options.as_json
def list_users(as_json: bool) -> None:
    """List the users and their grants."""
    from leadline.cli.display import printable

    with options.open_state() as state:
        users = state.users.all()
    if as_json:
        listed = [{"name": each.name, "admin": each.admin, "read": each.read, "write": each.write} for each in users]
        click.echo(json.dumps(listed, ensure_ascii=False))
    elif users:
        for user in users:
            click.echo(f"{click.style(user.name, bold=True)}  {printable(_rights(user))}")
    else:
        click.echo("There are no users, so the server is one person's. Add one with: leadline users add NAME", err=True)


@command.command()
@click.argument("name")
@read
@write
@options.home
def grant(name: str, read: tuple[str, ...], write: tuple[str, ...]) -> None:
    """Give a user collections. A grant takes the place of an earlier one on the same collection."""
    if not (read or write):
        raise click.UsageError("Name a collection with --read or --write.")
    with options.open_state() as state:
        state.users.grant(name, read=read, write=write)
        _audit(state, "grant", name=name, read=read, write=write)
    _note_missing(*read, *write)


@command.command()
@click.argument("name")
@click.argument("collection")
@options.home
def revoke(name: str, collection: str) -> None:
    """Take a collection from a user, with their links to its files and their runs that searched it."""
    with options.open_state() as state:
        state.users.revoke(name, collection)
        _audit(state, "revoke", name=name, collection=collection)


@command.command()
@click.argument("name")
@options.home
@options.as_json
def rotate(name: str, as_json: bool) -> None:
    """Give a user a new key, and end the old one."""
    with options.open_state() as state:
        _show_key(name, state.users.rotate(name), as_json)
        _audit(state, "rotate_key", name=name)


@command.command()
@click.argument("name")
@click.option("--open-server", is_flag=True, help="Remove even the last user, so that the server needs no key.")
@options.home
def remove(name: str, open_server: bool) -> None:
    """Remove a user. What they uploaded stays, and only admins can open their runs."""
    with options.open_state() as state:
        if not open_server and [each.name for each in state.users.all()] == [name]:
            raise click.UsageError(
                f"{name!r} is the last user. With none, and no LEADLINE_API_KEY, the server's next start lets in "
                "whoever can reach it, through a proxy too. Add another user first, or pass --open-server. "
                "`leadline users rotate` ends their key at once."
            )
        state.users.remove(name)
        _audit(state, "remove_user", name=name)
        if not state.users.any():
            click.echo("That was the last user. From its next start, the server is one person's again.", err=True)


@command.command()
@click.option("--user", metavar="NAME", help="Keep to what this user did.")
@click.option("--limit", type=click.IntRange(1, 10**9), default=100, show_default=True, help="How many entries.")
@click.option("--delete-before", type=click.DateTime(["%Y-%m-%d"]), help="Delete everyone's older entries instead.")
@options.home
@options.as_json
def log(user: str | None, limit: int, delete_before: datetime | None, as_json: bool) -> None:
    """Show who asked, read, uploaded and removed what, newest first."""
    from leadline.cli.display import printable

    if delete_before and user is not None:
        raise click.UsageError("--delete-before takes everyone's entries, so it cannot go with --user.")
    with options.open_state() as state:
        if delete_before:
            _audit(state, "prune_log", before=f"{delete_before:%Y-%m-%d}", entries=state.audit.prune(delete_before))
        entries = state.audit.newest(user=user, limit=1 if delete_before else limit)
    if as_json:
        click.echo(json.dumps([entry.to_dict() for entry in entries], ensure_ascii=False))
        return
    for entry in entries:
        details = json.dumps(entry.details, ensure_ascii=False)
        click.echo(printable(f"{entry.time}  {entry.user or '(owner)'}  {entry.action}  {details}"))


def _audit(state: "State", action: str, **details: Any) -> None:
    state.audit.record("", action, details)


def _show_key(name: str, key: str, as_json: bool) -> None:
    if not as_json:
        click.echo(f"This is the key of {name}. It will not be shown again.", err=True)
    click.echo(json.dumps({"name": name, "key": key}, ensure_ascii=False) if as_json else key)


def _rights(user: "User") -> str:
    grants = [f"{name} ({'write' if name in user.write else 'read'})" for name in user.read]
    return "admin" if user.admin else ", ".join(grants) or "no grants"


def _note_missing(*names: str) -> None:
    """A grant may come before its collection, but a slip of the finger should not pass unseen."""
    from leadline.core.errors import did_you_mean

    if not names:
        return
    with options.open_client() as client:
        known = [each.name for each in client.collections()]
    for name in dict.fromkeys(name for name in names if name not in known):
        click.echo(f"There is no collection {name!r} yet.{did_you_mean(name, known)}", err=True)
