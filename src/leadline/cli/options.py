"""The flags that several commands share, and the client that they all open."""

import json
import os
import re
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

if TYPE_CHECKING:
    from leadline.app.blocking import Leadline
    from leadline.state.opening import State

F = TypeVar("F", bound=Callable[..., Any])

_SIGNS = {"=": "$in", "==": "$in", "!=": "$nin", ">": "$gt", ">=": "$gte", "<": "$lt", "<=": "$lte"}
_TEST = re.compile(r"\s*(?P<key>[^=<>\s][^=<>]*?)\s*(?P<sign>[!<>=]=|[=<>])\s*(?P<value>.*)", re.DOTALL)


def pairs(flag: str, name: str, help_: str) -> Callable[[F], F]:
    """A repeatable `K=V` flag, which the command receives as a dict. A value is JSON, or else a string."""
    return click.option(flag, name, metavar="K=V", multiple=True, callback=_parse_pairs, help=help_)


def _parse_pairs(ctx: click.Context, parameter: click.Parameter, given: Sequence[str]) -> dict[str, Any]:
    values = {}
    for pair in given:
        key, equals, value = pair.partition("=")
        if not (key and equals):
            raise click.BadParameter(f"{pair!r} is not of the form KEY=VALUE.")
        values[key] = _value(value)
    return values


def _value(text: str) -> Any:
    try:
        return json.loads(text, parse_constant=str)
    except (ValueError, RecursionError):
        return text


def _parse_filter(ctx: click.Context, parameter: click.Parameter, given: Sequence[str]) -> dict[str, Any]:
    """A key that is given twice may have either value. A shell has no types, so 2024 also finds "2024"."""
    tests: dict[str, dict[str, Any]] = {}
    for each in given:
        if not (found := _TEST.fullmatch(each)):
            raise click.BadParameter(f"{each!r} is not of the form KEY=VALUE, KEY!=VALUE or KEY>=VALUE (>, <=, <).")
        own, operator, value = tests.setdefault(found["key"], {}), _SIGNS[found["sign"]], _value(found["value"])
        if operator == "$in" and isinstance(value, dict) and any(name.startswith("$") for name in value):
            own |= value
        elif operator in ("$in", "$nin") and isinstance(values := own.setdefault(operator, []), list):
            values += [value, found["value"]] if isinstance(value, int | float) else [value]
        elif own.setdefault(operator, value) != value:
            raise click.BadParameter(f"{found['key']}{found['sign']} is given twice.")
    return {key: own["$in"][0] if _is_one_value(own) else own for key, own in tests.items()}


def _is_one_value(test: dict[str, Any]) -> bool:
    return test.keys() == {"$in"} and isinstance(test["$in"], list) and len(test["$in"]) == 1


def named(name: str) -> str | Path:
    """A document or a folder as the client takes it: as a path if it is one here, and else as a name."""
    return Path(name) if name.strip() and os.path.lexists(name) else name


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
where = click.option(
    "--where",
    metavar="K=V",
    multiple=True,
    callback=_parse_filter,
    help="Keep to documents with this metadata, such as team=port, 'year>=2024' or 'state!=draft'. Repeatable.",
)
within = click.option(
    "--within",
    metavar="NAME|PATH",
    multiple=True,
    callback=lambda ctx, parameter, names: tuple(map(named, names)),
    help="Keep to this document or folder of the library. Repeatable.",
)


def open_client(**arguments: Any) -> "Leadline":
    """The client for this command's home folder. Arguments are its `listener`, and settings from flags."""
    from leadline.app.blocking import Leadline

    return Leadline(**library(), **arguments)


def open_state() -> "closing[State]":
    """The runs, marks and users of this command's home folder, without its library."""
    from leadline.core.settings import Settings
    from leadline.state.opening import State

    return closing(State(Settings.load(**library())))
