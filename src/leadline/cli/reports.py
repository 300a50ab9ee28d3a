"""Handing a report over: drawn in a terminal, as Markdown in a pipe, or in a file."""

from collections.abc import Callable
from pathlib import Path

import click
from rich.markdown import Markdown
from rich.table import Table
from rich.text import Text
from rich.theme import Theme

from leadline.cli.display import counted, printable, stderr, stdout
from leadline.core.errors import LeadlineError, UsageError
from leadline.research.export.markdown import place
from leadline.research.export.paths import to_json
from leadline.research.phrases import phrase
from leadline.research.report import Report

WIDTH = 100

FORMATS: dict[str, Callable[[Report], str]] = {
    ".md": Report.to_markdown,
    ".markdown": Report.to_markdown,
    ".txt": Report.to_markdown,
    ".html": Report.to_html,
    ".htm": Report.to_html,
    ".json": to_json,
}


def check_output(output: Path | None) -> None:
    """Refuse a file that could not be written, before any time or money is spent on its report."""
    if output and output.suffix.lower() not in FORMATS:
        raise UsageError(f"Cannot tell the format of {output}. End its name in one of {', '.join(FORMATS)}.")
    if output and not output.parent.is_dir():
        raise UsageError(f"Cannot write {output}: there is no folder {output.parent}.")


def deliver(report: Report, output: Path | None, as_json: bool) -> None:
    if output:
        try:
            output.write_text(FORMATS[output.suffix.lower()](report), encoding="utf-8")
        except OSError as error:
            deliver(report, None, as_json)
            raise LeadlineError(f"Cannot write {output}: {error.strerror}. The report is printed above.") from error
        stderr.print(f"Wrote {output}", soft_wrap=True)
    if as_json:
        click.echo(report.to_json())
    elif not output and stdout.is_terminal:
        _draw(report)
    elif not output:
        click.echo(report.to_markdown(), nl=False)
    stderr.print(_tally(report), style="dim", soft_wrap=True)


def _draw(report: Report) -> None:
    width = min(stdout.width, WIDTH)
    stdout.print(Text(f"\n{printable(report.question)}\n", style="bold"), width=width)
    with stdout.use_theme(Theme({"markdown.h2": "bold cyan", "markdown.h3": "bold"})):
        stdout.print(Markdown(printable(report.markdown), hyperlinks=False), width=width)
    if report.citations:
        sources = Table.grid(padding=(0, 1))
        sources.add_column(justify="right", style="cyan")
        sources.add_column(overflow="fold")
        for cited in report.citations:
            sources.add_row(Text(f"[{cited.n}]"), Text(printable(place(cited, report))))
        stdout.print(Text(f"\n{phrase('sources', report.question)}", style="bold cyan"), sources, width=width)
    stdout.print()


def _tally(report: Report) -> str:
    usage = report.usage
    parts = [counted(len(report.rounds), "round")]
    parts.append(f"{counted(len(report.evidence), 'passage')} found, {len(report.citations)} cited")
    if usage.llm_calls:
        replayed = f" ({usage.replayed_calls} replayed)" if usage.replayed_calls else ""
        tokens = counted(usage.input_tokens + usage.output_tokens, "token")
        cost = "" if usage.cost is None else f", ${usage.cost:.4f}"
        parts.append(f"{counted(usage.llm_calls, 'model call')}{replayed}, {tokens}{cost}")
    else:
        parts.append("no language model")
    return " · ".join([*parts, f"{usage.seconds:.1f} s"])
