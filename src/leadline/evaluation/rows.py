"""The rows of a file of questions or labels: JSON, CSV, TSV or TREC, with a header or without."""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from leadline.decoding import decode
from leadline.errors import LimitError, UsageError
from leadline.records import Record

_HEADINGS = {
    "id": "id qid queryid questionid topic topicid 编号",
    "question": "question query text questiontext querytext 问题",
    "documents": "document doc docid docno documentid corpusid pid passageid recordid file filename filepath path "
    "source url 文档 文件 文件名 来源",
    "grade": "grade score relevance rel relevant label judgment judgement 相关度 分数",
    "answers": "answer 答案",
}
_FIELDS = {heading: field for field, headings in _HEADINGS.items() for heading in headings.split()}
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
        if path.stat().st_size > most_mb * 1e6:
            raise LimitError(f"{path} is larger than limits.file_mb allows ({most_mb:g} MB).")
        data = path.read_bytes()
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from error
    text = "\0" if data.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0", b"%PDF")) else decode(data)
    if "\0" in text:
        raise UsageError(f"{path} is not a text file. Save it as CSV, TSV or JSONL.")
    is_json = path.suffix.lower() in (".jsonl", ".ndjson", ".json")
    rows = _from_json(path, text) if is_json else _from_table(path, text, layouts)
    if not rows:
        raise UsageError(f"{path} holds no rows.")
    return rows


def _field(heading: str) -> str | None:
    bare = re.sub(r"[\W_]", "", heading.casefold())
    bare = re.sub(r"^(?:relevant|expected|golden|gold|correct|reference)(?=.)", "", bare)
    return _FIELDS.get(bare) or _FIELDS.get(bare.removesuffix("s"))


def _row(place: str, pairs: Iterable[tuple[str | None, Any]]) -> Row:
    values: dict[str, list[str]] = {}
    for field, value in pairs:
        if field:
            items = value if isinstance(value, list) else [value]
            texts = (str(item).strip() for item in items if isinstance(item, str | int | float))
            # JSON can spell half a surrogate pair, which no output could hold.
            values.setdefault(field, []).extend(text.encode(errors="replace").decode() for text in texts if text)
    return Row(place, values)


def _from_json(path: Path, text: str) -> list[Row]:
    def parsed(place: str, source: str) -> Any:
        try:
            return json.loads(source)
        except (ValueError, RecursionError) as error:
            raise UsageError(f"{place}: This is not valid JSON: {error}.") from error

    if text.lstrip().startswith("["):
        records = [(f"{path}, item {n}", record) for n, record in enumerate(parsed(str(path), text), 1)]
    else:
        lines = ((f"{path}:{n}", line) for n, line in enumerate(text.split("\n"), 1) if line.strip())
        records = [(place, parsed(place, line)) for place, line in lines]
    rows = []
    for place, record in records:
        if not isinstance(record, dict):
            raise UsageError(f'{place}: Expected an object such as {{"_id": "q1", "text": "the question"}}.')
        pairs = [(_field(key), value) for key, value in record.items()]
        if isinstance(metadata := record.get("metadata"), dict):
            pairs += [("answers", value) for key, value in metadata.items() if _field(key) == "answers"]
        rows.append(_row(place, pairs))
    return rows


def _from_table(path: Path, text: str, layouts: Mapping[int, Sequence[str]]) -> list[Row]:
    lines = list(io.StringIO(_EXCEL_HINT.sub("", text)))
    samples = {separator: _cells(path, lines[:_SAMPLE_LINES], separator) for separator in _SEPARATORS}
    separator = max(samples, key=lambda candidate: _fit(samples[candidate], layouts))
    table = _cells(path, lines, separator, strict=True)
    if not table:
        return []
    if (at := _header(table)) is not None:
        fields, table, width = [_field(cell) for cell in table[at][1]], table[at + 1 :], len(table[at][1])
    elif (width := _width(table)[0]) in layouts:
        fields = list(layouts[width])
        if _field(table[0][1][0]) in ("id", "question"):  # A header after all, though its other words are its own.
            table = table[1:]
    else:
        raise UsageError(
            f"{path}: Cannot tell what its columns hold. Start it with a header, such as: question,document,grade"
        )
    for number, cells in table:
        if len(cells) > width:
            raise UsageError(
                f"{path}:{number}: This row has {len(cells)} values, not {width}. "
                f"Put quotes around a value that holds {separator!r}."
            )
    padded = ((number, cells + [""] * (width - len(cells))) for number, cells in table)
    return [_row(f"{path}:{number}", zip(fields, cells, strict=True)) for number, cells in padded]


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


def _fit(table: Cells, layouts: Mapping[int, Sequence[str]]) -> tuple[bool, bool]:
    """A separator fits if it yields a header, or failing that, if most rows have the width of a known layout."""
    width, rows = _width(table)
    at = _header(table)
    headed = at is not None and len(table[at][1]) > 1
    return headed, width > 1 and width in layouts and rows * 2 > len(table)
