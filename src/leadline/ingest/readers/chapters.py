"""Mending the chapters of an e-book before its parser sees them."""

import re

from lxml import etree

from leadline.decoding import decode
from leadline.ingest.readers.html import BLOCKS, declared_charset, parse
from leadline.ingest.readers.repacking import repacked

_CHAPTER = re.compile(r".*\.x?html?", re.IGNORECASE)
_BODY = re.compile(r"<body[\s>]", re.IGNORECASE)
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
    root = parse(_SELF_CLOSED.sub(r"<\1\2></\1>", text))
    etree.strip_elements(root, "rt", "rp", with_tail=False)
    for box in list(root.iter(*_BOXES)):
        if next(box.iterdescendants(*BLOCKS), None) is None:
            box.tag = "p"
    return bytes(etree.tostring(root, encoding="utf-8"))
