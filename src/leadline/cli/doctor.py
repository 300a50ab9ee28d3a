"""`leadline doctor`."""

from typing import Any

import click

from leadline.cli import options

_COLOURS = {"ok": "green", "warning": "yellow", "failed": "red", "skipped": None}


@click.command("doctor", short_help="Check the installation, and give the cure for each fault.")
@click.option("--llm", metavar="PROVIDER:MODEL", help="Check this language model, not the one in the settings.")
@click.option("--llm-url", metavar="URL", help="The address of that model's server.")
@click.option("--download", is_flag=True, help="Fetch the models that are missing, so as to work offline later.")
@options.home
@options.as_json
def command(as_json: bool, **choices: Any) -> None:
    """Check the settings, the home folder, the store, the flows, the saved runs and the models.

    Each hosted model that is named gets one short request. The exit code is 1 if a check fails.
    """
    import asyncio

    from leadline.app.doctor import diagnose
    from leadline.cli.display import Display, printable

    with Display() as display:
        diagnosis = asyncio.run(diagnose(**options.library(), **choices, listener=display))
    if as_json:
        click.echo(diagnosis.to_json())
    else:
        for finding in diagnosis.findings:
            status = click.style(f"{finding.status:8}", fg=_COLOURS[finding.status])
            click.echo(f"{status} {finding.check:9} " + printable(finding.message).replace("\n", "\n" + " " * 19))
        click.secho(", ".join(f"{name} {version}" for name, version in diagnosis.versions.items()), dim=True)
    if not diagnosis.ok:
        click.get_current_context().exit(1)
