"""The blocks that the parser of office files gives, as parts: running text, and sheets."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import anydoc

from leadline.parsers.characters import as_code, one_line
from leadline.parsers.draft import Grid, Part, Slot
from leadline.parsers.grids import spread
from leadline.parsers.lists import marker
from leadline.parsers.tables import sheet, table
from leadline.parsers.wrapping import unwrap


def sheets(document: anydoc.Document) -> Iterator[Part]:
    """Each sheet is a page, under its name. A workbook of one sheet comes without the name."""
    page, lines = 0, _Lines()
    for block in document.blocks:
        if block.kind == "heading":
            page += 1
            yield Part(lines.text([block]), level=1, page=page)
        elif block.table:
            yield from sheet(lines.grid(block.table), page or 1)
        else:
            yield Part(lines.text([block]), page=page or 1)


class Flowing:
    """The `parts` of running text, with its notes at the end. `bold` holds the indexes of those wholly in bold."""

    def __init__(self, document: anydoc.Document, rewritten: Mapping[str, str]) -> None:
        self.parts: list[Part] = []
        self.bold: set[int] = set()
        numbers = {note.id: number for number, note in enumerate(document.notes, 1)}
        self._lines = _Lines(numbers, rewritten, omits_struck=True)
        self._add(document.blocks)
        self.parts += (Part(f"[{numbers[note.id]}] {self._lines.text(note.blocks)}") for note in document.notes)
        self.struck = self._lines.struck

    def _add(self, blocks: Sequence[anydoc.Block]) -> None:
        for block in blocks:
            if block.table:
                self._add_table(block.table)
            elif block.list:
                self._add_list(block.list)
            elif block.blocks:
                self._add(block.blocks)
            elif block.text:
                self.parts.append(Part(block.text, "code"))
            elif (text := self._lines.inline(content := block.content or [])).strip():
                if block.level and len(text) < 300:
                    self.parts.append(Part(text, level=block.level))
                    continue
                if all(run.style and run.style.bold for run in content if run.text and run.text.strip()):
                    self.bold.add(len(self.parts))
                lines = unwrap([one_line(line) for line in text.split("\n") if line.strip()])
                self.parts += (Part(line, glue="\n" if n else "\n\n") for n, line in enumerate(lines))

    def _add_table(self, found: anydoc.Table) -> None:
        rows = found.grid
        if found.kind == "data" and len(rows) > 1 and any(len(row) > 1 for row in rows):
            self.parts += table(self._lines.grid(found))
        else:
            self._add([block for row in rows for slot in row if slot.cell for block in slot.cell.blocks])

    def _add_list(self, found: anydoc.List) -> None:
        for number, item in enumerate(found.items, found.start):
            start = len(self.parts)
            self._add(item.blocks)
            for part in self.parts[start + (number == found.start) :]:
                part.glue = "\n"
            for part in self.parts[start + 1 :]:
                part.depth += 1
            if start < len(self.parts) and self.parts[start].kind == "prose":
                first = self.parts[start]
                first.text = f"{item.marker_label or marker(found.marker, number)} {first.text}"


@dataclass
class _Lines:
    """Sets blocks as text. A sheet keeps what is struck through, since that mostly marks a row as done."""

    notes: Mapping[str, int] = field(default_factory=dict)
    rewritten: Mapping[str, str] = field(default_factory=dict)
    """Paragraphs that are to be written otherwise, character for character."""
    omits_struck: bool = False
    struck: bool = False
    """Whether any text has been left out."""

    def grid(self, found: anydoc.Table) -> Grid:
        return spread(
            [Slot(self.text(cell.blocks), cell.row_span, cell.col_span, n < found.header_rows) for cell in cells]
            for n, cells in enumerate([slot.cell for slot in row if slot.cell] for row in found.grid)
        )

    def text(self, blocks: Sequence[anydoc.Block]) -> str:
        """Blocks of any kind, on one line."""
        pieces = []
        for block in blocks:
            if content := block.content:
                pieces.append(self.inline(content))
            elif block.table:
                pieces += (slot.text for cells in self.grid(block.table) for slot in cells)
            elif block.list:
                pieces.append("; ".join(self.text(item.blocks) for item in block.list.items))
            else:
                pieces.append(block.text or self.text(block.blocks or []))
        return one_line(" ".join(pieces))

    def inline(self, content: Sequence[anydoc.Inline]) -> str:
        runs = list(_runs(content))
        plain = "".join(run.text or "" for run in runs if run.kind == "text")
        written, at = self.rewritten.get(plain, plain), 0
        pieces = []
        for run in runs:
            match run.kind:
                case "text":
                    start, at = at, at + len(run.text or "")
                    if self.omits_struck and run.style and run.style.strike and written[start:at].strip():
                        self.struck = True
                    else:
                        pieces.append(as_code(written[start:at]) if run.style and run.style.code else written[start:at])
                case "math":
                    pieces.append(run.text or "")
                case "line_break":
                    pieces.append("\n")
                case "checkbox":
                    pieces.append("☑ " if run.checked else "☐ ")
                case "note_ref" if run.note_id is not None and run.note_id in self.notes:
                    pieces.append(f"[{self.notes[run.note_id]}]")
        return "".join(pieces)


def _runs(content: Sequence[anydoc.Inline]) -> Iterator[anydoc.Inline]:
    for run in content:
        yield from _runs(run.content or []) if run.kind == "link" else (run,)
