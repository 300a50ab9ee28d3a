"""An XLSX file as its author sees it: with filtered cells shown, formulas computed, and what is struck out gone."""

import re
from html import unescape
from string import ascii_uppercase
from typing import Any

from leadline.parsers.draft import File
from leadline.parsers.office.flowing import Prepared
from leadline.parsers.office.repacking import attribute, editing, members, part, repacked, targets, unpacked
from leadline.parsers.office.workbooks import Font, note, printed, shown, warn_of_hidden_sheets

_SHEET = re.compile(r"xl/worksheets/[^/]+\.xml")
_WITH_TEXT = re.compile(rf"{_SHEET.pattern}|xl/sharedStrings\.xml")
_NOTES = re.compile(r"xl/(comments/)?comments?\d*\.xml")
_HIDDEN_CELLS = re.compile(rb"""(<(?:\w+:)?(?:row|col)\b[^<>]*?)\shidden=["'](?:1|true)["']""")
_RICH = re.compile(rb'<(?:\w+:)?(?:strike|vertAlign|rFont val="(?:Symbol|Wingdings))')
_UNCOMPUTED = re.compile(rb"</f>(?:<v ?/>|<v></v>)?</c>")
_EMPTY_TEXT = re.compile(rb't="str"[^<>]*><f[^<>]*>[^<>]*</f>(?:<v ?/>|<v></v>)</c>')
_RESULT = re.compile(rb"</f><v>([^<]+)<")
_PRINTED = re.compile(rb"<(?:odd|even|first)(Header|Footer)>([^<]+)")


def prepared(file: File) -> Prepared:
    data, sheets = file.data, unpacked(file.data, _SHEET)
    book = part(data, "xl/workbook.xml")
    visible = [sheet for sheet in book.iter("{*}sheet") if sheet.get("state", "visible") == "visible"]
    warn_of_hidden_sheets(file, len(book.findall("{*}sheets/{*}sheet")) - len(visible))
    if _lacks_results(sheets, book):
        data = _computed(file)

    paths = targets(data, "xl/workbook.xml") if members(data, _NOTES) else {}
    notes = {sheet.get("name", ""): _notes(data, paths.get(attribute(sheet, "id"))) for sheet in visible}
    data = _with_cell_fonts(data, file)
    in_runs = editing(_RICH, lambda root: _write_runs(root, file))

    def change(xml: bytes) -> bytes:
        return in_runs(_HIDDEN_CELLS.sub(rb"\1", xml) if b"hidden=" in xml else xml)

    lines = [
        (place.decode().lower(), printed(unescape(text.decode(errors="ignore"))))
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


def _with_cell_fonts(data: bytes, file: File) -> bytes:
    """A cell's font is also that of its string's runs, unless they have their own."""
    styles = part(data, "xl/styles.xml")
    fonts = {str(n): font for n, font in enumerate(map(_font, styles.iterfind("{*}fonts/{*}font"))) if font.alters}
    used = (fonts.get(style.get("fontId")) for style in styles.iterfind("{*}cellXfs/{*}xf"))
    if not (altering := {str(n): font for n, font in enumerate(used) if font}):
        return data
    strings = _strings(data)

    def write(sheet: Any) -> None:
        for cell in [cell for cell in sheet.iter("{*}c") if cell.get("s") in altering and len(cell)]:
            font, value = altering[cell.get("s")], cell.findtext("{*}v") or ""
            string = strings.get(value) if cell.get("t") == "s" else cell.find("{*}is")
            if string is not None:
                texts = string.findall("{*}t") + string.findall("{*}r/{*}t")
                own = [text.getparent().find("{*}rPr") for text in texts]
                runs = [(a.text or "", font if b is None else _font(b)) for a, b in zip(texts, own, strict=True)]
            elif font.struck or cell.get("t") == "str":
                runs = [(value, font)]
            else:
                continue
            cell[:] = [cell.makeelement(cell.tag.removesuffix("c") + "v")]
            cell[0].text = shown(runs, file)
            cell.set("t", "str")

    return repacked(data, _SHEET, editing(re.compile(rb' s="(%s)"' % "|".join(altering).encode()), write))


def _strings(data: bytes) -> dict[str, Any]:
    return {str(n): string for n, string in enumerate(part(data, "xl/sharedStrings.xml"))}


def _font(font: Any) -> Font:
    strike = font.find("{*}strike")
    return Font(
        attribute(font.find("{*}rFont"), "val") or attribute(font.find("{*}name"), "val"),
        struck=strike is not None and strike.get("val") not in ("0", "false"),
        raised=attribute(font.find("{*}vertAlign"), "val") == "superscript",
    )


def _write_runs(root: Any, file: File) -> None:
    for font in root.iter("{*}rPr"):
        for text in font.itersiblings("{*}t"):
            text.text = shown([(text.text or "", _font(font))], file)


def _notes(data: bytes, path: str | None) -> list[str]:
    """A sheet's notes, each with its cell and the first words in that cell's row."""
    if not path or not (name := next(filter(_NOTES.fullmatch, targets(data, path).values()), None)):
        return []
    strings, labels = _strings(data), {}
    for row in part(data, path).iter("{*}row"):
        cells = (strings.get(cell.findtext("{*}v"), cell) if cell.get("t") == "s" else cell for cell in row)
        labels[row.get("r")] = next(filter(None, map(_text, cells)), "")
    notes = part(data, name)
    authors = {str(n): author.text or "" for n, author in enumerate(notes.iter("{*}author"))}
    found = []
    for each in notes.iter("{*}comment"):
        cell, author = each.get("ref", ""), authors.get(each.get("authorId"), "")
        found.append(note(_text(each), author, cell, labels.get(cell.lstrip(ascii_uppercase), "")))
    return found


def _text(element: Any) -> str:
    return "".join(piece.text or "" for piece in element.iter("{*}t"))
