"""What is wrong with a flow's file, and where, shown as a compiler would show it."""

from collections.abc import Iterable

from rich.cells import cell_len

from leadline.core.errors import FlowError
from leadline.core.records import Record

SHOWN = 30
"""Faults in one message. Past this many they are nearly always one mistake repeated."""
EXCERPT_CHARS = 100


class Fault(Record, frozen=True, kw_only=True):
    """One mistake. `line` and `column` count from 1, and are None for a flow that came as a dict.

    `path` leads to it through the flow, as in `nodes[1].processor`. `excerpt` is the line with a caret under it.
    `code` names the kind of mistake in a word.
    """

    message: str
    file: str | None = None
    line: int | None = None
    column: int | None = None
    path: str = ""
    excerpt: str = ""
    code: str = ""

    @property
    def place(self) -> str:
        place = ":".join(str(part) for part in (self.file, self.line, self.column) if part is not None)
        return printable(place or self.path or "flow")

    def __str__(self) -> str:
        return f"{self.place}: {printable(self.message)}\n{self.excerpt}".rstrip()


class InvalidFlowError(FlowError):
    """A flow cannot be loaded. `faults` lists every reason, in the order of the file."""

    def __init__(self, faults: Iterable[Fault]) -> None:
        self.faults = tuple(sorted(dict.fromkeys(faults), key=lambda f: (f.file or "", f.line or 0, f.column or 0)))
        super().__init__(self.faults)

    def __str__(self) -> str:
        parts = [str(fault) for fault in self.faults[:SHOWN]]
        if len(self.faults) > 1:
            cut = f", of which these are the first {SHOWN}" if len(self.faults) > SHOWN else ""
            parts.insert(0, f"Found {len(self.faults)} faults{cut}.")
        return "\n\n".join(parts)


def excerpt(line: str, start: int, length: int, number: int | None = None) -> str:
    """A line, cut down if it is long, with carets under `length` characters from `start`."""
    left = max(0, min(start - EXCERPT_CHARS // 2, len(line) - EXCERPT_CHARS))
    right = left + EXCERPT_CHARS
    before = "…" * (left > 0) + printable(line[left:start])
    marked = printable(line[start : min(start + length, right)])
    shown = before + printable(line[start:right]) + "…" * (right < len(line))
    gutter = f"{number or '':>4}"
    return f"{gutter} | {shown}\n{' ' * len(gutter)} | {' ' * cell_len(before)}{'^' * max(1, cell_len(marked))}"


def printable(text: str) -> str:
    """One line that cannot drive a terminal."""
    return "".join(char if char.isprintable() else " " if char.isspace() else "\ufffd" for char in text)
