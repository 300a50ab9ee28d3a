"""`leadline reindex`."""

import click

from leadline.cli import options, priority


@click.command("reindex")
@click.option("-c", "--collection", metavar="NAME", default="default", show_default=True, help="Which collection.")
@click.option("--embedder", metavar="MODEL", help="Its new embedder. Unset, it keeps the one that it has.")
@options.home
@options.as_json
def command(collection: str, embedder: str | None, as_json: bool) -> None:
    """Chunk and embed a collection again, from its stored text.

    No file or page is read. Searches use the old index until the new one is whole.
    """
    from leadline.cli.display import Display, counted, printable

    priority.give_way()
    with Display() as display, options.open_client(listener=display) as client:
        done = client.reindex(collection, embedder=embedder)
    sizes = f"{counted(done.documents, 'document')} in {counted(done.chunks, 'chunk')}"
    click.echo(done.to_json() if as_json else printable(f"{done.name}: {sizes}, embedded with {done.embedder}."))
