"""CSV and TSV, with whichever separator they were saved.

The separator may be a comma, a semicolon, a tab or a bar. Excel's `sep=` line and title rows above the header are
understood. Values stay as they were typed.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from leadline.parsers.draft import Draft, File
from leadline.parsers.grids import plain_grid
from leadline.parsers.tables import sheet

_EXCEL_HINT = re.compile(r'"?sep=(.)"?[,;\t]*\n', re.IGNORECASE)
# Among separators that fit equally well, the one least likely to be part of a value comes first.
_SEPARATORS = "\t;|,"


def read(file: File) -> Iterator[Draft]:
    text = file.text().replace("\0", "")
    csv.field_size_limit(max(csv.field_size_limit(), min(len(text), 2**31 - 1)))
    if hint := _EXCEL_HINT.match(text):
        separator, text = hint[1], text[hint.end() :]
    else:
        separator = max(_SEPARATORS, key=lambda candidate: _fit(text[:100_000], candidate))
    yield Draft(sheet(plain_grid(_rows(text, separator, file))))


def _fit(sample: str, separator: str) -> tuple[int, bool]:
    """How many rows have the commonest number of cells. `csv.Sniffer` gives up on a file with title rows."""
    rows = list(islice(csv.reader(io.StringIO(sample), delimiter=separator, skipinitialspace=True), 300))
    widths = Counter(len(cells) for cells in rows if len(cells) > 1)
    return max(widths.values(), default=0), bool(rows) and len(rows[0]) > 1


def _rows(text: str, separator: str, file: File) -> list[list[str]]:
    lines = list(io.StringIO(text))
    rows: list[list[str]] = []
    done, stray = 0, []
    while (start := done) < len(lines):
        rest = (lines[n] for n in range(start, len(lines)))
        reader = csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True)
        try:
            for cells in reader:
                rows.append(cells)
                done = start + reader.line_num
        except csv.Error:
            # A quote that is never closed would swallow the rows below, so this line is read by itself.
            if lines[done].count('"') % 2:
                stray.append(done + 1)
                rows.append(lines[done].split(separator))
            else:
                rows += csv.reader([lines[done]], delimiter=separator, skipinitialspace=True)
            done += 1
    if stray:
        file.warnings.append(f"A quote on line {stray[0]} is never closed, and was kept as text.")
    return rows
