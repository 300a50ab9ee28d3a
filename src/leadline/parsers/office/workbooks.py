"""What Excel's three formats share: fonts that change what a cell says, notes, and the headers of printed pages."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from string import ascii_uppercase
from typing import NamedTuple

from leadline.parsers.asides import comment, warn_of_struck_text
from leadline.parsers.characters import raised
from leadline.parsers.draft import File
from leadline.parsers.symbols import in_font

_PRINT_CODE = re.compile(r'(?<!&)&("[^"]*"|K\w{6}|\d+|[A-Z]|(?=&))')
_THREAD = re.compile(r"\A\[Threaded comment\].*?Comment:", re.DOTALL)
"""Excel repeats each thread of comments as a note, after a notice for its older versions."""


class Font(NamedTuple):
    name: str = ""
    struck: bool = False
    raised: bool = False

    @property
    def alters(self) -> bool:
        """Whether text in it can say something other than its characters do."""
        return self.struck or self.raised or in_font("m", self.name) != "m"


def shown(runs: Iterable[tuple[str, Font]], file: File) -> str:
    """Runs of text as their fonts draw them, without those that are struck through."""
    pieces = []
    for text, font in runs:
        if not font.struck:
            drawn = in_font(text, font.name)
            pieces.append(raised(drawn) if font.raised else drawn)
        elif text.strip():
            warn_of_struck_text(file)
    return "".join(pieces)


def runs_of(text: str, font: Font, changes: Sequence[tuple[int, Font]]) -> list[tuple[str, Font]]:
    """A cell's text, cut where it changes from the cell's font to another. Excel counts in units of UTF-16."""
    units = text.encode("utf-16-le", "surrogatepass")
    return [
        (units[start * 2 : end * 2].decode("utf-16-le", "ignore"), each)
        for (start, each), (end, _) in pairwise([(0, font), *changes, (len(units), font)])
    ]


def cell_name(row: int, column: int) -> str:
    """Such as B3, from indexes that start at 0."""
    more, last = divmod(column, len(ascii_uppercase))
    return f"{cell_name(0, more - 1)[:-1] if more else ''}{ascii_uppercase[last]}{row + 1}"


def note(text: str, author: str, cell: str, label: str) -> str:
    """A note, with its cell and the `label` of that cell's row."""
    return comment(
        _THREAD.sub("", text), "" if author.startswith("tc=") else author, f"{cell} ({label})" if label else cell
    )


def printed(line: str) -> str:
    """A page's header or footer without its codes, and with a tab before its left, middle and right part."""
    return _PRINT_CODE.sub(lambda code: "\t" * (code[1] in ("L", "C", "R")), line)


def warn_of_hidden_sheets(file: File, count: int) -> None:
    if count:
        file.warn(
            f"It has hidden sheets ({count}), which were left out. Unhide them to have them read.", "hidden_cells"
        )
