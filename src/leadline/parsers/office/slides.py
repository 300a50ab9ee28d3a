"""PowerPoint: a page for each slide, with its notes."""

import re
import zlib
from contextlib import suppress

from leadline.parsers.asides import running
from leadline.parsers.draft import Part
from leadline.parsers.office.elements import parts_of, sections, text_of

_NEWER_SHAPE = re.compile(rb"drs/shapexml\.xml(?!PK)")
_STRUCK_RUN = re.compile(rb'<a:rPr [^<>]*strike="(sng|dbl)Strike"')
_LONGEST_SHAPE = 2**18


def read(data: bytes, form: str) -> list[Part]:
    """The parts of a `ppt` or `pptx` deck."""
    parts = []
    footers: list[tuple[str, str]] = []
    for number, slide in enumerate(sections(data, form), 1):
        found = list(parts_of(slide.get("elements") or []))
        # A slide's title heads it, wherever it stands among the shapes.
        found.sort(key=lambda part: not part.level)
        footers += (
            ("footer", text_of(each)) for each in slide.get("elements") or [] if each.get("placeholder_role") == "ftr"
        )
        notes = slide.get("speaker_notes") or []
        for part in [*found, *([Part(notes)] if isinstance(notes, str) else parts_of(notes))]:
            part.page = number
            parts.append(part)
    return parts + running(footers, parts[-1:])


def has_struck_text(ppt: bytes) -> bool:
    """PPT cannot strike text. PowerPoint keeps that in a zipped copy of the shape, which lacks the words."""
    for found in _NEWER_SHAPE.finditer(ppt):
        with suppress(zlib.error):
            packed = memoryview(ppt)[found.end() : found.end() + _LONGEST_SHAPE]
            if _STRUCK_RUN.search(zlib.decompressobj(-zlib.MAX_WBITS).decompress(packed, _LONGEST_SHAPE)):
                return True
    return False
