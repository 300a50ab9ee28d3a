"""The rows of a file of questions or labels: JSON, CSV, TSV or TREC, with a header or without.

The encoding and the separator are detected. Headings match in any case, with or without spaces and a plural, and may
begin with a word such as "expected" or "gold". Numbered columns, such as `doc 1` and `doc 2`, add up. Other columns are
ignored.

Documents are separated by `;` and answers by `|`, and in JSON both may be lists. A grade is a whole number, where 0 is
not relevant, and is 1 by default. Rows that repeat a question add to its labels. Only `no`, `false`, `0` or `否` under
`answerable` says that a question has no answer. One with no document, no answer and no such mark is left out, with a
warning.
"""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from leadline.core.decoding import decode
from leadline.core.errors import LimitError, UsageError
from leadline.core.records import Record

# Each field's headings, the surest first. Where a row has several, as in `document,source`, only that one counts.
_HEADINGS = {
    "id": "queryid questionid qid topicid 问题id 问题编号 id 编号",
    "question": "question query questiontext querytext userinput 问题 text",
    "documents": "golddocument document doc documentid docid docno corpusid passageid recordid pid documentname "
    "docname documenttitle doctitle file filename filepath sourcefile sourcedocument 文档 文档id 文件 文件名 "
    "path url source 来源",
    "grade": "grade relevance rel relevant judgment judgement 相关度 score 分数 label",
    "answers": "groundtruth answer 答案",
    "answerable": "answerable 可回答",
}
_FIELDS = {heading: field for field, headings in _HEADINGS.items() for heading in headings.split()}
_RANKS = {heading: rank for rank, heading in enumerate(_FIELDS)}
_GOLD = re.compile(r"^(?:relevant|expected|golden|gold|correct|reference|相关|标准|参考|正确)")
_GOLD_HEADINGS = {"documents": "golddocument", "answers": "groundtruth"}
"""Beside an `expected answer`, a plain `answer` is what some system gave."""
_NOT_SPACE = re.compile(r"\S")
_EXCEL_HINT = re.compile(r'\A"?sep=."?[,;\t]*$', re.IGNORECASE | re.MULTILINE)
_SEPARATORS = "\t,;| "
_SAMPLE_LINES = 200
_MOST_TITLE_ROWS = 10

Cells = list[tuple[int, list[str]]]


class Row(Record, frozen=True):
    """`place` is the file and line. `values` holds the fields that the row has a column for, and may be empty."""

    place: str
    values: dict[str, list[str]]

    def first(self, field: str) -> str:
        return next(iter(self.values.get(field, ())), "")


def read_rows(path: Path, layouts: Mapping[int, Sequence[str]], most_mb: float) -> list[Row]:
    """`layouts` names the columns of a file that has no header, by how many there are."""
    try:
        if path.stat().st_size > most_mb * 2**20:
            raise LimitError(f"{path} is larger than limits.file_mb allows ({most_mb:g} MB).")
        data = path.read_bytes()
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from error
    text = "\0" if data.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0", b"%PDF")) else decode(data)
    if "\0" in text:
        raise UsageError(f"{path} is not a text file. Save it as CSV, TSV or JSONL.")
    is_json = path.suffix.lower() in (".jsonl", ".ndjson", ".json") or text.lstrip().startswith('{"')
    rows = _from_json(path, text) if is_json else _from_table(path, text, layouts)
    if not rows:
        raise UsageError(f"{path} holds no rows.")
    return rows


def _heading(written: str) -> str:
    """The known heading that a user's stands for, as `doc` for `Docs` or `Doc 2`; empty if there is none."""
    numbered = re.sub(r"[\W_]", "", written.casefold())
    whole = numbered.rstrip("0123456789")
    bare = _GOLD.sub("", whole)
    if bare != whole and bare in ("id", "ids"):  # `relevant_ids` are not the question's.
        bare = "docid"
    heading = next((each for each in (whole, bare, bare.removesuffix("s")) if each in _FIELDS), "")
    field = _FIELDS.get(heading, "")
    if whole != numbered and field in ("id", "question"):  # `query1` is a question's id, in a file with no header.
        return ""
    return heading if bare == whole else _GOLD_HEADINGS.get(field, heading)


def _field(written: str) -> str | None:
    return _FIELDS.get(_heading(written))


def _row(place: str, pairs: Iterable[tuple[str, Any]]) -> Row:
    """`pairs` are headings, as `_heading` gives them, with their values."""
    columns: dict[str, list[str]] = {}
    for heading, value in pairs:
        if heading:
            items = value if isinstance(value, list) else [value]
            texts = (str(item).strip() for item in items if isinstance(item, str | int | float))
            # JSON can spell half a surrogate pair, which no output could hold.
            columns.setdefault(heading, []).extend(text.encode(errors="replace").decode() for text in texts if text)
    values: dict[str, list[str]] = {}
    for heading in sorted(columns, key=_RANKS.__getitem__):
        values[_FIELDS[heading]] = values.get(_FIELDS[heading]) or columns[heading]
    return Row(place, values)


def _from_json(path: Path, text: str) -> list[Row]:
    rows = []
    for place, record in _records(path, text):
        if not isinstance(record, dict):
            raise UsageError(f'{place}: Expected an object such as {{"_id": "q1", "text": "the question"}}.')
        pairs = [(_heading(key), value) for key, value in record.items()]
        if isinstance(metadata := record.get("metadata"), dict):
            pairs += [(_heading(key), value) for key, value in metadata.items() if _field(key) == "answerable"]
            pairs += [("answer", value) for key, value in metadata.items() if _field(key) == "answers"]
        rows.append(_row(place, pairs))
    return rows


def _records(path: Path, text: str) -> Iterator[tuple[str, Any]]:
    """Each record with its place. They may follow each other, fill a list, or fill a lone object's list of objects."""
    decoder, line, start, end = json.JSONDecoder(), 1, 0, 0
    whole = len(text.strip())
    while found := _NOT_SPACE.search(text, end):
        line, start = line + text.count("\n", start, found.start()), found.start()
        try:
            value, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            raise UsageError(f"{path}:{line}: This is not valid JSON: {error}.") from error
        if isinstance(value, dict) and end - start == whole:
            lists = [key for key, each in value.items() if each and isinstance(each, list) and type(each[0]) is dict]
            if len(lists) == 1 and not any(_field(key) in ("id", "question") for key in value.keys() - lists):
                value = value[lists[0]]
        if isinstance(value, list):
            yield from ((f"{path}, item {n}", record) for n, record in enumerate(value, 1))
        else:
            yield f"{path}:{line}", value


def _from_table(path: Path, text: str, layouts: Mapping[int, Sequence[str]]) -> list[Row]:
    lines = list(io.StringIO(_EXCEL_HINT.sub("", text)))
    samples = {separator: _cells(path, lines[:_SAMPLE_LINES], separator) for separator in _SEPARATORS}
    separator = max(samples, key=lambda candidate: _fit(samples[candidate], candidate, layouts))
    table = _cells(path, lines, separator, strict=True)
    if not table:
        return []
    headings, table = _columns(path, table, layouts)
    width = len(headings)
    for number, cells in table:
        if len(cells) > width:
            raise UsageError(
                f"{path}:{number}: This row has {len(cells)} values, not {width}. "
                f"Put quotes around a value that holds {separator!r}."
            )
    padded = ((number, cells + [""] * (width - len(cells))) for number, cells in table)
    return [_row(f"{path}:{number}", zip(headings, cells, strict=True)) for number, cells in padded]


def _columns(path: Path, table: Cells, layouts: Mapping[int, Sequence[str]]) -> tuple[Sequence[str], Cells]:
    """The heading of each column, and the rows below the header."""
    if (at := _header(table)) is not None:
        return [_heading(cell) for cell in table[at][1]], table[at + 1 :]
    if not (layout := layouts.get(_width(table)[0])):
        raise UsageError(
            f"{path}: Cannot tell what its columns hold. Start it with a header, such as: question,document,grade"
        )
    first = table[0][1]
    if _field(first[0]) not in ("id", "question"):
        return layout, table
    # A header after all, though its other words are its own. The layout tells what they mean, unless its order differs.
    if _field(first[0]) in map(_field, layout[1:]):
        return [_heading(cell) for cell in first], table[1:]
    return layout, table[1:]


def _cells(path: Path, lines: Sequence[str], separator: str, strict: bool = False) -> Cells:
    """Each row that is not blank, by its line's number and without its empty last cells."""
    if separator == " ":
        found = [(number, line.split()) for number, line in enumerate(lines, 1)]
    else:
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
        found = []
        try:
            for cells in reader:
                found.append((reader.line_num, cells))
        except csv.Error as error:
            if strict and separator != "\t":
                line = found[-1][0] + 1 if found else 1
                raise UsageError(f"{path}:{line}: A quote is out of place or never closed ({error}).") from error
            # Tab-separated files are often written with no quoting at all, so that a quote is only a quote.
            found = [(number, line.split(separator)) for number, line in enumerate(lines, 1)]
    table = []
    for number, cells in found:
        while cells and not cells[-1].strip():
            cells.pop()
        if cells:
            table.append((number, cells))
    return table


def _header(table: Cells) -> int | None:
    """The row that names the columns. There may be a title above it."""
    for at, (_, cells) in enumerate(table[:_MOST_TITLE_ROWS]):
        fields = {_field(cell) for cell in cells} - {None}
        if fields & {"id", "question"} and len(fields) >= min(2, _width(table[:_SAMPLE_LINES])[0]):
            return at
    return None


def _width(table: Cells) -> tuple[int, int]:
    """The commonest number of cells in a row, and how many rows have it."""
    counts = Counter(len(cells) for _, cells in table)
    return max(counts.items(), key=lambda pair: pair[::-1], default=(0, 0))


def _fit(table: Cells, separator: str, layouts: Mapping[int, Sequence[str]]) -> tuple[bool, bool]:
    """A separator fits if it yields a header, or failing that, if most rows have the width of a known layout."""
    width, rows = _width(table)
    header = table[at][1] if (at := _header(table)) is not None else []
    # A question may well have two headings among its words, but seldom little else.
    prose = separator == " " and sum(not _field(cell) for cell in header) > 1
    return len(header) > 1 and not prose, width > 1 and width in layouts and rows * 2 > len(table)
