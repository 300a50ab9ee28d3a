"""The flags that several commands share, and the client that they all open."""

import json
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import click

if TYPE_CHECKING:
    from leadline.app.blocking import Leadline

F = TypeVar("F", bound=Callable[..., Any])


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


def home(command: F) -> F:
    """The flags that say which library a command works on. They may stand before the command's name, or after it."""
    kept: dict[str, Any] = {"expose_value": False, "callback": _keep}
    store = click.option("--store", metavar="URL", help="A shared store, as milvus://HOST:PORT.", **kept)
    folder = click.option("--home", metavar="FOLDER", help="Where settings, flows and data are kept.", **kept)
    return folder(store(command))


def _keep(ctx: click.Context, parameter: click.Parameter, value: str | None) -> None:
    if value:
        library()[str(parameter.name)] = value


def library() -> dict[str, Any]:
    """What the `home` flags gave, as arguments for a client."""
    given: dict[str, Any] = click.get_current_context().meta.setdefault("leadline.library", {})
    return given


as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
collections = click.option(
    "-c", "--collection", "collections", metavar="NAME", multiple=True, help="Keep to this collection. Repeatable."
)
where = pairs("--where", "where", "Keep to documents with this metadata. Repeatable.")


def open_client(**arguments: Any) -> "Leadline":
    """The client for this command's home folder. Arguments are its `listener`, and settings from flags."""
    from leadline.app.blocking import Leadline

    return Leadline(**library(), **arguments)
