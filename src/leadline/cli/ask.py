"""`leadline ask`."""

from pathlib import Path
from typing import Any

import click

from leadline.cli import options


@click.command("ask", short_help="Research a question and write a cited report.")
@click.argument("question")
@click.option(
    "--from", "sources", metavar="PATH|URL", multiple=True, help="Research these, not the library. Repeatable."
)
@options.collections
@options.where
@click.option("--flow", metavar="NAME|FILE", default="deep", show_default=True, help="The flow that each step runs.")
@click.option(
    "--llm", metavar="PROVIDER:MODEL", help="Plan and write with this language model. Without it, none is used."
)
@click.option("--llm-url", metavar="URL", help="The address of that model's server.")
@click.option("--context-window", type=click.IntRange(1), metavar="N", help="That model's window, in tokens.")
@click.option("--max-rounds", type=click.IntRange(1), metavar="N", help="The most rounds of searching.  [default: 3]")
@click.option("--token-budget", type=click.IntRange(1), metavar="N", help="The most tokens to spend.")
@click.option("--time-budget", type=click.FloatRange(0, min_open=True), metavar="S", help="The most seconds to spend.")
@click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="Write the report to this file.")
@options.as_json
@options.home
def command(
    question: str,
    sources: tuple[str, ...],
    collections: tuple[str, ...],
    where: dict[str, Any],
    flow: str,
    output: Path | None,
    as_json: bool,
    **settings: Any,
) -> None:
    """Research QUESTION in your documents, and write a report in which every claim cites a passage."""
    from leadline.cli.display import Display
    from leadline.cli.reports import check_output, deliver

    check_output(output)
    with Display() as display, options.open_client(listener=display, **settings) as client:
        report = client.ask(question, sources=sources, collections=collections, where=where, flow=flow)
    deliver(report, output, as_json)
