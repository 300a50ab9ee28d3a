"""Choosing a document's title."""

import re
from itertools import takewhile

from leadline.parsers.draft import File, Part
from leadline.parsers.headings import numbering

# What programs write into a file's properties when nobody gave a title.
_PLACEHOLDER = re.compile(
    r"(untitled|unknown|no title|title|document|presentation|powerpoint presentation|word document|slide|sheet|book"
    r"|无标题|未命名|标题|文档|演示文稿|powerpoint 演示文稿|幻灯片|工作簿)( document)?[\s\d-]*"
    r"|about:blank|microsoft (word|powerpoint|excel) - .*"
    r"|.*\.(docx?|pdf|pptx?|xlsx?|rtf|tex|dvi|indd|qxd|txt|html?)|[\W\d_]*|.",
    re.IGNORECASE,
)
_FIRST_SECTION = re.compile(
    r"(table of )?contents|introduction|overview|abstract|summary|preface|background|目\s*录|摘\s*要|前\s*言|引言|概述",
    re.IGNORECASE,
)


def choose_title(parts: list[Part], stated: str | None = None) -> str | None:
    """The heading that opens a document and outranks all others, else the title in its properties, if that is one.

    The heading comes first because properties are inherited from whichever file was saved under a new name.
    """
    headings = [part for part in parts if part.level]
    opening = next((part for part in [part for part in parts[:20] if part.text.strip()][:4] if part.level), None)
    if opening and (numbering(opening.text) or _FIRST_SECTION.fullmatch(opening.text.strip())):
        opening = None
    if opening and all(other.level > opening.level for other in headings[1:]):
        return opening.text
    if stated and not _PLACEHOLDER.fullmatch(stated.strip()):
        return stated
    if opening is None or opening is not parts[0] or 1 not in (opening.level, opening.page):
        return None
    # A cover sets its title in several lines.
    cover = takewhile(
        lambda part: (part.level, part.page) == (opening.level, 1) and not numbering(part.text), parts[:4]
    )
    return " ".join(part.text for part in cover) or opening.text


def from_name(file: File) -> str:
    """A title made of the file's name."""
    name = file.name
    return (name.stem if len(name.suffix) <= 9 and name.suffix[1:2].isalpha() else name.name).replace("_", " ")
