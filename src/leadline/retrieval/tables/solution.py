"""What working a question out on a table comes to."""

from collections.abc import Sequence
from dataclasses import dataclass

from leadline.retrieval.tables.grid import Spot

WRITTEN_OUT = 12
"""More figures or names than this are described, and not listed."""


class DoubtError(Exception):
    """The table does not settle which cells are meant, or what is to be done with them."""


class AbsentError(DoubtError):
    """The table has nothing on what is asked, such as a year."""


@dataclass(frozen=True)
class Solution:
    """`spots` are the cells that it rests on, the most telling first. One that was only looked up has no `working`."""

    text: str
    spots: Sequence[Spot]
    working: str | None = None
