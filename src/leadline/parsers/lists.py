"""The markers of list items, and how deeply they are nested where only their distance from the margin tells."""

from collections.abc import Iterable

from leadline.parsers.draft import Part
from leadline.parsers.wrapping import is_item

_ROMAN = ("i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x", "xi", "xii")


def marker(family: str, number: int) -> str:
    """What an item opens with, in a family such as `bullet`, `decimal`, `lower_alpha` or `upper_roman`."""
    if family == "bullet":
        return "-"
    label = str(number)
    if family.endswith("alpha") and 0 < number <= 26:
        label = chr(ord("a") + number - 1)
    elif family.endswith("roman") and 0 < number <= len(_ROMAN):
        label = _ROMAN[number - 1]
    return f"{label.upper() if family.startswith('upper') else label}."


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
