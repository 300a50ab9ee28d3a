"""`leadline collections`."""

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from leadline.cli import options

if TYPE_CHECKING:
    from leadline.core.records import Collection


@click.group("collections", invoke_without_command=True)
@options.home
@options.as_json
@click.pass_context
def command(ctx: click.Context, as_json: bool) -> None:
    """List the collections, or change the description of one."""
    if ctx.invoked_subcommand:
        return
    with options.open_client() as client:
        collections = client.collections()
    if as_json:
        click.echo(json.dumps([collection.to_dict() for collection in collections], ensure_ascii=False))
    elif collections:
        _show(collections)
    else:
        click.echo("There are no collections yet. Start one with: leadline add FOLDER", err=True)


@command.command()
@click.argument("name")
@click.argument("description")
@options.home
@options.as_json
def describe(name: str, description: str, as_json: bool) -> None:
    """Say what a collection holds. Research is routed by its name and its description."""
    with options.open_client() as client:
        collection = client.describe(name, description)
    if as_json:
        click.echo(collection.to_json())
    else:
        _show([collection])


def _show(collections: Sequence["Collection"]) -> None:
    """A few lines each, since names and descriptions are too long for columns."""
    from leadline.cli.display import counted, printable

    for each in sorted(collections, key=lambda collection: collection.ad_hoc):
        note = " (searched only when named)" if each.ad_hoc else ""
        note += printable(f" (attached: {each.attached})") if each.attached else ""
        click.echo(click.style(printable(each.name), bold=True) + note)
        if each.description:
            click.echo(f"  {printable(' '.join(each.description.split()))}")
        sizes = f"{counted(each.documents, 'document')}, {counted(each.chunks, 'chunk')}"
        sizes += f" ({each.unembedded:,} without vectors yet)" if each.unembedded else ""
        click.secho(f"  {sizes}, {printable(each.embedder)}", dim=True)
