"""What the parser of flowing text misses in a `doc` file, and that of slides does not."""

from collections.abc import Iterator
from typing import Any

from leadline.core.errors import ReadError
from leadline.parsers.draft import Part
from leadline.parsers.elements import Node, parts_of, sections, written


def word_extras(data: bytes) -> tuple[list[Part], dict[str, str]]:
    """The text in its boxes, and how to write each paragraph that has a raised number."""
    try:
        elements = [element for section in sections(data, "doc") for element in section.get("elements") or []]
    except ReadError:
        return [], {}
    ways: dict[str, set[str]] = {}
    for runs in _paragraphs(elements):
        ways.setdefault("".join(run["text"] for run in runs), set()).add("".join(map(written, runs)))
    # Two cells can hold 28 and 2⁸, and then there is no telling which is which.
    sure = {plain: forms.pop() for plain, forms in ways.items() if len(forms) == 1 and plain not in forms}
    return list(parts_of([element for element in elements if element.get("type") == "text_box"])), sure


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
