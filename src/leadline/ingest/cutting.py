"""Cutting a stretch of text into even pieces that fit a budget of tokens, at the strongest boundaries that will do."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from leadline.core.text.outline import MARKER
from leadline.core.text.sentences import sentence_spans

CHARS_PER_TOKEN = 10
"""Text is charged a token for this many characters at least (English runs to about 5). A tokeniser counts a
megabyte without a space as one unknown word, and the floor also saves counting what plainly cannot fit."""

_SENTENCE_WINDOW = 4000
"""Sentences are found this many characters at a time, so that the cost is linear however long a line is."""

_STOP = r"[.!?…。！？][\"'”’」』)）\]*_]{0,3}(?:\[\d{1,3}\]){0,5}"
_ENDS_IN_STOP = re.compile(rf"{_STOP}\Z")

Boundaries = Callable[[str, int, int], Iterable[int]]
"""The offsets, in order, at which `text[start:end]` may be cut."""


class Piece(NamedTuple):
    start: int
    end: int
    tokens: int


def _after(pattern: str) -> Boundaries:
    matches = re.compile(pattern).finditer
    return lambda text, start, end: (match.end() for match in matches(text, start, end))


def sentences(text: str, start: int, end: int) -> Iterator[int]:
    """Where sentences end. The end of a line that was wrapped in the middle of one does not count."""
    while start < end:
        limit = min(end, start + _SENTENCE_WINDOW)
        window = text[start:limit]
        stops = [
            start + stop
            for _, stop in sentence_spans(window)[:-1]
            if _ENDS_IN_STOP.search(window, max(0, stop - 30), stop)
        ]
        yield from stops
        start = stops[-1] if stops and limit < end else limit


_ITEM = rf"[ \t]*(?:{MARKER})"
# A list is cut neither from what introduces it nor inside an item, unless it must be.
whole_lists = _after(rf"\n(?:[ \t]*\n)++(?!{_ITEM})")
items = _after(rf"(?m)^{_ITEM}.*(?:\n[ \t]+(?!{_ITEM}).*)*+(?<![:：])\n")
paragraphs = _after(r"\n[ \t]*\n")
lines = _after(r"\n")
finished_lines = _after(rf"{_STOP}[ \t]{{0,3}}\n")
clauses = _after(r"[;:,](?=\s)|[；：，]")
words = _after(r"[\s、]+")

PROSE = (whole_lists, items, paragraphs, finished_lines, sentences, lines, clauses, words)
CODE = (paragraphs, lines, words)


def trim(text: str, start: int, end: int) -> tuple[int, int]:
    """The range without the space around it."""
    while start < end and text[start].isspace():
        start += 1
    while start < end and text[end - 1].isspace():
        end -= 1
    return start, end


def parts(text: str, start: int, end: int, boundaries: Boundaries) -> Iterator[tuple[int, int]]:
    """The ranges between boundaries, trimmed, without the blank ones."""
    for stop in (*boundaries(text, start, end), end):
        first, last = trim(text, start, stop)
        if first < last:
            yield first, last
        start = stop


class Cutter:
    """Cuts ranges of one text to one budget."""

    def __init__(self, text: str, count_tokens: Callable[[str], int], budget: int) -> None:
        self.text = text
        self.count_tokens = count_tokens
        self.budget = budget

    def measure(self, start: int, end: int) -> Piece:
        floor = -(-(end - start) // CHARS_PER_TOKEN)
        tokens = floor if floor > self.budget else max(floor, self.count_tokens(self.text[start:end]))
        return Piece(start, end, tokens)

    def cut(self, start: int, end: int, levels: Sequence[Boundaries]) -> list[Piece]:
        """Pieces that cover a trimmed range. A weaker kind of boundary is used only inside a part that is too long."""
        whole = self.measure(start, end)
        if whole.tokens <= self.budget or end - start == 1:
            return [whole]
        for depth, boundaries in enumerate(levels, 1):
            ranges = list(parts(self.text, start, end, boundaries))
            if len(ranges) > 1:
                return self.pack([piece for part in ranges for piece in self.cut(*part, levels[depth:])])
        middle = (start + end) // 2
        return self.cut(start, middle, ()) + self.cut(middle, end, ())

    def pack(self, pieces: Sequence[Piece]) -> list[Piece]:
        """Join neighbours into as few pieces as fit, evenly, so that the last is not a scrap with no context."""
        fewest = len(self._fill(pieces, self.budget))
        size = bisect_left(range(self.budget), True, key=lambda size: len(self._fill(pieces, size)) <= fewest)
        return self._fill(pieces, size)

    @staticmethod
    def _fill(pieces: Sequence[Piece], size: int) -> list[Piece]:
        filled = []
        start, end, tokens = pieces[0]
        for piece in pieces[1:]:
            gap = piece.start - end
            joined = tokens + piece.tokens + (1 + gap // CHARS_PER_TOKEN if gap > 1 else 0)
            if joined <= size:
                end, tokens = piece.end, joined
            else:
                filled.append(Piece(start, end, tokens))
                start, end, tokens = piece
        return [*filled, Piece(start, end, tokens)]
