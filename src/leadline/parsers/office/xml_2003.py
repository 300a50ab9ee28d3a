"""The XML formats of Office 2003, in which programs still export reports under the names `.xls` and `.doc`."""

from collections.abc import Iterator
from typing import Any

from leadline.core.errors import ReadError
from leadline.parsers.draft import Draft, File, Part, Slot
from leadline.parsers.grids import plain_grid
from leadline.parsers.headings import infer_headings
from leadline.parsers.office.repacking import attribute, tree
from leadline.parsers.office.word import text_of
from leadline.parsers.tables import sheet, table

_MOST_COLUMNS = 16384


def read(file: File) -> Iterator[Draft]:
    if not len(root := tree(file.data.lstrip())):
        raise ReadError("Its XML is damaged or incomplete. Open it and save it again.", code="damaged")
    parts = [part for body in root.iterfind("{*}body") for part in _flow(body)]
    infer_headings(parts, bare=False)
    for page, found in enumerate(root.iterfind("{*}Worksheet"), 1):
        parts += Part(attribute(found, "Name"), level=1, page=page), *sheet(list(map(_row, found.iter("{*}Row"))), page)
    yield Draft(parts)


def _flow(element: Any) -> Iterator[Part]:
    for child in element.iterchildren("{*}*"):
        if child.tag.endswith("}tbl"):
            rows = (row.iterfind("{*}tc") for row in child.iterfind("{*}tr"))
            yield from table(plain_grid((" ".join(map(text_of, cell.iter("{*}p"))) for cell in row) for row in rows))
            continue
        if child.tag.endswith("}p"):
            yield Part(text_of(child))
        yield from _flow(child)


def _row(row: Any) -> list[Slot]:
    """A cell says which column it is in if some were passed over, and how many more it covers."""
    slots: list[Slot] = []
    for cell in row.iterfind("{*}Cell"):
        slots += [Slot("")] * (_count(cell, "Index") - 1 - len(slots))
        text = "".join(piece for value in cell.iterfind("{*}Data") for piece in value.itertext())
        covered = _count(cell, "MergeAcross")
        slots += Slot(text.removesuffix("T00:00:00.000"), columns=covered + 1), *[Slot("")] * covered
    return slots


def _count(cell: Any, name: str) -> int:
    value = attribute(cell, name)[:5]
    return min(int(value), _MOST_COLUMNS) if value.isdecimal() else 0
