"""What the parser would miss in a DOCX file is written into it as plain text: symbols, form fields and comments."""

import re
from functools import partial
from typing import Any

from leadline.parsers.asides import comment
from leadline.parsers.characters import clean
from leadline.parsers.office.flowing import Prepared, aside
from leadline.parsers.office.repacking import attribute, editing, members, part, repacked, tree
from leadline.parsers.symbols import in_font

_TEXT = re.compile(r"word/(document|footnotes|endnotes)\d*\.xml")
_RUNNING = re.compile(r"word/(header|footer)\d*\.xml")
_HEX = re.compile("[0-9A-Fa-f]{1,4}")
_BLANK = {"tab": "\t", "ptab": "\t", "br": "\t", "noBreakHyphen": "-"}
"""The elements that stand for a character, and have no text."""
CODE_STYLE = "Verbatim ?Char|Source(_20_| )?Text|HTML ?Code|(Inline ?)?Code( ?Char)?"
"""The styles that Word, LibreOffice and pandoc give to inline code."""
_SIGNS = re.compile(
    rb'<w:(?:sym |ffData|commentReference|rFonts [^>]*"(?:Symbol|Wingdings)"|rStyle w:val="(?:%s)")'
    % CODE_STYLE.encode()
)


def prepared(data: bytes) -> Prepared:
    lines = [
        ("header" if "header" in name else "footer", text_of(paragraph))
        for name, xml in sorted(members(data, _RUNNING).items(), key=lambda member: "footer" in member[0])
        for paragraph in tree(xml).iter("{*}p")
    ]
    return Prepared(repacked(data, _TEXT, editing(_SIGNS, partial(_write_out, data=data))), lines)


def text_of(paragraph: Any) -> str:
    """A paragraph's own text, without that of its boxes or what is struck through."""
    runs = [run for run in paragraph.iter("{*}r") if next(run.iterancestors("{*}p")) is paragraph]
    return "".join(
        _BLANK.get(piece.tag.rpartition("}")[2]) or _drawn(piece)
        for run in runs
        if not _is_on(run.find("{*}rPr/{*}strike"))
        for piece in run.iterchildren(*(f"{{*}}{name}" for name in ("t", "sym", *_BLANK)))
    )


def _write_out(root: Any, data: bytes) -> None:
    comments = {
        attribute(found, "id"): comment(" ".join(map(text_of, found.iter("{*}p"))), attribute(found, "author"))
        for found in part(data, "word/comments.xml").iter("{*}comment")
    }
    for piece in list(root.iter("{*}t", "{*}sym", "{*}ffData", "{*}commentReference")):
        if piece.tag.endswith("ffData"):
            piece.getparent().addprevious(_text(piece, _value(piece)))
        elif piece.tag.endswith("commentReference"):
            piece.addprevious(_text(piece, aside(comments.get(attribute(piece, "id"), ""))))
        elif (drawn := _drawn(piece)) != (piece.text or ""):
            piece.getparent().replace(piece, _text(piece, drawn))
    for paragraph in root.iter("{*}p"):
        runs = [run for run in paragraph.iter("{*}r") if run.find("{*}t") is not None]
        code = [re.fullmatch(CODE_STYLE, attribute(run.find("{*}rPr/{*}rStyle"), "val")) for run in runs]
        if "Code" in attribute(paragraph.find("{*}pPr/{*}pStyle"), "val"):
            continue
        for run, before, is_code, after in zip(runs, [None, *code], code, [*code[1:], None], strict=False):
            if is_code and not before:
                run.find("{*}t").addprevious(_text(run, "`"))
            if is_code and not after:
                run.append(_text(run, "`"))


def _drawn(piece: Any) -> str:
    if piece.tag.endswith("sym"):
        code = attribute(piece, "char")
        return in_font(clean(chr(int(code, 16))), attribute(piece, "font")) if _HEX.fullmatch(code) else ""
    return in_font(piece.text or "", attribute(piece.getparent().find("{*}rPr/{*}rFonts"), "ascii"))


def _value(field: Any) -> str:
    """The tick or the choice in a form's field. What was typed into one is in the text already."""
    if (box := field.find("{*}checkBox")) is not None:
        states = [*box.iterfind("{*}checked"), *box.iterfind("{*}default"), None]
        return "☑" if _is_on(states[0]) else "☐"
    entries = {str(n): attribute(entry, "val") for n, entry in enumerate(field.iter("{*}listEntry"))}
    chosen = attribute(field.find("*/{*}result"), "val") or attribute(field.find("*/{*}default"), "val")
    return entries.get(chosen or "0", "")


def _is_on(switch: Any) -> bool:
    return switch is not None and attribute(switch, "val") not in ("0", "false", "off")


def _text(beside: Any, text: str) -> Any:
    element = beside.makeelement(
        beside.tag.rpartition("}")[0] + "}t", {"{http://www.w3.org/XML/1998/namespace}space": "preserve"}
    )
    element.text = text
    return element
