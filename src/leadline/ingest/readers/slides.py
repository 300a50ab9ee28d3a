"""PowerPoint: a page for each slide, with its notes. Its library also adds to the reading of old Word files."""

from collections.abc import Iterator
from typing import Any

import office_oxide

from leadline.errors import ReadError
from leadline.ingest.readers.characters import is_whole_number, one_line, raised
from leadline.ingest.readers.draft import Part
from leadline.ingest.readers.tables import table

Node = dict[str, Any]
_RUNNING = {"sldNum", "ftr", "hdr", "dt"}
"""The placeholders for a slide's number, footer, header and date."""


def read(data: bytes, form: Any) -> list[Part]:
    """The parts of a `ppt` or `pptx` deck."""
    parts = []
    for number, slide in enumerate(_sections(data, form), 1):
        found = list(_parts(slide.get("elements") or []))
        # A slide's title heads it, wherever it stands among the shapes.
        found.sort(key=lambda part: not part.level)
        notes = slide.get("speaker_notes") or []
        for part in [*found, *([Part(notes)] if isinstance(notes, str) else _parts(notes))]:
            part.page = number
            parts.append(part)
    return parts


def word_extras(data: bytes) -> tuple[list[Part], dict[str, str]]:
    """Of a `doc` file: the text in its boxes, and how to write each paragraph that has a raised number."""
    try:
        elements = [element for section in _sections(data, "doc") for element in section.get("elements") or []]
    except ReadError:
        return [], {}
    ways: dict[str, set[str]] = {}
    for runs in _paragraphs(elements):
        ways.setdefault("".join(run["text"] for run in runs), set()).add("".join(map(_written, runs)))
    # Two cells can hold 28 and 2⁸, and then there is no telling which is which.
    sure = {plain: written.pop() for plain, written in ways.items() if len(written) == 1 and plain not in written}
    return list(_parts([element for element in elements if element.get("type") == "text_box"])), sure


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


def _written(run: Node) -> str:
    text: str = run["text"]
    return raised(text) if run.get("vertical_align") == "superscript" and is_whole_number(text.strip()) else text


def _sections(data: bytes, form: Any) -> list[Node]:
    try:
        with office_oxide.Document.from_bytes(data, form) as document:
            sections: list[Node] = document.to_ir()["sections"]
    except office_oxide.OfficeOxideError as error:
        raise ReadError(str(error)) from error
    return sections


def _parts(elements: list[Node]) -> Iterator[Part]:
    for element in elements:
        match element.get("type"):
            case _ if element.get("placeholder_role") in _RUNNING:
                pass
            case "heading":
                yield Part(_text(element), level=1)
            case "paragraph":
                yield Part(_text(element))
            case "table":
                yield from table(_grid(element))
            case "list":
                yield from _items(element)
            case "code_block":
                yield Part(element["content"], "code")
            case _ if isinstance(element.get("content"), list):
                yield from _parts(element["content"])


def _items(found: Node, depth: int = 0) -> Iterator[Part]:
    for number, item in enumerate(found.get("items") or [], 1):
        if text := _text(item):
            yield Part(f"{number}. {text}" if found.get("ordered") else f"- {text}", depth=depth, glue="\n")
        yield from _items(item.get("nested") or {}, depth + bool(text))


def _grid(found: Node) -> Iterator[list[str]]:
    hanging: dict[int, tuple[int, str]] = {}
    for number, row in enumerate(found.get("rows") or []):
        cells: list[str] = []
        for cell in row.get("cells") or []:
            while (above := hanging.get(len(cells))) and above[0] > number:
                cells.append(above[1])
            hanging[len(cells)] = number + cell.get("row_span", 1), _text(cell)
            cells += [_text(cell), *[""] * min(cell.get("col_span", 1) - 1, 50)]
        yield cells


def _text(node: Node) -> str:
    def pieces(node: Node) -> Iterator[str]:
        if node.get("type") == "text":
            yield "" if node.get("strikethrough") else _written(node)
            return
        for inner in node.get("content") or node.get("items") or []:
            yield from pieces(inner)
        yield " "

    return one_line("".join(pieces(node)))
