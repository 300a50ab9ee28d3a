"""The items that a place in a nested list stands under. They are its real headings."""

import re
from bisect import bisect_right

LONGEST_LABEL = 60
"""A longer item is a statement in its own right, and not the name of what follows."""

_LINE = re.compile(r"^( *)((?:[-*•]|\d{1,3}[.)]) )?(.+)", re.MULTILINE)


class Outline:
    """The lists in a range of text, nested by their indentation."""

    def __init__(self, text: str, start: int, end: int) -> None:
        self._starts: list[int] = []
        self._parents: list[str] = []
        if text.find("\n ", start, end) < 0:
            return
        above: list[tuple[int, str]] = []
        for line in _LINE.finditer(text, start, end):
            indent, marker, words = line.groups()
            above = [(depth, label) for depth, label in above if depth < len(indent)]
            parents = " > ".join(label for _, label in above)
            if self._parents or parents:
                self._starts.append(line.start())
                self._parents.append(parents)
            if marker and len(words) <= LONGEST_LABEL:
                above.append((len(indent), words.strip()))

    def __bool__(self) -> bool:
        return bool(self._parents)

    def parents(self, offset: int) -> str:
        index = bisect_right(self._starts, offset)
        return self._parents[index - 1] if index else ""
