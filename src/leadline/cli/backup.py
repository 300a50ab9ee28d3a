"""`leadline backup`."""

from pathlib import Path

import click

from leadline.cli import options


@click.command("backup")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@options.home
def command(file: Path) -> None:
    """Copy the home folder to a new ZIP file, even while a server runs."""
    from leadline.app.backups import back_up
    from leadline.app.client import AsyncLeadline

    for warning in back_up(AsyncLeadline(**options.library()), file):
        click.echo(f"Warning: {warning}", err=True)
    click.echo(f"Wrote {file} ({file.stat().st_size / 2**20:,.1f} MB).", err=True)
