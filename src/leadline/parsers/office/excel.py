"""An XLSX file as its author sees it: with filtered cells shown, formulas computed, and what is struck out gone."""

import posixpath
import re
from copy import deepcopy
from html import unescape
from string import ascii_uppercase
from typing import Any

from leadline.parsers.asides import comment, warn_of_struck_text
from leadline.parsers.characters import raised
from leadline.parsers.draft import File
from leadline.parsers.office.flowing import Prepared
from leadline.parsers.office.old_excel import warn_of_hidden_sheets
from leadline.parsers.office.repacking import attribute, editing, members, part, repacked, unpacked
from leadline.parsers.symbols import in_font

_SHEET = re.compile(r"xl/worksheets/[^/]+\.xml")
_WITH_TEXT = re.compile(rf"{_SHEET.pattern}|xl/sharedStrings\.xml")
_NOTES = re.compile(r"xl/(comments/)?comments?\d*\.xml")
_HIDDEN_CELLS = re.compile(rb"""(<(?:\w+:)?(?:row|col)\b[^<>]*?)\shidden=["'](?:1|true)["']""")
_RICH = re.compile(rb'<(?:\w+:)?(?:strike|vertAlign|rFont val="(?:Symbol|Wingdings))')
_UNCOMPUTED = re.compile(rb"</f>(?:<v ?/>|<v></v>)?</c>")
_EMPTY_TEXT = re.compile(rb't="str"[^<>]*><f[^<>]*>[^<>]*</f>(?:<v ?/>|<v></v>)</c>')
_RESULT = re.compile(rb"</f><v>([^<]+)<")
_PRINTED = re.compile(rb"<(?:odd|even|first)(Header|Footer)>([^<]+)")
_PRINT_CODE = re.compile(r'(?<!&)&("[^"]*"|K\w{6}|\d+|[A-Z]|(?=&))')
_THREAD = re.compile(r"\A\[Threaded comment\].*?Comment:", re.DOTALL)
"""Excel repeats each thread of comments as a note, after a notice for its older versions."""


def prepared(file: File) -> Prepared:
    data, sheets = file.data, unpacked(file.data, _SHEET)
    book = part(data, "xl/workbook.xml")
    shown = [sheet for sheet in book.iter("{*}sheet") if sheet.get("state", "visible") == "visible"]
    warn_of_hidden_sheets(file, len(book.findall("{*}sheets/{*}sheet")) - len(shown))
    if _lacks_results(sheets, book):
        data = _computed(file)

    paths = _targets(data, "xl/workbook.xml") if members(data, _NOTES) else {}
    notes = {sheet.get("name", ""): _notes(data, paths.get(attribute(sheet, "id"))) for sheet in shown}
    data = _without_struck_cells(data, file)
    in_runs = editing(_RICH, lambda root: _write_runs(root, file))

    def change(xml: bytes) -> bytes:
        return in_runs(_HIDDEN_CELLS.sub(rb"\1", xml) if b"hidden=" in xml else xml)

    lines = [
        (
            place.decode().lower(),
            _PRINT_CODE.sub(lambda code: "\t" * (code[1] in ("L", "C", "R")), unescape(text.decode(errors="ignore"))),
        )
        for place, text in _PRINTED.findall(sheets)
    ]
    return Prepared(repacked(data, _WITH_TEXT, change), lines, notes)


def _lacks_results(sheets: bytes, book: Any) -> bool:
    """Programs that write workbooks compute nothing. They leave each result out, or put 0 for Excel to replace."""
    if b"</f>" not in sheets:
        return False
    is_stale = attribute(book.find("{*}calcPr"), "fullCalcOnLoad") in ("1", "true")
    missing = len(_UNCOMPUTED.findall(sheets)) - len(_EMPTY_TEXT.findall(sheets))
    return missing > 0 or (is_stale and set(_RESULT.findall(sheets)) == {b"0"})


def _computed(file: File) -> bytes:
    import formualizer

    advice = "Open it in a spreadsheet program and save it."
    try:
        result = formualizer.recalculate_xlsx_bytes(file.data)
    except (RuntimeError, OSError, ValueError):
        file.warnings.append(f"Its formulas have no saved values, and could not be computed. {advice}")
        return file.data
    if errors := result["summary"]["total_errors"]:
        file.warnings.append(f"Its formulas have no saved values, and {errors} of them could not be computed. {advice}")
    return bytes(result["bytes"])


def _without_struck_cells(data: bytes, file: File) -> bytes:
    """A cell's font is also that of its string's runs, unless they have their own."""
    styles = part(data, "xl/styles.xml")
    fonts = {str(n) for n, font in enumerate(styles.iterfind("{*}fonts/{*}font")) if _is_struck(font)}
    struck = {str(n) for n, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf")) if style.get("fontId") in fonts}
    if not struck:
        return data
    strings = _strings(data)

    def clear(sheet: Any) -> None:
        for cell in [cell for cell in sheet.iter("{*}c") if cell.get("s") in struck and len(cell)]:
            warn_of_struck_text(file)
            string = strings.get(cell.findtext("{*}v")) if cell.get("t") == "s" else cell.find("{*}is")
            runs = [] if string is None else string.findall("{*}r/{*}rPr/..")
            cell[:] = [cell.makeelement(cell.tag.removesuffix("c") + "is")]
            cell[0].extend(map(deepcopy, runs))
            cell.set("t", "inlineStr")

    return repacked(data, _SHEET, editing(re.compile(rb' s="(%s)"' % "|".join(struck).encode()), clear))


def _strings(data: bytes) -> dict[str, Any]:
    return {str(n): string for n, string in enumerate(part(data, "xl/sharedStrings.xml"))}


def _is_struck(font: Any) -> bool:
    return (strike := font.find("{*}strike")) is not None and strike.get("val") not in ("0", "false")


def _write_runs(root: Any, file: File) -> None:
    for font in root.iter("{*}rPr"):
        for text in font.itersiblings("{*}t"):
            drawn = in_font(text.text or "", attribute(font.find("{*}rFont"), "val"))
            text.text = raised(drawn) if attribute(font.find("{*}vertAlign"), "val") == "superscript" else drawn
            if _is_struck(font):
                warn_of_struck_text(file)
                text.text = ""


def _targets(data: bytes, name: str) -> dict[str, str]:
    """The parts that one refers to, by their ids."""
    folder, base = posixpath.split(name)
    links = part(data, f"{folder}/_rels/{base}.rels")
    return {
        link.get("Id"): posixpath.normpath(posixpath.join(folder, link.get("Target", ""))).lstrip("/") for link in links
    }


def _notes(data: bytes, path: str | None) -> list[str]:
    """A sheet's notes, each with its cell and the first words in that cell's row."""
    if not path or not (name := next(filter(_NOTES.fullmatch, _targets(data, path).values()), None)):
        return []
    strings, labels = _strings(data), {}
    for row in part(data, path).iter("{*}row"):
        cells = (strings.get(cell.findtext("{*}v"), cell) if cell.get("t") == "s" else cell for cell in row)
        labels[row.get("r")] = next(filter(None, map(_text, cells)), "")
    notes = part(data, name)
    authors = {str(n): author.text or "" for n, author in enumerate(notes.iter("{*}author"))}
    found = []
    for note in notes.iter("{*}comment"):
        cell, author = note.get("ref", ""), authors.get(note.get("authorId"), "")
        label = labels.get(cell.lstrip(ascii_uppercase))
        found.append(
            comment(
                _THREAD.sub("", _text(note)),
                "" if author.startswith("tc=") else author,
                f"{cell} ({label})" if label else cell,
            )
        )
    return found


def _text(element: Any) -> str:
    return "".join(piece.text or "" for piece in element.iter("{*}t"))
