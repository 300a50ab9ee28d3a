"""What the parser of flowing text misses in a `doc` file, and that of slides does not."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

from leadline.core.errors import ReadError
from leadline.parsers.draft import File
from leadline.parsers.office.elements import Node, parts_of, sections, text_of, written
from leadline.parsers.office.flowing import Prepared
from leadline.parsers.office.word_marks import with_stand_ins

_FIELD_CODES = [name.encode(form) for name in ("FORMDROPDOWN", "FORMCHECKBOX") for form in ("ascii", "utf-16-le")]
_MARKS = re.compile(b"|".join([*_FIELD_CODES, rb"\x09\x6a.\x00[\x20-\xff]\xf0"]), re.DOTALL)
"""The signs of a form field, and of the property by which Word gives a symbol's font and code."""


def prepared(file: File) -> Prepared:
    """With its boxes, comments, headers and footers, and how to write each paragraph that has a raised number."""
    data, stand_ins = _with_marks(file) if _MARKS.search(file.data) else (file.data, {})
    try:
        found = sections(data, "doc")
    except ReadError:
        return Prepared(data, stand_ins=stand_ins)
    elements = [element for section in found for element in section.get("elements") or []]
    ways: dict[str, set[str]] = {}
    for runs in _paragraphs(elements):
        ways.setdefault("".join(run["text"] for run in runs), set()).add("".join(map(written, runs)))
    # Two cells can hold 28 and 2⁸, and then there is no telling which is which.
    sure = {plain: forms.pop() for plain, forms in ways.items() if len(forms) == 1 and plain not in forms}
    for run in chain.from_iterable(_paragraphs(found)) if stand_ins else ():
        run["text"] = run["text"].translate(stand_ins)
    extras = [each for each in elements if each.get("type") == "text_box" or each.get("marker") == "comment"]
    lines = [
        (place, text_of(paragraph))
        for section in found
        for place in ("header", "footer")
        for name, value in section.items()
        if name.endswith(place) and isinstance(value, dict)
        for paragraph in value["content"]
    ]
    return Prepared(data, lines, extras=list(parts_of(extras)), rewritten=sure, stand_ins=stand_ins)


def _with_marks(file: File) -> tuple[bytes, dict[int, str]]:
    try:
        return with_stand_ins(file.data, str(sections(file.data, "doc")))
    except Exception:  # Damage shows as any error at all. The text may yet be whole, and its parser will judge.
        file.warnings.append(
            "Ticks, choices and symbols such as − and μ may be missing. Save it as DOCX to have them read."
        )
        return file.data, {}


def _paragraphs(nodes: Any) -> Iterator[list[Node]]:
    """The runs of text of each paragraph, at any depth."""
    children = [
        node for node in (nodes.values() if isinstance(nodes, dict) else nodes) if isinstance(node, dict | list)
    ]
    if runs := [node for node in children if isinstance(node, dict) and node.get("type") == "text"]:
        yield runs
    else:
        for child in children:
            yield from _paragraphs(child)
