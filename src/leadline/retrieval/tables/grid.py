"""A whole table, put together from its chunks, with what names each row and column."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property, reduce
from itertools import islice
from typing import NamedTuple

from leadline.core.records import Cell, Hit
from leadline.core.text.periods import Period, is_day_first, period_of
from leadline.core.text.words import spelling
from leadline.retrieval.tables.cues import cue, shows
from leadline.retrieval.tables.figures import Figure, Unit, figure, has_decimal_comma, unit_in
from leadline.retrieval.tables.headers import Column, columns, is_amount, is_header
from leadline.retrieval.tables.labels import TOTAL, label
from leadline.retrieval.tables.roll_forwards import movements

SAMPLE = 200
"""So many rows show what a column holds. A longer table is a list of records, and has no sections."""
_NOTE = re.compile(
    r"[(（][^()（）]*[)）]|(?:\S{1,7} )?\bin (?:thousands|millions|billions)\b.{0,40}|单位[:：].{1,8}"
    r"|\bin [$€£¥]['’ ]?(?:000s?|m|bn|(?:thousand|million|billion)s?)\b|^.{1,16}$",
    re.I | re.M,
)
_NOTE_REACH = 300
_SERIAL_DIGITS = 20
_BRACKETS = re.compile(r"[(（][^()（）]*[)）]")


@dataclass(slots=True, eq=False)
class Row:
    """`texts` has one for every column. `columns` are as the nearest header above it names them."""

    chunk: Hit
    cells: tuple[Cell, ...]
    texts: list[str]
    columns: tuple[Column, ...] = ()
    sections: tuple[str, ...] = ()
    period: Period = field(default_factory=Period)
    is_total: bool = False
    is_movement: bool = False
    """Whether it lies between the balances of a roll-forward."""
    opens: Period | None = None
    """The year whose opening balance it is. That is empty if its columns give the year."""
    closes: Period | None = None

    @property
    def is_balance(self) -> bool:
        return self.opens is not None or self.closes is not None


class Spot(NamedTuple):
    """A cell, by its place in the grid."""

    row: Row
    at: int

    @property
    def text(self) -> str:
        return self.row.texts[self.at]

    @property
    def column(self) -> Column:
        return self.row.columns[self.at]

    @property
    def cell(self) -> Cell:
        return next(cell for cell in self.row.cells if cell.column == self.at)


class Grid:
    """`caption` is the text just above the table."""

    def __init__(self, chunks: Sequence[Hit], caption: str = "") -> None:
        self.chunks, self.caption = chunks, caption
        self.heading, self.line_above = "".join(chunks[0].headings[-1:]), caption.rpartition("\n")[2]
        self.rows: list[Row] = []
        self.headers: list[Row] = []
        self.notes: list[str] = []
        """What the header says of all the columns."""
        tables = [(chunk, chunk.table) for chunk in chunks if chunk.table]
        self.width = max(cells[-1].column + 1 for _, table in tables for cells in (*table.header, *table.rows))
        marked = {cells[0].start for _, table in tables for cells in table.header}
        rows = [
            self._row(chunk, cells)
            for chunk, table in tables
            for cells in sorted((*table.header, *table.rows), key=lambda cells: cells[0].start)
        ]
        self._arrange(rows, marked, tables[0][1].columns)
        self.columns = self.rows[0].columns if self.rows else ()

    def _row(self, chunk: Hit, cells: tuple[Cell, ...]) -> Row:
        texts, origin = [""] * self.width, chunk.start or 0
        for cell in cells:
            texts[cell.column] = chunk.text[cell.start - origin : cell.end - origin]
        return Row(chunk, cells, texts)

    def _arrange(self, rows: list[Row], marked: set[int], names: Sequence[str]) -> None:
        """Sort the rows into headers, titles of sections and data. Few files mark more than one row as a header."""
        has_amounts = any(is_amount(text) for row in rows[1:SAMPLE] for text in row.texts[1:])
        named = tuple(Column((name,)) for name in (*names, *[""] * self.width)[: self.width])
        above = (self.line_above, self.heading)
        period = next((period_of(each) for each in above if period_of(each) and not label(each).needed), Period())
        tiers, sections, last = list[Row](), tuple[str, ...](), None
        for row in rows:
            is_record = len(rows) > SAMPLE and bool(self.rows) and row is not rows[-1]
            opening = bool(tiers) or not self.rows
            if row.cells[0].start in marked or (has_amounts and not is_record and is_header(row.texts, opening)):
                tiers.append(row)
            elif (
                not is_record and self.width > 1 and len(row.cells) == 1 and not is_amount(title := "".join(row.texts))
            ):
                if not self.rows and unit_in(title).scale:
                    self.notes.append(title)
                elif period_of(title) and not label(title).needed:
                    period = period_of(title)
                else:
                    sections, last = (*sections[-1:], title) if last is None else (title,), None
            else:
                if tiers:
                    named, notes = columns([(each.cells, each.texts) for each in tiers], named if self.rows else ())
                    self.notes += notes
                    self.headers += tiers
                    tiers = []
                row.is_total = self._is_total(row, is_record)
                sections = () if last and last.is_total and not row.is_total else sections
                if not is_record and shows("cash_flow", row.texts[0]):
                    sections = tuple(each for each in sections if not shows("movements", each))
                row.columns, row.sections, row.period = named, sections, period
                self.rows.append(last := row)
        self._place_grand_total()
        self._date_movements()

    def _date_movements(self) -> None:
        for each in movements([row.texts[0] for row in self.rows[:SAMPLE]]):
            opening, *between, closing = self.rows[each.opening : each.closing + 1]
            opening.opens = closing.closes = each.period
            for row in between:
                row.period, row.is_movement = each.period or row.period, True
                row.sections = (each.title, *row.sections) if each.title else row.sections

    def _place_grand_total(self) -> None:
        """A closing total is of the table's one section, or else of them all, unless each has a total of its own."""
        totals, titles = [row for row in self.rows if row.is_total], {row.sections for row in self.rows} - {()}
        if totals and totals[-1] is self.rows[-1] and label(totals[-1].texts[0]).needed <= {TOTAL}:
            if len(titles) == 1 and self.rows[0].sections:
                totals[-1].sections = self.rows[0].sections
            elif len(totals) == 1:
                totals[-1].sections = ()

    def _is_total(self, row: Row, is_record: bool) -> bool:
        """In accounts, a row of figures with no name is the total of those above."""
        if is_record:
            return any(text.lower() in (TOTAL, "subtotal", "小计", "合计") for text in row.texts[:2])
        if not row.texts[0] and self.rows and all(is_amount(text) or not label(text).terms for text in row.texts):
            return bool(self.rows[-1].texts[0])
        return label(row.texts[0]).is_total

    @cached_property
    def is_list(self) -> bool:
        """Whether each row is a record of one kind, as orders are and the lines of a balance sheet are not."""
        plain = not any(column.period for column in self.columns) and not any(row.sections for row in self.rows)
        return plain and bool(self.columns[0].name) and not unit_in(self.columns[0].name).scale

    @cached_property
    def has_years(self) -> bool:
        periods = [column.period for columns in {row.columns for row in self.rows} for column in columns]
        periods += [*{row.period for row in self.rows}, *(p for own in self.dated.values() for p in own.values())]
        return any(period.year for period in periods)

    @cached_property
    def panel(self) -> int:
        """How many columns belong together. A long, narrow table is often set as two, side by side."""
        names = [column.name for column in self.columns]
        sizes = (size for size in range(2, self.width) if names == names[:size] * (self.width // size))
        return next((size for size in sizes if not self.is_measure(size)), self.width)

    def is_measure(self, at: int) -> bool:
        return at in self.measures

    def _sample(self, at: int) -> list[str]:
        texts = (row.texts[at] for row in self.rows)
        return list(islice((text for text in texts if text and not is_blank(text)), SAMPLE))

    @cached_property
    def dated(self) -> dict[int, dict[str, Period]]:
        """The columns that say when their rows are, each with the period of every text in it."""
        found = {}
        for at in range(self.width):
            sample = self._sample(at)
            dates = sum(bool(period_of(text)) and not label(text).needed for text in sample)
            if 2 * dates > len(sample) or (at == 0 and len(self.rows) <= SAMPLE and any(map(period_of, sample))):
                texts = {row.texts[at] for row in self.rows}
                day_first = is_day_first(texts)
                found[at] = {text: period_of(text, day_first) for text in texts}
        return found

    @cached_property
    def identifiers(self) -> set[int]:
        """The columns that number the rows. A first one of serial numbers need not be called so."""
        found = {at for at, column in enumerate(self.columns) if shows("identifier", column.name)}
        first = [row.texts[0] for row in self.rows[:SAMPLE] if not row.is_total]
        if self.width == 1 or 0 in self.dated or shows("quantity", self.columns[0].name):
            return found
        numbers = {int(text) for text in first if text.isdecimal() and len(text) <= _SERIAL_DIGITS}
        is_serial = len(numbers) == len(first) > 1 and max(numbers) - min(numbers) < 2 * len(numbers)
        return found | {0} if is_serial else found

    @cached_property
    def measures(self) -> dict[int, bool]:
        """The columns of amounts, and whether each has a comma for its decimal point."""
        found = {}
        for at in set(range(self.width)) - self.dated.keys() - self.identifiers:
            comma = any(map(has_decimal_comma, sample := self._sample(at)))
            if 2 * sum(figure(text, comma) is not None for text in sample) >= max(len(sample), 1):
                found[at] = comma
        return found

    def number(self, spot: Spot) -> Figure | None:
        """A cell's figure as it is written. A dash is nought."""
        found = figure(spot.text, self.measures.get(spot.at, False))
        return found or (Figure(Decimal(0)) if cue("blank").fullmatch(spot.text) else None)

    def unit(self, spot: Spot) -> Unit:
        """From the cell, its row, its column or the table's note, whichever is nearest."""
        own, column = (self.number(spot) or Figure(Decimal(0))).unit, spot.column
        if len(self.rows) <= SAMPLE and spot.at and spot.row.chunk.kind == "table":
            stub = spot.row.texts[0]
            own |= unit_in(" ".join(each for each in _BRACKETS.findall(stub) if not re.search("[1-9]", each)))
            if shows("unscaled", " ".join((stub, *spot.row.sections[-1:]))) and not (
                self.is_list or column.is_unscaled
            ):
                return own | column.unit._replace(currency="", scale="")
        own |= column.unit
        if own.suffix or column.is_unscaled:
            return own
        # Accounts put the sign on the first amount of a column. What stands above that is no money.
        start, sign = self._signs.get(spot.at, (0, ""))
        if spot.row.cells[0].start < start and not own.currency:
            return own if self._noted.currency else own | self._noted
        return own | Unit(sign) | self._noted

    @cached_property
    def _signs(self) -> dict[int, tuple[int, str]]:
        """Each column's first currency sign, and where its row starts."""
        return {
            at: (row.cells[0].start, number.unit.currency)
            for row in reversed(self.rows[:SAMPLE])
            for at in self.measures
            if (number := self.number(Spot(row, at))) and number.unit.currency
        }

    @cached_property
    def _noted(self) -> Unit:
        above = reversed(_NOTE.findall(self.caption[-_NOTE_REACH:]))
        notes = (*self.notes, self.columns[0].name, *(each for each in above if not re.search("[1-9]", each)))
        units = [unit for unit in map(unit_in, notes) if unit.scale or unit.suffix.endswith("元")]
        return units[0] if units else Unit()


def is_blank(text: str) -> bool:
    return bool(cue("blank").fullmatch(text) or cue("unknown").fullmatch(text))


def tables_in(chunks: Sequence[Hit]) -> Iterator[tuple[list[Hit], str]]:
    """The chunks of each of a document's tables, with the text above it."""
    run: list[Hit] = []
    between: list[Hit] = []
    caption = ""
    for chunk in chunks:
        if not (chunk.table and chunk.table.rows):
            between.append(chunk)
            continue
        if not (run and _continues(run[-1], chunk, between, caption)):
            yield from [(run, caption)] if run else ()
            run, caption = [], reduce(lambda above, hit: f"{above[-_NOTE_REACH:]}\n{hit.text}", between, "")
        run.append(chunk)
        between = []
    if run:
        yield run, caption


def _continues(last: Hit, chunk: Hit, between: Sequence[Hit], caption: str) -> bool:
    """A page may end with notes and a footer, and the next may have the caption again, or say that it goes on."""
    if not (last.table and chunk.table) or (last.table.columns, last.headings) != (chunk.table.columns, chunk.headings):
        return False
    if not between:
        return (chunk.start or 0) - (last.end or 0) <= 1 or chunk.page != last.page
    if last.page is None or chunk.page != last.page + 1:
        return False
    lines = ((hit.page, line) for hit in between for line in hit.text.splitlines())
    said = [
        line for page, line in lines if not (shows("continued", line) or (page == last.page and shows("foot", line)))
    ]
    above = caption.splitlines()
    return any(spelling(" ".join(above[at:])) == spelling(" ".join(said)) for at in range(len(above) + 1))
