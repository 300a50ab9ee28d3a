"""Hits for a person to read: excerpts with the query's words marked in a terminal, whole passages in a pipe."""

import re
from pathlib import Path

import click
from rich.padding import Padding
from rich.text import Text

from leadline.cli.display import printable, stderr, stdout
from leadline.core.answers import SURE
from leadline.core.records import Hit
from leadline.core.sources import is_record
from leadline.core.text.language import HAN
from leadline.core.text.words import content_terms, terms
from leadline.flow.result import SearchResult
from leadline.research.phrases import confidence, phrase

ANSWERS = 3
EXCERPT_LINES = 3
OFF_TOPIC = 0.05
WIDEST = 110
"""Columns of text, past which lines are hard to follow."""


def show_hits(result: SearchResult) -> None:
    if result.answers:
        _show_answers(result)
    for rank, hit in enumerate(result.hits, 1):
        if stdout.is_terminal:
            _show(rank, hit, result.query)
        else:
            heading = f"{rank}. {title(hit)} ({' '.join([_worth(hit), *_tags(hit)])})"
            click.echo("\n".join([heading, _place(hit, hit.source), printable(hit.text).strip(), ""]))
    if result.hits and all(hit.relevance is not None and hit.relevance < OFF_TOPIC for hit in result.hits):
        stderr.print("These are the nearest passages, but none seems to be on the subject.")


def title(hit: Hit) -> str:
    return _one_line(hit.title or Path(hit.source).name or hit.id)


def _show_answers(result: SearchResult) -> None:
    query, ranks = result.query, {hit.id: rank for rank, hit in enumerate(result.hits, 1)}
    stdout.print(phrase("candidates", query), style="bold")
    for answer in result.answers[:ANSWERS]:
        text = _one_line(answer.text)
        said = (text, "bold green") if answer.confidence >= SURE else phrase("possibly", query, text=text)
        origin = f" · {phrase('hit', query, rank=ranks[answer.hit])}" if answer.hit in ranks else ""
        facts = f" · {confidence(answer.confidence, query)}{origin}"
        stdout.print(Text.assemble("    ", said, (facts, "dim")), soft_wrap=True)
    stdout.print()


def _show(rank: int, hit: Hit, query: str) -> None:
    width = min(stdout.width, WIDEST)
    heading = Text.assemble((f"{rank:>2}. ", "dim"), (title(hit), "bold"))
    heading.append("".join(f" › {_one_line(part)}" for part in hit.headings if part != hit.title))
    score = Text.assemble(("".join(f"  {tag}" for tag in _tags(hit)), "magenta"), (f"  {_worth(hit)}", "dim"))
    heading.truncate(max(20, width - score.cell_len), overflow="ellipsis")
    stdout.print(heading + score, width=width)
    if hit.source:
        stdout.print(Text(f"    {_place(hit, _short(hit.source))}", "cyan"), soft_wrap=True)
    stdout.print(Padding.indent(_excerpt(hit, query, (width - 8) * EXCERPT_LINES), 4), width=width)
    stdout.print()


def _excerpt(hit: Hit, query: str, room: int) -> Text:
    """The stretch that holds the best answering sentence, or else the most words of the query."""
    text, wanted = _one_line(hit.text), set(content_terms(query))
    room = room * len(text) // max(1, Text(text).cell_len)
    marks = [m.span() for m in re.finditer(rf"[^\W{HAN}]+", text) if wanted.intersection(terms(m[0]))]
    marks += [m.span() for term in wanted if re.match(f"[{HAN}]", term) for m in re.finditer(re.escape(term), text)]
    if hit.spans:
        best = max(hit.spans, key=lambda span: span.score)
        start = len(_one_line(hit.text[: best.start - (hit.start or 0)]))
    else:
        starts = sorted({0, *(max(0, mark - room // 8) for mark, _ in marks)})
        start = max(starts, key=lambda at: len({text[a:b].lower() for a, b in marks if at <= a and b <= at + room}))
    start = max(0, min(start, len(text) - room))
    end = start + room
    # Both ends move to a space, if the text has one near.
    start = max(text.rfind(" ", max(0, start - 15), start + 1) + 1 or start, 0)
    end = space if end < len(text) and (space := text.rfind(" ", end - 15, end)) > start else end
    marked = Text(text)
    for mark in marks:
        marked.stylize("bold yellow", *mark)
    return Text.assemble(("… " * (start > 0), "dim"), marked[start:end], (" …" * (end < len(text)), "dim"))


def _worth(hit: Hit) -> str:
    return f"{hit.score:.3f}" if hit.relevance is None else f"relevance {hit.relevance:.0%}"


def _tags(hit: Hit) -> list[str]:
    return ["pinned"] * ("pinned" in hit.signals) + ([f"via {_one_line(hit.via.name)}"] if hit.via else [])


def _place(hit: Hit, source: str) -> str:
    record = hit.document_id if hit.collection and is_record(hit.source, hit.document_id) else ""
    return _one_line(source + f", record {record}" * bool(record) + f", page {hit.page}" * bool(hit.page))


def _short(source: str) -> str:
    path = Path(source)
    return str(path.relative_to(Path.cwd())) if path.is_relative_to(Path.cwd()) else source


def _one_line(text: str) -> str:
    return " ".join(printable(text).split())
