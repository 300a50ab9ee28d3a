"""Writes the reference pages from the code, and pins what is new in the public interface. Run by `make docs`.

A page keeps its own text down to the marker. All below the marker is written here.
"""

import json
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import click

from leadline.cli.main import leadline
from leadline.core import settings
from leadline.flow.reference import describe
from leadline.flow.registry import Registry

DOCS = Path(__file__).resolve().parent
MARKER = "<!-- `make docs` writes the rest of this page from the code. -->"
EVERYWHERE = ("--home", "--store", "--help")


def table(headings: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    cells = [[" ".join(cell.split()).replace("|", "\\|") for cell in row] for row in (headings, *rows)]
    lines = [f"| {' | '.join(row)} |" for row in cells]
    return "\n".join([lines[0], "|---" * len(cells[0]) + "|", *lines[1:]])


def commands(parent: click.Context) -> Iterator[click.Context]:
    """The context of every command under a group, to any depth."""
    if isinstance(group := parent.command, click.Group):
        for name in group.list_commands(parent):
            yield (context := click.Context(group.get_command(parent, name), parent, name))
            yield from commands(context)


def cli() -> Iterator[str]:
    contexts = list(commands(click.Context(leadline, info_name="leadline")))
    names = [context.command_path.removeprefix("leadline ") for context in contexts]
    links = (f"[`{name}`](#{name.replace(' ', '-')})" for name in names)
    summaries = (context.command.get_short_help_str(200) for context in contexts)
    yield "## Commands"
    yield table(("Command", "What it does"), zip(links, summaries, strict=True))
    for name, context in zip(names, contexts, strict=True):
        command = context.command
        yield f"{'###' if ' ' in name else '##'} {name}"
        yield f"```text\nleadline {name} {' '.join(command.collect_usage_pieces(context))}\n```"
        yield from (" ".join(paragraph.split()) for paragraph in command.help.split("\n\n"))
        flags = [each for each in command.params if isinstance(each, click.Option) and each.opts[0] not in EVERYWHERE]
        if records := [flag.get_help_record(context) for flag in flags]:
            yield table(("Flag", "Meaning"), ((f"`{flag}`", _plain(text)) for flag, text in records))


def _plain(help_: str) -> str:
    """A flag's help, without click's notation for a range, and safe from Markdown's emphasis."""
    return re.sub(r"\s*\[[\d<=]*x[<>=\d]+\]|; [\d<=]*x[<>=\d]+", "", help_).replace("*", "\\*")


def processors() -> Iterator[str]:
    registry = Registry()
    found = [describe(name, registry.load(name)) for name in registry if registry.package(name) == "leadline"]
    rows = ((f"[`{each.name}`](#{each.name})", each.kind + ", instant" * each.instant, each.summary) for each in found)
    yield table(("Processor", "Kind", "What it does"), rows)
    for each in found:
        yield f"## {each.name}"
        yield each.description
        rows = [
            (f"`{key.name}`", key.type, "required" if key.default is None else f"`{key.default}`", key.description)
            for key in each.settings
        ]
        if rows:
            yield table(("Setting", "Type", "Default", "Meaning"), rows)


def setting_table() -> Iterator[str]:
    rows = []
    for path, field in settings.fields():
        shown = not field.default_factory and field.default not in (None, "", {})
        rows.append((f"`{'.'.join(path)}`", f"`{json.dumps(field.default)}`" if shown else "", field.description))
    yield table(("Setting", "Default", "Meaning"), rows)


PAGES = {"cli.md": cli, "processors.md": processors, "settings.md": setting_table}


def render(name: str) -> str:
    own = (DOCS / name).read_text("utf-8").partition(MARKER)[0]
    return "\n\n".join([own + MARKER, *PAGES[name]()]) + "\n"


if __name__ == "__main__":
    for page in PAGES:
        (DOCS / page).write_text(render(page), encoding="utf-8", newline="\n")
    sys.path.insert(0, str(DOCS.parent))
    from tests.interface import pin

    pin()
