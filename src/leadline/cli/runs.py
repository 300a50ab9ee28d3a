"""`leadline runs`."""

from datetime import datetime
from pathlib import Path
from typing import Any

import click

from leadline.cli import ask, options
from leadline.core.errors import RunError


@click.group("runs", short_help="List, show, resume or remove saved research runs.")
@options.home
def command() -> None:
    """Every `ask` is saved as it goes. RUN is a run's id, the end of its id, or `last`."""


@command.command("list")
@click.option("-n", "--limit", type=click.IntRange(1), default=20, show_default=True, help="How many to list.")
@options.as_json
@options.home
def list_runs(limit: int, as_json: bool) -> None:
    """List the runs, newest first."""
    from rich.table import Table
    from rich.text import Text

    from leadline.cli.display import printable, stderr, stdout

    with options.open_client() as client:
        runs = client.runs(limit=limit)
    rows = [
        (
            run.run_id,
            f"{datetime.fromisoformat(run.started).astimezone():%Y-%m-%d %H:%M}",
            run.state,
            printable(" ".join(run.question.split())),
        )
        for run in runs
    ]
    if as_json:
        click.echo(f"[{','.join(run.to_json() for run in runs)}]")
    elif not runs:
        stderr.print("There are no runs yet. `leadline ask` makes one.")
    elif not stdout.is_terminal:
        click.echo("\n".join(map("\t".join, rows)))
    else:
        table = Table("Run", "Started", "State", "Question", box=None, pad_edge=False)
        for column in table.columns[:-1]:
            column.no_wrap = True
        for row in rows:
            table.add_row(*map(Text, row))
        stdout.print(table)


@command.command("show")
@click.argument("run_id", metavar="RUN")
@click.option("--conversation", is_flag=True, help="All the reports of the run's conversation, as one document.")
@ask.output
@options.as_json
@options.home
def show(run_id: str, conversation: bool, output: Path | None, as_json: bool) -> None:
    """Print a run's report, or write it to a file. Of an unfinished run, show how far it has come."""
    from leadline.cli.display import Display
    from leadline.cli.reports import check_output, deliver

    check_output(output)
    with options.open_client() as client:
        if conversation and (whole := client.get_conversation(run_id)).reports:
            return deliver(whole, output, as_json)
        run = client.get_run(run_id)
        events = client.events(run.run_id)
    with Display() as display:
        for event in events:
            display(event)
    if not run.report:
        cure = "" if run.state == "running" else f" To go on: leadline runs resume {run.run_id}"
        raise RunError(
            f"The run has no report, as its state is {run.state}.{f' {run.error}' if run.error else ''}{cure}"
        )
    return deliver(run.report, output, as_json)


@command.command("resume")
@click.argument("run_id", metavar="RUN")
@ask.run_flags
@ask.output
@options.as_json
@options.home
def resume(run_id: str, output: Path | None, as_json: bool, **settings: Any) -> None:
    """Take a run up again, without repeating a finished search or model call. Flags replace the run's own."""
    from leadline.cli.reports import check_output, deliver

    check_output(output)
    with ask.researching() as client:
        report = client.resume(run_id, **settings)
    deliver(report, output, as_json)


@command.command("remove")
@click.argument("run_ids", metavar="RUN...", nargs=-1, required=True)
@click.option("--conversation", is_flag=True, help="Delete every run of their conversations.")
@options.home
def remove(run_ids: tuple[str, ...], conversation: bool) -> None:
    """Delete runs, with the passages and replies that they hold."""
    with options.open_client() as client:
        for run_id in run_ids:
            for removed in client.remove_conversation(run_id) if conversation else [client.remove_run(run_id)]:
                click.echo(f"Removed {removed}", err=True)
