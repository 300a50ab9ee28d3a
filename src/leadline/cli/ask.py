"""`leadline ask`, and the flags and the display that it shares with `runs resume`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import reduce
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from leadline.cli import options

if TYPE_CHECKING:
    from leadline.app.blocking import Leadline

_MODEL = "PROVIDER:MODEL"
_POSITIVE = click.IntRange(1)
_RUN_FLAGS: list[Callable[[Any], Any]] = [
    click.option("--llm", metavar=_MODEL, help="Plan and write with this language model. Without it, none is used."),
    click.option("--llm-url", metavar="URL", help="The address of that model's server."),
    click.option("--planner", metavar=_MODEL, help="Plan and reflect with this model instead."),
    click.option("--reader", metavar=_MODEL, help="Answer the steps of a plan with this model instead."),
    click.option("--writer", metavar=_MODEL, help="Write the report with this model instead."),
    click.option("--context-window", type=_POSITIVE, metavar="N", help="The models' window, in tokens."),
    click.option("--max-rounds", type=_POSITIVE, metavar="N", help="The most rounds of searching.  [default: 3]"),
    click.option("--token-budget", type=_POSITIVE, metavar="N", help="The most tokens to spend."),
    click.option(
        "--time-budget", type=click.FloatRange(0, min_open=True), metavar="S", help="The most seconds to take."
    ),
]
output = click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write the report to this .md, .html, .docx or .json file.",
)


def run_flags(function: options.F) -> options.F:
    """The models and budgets of a run, which the command receives as settings."""
    return reduce(lambda decorated, flag: flag(decorated), reversed(_RUN_FLAGS), function)


def check_llm_url(flag: str | None, client: "Leadline") -> None:
    known = client.settings
    if flag and not (known.llm or known.planner or known.reader or known.writer):
        raise click.UsageError("--llm-url needs a model. Add --llm openai:NAME.")


@contextmanager
def researching(**settings: Any) -> Iterator["Leadline"]:
    """A client whose research is shown as it happens. Ctrl-C says how to take it up again."""
    from leadline.cli.display import Display, stderr

    display, saved = Display(), False
    try:
        with display, options.open_client(listener=display, **settings) as client:
            saved = client.settings.save_runs
            yield client
    except KeyboardInterrupt:
        if saved and display.run_id:
            stderr.print(f"Stopped. To go on from here: leadline runs resume {display.run_id}", soft_wrap=True)
        raise


@click.command("ask", short_help="Research a question and write a cited report.")
@click.argument("question")
@click.option(
    "--from", "sources", metavar="PATH|URL", multiple=True, help="Research these, not the library. Repeatable."
)
@click.option("--after", metavar="RUN", help="Follow up this saved run, or `last`, in its scope and with its flow.")
@options.collections
@options.within
@options.where
@click.option("--flow", metavar="NAME|FILE", help="The flow that each step runs. Unset, deep, or that of --after.")
@click.option("--web", is_flag=True, help="Search the web too. Its queries can hold words from your documents.")
@run_flags
@output
@options.as_json
@options.home
def command(
    question: str,
    sources: tuple[str, ...],
    after: str | None,
    collections: tuple[str, ...],
    within: tuple[str | Path, ...],
    where: dict[str, Any],
    flow: str | None,
    web: bool,
    output: Path | None,
    as_json: bool,
    **settings: Any,
) -> None:
    """Research QUESTION in your documents, and write a report in which every claim cites a passage."""
    from leadline.cli.reports import check_output, deliver

    check_output(output)
    with researching(**settings) as client:
        check_llm_url(settings["llm_url"], client)
        scope: dict[str, Any] = {"sources": sources, "collections": collections, "within": within, "where": where}
        report = client.ask(question, flow=flow, web=web, after=after, **scope)
    deliver(report, output, as_json)
