"""`leadline attach`."""

import click

from leadline.cli import options


@click.command("attach", short_help="Search an Elasticsearch, OpenSearch or Milvus index as a collection.")
@click.argument("connection")
@click.argument("index")
@click.option("-c", "--collection", metavar="NAME", help="What to call it.  [default: INDEX]")
@click.option("--description", metavar="TEXT", help="What it holds. Research is routed by this.")
@click.option("--embedder", metavar="MODEL", help="The model that made its vectors, if that is none of the defaults.")
@click.option("--text", metavar="FIELD", help="The field that holds the passage.")
@click.option("--vector", metavar="FIELD", help="The field that holds its vector.")
@click.option("--title", metavar="FIELD", help="The field that holds its document's title.")
@click.option("--source", metavar="FIELD", help="The field that holds the path or URL to cite.")
@click.option("--page", metavar="FIELD", help="The field that holds its page, counted from 1.")
@click.option("--metadata", metavar="FIELD", help="The object whose keys --where can name, beside the other fields.")
@click.option("--no-vector", is_flag=True, help="Search it by words alone.")
@click.option("--exact", is_flag=True, help="Score every vector instead of using the ANN index. Not for Milvus.")
@options.home
@options.as_json
def command(
    connection: str,
    index: str,
    collection: str | None,
    description: str | None,
    embedder: str | None,
    no_vector: bool,
    exact: bool,
    as_json: bool,
    **fields: str | None,
) -> None:
    """Make INDEX a read-only collection. CONNECTION is the name of its server in leadline.toml.

    Fields that are not named are guessed. Leadline never writes to the index, and `leadline remove -c NAME` only
    detaches it.
    """
    from leadline.cli.display import Display, counted, printable
    from leadline.core.events import Warned

    if no_vector and (fields["vector"] or exact):
        raise click.UsageError("--no-vector cannot go with --vector or --exact.")
    fields |= {"vector": ""} if no_vector else {}
    with Display() as display, options.open_client(listener=display) as client:
        done = client.attach(
            connection, index, collection, description=description, embedder=embedder, fields=fields, exact=exact
        )
        for warning in done.warnings:
            display(Warned(warning))
    if as_json:
        click.echo(done.to_json())
        return
    found, named = done.collection, done.fields.named()
    how = f"words, and by meaning with {found.embedder}" if named["vector"] else "words alone"
    click.echo(printable(f"Attached {found.attached} as {found.name!r}: {counted(found.chunks, 'row')}."))
    click.echo(printable("Fields: " + ", ".join(f"{role} = {path}" for role, path in named.items() if path)))
    click.echo(printable(f"It is searched by {how}."))
