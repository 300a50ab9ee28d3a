"""Changing the XML within a zipped document before its parser sees it."""

import io
import re
import zipfile
import zlib
from collections.abc import Callable
from contextlib import suppress

from leadline.ingest.readers.characters import raised

DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError)
"""A file that raises one of these is left as it is, for its parser to judge."""

_TEXT_PARTS = re.compile(r"word/(document|footnotes|endnotes)\d*\.xml|ppt/(slides|notesSlides)/[^/]+\.xml")
# The end of a run's properties, from the one that raises it, and then its text. Word's form comes first.
_RAISED = re.compile(
    rb"""(<w:vertAlign w:val="superscript" ?/>(?:<w:\w+[^<>]*/>)*+</w:rPr><w:t(?: [^<>]*)?>"""
    rb"""| baseline="[1-9]\d*%?"[^<>]*?(?:/>|>(?:<(?!/a:rPr>)[^<>]*>){0,50}+</a:rPr>)<a:t>)"""
    rb"""((?:-|\xe2\x88\x92)?[0-9]+)(?= *<)"""
)


def repacked(data: bytes, parts: re.Pattern[str], change: Callable[[bytes], bytes]) -> bytes:
    """A zipped file with `change` applied to the named parts. It is not copied if that changes nothing."""
    with suppress(*DAMAGE), zipfile.ZipFile(io.BytesIO(data)) as package:
        names = dict.fromkeys(package.namelist())
        if any(change(content := package.read(name)) != content for name in filter(parts.fullmatch, names)):
            buffer = io.BytesIO()
            with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as copy:
                for name in names:
                    content = package.read(name)
                    copy.writestr(name, change(content) if parts.fullmatch(name) else content)
            return buffer.getvalue()
    return data


def with_raised_numbers(data: bytes) -> bytes:
    """A DOCX or PPTX file whose raised numbers are written as such, since its parser would turn 10³ into 103."""

    def written(found: re.Match[bytes]) -> bytes:
        return found[1] + raised(found[2].decode()).encode()

    return repacked(data, _TEXT_PARTS, lambda content: _RAISED.sub(written, content))
