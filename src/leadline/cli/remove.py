"""`leadline remove`."""

import json
import sys

import click

from leadline.cli import options


@click.command("remove")
@click.argument("sources", metavar="[PATH|URL]...", nargs=-1)
@click.option("-c", "--collection", metavar="NAME", help="Remove from this collection only; with no source, all of it.")
@click.option("-y", "--yes", is_flag=True, help="Do not ask before removing a whole collection.")
@options.home
@options.as_json
def command(sources: tuple[str, ...], collection: str | None, yes: bool, as_json: bool) -> None:
    """Take sources, or a whole collection, out of the index.

    A folder or URL stands for everything under it too. The files themselves are never touched. Saved runs keep
    the passages that they found, so those that have any are named. Marked answers go with their documents, and
    grants with their collection.
    """
    from leadline.cli.display import Display, counted, printable

    with Display() as display, options.open_client(listener=display) as client:
        runs = client.runs_quoting(sources, collection=None if sources else collection)
        if sources:
            removed = client.remove(sources, collection)
            summary = f"Removed {counted(removed, 'document')}."
        elif collection is not None:
            found = next((each for each in client.collections() if each.name == collection), None)
            if found and not (found.attached or yes) and sys.stdin.isatty() and sys.stderr.isatty():
                question = f"Remove {collection!r} and its {counted(found.documents, 'document')}?"
                click.confirm(question, abort=True, err=True)
            gone = client.drop(collection)
            removed = 0 if gone.attached else gone.documents
            summary = f"Removed the collection {collection!r} and its {counted(removed, 'document')}."
            if gone.attached:
                summary = f"Detached {collection!r}. The index {gone.attached} is as it was."
        else:
            raise click.UsageError("Name the files, folders or URLs to remove, or a whole collection with -c NAME.")
    if as_json:
        click.echo(json.dumps({"removed": removed, "runs": [run.run_id for run in runs]}))
        return
    click.echo(printable(summary))
    if runs:
        click.echo(f"The text is still in {counted(len(runs), 'saved run')}. `leadline runs remove ID` deletes one.")
    for run in runs:
        click.echo(printable(f"  {run.run_id}  {' '.join(run.question.split())}"))
