"""Mending the chapters of an e-book before its parser sees them."""

import re
from html import escape
from typing import Any

from lxml import etree

from leadline.core.decoding import decode
from leadline.parsers.characters import clean
from leadline.parsers.html import BLOCKS, declared_charset, parse
from leadline.parsers.office.repacking import repacked

_CHAPTER = re.compile(r".*\.x?html?", re.IGNORECASE)
_BODY = re.compile(r"<body[\s>]", re.IGNORECASE)
_PROLOGUE = re.compile(r"\A.*?(?=<html\b)", re.IGNORECASE | re.DOTALL)
"""To HTML, the entities that a doctype declares are the start of the text."""
_LITERAL = re.compile(r"<!\[CDATA\[(.*?)(\]\]>|\Z)", re.DOTALL)
_SELF_CLOSED = re.compile(r"<(?!br\b)([a-z]\w*+)((?:\s[^<>]*)?)/>", re.IGNORECASE)
"""To HTML, `<title/>` only opens a title, which then holds the whole chapter."""
_BOXES = ("div", "section", "article", "aside", "header", "footer", "address", "center", "dt", "dd", "summary")


def mended(book: bytes) -> bytes:
    """The parser takes only well-formed UTF-8, and runs boxes of text together as if they were one paragraph."""
    return repacked(book, _CHAPTER, _chapter)


def _chapter(data: bytes) -> bytes:
    text = decode(data, declared_charset(data))
    if not _BODY.search(text):  # It may be encrypted, which the parser will tell.
        return data
    text = _PROLOGUE.sub("", clean(text))
    text = _LITERAL.sub(lambda found: escape(found[1], quote=False) if found[2] else found[0], text)
    root = parse(_SELF_CLOSED.sub(r"<\1\2></\1>", text))
    etree.strip_elements(root, "rt", "rp", with_tail=False)
    for line_break in root.xpath("//pre//br"):
        line_break.tail = f"\n{line_break.tail or ''}"
    for note_mark in root.xpath("//a[contains(@*[name() = 'epub:type'], 'noteref')]"):
        note_mark.tag = "sup"
    for box in list(root.iter(*_BOXES)):
        if next(box.iterdescendants(*BLOCKS), None) is None:
            _fill_with_paragraph(box)
    return bytes(etree.tostring(root, encoding="utf-8"))


def _fill_with_paragraph(box: Any) -> None:
    """The box itself stays, since a style sheet may hide it by its tag."""
    paragraph = box.makeelement("p")
    paragraph.text, box.text = box.text, None
    paragraph.extend(list(box))
    box.append(paragraph)
