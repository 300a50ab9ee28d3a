"""`leadline add`."""

from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import click

from leadline.cli import options, priority

if TYPE_CHECKING:
    from leadline.ingest.result import AddResult, Problem

SOME_UNREAD = 3
"""The exit code when some sources could not be read."""

MOST_LISTED = 10


@click.command("add", short_help="Index or sync files, folders and web pages.")
@click.argument("sources", metavar="PATH|URL...", nargs=-1, required=True)
@click.option("-c", "--collection", metavar="NAME", default="default", show_default=True, help="Where to add them.")
@click.option("--description", metavar="TEXT", help="What the collection holds. Research is routed by it.")
@click.option("--embedder", metavar="MODEL", help="A new collection's embedder. Unset, its text's language decides.")
@options.pairs("--meta", "metadata", "Metadata for every document, which --where can select. Repeatable.")
@click.option("--include", metavar="GLOB", multiple=True, help="Read only what matches, such as '*.pdf'. Repeatable.")
@click.option("--exclude", metavar="GLOB", multiple=True, help="Leave out or remove what matches. Repeatable.")
@click.option("--reset", is_flag=True, help="Forget the --meta, --include and --exclude of earlier adds.")
@click.option("--depth", metavar="N", type=click.IntRange(0), default=0, help="Follow a site's links this far.")
@click.option("--prune", is_flag=True, help="Also remove what is now left out, and all of a missing or empty folder.")
@click.option("--watch", is_flag=True, help="Go on running, and sync again whenever a file changes.")
@click.option("--ray", metavar="ADDRESS", help="Read and embed on this Ray cluster: HOST:PORT, auto or local.")
@options.home
@options.as_json
def command(
    sources: tuple[str, ...], collection: str, metadata: dict[str, Any], watch: bool, as_json: bool, **choices: Any
) -> None:
    """Index files, folders and web pages, or bring their index up to date.

    Only what has changed is read, so an interrupted add goes on where it stopped. A file that has left its folder
    leaves the index. Each source remembers its --meta, --include and --exclude until they are given again. The exit
    code is 3 if some sources could not be read.
    """
    from leadline.cli.display import Display

    priority.give_way()
    with Display() as display, options.open_client(listener=display) as client:
        if watch:
            with suppress(KeyboardInterrupt):
                for count, result in enumerate(client.watch(sources, collection, metadata=metadata or None, **choices)):
                    _show(result.replace(remembered=()) if count else result, collection, as_json)
                    if not count:
                        click.echo("Watching for changes (Ctrl-C stops it).", err=True)
            return
        result = client.add(sources, collection, metadata=metadata or None, **choices)
    _show(result, collection, as_json)
    if result.failed:
        click.get_current_context().exit(SOME_UNREAD)


def _show(result: "AddResult", collection: str, as_json: bool) -> None:
    if as_json:
        click.echo(result.to_json())
    else:
        _summarise(result, collection)


def _summarise(result: "AddResult", collection: str) -> None:
    from leadline.cli.display import counted, printable, warn

    for flags in result.remembered[:MOST_LISTED]:
        click.echo(printable(f"Remembered for {flags} (--reset forgets)"), err=True)
    _list("Skipped", result.skipped, "yellow", MOST_LISTED)
    for warning in result.warnings[-MOST_LISTED:]:
        warn(warning)
    if len(result.warnings) > MOST_LISTED:
        warn(f"There are {len(result.warnings) - MOST_LISTED:,} more; --json lists them all.")
    _list("Failed", result.failed, "red", len(result.failed))

    others = {"updated": result.updated, "unchanged": result.unchanged, "removed": result.removed}
    documents = [f"{counted(result.added, 'document')} added", *(f"{n:,} {what}" for what, n in others.items() if n)]
    problems = {"skipped": result.skipped, "failed": result.failed}
    sources = [f"{counted(len(found), 'source')} {what}" for what, found in problems.items() if found]
    click.echo(printable(f"{collection}: " + "; ".join(filter(None, map(", ".join, (documents, sources)))) + "."))


def _list(label: str, problems: Sequence["Problem"], colour: str, most: int) -> None:
    from leadline.cli.display import printable

    lines = [f"{problem.source}: {problem.reason}" for problem in problems[:most]]
    if len(problems) > most:
        lines.append(f"{len(problems) - most:,} more; --json lists them all.")
    for line in lines:
        click.echo(f"{click.style(label, fg=colour)} {printable(line)}", err=True)
