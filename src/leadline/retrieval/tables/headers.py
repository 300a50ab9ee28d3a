"""What a table's header rows say of each column."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from leadline.core.records import Cell
from leadline.core.text.periods import Period, mentions, period_of
from leadline.retrieval.tables.cues import cue, shows
from leadline.retrieval.tables.figures import Unit, figure, has_decimal_comma, unit_in
from leadline.retrieval.tables.labels import Label, label

Tier = tuple[Sequence[Cell], Sequence[str]]
"""A header row's cells, and its text for every column."""


@dataclass(frozen=True, eq=False)
class Column:
    """`tiers` are the headers that stand over it, from the top."""

    tiers: tuple[str, ...]

    @cached_property
    def name(self) -> str:
        return " ".join(dict.fromkeys(self.tiers))

    @cached_property
    def labels(self) -> tuple[Label, ...]:
        return tuple(map(label, self.tiers))

    @cached_property
    def period(self) -> Period:
        """The lowest header that has a year gives it. One that has two, such as "2019 against 2018", leaves none."""
        period = Period()
        for tier in reversed(self.tiers):
            if not period.year and mentions(tier) and not period_of(tier):
                return Period()
            period |= period_of(tier)
        return period

    @cached_property
    def is_change(self) -> bool:
        return shows("change", self.name) or shows("difference", self.name)

    @cached_property
    def unit(self) -> Unit:
        unit = Unit()
        for tier in reversed(self.tiers):
            unit |= unit_in(tier)
        return unit

    @cached_property
    def is_unscaled(self) -> bool:
        """Whether it is of something that a note such as "in millions" does not apply to."""
        return shows("unscaled", cue("dating").sub(" ", self.name) if self.period else self.name)

    @cached_property
    def is_total(self) -> bool:
        return any(each.is_total for each in self.labels)


def is_amount(text: str) -> bool:
    """Whether it is a figure, and no year or note of scale such as "$000"."""
    return bool(figure(text) or has_decimal_comma(text)) and not period_of(text) and text.lstrip("$€£¥") != "000"


def is_header(texts: Sequence[str], opening: bool) -> bool:
    """Whether a row of a table of amounts names columns. Below the `opening` rows, it takes more to show that."""
    stub, names = texts[0], [text for text in texts[1:] if text]
    if (
        not names
        or any(map(is_amount, names))
        or not any(character.isalnum() or character in "$€£%" for character in "".join(names))
    ):
        return False
    dated = all(period_of(name) for name in names)
    if not stub:
        return opening or dated or len(names) > 1
    says_nothing = bool(unit_in(stub).scale) or not label(stub).needed
    return opening and (
        (says_nothing and not period_of(stub).year)
        or (len(names) > 1 and all(not period_of(name).day for name in names) and dated)
    )


def columns(tiers: Sequence[Tier], earlier: Sequence[Column]) -> tuple[tuple[Column, ...], list[str]]:
    """The columns under some header rows, and what those say of them all. One halfway down amends the `earlier`."""
    width = len(tiers[0][1])
    over: list[list[str]] = [[] for _ in range(width)]
    notes = []
    for number, (cells, texts) in enumerate(tiers):
        names = [cell for cell in cells if cell.column]
        lowest = not any(sum(map(bool, below[1:])) > 1 for _, below in tiers[number + 1 :])
        spread = list(texts)
        if any(cell.columns > 1 for cell in cells):
            for cell in cells:
                spread[cell.column : cell.column + cell.columns] = [texts[cell.column]] * cell.columns
        elif len(names) == 1 and width > 2 and _is_of_all(texts[names[0].column], names[0].column == width - 1, lowest):
            notes.append(text := texts[names[0].column])
            spread[1:] = [text if (period_of(text).year and not lowest) or earlier else ""] * (width - 1)
        elif len(names) > 1 and not lowest:
            spread[1:] = _spread(texts[1:], tiers[number + 1][1][1:])
        for own, text in zip(over, spread, strict=False):
            own += [text] * bool(text)
    if earlier and len(tiers) == 1 and len(tiers[0][0]) == 1:
        over = [
            [*(tier for tier in old.tiers if not period_of(tier)), *new] for old, new in zip(earlier, over, strict=True)
        ]
    return tuple(Column(tuple(own)) for own in over), notes


def _is_of_all(text: str, last: bool, lowest: bool) -> bool:
    """Whether a header that is alone in its row speaks of every column, though it stands over one."""
    return bool(unit_in(text).scale) or not (lowest or (last and not period_of(text)))


def _spread(groups: Sequence[str], below: Sequence[str]) -> list[str]:
    """Each group's name over all its columns. A file that lost its spans has the name over the first or the middle."""
    names = [text for text in groups if text]
    first = next((at for at, text in enumerate(below) if text), 0)
    size, rest = divmod(len(groups) - first, len(names))
    if not rest and size and all(any(groups[at : at + size]) for at in range(first, len(groups), size)):
        return [*groups[:first], *(name for name in names for _ in range(size))]
    spread = list(groups)
    for at in range(1, len(spread)):
        spread[at] = spread[at] or spread[at - 1]
    return spread
