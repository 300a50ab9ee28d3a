"""The blocks that the parser of office files gives, as parts: running text, and sheets."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import anydoc

from leadline.parsers.asides import comment
from leadline.parsers.characters import as_code, one_line
from leadline.parsers.draft import Grid, Part, Slot
from leadline.parsers.grids import spread
from leadline.parsers.lists import marker
from leadline.parsers.symbols import in_unknown_font
from leadline.parsers.tables import sheet, table
from leadline.parsers.wrapping import unwrap

COMMENT, HEADER, FOOTER, _END, NEW_PAGE = "\ufdd2\ufdd3\ufdd4\ufdd5\ufdd6"
"""Characters that no text has. Written into a file, they carry through its parser what that has no place for."""
_ASIDE = re.compile(f"{COMMENT}([^{_END}]*){_END}")
_UNNAMED = re.compile(r"(sheet|table|工作表) ?\d*", re.IGNORECASE)


class Prepared(NamedTuple):
    """A file that is ready for the parser, and what the parser will not tell of it."""

    data: bytes
    running: Sequence[tuple[str, str]] = ()
    """Each line of a `header` or a `footer`."""
    notes: Mapping[str, Sequence[str]] = {}
    """For each sheet, by its name."""
    extras: Sequence[Part] = ()
    rewritten: Mapping[str, str] = {}
    """Paragraphs that are to be written otherwise, character for character."""
    stand_ins: Mapping[int, str] = {}
    """What some characters stand for, as `str.translate` takes it."""


def aside(text: str) -> str:
    """Text to write into a paragraph, which will come out after it."""
    return text and f"{COMMENT}{text}{_END}"


def sheets(document: anydoc.Document, notes: Mapping[str, Sequence[str]]) -> Iterator[Part]:
    """Each sheet is a page, under its name and above its notes. The parser does not name a workbook's only sheet."""
    lines = _Lines()
    pages: list[tuple[str, list[anydoc.Block]]] = []
    for block in document.blocks:
        if block.kind == "heading" or not pages:
            pages.append((lines.text([block]) if block.kind == "heading" else "", []))
        if block.kind != "heading":
            pages[-1][1].append(block)
    for page, (title, blocks) in enumerate(pages, 1):
        name = title or next(iter(notes), "")
        if title or not _UNNAMED.fullmatch(name):
            yield Part(name, level=1, page=page)
        for block in blocks:
            yield from sheet(lines.grid(block.table), page) if block.table else [Part(lines.text([block]), page=page)]
        yield from (Part(note, page=page) for note in notes.get(name, ()))


class Flowing:
    """The `parts` of running text, with its notes at the end. `bold` holds the indexes of those wholly in bold."""

    def __init__(self, document: anydoc.Document, prepared: Prepared) -> None:
        self.parts: list[Part] = []
        self.bold: set[int] = set()
        self.running = list(prepared.running)
        self._lines = lines = _Lines(rewritten=prepared.rewritten, stand_ins=prepared.stand_ins)
        notes = [note for note in document.notes if self._is_footnote(note)]
        lines.notes |= {note.id: f"[{number}]" for number, note in enumerate(notes, 1)}
        page = None
        for block in document.blocks:
            if block.content and block.content[0].text == NEW_PAGE:
                page = (page or 0) + 1
                continue
            start = len(self.parts)
            self._add([block])
            self.parts += lines.take_asides()
            for part in self.parts[start:]:
                part.page = page
        self.parts += [Part(f"{lines.notes[note.id]} {lines.text(note.blocks)}") for note in notes]
        self.parts += *lines.take_asides(), *prepared.extras
        self.struck = lines.struck

    def _is_footnote(self, note: anydoc.Note) -> bool:
        """False for what only came as one, which is put where it belongs."""
        paragraphs = [_Lines().text([block]) for block in note.blocks] or [""]
        mark, paragraphs[0] = paragraphs[0][:1], paragraphs[0][1:]
        if mark == COMMENT:
            self._lines.notes[note.id] = aside(comment(" ".join(paragraphs), None))
        elif mark in (HEADER, FOOTER):
            self.running += (("header" if mark == HEADER else "footer", line) for line in paragraphs)
        return mark not in (COMMENT, HEADER, FOOTER)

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
                if all(run.style and run.style.bold for run in content if _ASIDE.sub("", run.text or "").strip()):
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
    """Sets blocks as text, without what is struck through."""

    notes: dict[str, str] = field(default_factory=dict)
    """What stands in the text for each note."""
    rewritten: Mapping[str, str] = field(default_factory=dict)
    stand_ins: Mapping[int, str] = field(default_factory=dict)
    struck: bool = False
    """Whether any text has been left out."""
    _asides: list[str] = field(default_factory=list)

    def take_asides(self) -> list[Part]:
        taken, self._asides = self._asides, []
        return list(map(Part, taken))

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
                    if run.style and run.style.strike and written[start:at].strip():
                        self.struck = True
                        self._asides += _ASIDE.findall(written[start:at])
                    else:
                        pieces.append(as_code(written[start:at]) if run.style and run.style.code else written[start:at])
                case "math":
                    pieces.append(run.text or "")
                case "line_break":
                    pieces.append("\n")
                case "checkbox":
                    pieces.append("☑ " if run.checked else "☐ ")
                case "note_ref" if run.note_id is not None and run.note_id in self.notes:
                    pieces.append(self.notes[run.note_id])
        if (text := "".join(pieces)).isascii():
            return text
        self._asides += _ASIDE.findall(text)
        return in_unknown_font(_ASIDE.sub("", text.translate(self.stand_ins) if self.stand_ins else text))


def _runs(content: Sequence[anydoc.Inline]) -> Iterator[anydoc.Inline]:
    for run in content:
        yield from _runs(run.content or []) if run.kind == "link" else (run,)
