"""The rows that a finding rests on, set out as a table with its cells in bold."""

from collections.abc import Sequence
from itertools import groupby

from leadline.core.records import Span
from leadline.core.text.markdown import escape_cell, table_row
from leadline.core.text.words import content_terms
from leadline.research.reasoners.extractive.contents import document_of, headings_of
from leadline.research.reasoners.extractive.findings import Finding
from leadline.research.reasoners.extractive.page import Page
from leadline.retrieval.answering.quotations import Quotation, is_in_words, quotations
from leadline.retrieval.tables.cues import shows
from leadline.retrieval.tables.request import read_request

_WIDEST = 7
"""Of a wider table, only the columns that bear on the question are shown."""
_LIKELY_ROW = 0.5
"""With no answer, a row is shown if its chance is at least this share of the likeliest one's."""


def is_tabular(finding: Finding) -> bool:
    return any(_names(finding.best))


def write_tables(page: Page, found: Sequence[Finding]) -> None:
    """The first finding's table. If that does not settle the answer, so are its twins under other headings."""
    first, candidate = found[0], found[0].candidate
    shown = {headings_of(first.best.hit): first}
    for each in () if candidate else found[1:]:
        if _is_a_twin(each, first):
            shown.setdefault(headings_of(each.best.hit), each)
    in_order = sorted(shown.values(), key=lambda each: each.best.position)
    rows = [row for each in in_order for row in _write_table(page, each)]
    if candidate and candidate.rows > len(rows):
        page.remark("some_rows", shown=len(rows), rows=candidate.rows)
    elif not (candidate or is_in_words(rows)):
        page.remark("no_cell")


def _is_a_twin(one: Finding, other: Finding) -> bool:
    """Whether they are the same row of two tables of one document, and `answer` could not choose between them."""
    own, theirs = (
        (document_of(row.hit), _names(row), [each.text for each in row.values[:1]], row.hit.signals.get("answer"))
        for row in (one.best, other.best)
    )
    return own == theirs


def _write_table(page: Page, finding: Finding) -> list[Quotation]:
    if (candidate := finding.candidate) and candidate.kind == "span":  # The reader found it within a cell.
        cell = next(each.cell for each in finding.best.values if candidate.start < each.cell.end)
        rows = {finding.best: {cell.column: Span(cell.start, cell.end, candidate.confidence)}}
    elif candidate:
        held = (row for hit in (finding.best.hit, *finding.others) for row in quotations(hit))
        rows = {row: cells for row in held if (cells := _marked(row))}
    elif read_request(page.question).kinds & {"largest", "smallest", "bound"}:  # Any row may be the one.
        rows = {row: {} for row in finding.quotations}
    else:
        least = _LIKELY_ROW * max(finding.sentences.values())
        rows = {row: {} for row, chance in finding.sentences.items() if chance >= least}
    page.heading(" ".join(headings_of(finding.best.hit)[-1:]))
    write_rows(page, rows)
    return list(rows)


def write_rows(page: Page, rows: dict[Quotation, dict[int, Span]], every_column: bool = False) -> None:
    """Each row with the cells to mark in it, by column."""
    for names, run in groupby(rows, key=_names):
        own = {row: rows[row] for row in run}
        shown = _columns(names, own, page.question, len(names) if every_column else _WIDEST)
        lines = [table_row([*(escape_cell(names[at]) for at in shown), ""]), table_row(["---"] * (len(shown) + 1))]
        for title, section in groupby(own, key=_section):
            is_new = bool(title) and all(row.text != title for row in own)
            lines += [table_row([f"*{escape_cell(title)}*", *[""] * len(shown)])] * is_new
            lines += [_line(row, own[row], shown, page) for row in section]
        page.table(lines)


def _line(row: Quotation, marked: dict[int, Span], shown: Sequence[int], page: Page) -> str:
    texts = {value.cell.column: escape_cell(value.text) for value in row.values}
    cells = (f"**{texts[at]}**" if at in marked else texts.get(at, "") for at in shown)
    return table_row([*cells, f"[{page.cite(row, tuple(marked.values()))}]"])


def _names(row: Quotation) -> tuple[str, ...]:
    return row.hit.table.columns if row.hit.table else ()


def _marked(row: Quotation) -> dict[int, Span]:
    """The cells that are among its hit's spans, by column."""
    cells = {(value.cell.start, value.cell.end): value.cell.column for value in row.values}
    return {cells[span.start, span.end]: span for span in row.hit.spans if (span.start, span.end) in cells}


def _section(row: Quotation) -> str:
    """The nearest title above it, if its own name does not tell it from another row, or a movement from a balance."""
    others = [each for each in quotations(row.hit) if each.start != row.start]
    name = row.values[0]
    title = next((each for each in reversed(others) if each.start < row.start and len(each.values) == 1), None)
    if not title:
        return ""
    is_vague = name.cell.column or any(each.values[0].text == name.text for each in others)
    since = (each.values[0].text for each in (*others, row) if title.start < each.start <= row.start)
    is_movement = shows("movements", title.text) and not any(shows("cash_flow", each) for each in since)
    return title.text if is_vague or is_movement else ""


def _columns(names: Sequence[str], rows: dict[Quotation, dict[int, Span]], question: str, most: int) -> list[int]:
    values = [value for row in rows for value in row.values if value.cell.column < len(names)]
    filled = sorted({value.cell.column for value in values})
    asked = set(content_terms(question))
    shared = {each.cell.column: asked.intersection(content_terms(f"{each.name} {each.text}")) for each in values}
    needed = {filled[0], *(at for marked in rows.values() for at in marked)}
    ranked = sorted(filled, key=lambda at: (at not in needed, -len(shared[at])))
    return sorted(ranked[: max(most, len(needed))])
