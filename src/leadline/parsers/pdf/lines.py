"""Lines of text with their places and type, of which cells, rows, tables and paragraphs are made."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from leadline.parsers.draft import Grid
from leadline.parsers.wrapping import seam

HYPHEN = "\ufdd0"
"""Stands for a hyphen at the end of a line, until it is known whether the word keeps it."""
STRUCK = "\ufdd1"
"""Holds the place of a character that is struck through, until the lines have been joined."""
FIGURE = re.compile(
    r"[-+−–(<>~≈±]{0,2} ?(?:[A-Z]{0,2}[$€£¥₹])? ?[-−(]? ?\.?\d[\d,.]*(?: ?[%)x×*†‡KMB]| ?bps| ?pts?|[⁰¹²³⁴-⁹])*"
    r"(?: ?\([\w.,%]{1,6}\)| ?± ?[\d.]+%?)*|[$€£¥₹]? ?[-–—−]{1,3} ?%?"
)
"""An amount as tables write it, or the dash that stands for none."""
NOTE_MARK = re.compile(r"(\(\w\),? ?)+|[*†‡]+")
CURRENCY = re.compile(r"[A-Z]{0,2}[$€£¥₹] ?\(?")


SPACE = 0.3
"""In ems. The space of most fonts is narrower."""


class Gap(NamedTuple):
    """A wide space in a line, after this many words. In a tight table it may part two cells."""

    words: int
    left: float
    right: float


class Table(msgspec.Struct):
    """A grid, with the places between its columns and the rows that name them, which may be on an earlier page."""

    grid: Grid
    header: Grid
    borders: list[float]


class Line(msgspec.Struct):
    """Text on one baseline with no wide gap in it, or a cell, row or table made of such. `top` grows down the page."""

    text: str
    left: float
    top: float
    right: float
    bottom: float
    size: float
    bold: bool = False
    italic: bool = False
    aside: bool = False
    """Set for a footnote or a stamp, which is no part of the text around it."""
    gaps: tuple[Gap, ...] = ()
    stack: Sequence["Line"] = ()
    """For a cell of several lines, those lines."""
    cells: Sequence["Line"] = ()
    table: Table | None = None

    @property
    def middle(self) -> float:
        return (self.left + self.right) / 2

    def level_with(self, other: "Line") -> bool:
        """Whether two lines share most of the height of the lower one."""
        shared = min(self.bottom, other.bottom) - max(self.top, other.top)
        return shared > 0.4 * min(self.bottom - self.top, other.bottom - other.top)

    def shares_column(self, other: "Line") -> bool:
        """Whether one line has some of the other straight above or below it."""
        return self.left < other.right and other.left < self.right

    def take_in(self, other: "Line", between: str) -> None:
        """Grow by the text and the place of another line."""
        if len(other.text) > len(self.text):
            self.size = other.size
        if between and other.left - self.right > self.size * SPACE:
            self.gaps += (Gap(self.text.count(" ") + 1, self.right, other.left),)
        self.text += between
        self.gaps += tuple(gap._replace(words=gap.words + self.text.count(" ")) for gap in other.gaps)
        self.text += other.text
        self.left, self.right = min(self.left, other.left), max(self.right, other.right)
        self.top, self.bottom = min(self.top, other.top), max(self.bottom, other.bottom)
        self.bold, self.italic = self.bold and other.bold, self.italic and other.italic

    def is_wide(self, gap: Gap) -> bool:
        """Whether a gap is wider than the line's spaces, even if it is justified or its letters have one width."""
        spaces = [each.right - each.left for each in self.gaps] if len(self.gaps) == self.text.count(" ") else [0]
        letter = (self.right - self.left - sum(spaces)) / max(1, len(self.text.replace(" ", "")))
        width = gap.right - gap.left
        return width > self.size * 0.5 and (width > min(spaces) * 1.5 or (len(spaces) < 3 and width > letter * 1.1))

    def parted(self, parts: Callable[[Gap, str, str], bool]) -> Iterator["Line"]:
        """The line, cut at each gap that `parts` the words before and after it."""
        words = self.text.split(" ")
        start, left = 0, self.left
        kept: list[Gap] = []
        for gap in () if self.stack else self.gaps:
            sides = words[gap.words - 1 : gap.words + 1]
            if start < gap.words < len(words) and all(sides) and parts(gap, *sides):
                text = " ".join(words[start : gap.words])
                yield replace(self, text=text, left=left, right=gap.left, gaps=tuple(kept))
                start, left, kept = gap.words, gap.right, []
            else:
                kept.append(gap._replace(words=gap.words - start))
        yield replace(self, text=" ".join(words[start:]), left=left, gaps=tuple(kept)) if start else self


def joined(lines: Sequence[Line]) -> Line:
    """Lines as one, such as the wrapped lines of a cell."""
    if len(lines) == 1:
        return lines[0]
    whole = replace(lines[0], stack=[each for line in lines for each in line.stack or [line]])
    for line in lines[1:]:
        whole.take_in(line, "" if whole.text.endswith(HYPHEN) else seam(whole.text, line.text))
    return whole
