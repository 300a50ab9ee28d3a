"""`leadline restore`."""

from pathlib import Path

import click

from leadline.cli import options


@click.command("restore")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@options.home
def command(file: Path) -> None:
    """Fill an empty home folder from a backup. It replaces nothing."""
    from leadline.app.backups import restore
    from leadline.core.settings import home_folder

    home = home_folder(options.library().get("home"))
    restore(file, home)
    click.echo(f"Restored {home}.", err=True)
