"""`leadline read`: what the parsers get out of a file."""

import click

from leadline.cli import options
from leadline.core.errors import ReadError


@click.command()
@click.argument("file")
@options.home
@options.as_json
def command(file: str, as_json: bool) -> None:
    """Show the text that is read from a file.

    With --json, also its pages, headings and tables, and what is marked as references or debris.
    """
    try:
        with options.open_client() as client:
            reading = client.read(file)
    except ReadError as error:
        raise ReadError(f"Cannot read {file}. {error}") from error
    if as_json:
        click.echo(reading.to_json())
        return

    from leadline.cli.display import printable, warn

    for warning in reading.warnings:
        warn(warning)
    for number, document in enumerate(reading.documents):
        click.secho(("\n" if number else "") + printable(f"== {document.title or document.id} =="), bold=True)
        click.echo(printable(document.text))
