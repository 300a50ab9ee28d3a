"""The flags that several commands share, and the client that they all open."""

import json
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import click

if TYPE_CHECKING:
    from leadline.blocking import Leadline

F = TypeVar("F", bound=Callable[..., Any])
_HOME = "leadline.home"


def pairs(flag: str, name: str, help_: str) -> Callable[[F], F]:
    """A repeatable `K=V` flag, which the command receives as a dict. A value is JSON, or else a string."""
    return click.option(flag, name, metavar="K=V", multiple=True, callback=_parse_pairs, help=help_)


def _parse_pairs(ctx: click.Context, parameter: click.Parameter, given: Sequence[str]) -> dict[str, Any]:
    values = {}
    for pair in given:
        key, equals, value = pair.partition("=")
        if not (key and equals):
            raise click.BadParameter(f"{pair!r} is not of the form KEY=VALUE.")
        try:
            values[key] = json.loads(value, parse_constant=str)
        except (ValueError, RecursionError):
            values[key] = value
    return values


def _keep_home(ctx: click.Context, parameter: click.Parameter, folder: str | None) -> None:
    if folder:
        ctx.meta[_HOME] = folder


home = click.option(
    "--home", metavar="FOLDER", expose_value=False, callback=_keep_home, help="Where settings, flows and data are kept."
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
collections = click.option(
    "-c", "--collection", "collections", metavar="NAME", multiple=True, help="Keep to this collection. Repeatable."
)
where = pairs("--where", "where", "Keep to documents with this metadata. Repeatable.")


def open_client(**arguments: Any) -> "Leadline":
    """The client for this command's home folder. Arguments are its `listener`, and settings from flags."""
    from leadline.blocking import Leadline

    return Leadline(click.get_current_context().meta.get(_HOME), **arguments)
