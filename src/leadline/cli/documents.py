"""`leadline documents`."""

import json

import click

from leadline.cli import options
from leadline.core.sources import is_record

_METADATA_CHARS = 200


@click.command("documents")
@click.argument("contains", metavar="[TEXT]", default="")
@options.collections
@click.option("--limit", type=click.IntRange(1), metavar="N", help="List at most this many of each collection.")
@options.home
@options.as_json
def command(contains: str, collections: tuple[str, ...], limit: int | None, as_json: bool) -> None:
    """List the documents, or those with TEXT in their title or source."""
    from leadline.cli.display import counted, printable

    with options.open_client() as client:
        names = collections or [each.name for each in client.collections() if not each.ad_hoc]
        pages = {name: client.list_documents(name, contains=contains, limit=limit or 2**62) for name in names}
    if as_json:
        found = [
            {"collection": name, "id": each.id, "source": each.source, "title": each.title, "metadata": each.metadata}
            for name, page in pages.items()
            for each in page.documents
        ]
        click.echo(json.dumps(found, ensure_ascii=False))
        return
    if not any(page.total for page in pages.values()):
        empty = "There are no documents yet. Add some with: leadline add FOLDER"
        click.echo(printable(f"No document has {contains!r} in its title or source.") if contains else empty, err=True)
    for name, page in ((name, page) for name, page in pages.items() if page.total):
        click.secho(printable(f"{name}: {counted(page.total, 'document')}"), bold=True)
        for each in page.documents:
            place = each.source + f", record {each.id}" * is_record(each.source, each.id)
            about = json.dumps(each.metadata, ensure_ascii=False)[:_METADATA_CHARS] if each.metadata else ""
            title, place, about = (" ".join(printable(part).split()) for part in (each.title, place, about))
            click.echo("  ".join(["", *filter(None, (title, place and click.style(place, fg="cyan"), about))]))
        if rest := page.total - len(page.documents):
            click.secho(f"  and {rest:,} more", dim=True)
