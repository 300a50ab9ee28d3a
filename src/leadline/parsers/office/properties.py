"""The properties of office files and e-books, in each of the three ways that they are stored."""

import io
import re
from html import unescape

from leadline.core.decoding import decode
from leadline.parsers.office.repacking import unpacked
from leadline.parsers.properties import Properties

_PROPERTIES = re.compile(r"docProps/core\.xml|meta\.xml|.*\.opf")
_RTF_INFO = re.compile(rb"\{\\(title|author) ((?:\\.|[^\\{}])*)\}")
_RTF_TIME = re.compile(rb"\\(?:revtim|creatim)\\yr(\d+)\\mo(\d+)\\dy(\d+)")
_RTF_PAGE = re.compile(rb"\\ansicpg(\d+)")
_RTF_ESCAPE = re.compile(r"\\u(-?\d+) ?(?:\\'\w\w|\?)?|((?:\\'[0-9a-fA-F]{2})+)|\\[a-z]+\d* ?")
_RTF_HEAD = 200_000


def properties(data: bytes) -> Properties:
    """A file is dated by its last change, since its creation is that of the file that it was copied from."""
    if data.startswith(b"PK"):
        return _zipped(unpacked(data, _PROPERTIES).decode(errors="ignore"))
    return _compound(data) if data.startswith(b"\xd0\xcf") else _rich_text(data[:_RTF_HEAD])


def _zipped(xml: str) -> Properties:
    def each(tag: str) -> list[str]:
        return [unescape(text) for text in re.findall(rf"<{tag}(?:\s[^<>]*)?>([^<]+)<", xml)]

    # To OpenDocument, the creator is whoever saved it last.
    authors = each("meta:initial-creator") or each("dc:creator")
    dates = [*each("dc:date"), *each("dcterms:modified"), *each("dcterms:created"), *each("meta:creation-date")]
    return Properties(next(iter(each("dc:title")), None), authors, dates)


def _compound(data: bytes) -> Properties:
    import olefile

    try:
        with olefile.OleFileIO(io.BytesIO(data)) as container:
            found = container.get_metadata()
    except Exception:  # Damage shows as any error at all. The text may yet be whole, and its parser will judge.
        return Properties()
    charset = f"cp{found.codepage}"
    title, author = (decode(text, charset) if isinstance(text, bytes) else text for text in (found.title, found.author))
    return Properties(title, [author], [str(found.last_saved_time), str(found.create_time)])


def _rich_text(head: bytes) -> Properties:
    charset = f"cp{page[1].decode()}" if (page := _RTF_PAGE.search(head)) else "cp1252"

    def character(escape: re.Match[str]) -> str:
        if escape[1]:
            return chr(int(escape[1]) % 0x10000)
        return decode(bytes.fromhex(escape[2].replace("\\'", "")), charset) if escape[2] else ""

    info = {name: _RTF_ESCAPE.sub(character, decode(text, charset)) for name, text in _RTF_INFO.findall(head)}
    dates = [b"-".join(day).decode() for day in reversed(_RTF_TIME.findall(head))]
    return Properties(info.get(b"title"), [info.get(b"author")], dates)
