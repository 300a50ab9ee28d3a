"""A text as paragraphs and list items, each under the item or the paragraph that introduces it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from leadline.core.text.sentences import sentence_spans

MARKER = (
    r"(?:[-*+•·▪◦●■▶►]|\d{1,3}(?:\.\d{1,2})*\.|(?:[a-z]|[ivx]{2,4})\.|\(?(?:\d{1,3}|[a-z]|[ivx]{2,4})\))[ \t]+"
    r"|[\d一二三四五六七八九十]{1,3}、|[（(][\d一二三四五六七八九十]{1,3}[)）]"
)
"""What a list's item opens with."""

_LINE = re.compile(rf"(?m)^(?P<indent>[ \t>]*)(?P<marker>{MARKER})?(?P<words>\S(?:.*\S)?)")
_CAPITAL = re.compile(r"[A-Z]\.[ \t]+(?=\S)")
_COUNTER = re.compile(r"\d+|[a-z]+|[A-Z]|[一二三四五六七八九十]+")
_LONGEST_LABEL = 60
"""A longer item is a statement in its own right, and not the name of what follows."""
_LONGEST_LEAD_IN = 240
_LOST_ITEMS = 2
"""In wrapped text, an item may have been taken for more of the one before it."""


@dataclass(eq=False)
class Paragraph:
    """`words` follow the `marker`, which only a list's item has, and begin at `start`."""

    start: int
    words: str
    indent: int
    marker: str
    parent: "Paragraph | None" = None

    @property
    def end(self) -> int:
        return self.start + len(self.words)

    @property
    def above(self) -> list["Paragraph"]:
        """Its parents, the outermost first."""
        found, parent = [], self.parent
        while parent:
            found.append(parent)
            parent = parent.parent
        return found[::-1]

    @property
    def is_label(self) -> bool:
        return bool(self.marker) and len(self.words) <= _LONGEST_LABEL


def paragraphs(text: str, start: int = 0, end: int | None = None) -> Iterator[Paragraph]:
    """Each line of a range, except that an item goes on into lines that are indented or in mid-sentence."""
    open_: list[Paragraph] = []
    for line in _LINE.finditer(text, start, len(text) if end is None else end):
        found = Paragraph(line.start("words"), line["words"], len(line["indent"].expandtabs(4)), line["marker"] or "")
        if open_:
            found = _lettered(found, open_)
            last = open_[-1]
            goes_on = found.indent > last.indent or found.words[0].islower()
            if last.marker and not found.marker and goes_on and line.start() == last.end + 1:
                last.words = text[last.start : found.end]
                continue
            yield last
        del open_[_depth(open_, found) :]
        found.parent = open_[-1] if open_ else None
        open_.append(found)
    yield from open_[-1:]


def lead_in(words: str) -> str:
    """The end of a paragraph, as the introduction to what follows it: all of a short one, or else its last sentence."""
    tail = words[-2 * _LONGEST_LEAD_IN :]
    return words if len(words) <= _LONGEST_LEAD_IN else tail[sentence_spans(tail)[-1][0] :]


def _lettered(found: Paragraph, open_: list[Paragraph]) -> Paragraph:
    """A capital and a stop is a marker only in its place in a list. Elsewhere it is someone's initial."""
    if found.marker or not (capital := _CAPITAL.match(found.words)):
        return found
    opens_a_list = found.words[0] == "A" and open_[-1].words.endswith(":")
    letters = (each.marker[0] for each in open_ if _style(each) == "A.")
    if opens_a_list or any(0 < ord(found.words[0]) - ord(letter) <= _LOST_ITEMS + 1 for letter in letters):
        return Paragraph(found.start + capital.end(), found.words[capital.end() :], found.indent, capital[0])
    return found


def _depth(open_: list[Paragraph], found: Paragraph) -> int:
    """How many of the open paragraphs a new one stands under."""
    for depth, each in enumerate(open_):
        if found.marker and (each.indent, _style(each)) == (found.indent, _style(found)):
            return depth
    return next((depth + 1 for depth in reversed(range(len(open_))) if _holds(open_[depth], found)), 0)


def _holds(parent: Paragraph, found: Paragraph) -> bool:
    if found.indent != parent.indent or not found.marker:
        return found.indent > parent.indent and bool(parent.marker or found.marker)
    # Many formats lose a list's indentation.
    opens_a_list = _COUNTER.findall(found.marker) in ([], ["1"], ["a"], ["i"], ["一"])
    return parent.words.endswith((":", "：")) or (not parent.marker and opens_a_list)


def _style(item: Paragraph) -> str:
    return _COUNTER.sub(
        lambda found: "1" if found[0].isdigit() else "A" if found[0].isupper() else "a", item.marker.strip()
    )
