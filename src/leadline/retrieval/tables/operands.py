"""The cells that a question names: narrowed to its periods, and parted into the things that it lists or compares."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from pathlib import PurePath
from typing import NamedTuple

from leadline.core.text.periods import Period, mentions
from leadline.retrieval.tables.cues import cue, shows
from leadline.retrieval.tables.grid import Grid, Spot
from leadline.retrieval.tables.labels import TOTAL, terms
from leadline.retrieval.tables.request import CHANGES, Phrase, Request, read_request
from leadline.retrieval.tables.respelling import in_its_words, respelt, with_what_is_counted
from leadline.retrieval.tables.selection import Selection, Selector
from leadline.retrieval.tables.solution import AbsentError, DoubtError


class Context(NamedTuple):
    text: str
    """What the document says around a table."""
    other_titles: frozenset[str]
    """The terms by which the question names the heading of another table, such as that of another region or plan."""


class Operands:
    """One question, put to one grid. It keeps an account of what an answer rests on, by which that is judged."""

    def __init__(self, grid: Grid, request: Request, context: Context) -> None:
        reworded = in_its_words(request.question, grid)
        self.is_reworded = reworded != request.question
        if (question := with_what_is_counted(respelt(reworded, grid), grid)) != request.question:
            request = replace(read_request(question), in_percent=request.in_percent)
        self.grid, self.request, self.context = grid, request, context
        self.selector = Selector(grid, request)
        self.filler = self.selector.filler
        if request.phrases and (whole := self.selector.select(terms(request.text))):
            self.request = request.keeping(lambda phrase: not self._is_label(phrase, whole))
        self.terms = terms(self.request.words)
        self.used: list[Selection] = []
        self.explained: set[str] = set()
        """Terms that have done their part without being in a cell's labels."""
        self.gathered = False
        """Whether rows were gathered, so that a word which nothing explains may be a condition that was missed."""
        self.assumed_period = False
        self.bounded = ""
        """The column that the question's bound is on, if that is not the one that is added up."""

    def _is_label(self, phrase: Phrase, whole: Selection) -> bool:
        """Whether words such as "average" are part of what the table calls the cells that fit best."""
        request, text = self.request, self.request.text
        own, asked, compares = set(terms(text[phrase.start : phrase.end])), terms(text), phrase.kind in CHANGES
        if not own or (compares and len(request.phrases) == 1 and len(request.periods) > 1 and shows("from_to", text)):
            return False
        before, after = terms(text[: phrase.start])[-1:], terms(text[phrase.end :])[:1]
        pairs = {pair for term in own for pair in ((*before, term), (term, *after))}
        if phrase.kind == "average" and (*own, *after) in set[tuple[str, ...]](pairwise(terms(self.grid.caption))):
            return True
        for name in (key.label for key in whole.keys):
            if own <= set(name.terms) or (compares and not own.isdisjoint(name.terms)):
                alone = name.needed <= own and not (compares and request.periods)
                in_full = bool(name.needed - own) and name.needed <= set(asked) and max(map(asked.count, own)) == 1
                if alone or in_full or not pairs.isdisjoint(pairwise(name.terms)):
                    return True
        return False

    @property
    def spots(self) -> list[Spot]:
        return list(dict.fromkeys(spot for each in self.used for spot in each.spots))

    # By words

    def select(self, own: Sequence[str], background: Sequence[str] = ()) -> Selection:
        adds = TOTAL in self.terms and self.grid.is_list and bool(self.grid.measures) and not self.request.chooses
        if not (found := self.selector.select(own, background, figures=bool(self.request.kinds) or adds)):
            raise AbsentError
        return found

    @cached_property
    def whole(self) -> Selection:
        return self.select(self.terms)

    def listed(self, words: str | None = None, background: Sequence[str] = (), apart: bool = False) -> list[Selection]:
        """A selection for each thing that the words list. Unless they must be `apart`, parting has to explain more."""
        words, filler = self.request.words if words is None else words, self.filler
        whole = self.select(terms(words), background)
        parts = [own for part in self._parted(words) if set(own := terms(part)) - filler]
        named = [(own, self.select(own, [*terms(words), *background])) for own in parts if len(parts) > 1]
        cells = {frozenset(each.spots): each for own, each in named if each.covered.intersection(own)}
        # Words that the things have in common name the cells of them all.
        found = [each for spots, each in cells.items() if not any(other < spots for other in cells)]
        covered = frozenset[str]().union(*(each.covered for each in found))
        return found if len(found) > 1 and (apart or covered - filler > whole.covered - filler) else [whole]

    def _parted(self, words: str) -> list[str]:
        """Words cut at each joint that is not inside a label, as "and" is in "Research and development"."""
        inside = {pair for each in self.selector.labels if shows("joint", each.text) for pair in pairwise(each.terms)}
        parts, start = [], 0
        for joint in cue("joint").finditer(words):
            if (*terms(words[: joint.start()])[-1:], *terms(words[joint.end() :])[:1]) not in inside:
                parts.append(words[start : joint.start()])
                start = joint.end()
        return [*parts, words[start:]]

    def names_a_measure(self) -> bool:
        """Whether the question names a column of amounts."""
        whole = self.whole
        return whole.has("column") and any(self.grid.is_measure(spot.at) for spot in whole.spots[: self.grid.width])

    def names_the_rows(self) -> bool:
        """Whether the question has a word for the rows themselves: "records", or one from the title or a header."""
        grid, chunk = self.grid, self.grid.chunks[0]
        headers = (column.name for at, column in enumerate(grid.columns) if not grid.is_measure(at))
        general = (each[0] for each in cue("rows").finditer(self.request.text))
        words = " ".join((*general, *headers, chunk.title, PurePath(chunk.source).stem, *chunk.headings[-1:]))
        keys = {term for key in self.whole.keys if key.role == "row" for term in key.label.terms}
        found = set(terms(words)).intersection(self.terms) - keys - self.filler
        self.explained |= found
        return bool(found)

    def is_row(self, words: str) -> bool:
        """Whether words name one row of a list, as "order" does where there is a column of order numbers."""
        own = set(terms(words))
        numbered = (self.grid.columns[at].name for at in self.grid.identifiers)
        return shows("rows", words) or not own.isdisjoint(terms(" ".join(numbered)))

    def name_column(self) -> int:
        """The column that answers "who", or "which" where the question does not say of what."""
        grid = self.grid
        names = [at for at in range(grid.width) if not grid.is_measure(at) and at not in grid.dated] or [0]
        if not shows("who", self.request.question):
            return next((at for at in names if not shows("ordinal", grid.rows[0].texts[at])), names[0])
        people = [at for at in names if shows("person", grid.columns[at].name)]
        if len(people) > 1 or (not people and names[0] in grid.identifiers):
            raise DoubtError
        return (people or names)[0]

    # By period

    def during(self, selection: Selection, first: Period, last: Period | None = None) -> Selection:
        """The cells of a period, or of those from one to another."""
        if not (last or any(first[1:])) and (balances := self._balances(selection, first.year)):
            return selection.only(balances)
        periods = {spot: self.selector.period(spot) for spot in selection.spots}
        held = set(periods.values())
        first, last = (self._as_told(each, held) for each in sorted((first, last or first)))
        if self.grid.is_list and first.month and any(each and not each.month for each in held):
            raise DoubtError  # Those rows may be of that month too.
        fitting = {each for each in held if each.lies_in(first, last)}
        if not fitting:
            raise AbsentError
        self.explained.update(terms(" ".join(self.grid.columns[at].name for at in self.selector.dated)))
        return selection.only(spot for spot, period in periods.items() if period in fitting)

    def _balances(self, selection: Selection, year: int) -> list[Spot]:
        """A roll-forward's balance for a year is the closing one, unless the other is asked for."""
        end = "opening" if shows("opening", self.request.question) else "closing"
        ends = ((spot, spot.row.opens if end == "opening" else spot.row.closes) for spot in selection.spots)
        found = [spot for spot, own in ends if own is not None and (own | spot.column.period).year == year]
        if found:
            said = (each[0] for each in cue(end).finditer(self.request.question))
            self.explained.update(terms(" ".join(("balance", *said))))
        return found

    def _as_told(self, asked: Period, held: set[Period]) -> Period:
        """A question may date a year's column by its last day, and a table may leave its year to the text above it."""
        around = [each.period for each in mentions(" ".join((self.context.text, *self.grid.notes)))]
        if asked.year and not any(each.year for each in held):
            years = {each.year for each in around if each.year}
            several = len({each.year for each in self.request.periods}) > 1
            if several or self.grid.has_years or (years and asked.year not in years):
                raise AbsentError
            self.assumed_period = years != {asked.year}
            asked = asked._replace(year=0)
        # An account's own quarters need not be the calendar's.
        if asked.quarter and not (self.grid.is_list or any(each.quarter for each in held)):
            raise AbsentError
        if asked.month and not any(each.month for each in held):
            months = {each.month for each in around if each.month}
            if asked.month not in months and (months or not asked.day):
                raise AbsentError
            asked = asked._replace(month=0)
        return asked if any(each.day for each in held) and asked.month else asked._replace(day=0)

    def by_period(self, selection: Selection) -> list[Selection]:
        """The cells of each period that the question names, in its order. With none named, all of them."""
        if self.request.is_latest and len(set(map(self.selector.period, selection.spots))) > 1:
            if self.grid.is_list and self.request.kinds:  # The latest day, month or year?
                raise DoubtError
            actual = _preferring(selection.spots, _is_actual)
            latest = max(map(self.selector.period, actual))
            return [selection.only(spot for spot in actual if self.selector.period(spot) == latest)]
        return [self.during(selection, period) for period in dict.fromkeys(self.request.periods)] or [selection]

    def within_periods(self, selection: Selection) -> Selection:
        """The cells of all the question's periods, each of which the table must have."""
        named = self.by_period(selection)
        if self.request.is_range:
            return self.during(selection, *self.request.periods)
        return selection.only(dict.fromkeys(spot for each in named for spot in each.spots))

    # By what a reader would take for granted

    def series(self, selection: Selection) -> Selection:
        """The figures to go through. Those are the totals if each period has one, and otherwise all but the totals."""
        spots = self._plain(selection.spots)
        if 1 < len({self.selector.period(spot) for spot in spots}) == len(totals := _totals(spots)):
            return selection.only(totals)
        spots = _preferring(spots, lambda spot: not spot.row.is_total)
        return selection.only(_preferring(spots, lambda spot: not spot.column.is_total))

    def narrowed(self, selection: Selection) -> Selection:
        """As few cells as can be meant. Where the question names no row or no column, that is the total."""
        first, *others = spots = _totals(self._plain(selection.spots))
        repeated = all(each.text == first.text and each.row.texts[0] == first.row.texts[0] for each in others)
        return selection.only([first] if repeated and not self.grid.is_list and first.row.texts[0] else spots)

    def _plain(self, spots: Sequence[Spot]) -> Sequence[Spot]:
        """Amounts, rather than the notes, changes and percentages beside them."""
        if self.grid.is_list and len({spot.at for spot in spots}) == 1:
            return spots
        spots = _preferring(spots, lambda spot: self.grid.is_measure(spot.at))
        spots = _preferring(spots, lambda spot: bool(spot.column.period.year))
        spots = _preferring(spots, lambda spot: not spot.column.is_change)
        if shows("count", self.request.question):
            spots = _preferring(spots, lambda spot: not self.grid.unit(spot).currency)
        wanted = "percent" in self.terms
        return _preferring(spots, lambda spot: ("%" in spot.text or spot.column.unit.suffix == "%") == wanted)

    def is_named(self, selection: Selection) -> bool:
        """Whether the question says anything of a cell, beyond the period of its column."""
        spot = selection.spots[0]
        dated = bool(self.request.periods) and not spot.column.period
        return bool(selection.keys) or dated or spot.row.is_total or spot.row.is_balance


def _is_actual(spot: Spot) -> bool:
    return not shows("planned", f"{spot.column.name} {spot.row.texts[0]}")


def _totals(spots: Sequence[Spot]) -> Sequence[Spot]:
    spots = _preferring(spots, lambda spot: spot.column.is_total)
    spots = _preferring(spots, lambda spot: spot.row.is_total)
    return _preferring(spots, lambda spot: spot.row.is_total and terms(spot.row.texts[0]) == [TOTAL])


def _preferring(spots: Sequence[Spot], test: Callable[[Spot], bool]) -> Sequence[Spot]:
    return [spot for spot in spots if test(spot)] or spots
