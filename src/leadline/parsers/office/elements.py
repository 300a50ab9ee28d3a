"""The tree of elements that the parser of slides gives, as parts."""

from collections.abc import Iterator
from typing import Any

import office_oxide

from leadline.core.errors import ReadError
from leadline.parsers.asides import comment
from leadline.parsers.characters import one_line, raised
from leadline.parsers.draft import Grid, Part, Slot
from leadline.parsers.grids import spread
from leadline.parsers.symbols import in_font, in_unknown_font
from leadline.parsers.tables import WIDEST_SPAN, table

Node = dict[str, Any]
_RUNNING = {"sldNum", "ftr", "hdr", "dt"}
"""The placeholders for a slide's number, footer, header and date."""


def sections(data: bytes, form: Any) -> list[Node]:
    """The slides of a deck, or the sections of a Word file."""
    try:
        with office_oxide.Document.from_bytes(data, form) as document:
            found: list[Node] = document.to_ir()["sections"]
    except office_oxide.OfficeOxideError as error:
        raise ReadError(str(error)) from error
    return found


def parts_of(elements: list[Node]) -> Iterator[Part]:
    """The parts of some elements, at any depth."""
    for element in elements:
        match element.get("type"):
            case _ if element.get("placeholder_role") in _RUNNING:
                pass
            case "heading":
                yield Part(text_of(element), level=1)
            case "paragraph":
                yield Part(text_of(element))
            case "table":
                yield from table(_grid(element))
            case "list":
                yield from _items(element)
            case "endnote" if "author" in element:
                yield Part(comment(text_of(element), element["author"]))
            case "code_block":
                yield Part(element["content"], "code")
            case _ if isinstance(element.get("content"), list):
                yield from parts_of(element["content"])


def _items(found: Node, depth: int = 0) -> Iterator[Part]:
    for number, item in enumerate(found.get("items") or [], 1):
        if text := text_of(item):
            yield Part(f"{number}. {text}" if found.get("ordered") else f"- {text}", depth=depth, glue="\n")
        yield from _items(item.get("nested") or {}, depth + bool(text))


def _grid(found: Node) -> Grid:
    def slot(cell: Node) -> Slot:
        return Slot(text_of(cell), cell.get("row_span") or 1, min(cell.get("col_span") or 1, WIDEST_SPAN))

    return spread(map(slot, row.get("cells") or []) for row in found.get("rows") or [])


def text_of(node: Node) -> str:
    """An element's text on one line, without what is struck through."""

    def pieces(node: Node) -> Iterator[str]:
        if node.get("type") == "text":
            yield "" if node.get("strikethrough") else written(node)
            return
        for inner in node.get("content") or node.get("items") or []:
            yield from pieces(inner)
        yield " "

    return one_line("".join(pieces(node)))


def written(run: Node) -> str:
    """The text of a run, with its symbols and a raised number written as such."""
    text = in_unknown_font(in_font(run["text"], run.get("font_name")))
    return raised(text) if run.get("vertical_align") == "superscript" else text
