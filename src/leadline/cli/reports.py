"""Handing a report over: drawn in a terminal, as Markdown in a pipe, or in a file."""

import re
from pathlib import Path

import click
from rich.console import Console, ConsoleOptions, RenderResult
from rich.markdown import Markdown, Paragraph
from rich.padding import Padding
from rich.table import Table
from rich.text import Text
from rich.theme import Theme

from leadline.cli.display import counted, printable, stderr, stdout
from leadline.core.answers import SURE, Answer
from leadline.core.errors import LeadlineError, UsageError
from leadline.research.export.markdown import place
from leadline.research.export.outcome import body, likeliest_sentence, nearest
from leadline.research.phrases import confidence, headline, phrase
from leadline.research.report import Report
from leadline.research.runs.conversation import Conversation, exported

WIDTH = 100

FORMATS = {
    ".md": "md",
    ".markdown": "md",
    ".txt": "md",
    ".html": "html",
    ".htm": "html",
    ".docx": "docx",
    ".json": "json",
}


def check_output(output: Path | None) -> None:
    """Refuse a file that could not be written, before any time or money is spent on its report."""
    if output and output.suffix.lower() not in FORMATS:
        raise UsageError(f"Cannot tell the format of {output}. End its name in one of {', '.join(FORMATS)}.")
    if output and not output.parent.is_dir():
        raise UsageError(f"Cannot write {output}: there is no folder {output.parent}.")


def deliver(report: Report | Conversation, output: Path | None, as_json: bool) -> None:
    reports = report.reports if isinstance(report, Conversation) else (report,)
    if output:
        content = exported(report, FORMATS[output.suffix.lower()])
        try:
            output.write_bytes(content if isinstance(content, bytes) else content.encode())
        except OSError as error:
            deliver(report, None, as_json)
            raise LeadlineError(f"Cannot write {output}: {error.strerror}. The report is printed above.") from error
        stderr.print(f"Wrote {output}", soft_wrap=True)
    if as_json:
        click.echo(report.to_json())
    elif not output and stdout.is_terminal:
        for each in reports:
            _draw(each)
    elif not output:
        click.echo(report.to_markdown(), nl=False)
    if isinstance(report, Report):
        stderr.print(_tally(report), style="dim", soft_wrap=True)


def _draw(report: Report) -> None:
    width = min(stdout.width, WIDTH)
    stdout.print(Text(f"\n{printable(report.question)}\n", style="bold"), width=width)
    if report.resolved_question != report.question:
        understood = phrase("resolved", report.question, text=printable(report.resolved_question))
        stdout.print(Text(f"{understood}\n", style="italic"), width=width)
    text = Markdown(printable(body(report)), hyperlinks=False)
    if answer := report.answer:
        style = "bold green" if answer.confidence >= SURE else "bold yellow"
        with stdout.use_theme(Theme({"markdown.strong": f"{style} reverse"})):
            stdout.print(Markdown(headline(answer, report.question)), width=width)
        stdout.print(confidence(answer.confidence, report.question), style="dim", end="\n\n")
        _highlight(text, answer, style)
    with stdout.use_theme(Theme({"markdown.h2": "bold cyan", "markdown.h3": "bold"})):
        stdout.print(text, width=width)
    if hits := nearest(report):
        stdout.print(f"\n{phrase('nearest', report.question)}", style="bold yellow", width=width)
        for hit in hits:
            stdout.print(Padding.indent(Text(printable(place(hit, report)), "cyan"), 2), width=width)
            stdout.print(Padding.indent(Text(printable(likeliest_sentence(hit)), "dim"), 4), width=width)
    if report.citations:
        sources = Table.grid(padding=(0, 1))
        sources.add_column(justify="right", style="cyan")
        sources.add_column(overflow="fold")
        for cited in report.citations:
            sources.add_row(Text(f"[{cited.n}]"), Text(printable(place(cited, report))))
        stdout.print(Text(f"\n{phrase('sources', report.question)}", style="bold cyan"), sources, width=width)
    stdout.print()


def _highlight(text: Markdown, answer: Answer, style: str) -> None:
    """Style the answer's words in the paragraphs that cite its passage, but not within a word, a number or a mark."""
    words = rf"(?a)(?<![\w\[])(?<!\d[.,]){re.escape(answer.text)}(?![\w\]]|[.,]\d)"

    class Highlighted(Paragraph):
        def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
            if f"[{answer.citations[0]}]" in self.text.plain:
                self.text.highlight_regex(words, style)
            return super().__rich_console__(console, options)

    text.elements = text.elements | {"paragraph_open": Highlighted}  # type: ignore[misc]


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
