"""How deeply list items are nested, where only their distance from the margin tells."""

from collections.abc import Iterable

from leadline.ingest.readers.draft import Part
from leadline.ingest.readers.wrapping import is_item


def nest(placed: Iterable[tuple[Part, float]], step: float, leap: float) -> None:
    """Set the depth of each item from its left edge. A level is `step` further in; a `leap` is a new column."""
    edges: list[float] = []
    for part, left in placed:
        if part.kind != "prose" or not is_item(part.text):
            edges = []
            continue
        if edges and left - edges[-1] > leap:
            edges = []
        while edges and left - edges[-1] < step:
            edges.pop()
        part.depth = len(edges)
        edges.append(left)
