"""What the parser would miss in an RTF file is written into it as plain text, or as footnotes that are marked."""

import re
from functools import partial

from leadline.parsers.office.flowing import COMMENT, FOOTER, HEADER, Prepared
from leadline.parsers.symbols import in_font

_SYMBOL_FONT = re.compile(rb"\{\\f(\d+)(?:[^{};]|\{[^{}]*\}){0,200}?[ }](Symbol|Wingdings)(?:\{[^{}]*\})?;")
# A short stretch of text in a font, up to the end of its group.
_IN_FONT = (
    rb"\\f%s(?!\d)(?:\s*(?!\\(?:[fu]-?\d|plain))\\[a-z]++-?\d*+)*+ ?+[\r\n]*"
    rb"(?P<text>(?:\\'[0-9a-f]{2}|[^\\{};\r\n]){1,20})(?=\})"
)
_CODE = re.compile(rb"\\'(..)")
_FIELD = re.compile(
    rb"\{\\field(?:\\[a-z]+)*\s*\{\\\*\\fldinst(?:\s|\{|\\[a-z]+-?\d*)*"
    rb'(?:SYMBOL (?P<code>\d{2,3}) \\\\f "(?P<font>[^"]+)"|FORM(?:DROPDOWN|CHECKBOX)(?P<form>.{0,8000}?)(?=\\fldrslt))',
    re.DOTALL,
)
_ENTRY = re.compile(rb"\{\\\*\\ffl\b ?([^{}]*)\}")
_UNSET = 25
"""The result of a form's field that still has its default."""
_ASIDE = re.compile(rb"\{\\(?:\*\\(annotation)|(header|footer)[lrf]?)\b")
_MARKS = {b"annotation": COMMENT, b"header": HEADER, b"footer": FOOTER}


def prepared(data: bytes) -> Prepared:
    for number, font in _SYMBOL_FONT.findall(data):
        data = re.sub(_IN_FONT % number, partial(_drawn, font=font.decode()), data)
    data = _FIELD.sub(lambda field: _value(field) + field[0], data)
    # A footnote has no tables, so the cells of a header's would run together.
    data = re.sub(rb"\\cell\b", rb"{ }\\cell", data) if _ASIDE.search(data) else data
    return Prepared(_ASIDE.sub(lambda found: rb"{\footnote" + escaped(_MARKS[found[1] or found[2]]), data))


def escaped(text: str) -> bytes:
    return rb"{\uc0%s}" % b"".join(
        rb"\u%d " % (ord(character) - 0x10000 * (character > "\u7fff")) for character in text
    )


def _drawn(found: re.Match[bytes], font: str) -> bytes:
    text = _CODE.sub(lambda code: bytes.fromhex(code[1].decode()), found["text"]).decode("latin-1")
    return found[0].removesuffix(found["text"]) + escaped(in_font(text, font))


def _value(field: re.Match[bytes]) -> bytes:
    if field["code"]:
        return escaped(in_font(chr(int(field["code"])), field["font"].decode("latin-1")))
    results = dict(re.findall(rb"\\ff(res|defres)(\d\d?)", field["form"]))
    chosen = int(results.get(b"res", _UNSET))
    chosen = int(results.get(b"defres", 0)) if chosen == _UNSET else chosen
    if rb"\fftype1" in field["form"]:
        return escaped("☑" if chosen else "☐")
    return b"{%s}" % b"".join(_ENTRY.findall(field["form"])[chosen : chosen + 1])
