"""What the parser would miss in OpenDocument's text, slides and sheets is written into them, or set apart."""

import re
from collections import defaultdict
from html import unescape
from typing import Any

from leadline.parsers.asides import comment, warn_of_struck_text
from leadline.parsers.draft import File
from leadline.parsers.office.flowing import NEW_PAGE, Prepared, aside
from leadline.parsers.office.repacking import attribute, editing, part, repacked, unpacked
from leadline.parsers.office.word import CODE_STYLE
from leadline.parsers.office.workbooks import warn_of_hidden_sheets
from leadline.parsers.symbols import in_font

_CONTENT = re.compile(r"content\.xml")
_SIGNS = re.compile(
    rb':annotation[ >]|:fieldmark |<office:presentation|font-name="(?:Symbol|Wingdings)|Source_20_Text'
    rb'|text-line-through-(?:style|type)="(?!none)|table:display="false"'
)
_SHEET_NAME = re.compile(rb'<table:table [^<>]*?table:name="([^"]*)"')
_SHEETS = "{*}body/{*}spreadsheet/{*}table"
_NAMESPACE = "{urn:oasis:names:tc:opendocument:xmlns:%s:1.0}%s"


def prepared(data: bytes, file: File, is_workbook: bool) -> Prepared:
    lines = [
        (place, _text(paragraph))
        for page in part(data, "styles.xml").iter("{*}master-page")
        for place in ("header", "footer")
        for paragraph in page.iterfind(f"{{*}}{place}//{{*}}p")
    ]
    names = _SHEET_NAME.findall(unpacked(data, _CONTENT)) if is_workbook else []
    notes = defaultdict(list, {unescape(name.decode(errors="ignore")): list[str]() for name in names})

    def edit(root: Any) -> None:
        styles = {attribute(style, "name"): style.find("{*}text-properties") for style in root.iter("{*}style")}
        _write_out(root, styles)
        for name in (hidden := _take_hidden_sheets(root)):
            notes.pop(name, None)
        warn_of_hidden_sheets(file, len(hidden))
        for sheet in root.iterfind(_SHEETS):
            notes[attribute(sheet, "name")] += _take_notes(sheet)
            if _clear_struck(sheet, {name for name, style in styles.items() if _strikes(style)}):
                warn_of_struck_text(file)
        for slide in root.iterfind("{*}body/{*}presentation/{*}page"):
            said = "".join(aside(_take(note)) for note in slide.findall("{*}annotation"))
            slide.insert(0, _frame(slide, NEW_PAGE))
            slide.append(_frame(slide, said))
        for note in list(root.iter("{*}annotation")):
            _replace(note, aside(_comment(note)))

    data = repacked(data, _CONTENT, editing(_SIGNS, edit))
    # What a sheet prints in its margins is by default its name and the date.
    return Prepared(data, [] if is_workbook else lines, notes)


def _write_out(root: Any, styles: dict[str, Any]) -> None:
    for span in root.iter("{*}span"):
        name = attribute(span, "style-name")
        if span.text and not len(span):
            drawn = in_font(span.text, attribute(styles.get(name), "font-name").rstrip("0123456789"))
            span.text = f"`{drawn}`" if re.fullmatch(CODE_STYLE, name) else drawn
    for paragraph in root.iterfind(".//{*}table-cell/{*}p"):
        if paragraph.text and (style := styles.get(attribute(paragraph.getparent(), "style-name"))) is not None:
            paragraph.text = in_font(paragraph.text, attribute(style, "font-name").rstrip("0123456789"))
    for field in list(root.iter("{*}fieldmark")):
        values = [(attribute(each, "name"), attribute(each, "value")) for each in field]
        entries = {str(n): value for n, value in enumerate(value for name, value in values if name.endswith("Entry"))}
        if attribute(field, "type").endswith("CHECKBOX"):
            _replace(field, "☑" if ("Checkbox_Checked", "true") in values else "☐")
        else:
            _replace(field, entries.get(dict(values).get("Dropdown_Selected", "0"), ""))


def _take_hidden_sheets(root: Any) -> list[str]:
    styles = {attribute(style, "name"): style.find("{*}table-properties") for style in root.iter("{*}style")}
    hidden = [
        sheet
        for sheet in root.iterfind(_SHEETS)
        if attribute(styles.get(attribute(sheet, "style-name")), "display") == "false"
    ]
    for sheet in hidden:
        sheet.getparent().remove(sheet)
    return [attribute(sheet, "name") for sheet in hidden]


def _take_notes(sheet: Any) -> list[str]:
    notes = []
    for note in list(sheet.iter("{*}annotation")):
        label = next(filter(None, map(_text, note.getparent().getparent().iterfind("*/{*}p"))), "")
        notes.append(_take(note, label))
    return notes


def _clear_struck(sheet: Any, struck: set[str]) -> bool:
    found = (
        [each for each in sheet.iter("{*}table-cell", "{*}span") if attribute(each, "style-name") in struck]
        if struck
        else []
    )
    found = [element for element in found if _text(element)]
    for element in found:
        repeats = {name: value for name, value in element.items() if ":table:" in name and "number-" in name}
        element.clear(keep_tail=True)
        element.attrib.update(repeats)
    return bool(found)


def _strikes(style: Any) -> bool:
    return bool({attribute(style, f"text-line-through-{way}") for way in ("style", "type")} - {"", "none"})


def _comment(note: Any, on: str = "") -> str:
    return comment(" ".join(map(_text, note.iter("{*}p"))), note.findtext("{*}creator"), on)


def _take(note: Any, on: str = "") -> str:
    note.getparent().remove(note)
    return _comment(note, on)


def _text(element: Any) -> str:
    inner = (
        "\t" * child.tag.endswith("}tab") + " " * child.tag.endswith("}s") + _text(child) + (child.tail or "")
        for child in element
    )
    return (element.text or "") + "".join(inner)


def _replace(element: Any, text: str) -> None:
    element.clear(keep_tail=True)
    element.tag, element.text = _NAMESPACE % ("text", "span"), text


def _frame(slide: Any, text: str) -> Any:
    names = (("drawing", "frame"), ("drawing", "text-box"), ("text", "p"))
    frame, box, paragraph = (slide.makeelement(_NAMESPACE % name) for name in names)
    paragraph.text = text
    box.append(paragraph)
    frame.append(box)
    return frame
