"""Finding the cells whose labels fit some words best. All that fit equally are found, so a filter is a tie."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from pathlib import PurePath
from typing import Literal, NamedTuple

from leadline.core.records import Hit
from leadline.core.text.editions import version_words, versions
from leadline.core.text.periods import Period
from leadline.core.text.words import fold, spelling
from leadline.retrieval.tables.grid import Grid, Row, Spot
from leadline.retrieval.tables.headers import Column, is_amount
from leadline.retrieval.tables.labels import TOTAL, Label, label, terms, weight
from leadline.retrieval.tables.request import Request

# A term that a label shares with the words counts 1. These were set on half of the benchmark's tables.
_MISSING = 0.9
"""What a label loses if the question has none of its other terms."""
_IN_ORDER = 0.15
_NET = 0.2
"""What "Receivables, net" loses to "Receivables", unless the question says "net"."""
_SECTION = 0.8
_BACKGROUND = 0.3
_FILLER = 0.25
_FEW_TEXTS = 500
TAKEN_AS_READ = frozenset(terms("total count number amount expense"))
"""A question that leaves these out of a label still means the same."""
_INCOME = frozenset(terms("income revenue gain received"))

Role = Literal["row", "section", "column"]


class _Group(NamedTuple):
    """What some rows have in common, as far as a question can tell."""

    columns: tuple[Column, ...]
    sections: tuple[str, ...]
    is_unnamed_total: bool
    is_movement: bool
    texts: tuple[str, ...]


class Key(NamedTuple):
    """A label of a cell. `at` is the column that it is written in, for one in the cell's row."""

    label: Label
    role: Role
    at: int = -1


@dataclass(frozen=True)
class Fit:
    """How well a cell's labels fit. `missing` is the largest share of one that the question leaves out."""

    score: float = 0.0
    keys: tuple[Key, ...] = ()
    covered: frozenset[str] = frozenset()
    missing: float = 0.0


@dataclass(frozen=True)
class Selection:
    """`margin` is the lead in score over the next best cells."""

    spots: Sequence[Spot]
    fits: Sequence[Fit]
    margin: float

    @property
    def covered(self) -> frozenset[str]:
        return frozenset.intersection(*(fit.covered for fit in self.fits))

    @property
    def keys(self) -> list[Key]:
        return list(dict.fromkeys(key for fit in self.fits for key in fit.keys))

    @property
    def score(self) -> float:
        return self.fits[0].score

    def has(self, role: Role) -> bool:
        return any(key.role == role for key in self.keys)

    def only(self, spots: Iterable[Spot]) -> "Selection":
        return replace(self, spots=list(spots))


def subject(request: Request, chunk: Hit) -> set[str]:
    """The question's names for the document itself, such as the company whose report it is."""
    file = PurePath(chunk.source)
    own, codes = "".join(spelling(f"{file.stem} {chunk.title}")), re.findall(r"\b\d+[A-Z]+\b", request.text)  # As "3M".
    names = [name for name in (*request.names, *codes) if "".join(spelling(name)) in own]
    names += [file.name] * (fold(file.name) in fold(request.question))
    names += version_words(request.text) * bool(versions(request.text) & versions(f"{file.stem} {chunk.title}"))
    return set(terms(" ".join(names)))


def _is_said(name: Label, asked: set[str]) -> bool:
    """A question on "interest" may mean the interest expense, but one on "interest income" does not."""
    return name.needed <= asked | TAKEN_AS_READ and (name.needed <= asked or _INCOME.isdisjoint(asked - name.needed))


def _uses(term: str, fit: Fit) -> int:
    return sum(term in key.label.terms for key in fit.keys)


class Selector:
    """A grid, with its rows grouped by those of their labels that share a term with a question."""

    def __init__(self, grid: Grid, request: Request) -> None:
        self.grid = grid
        self._asked = asked = frozenset(terms(f"{request.text} {request.words}"))
        names = (label(column.name).needed for column in grid.columns if grid.is_list)
        self.filler = request.filler.difference(*(name for name in names if name <= set(terms(request.text))))
        """Terms that count for little. "Amount" is not one where a list has a column of that name."""
        self.filler |= subject(request, grid.chunks[0])
        keys = [self._keys(at, asked) for at in range(grid.width)]
        touched = [(at, own) for at, own in enumerate(keys) if own]
        self._groups = defaultdict[_Group, list[Row]](list)
        for row in grid.rows:
            texts = tuple(row.texts[at] if row.texts[at] in own else "" for at, own in touched)
            is_unnamed_total = row.is_total and not row.texts[0]
            self._groups[_Group(row.columns, row.sections, is_unnamed_total, row.is_movement, texts)].append(row)
        self._row_keys = {
            group: [
                *(own[text] for (_, own), text in zip(touched, group.texts, strict=True) if text),
                *([Key(label(TOTAL), "row", 0)] if group.is_unnamed_total else ()),
                *(Key(label(title), "section") for title in group.sections),
            ]
            for group in self._groups
        }

    def _keys(self, at: int, asked: frozenset[str]) -> dict[str, Key]:
        texts = {row.texts[at] for row in self.grid.rows}
        if len(texts) > _FEW_TEXTS:  # Stemming them all would be slow. A stem keeps the start of its word.
            starts = re.compile("|".join(re.escape(term[: max(len(term) - 2, 3)]) for term in asked) or "$^")
            texts = {text for text in texts if starts.search(fold(text).replace(",", ""))}
        labels = (label(text) for text in texts)
        found = (each for each in labels if not asked.isdisjoint(each.terms))
        return {
            each.text: Key(each, "row", at)
            for each in found
            if not is_amount(each.text) or asked >= each.needed - {"percent"} > set()
        }

    @cached_property
    def labels(self) -> list[Label]:
        """All that share a term with the question."""
        named = {each for columns, *_ in self._groups for column in columns for each in column.labels}
        named |= {key.label for keys in self._row_keys.values() for key in keys}
        return [each for each in named if not self._asked.isdisjoint(each.terms)]

    def select(
        self, own: Sequence[str], background: Iterable[str] = (), figures: bool = False, role: Role | None = None
    ) -> Selection | None:
        """The cells that `own` terms name. `background` terms settle what those leave open."""
        others = frozenset(background) - set(own)
        scored: defaultdict[float, list[tuple[Fit, list[Row], int]]] = defaultdict(list)
        for group, rows in self._groups.items():
            for at, column in enumerate(group.columns):
                if (figures and not self.grid.is_measure(at)) or not any(row.texts[at] for row in rows):
                    continue
                keys = [
                    *(Key(each, "column") for each in column.labels),
                    *(key for key in self._row_keys[group] if self._names(key, at)),
                ]
                keys = [key for key in keys if role in (None, key.role)]
                fit = self._fit(keys, group.columns, own, others)
                # What is asked of a roll-forward is its balance, unless a movement is named.
                if not group.is_movement or any(key.role == "row" for key in fit.keys):
                    scored[round(fit.score, 6)].append((fit, rows, at))
        if not scored:
            return None
        best, second, *_ = *sorted(scored, reverse=True), 0.0
        spots = [Spot(row, at) for _, rows, at in scored[best] for row in rows if row.texts[at]]
        spots.sort(key=lambda spot: (spot.row.cells[0].start, spot.at))
        return Selection(spots, list(dict.fromkeys(fit for fit, _, _ in scored[best])), best - second)

    def _names(self, key: Key, at: int) -> bool:
        return key.at != at and (key.role != "row" or key.at // self.grid.panel == at // self.grid.panel)

    def _fit(self, keys: list[Key], columns: Sequence[Column], own: Sequence[str], others: frozenset[str]) -> Fit:
        """Each term counts once, for the label that it does most for. A label that adds none does not count."""
        fit, pairs = Fit(), set(pairwise(own))
        keys = [key for key in keys if not self._asked.isdisjoint(key.label.terms)]
        while keys:
            # "The exercise price of options exercised" has that term for a column and again for a row.
            left = {term for term in own if term not in fit.covered or own.count(term) > _uses(term, fit) > 0}
            gain, missing, shared, key = max(
                ((*self._gain(key, left, others - fit.covered, pairs, {*own, *others}), key) for key in keys),
                key=lambda each: each[0],
            )
            if gain <= 0:
                break
            # "Order 17" names the column that the 17 stands in.
            header = columns[key.at].labels if key.role == "row" else ()
            heading = (left - shared).intersection(term for each in header for term in each.terms)
            harmless = key.role == "section" or _is_said(key.label, {*own, *others})
            missing = max(fit.missing, 0.0 if harmless else missing)
            score = fit.score + gain + _BACKGROUND * len(heading)
            fit = Fit(score, (*fit.keys, key), fit.covered | shared | heading, missing)
            keys.remove(key)
        return fit

    def _gain(
        self, key: Key, own: set[str], others: frozenset[str], pairs: set[tuple[str, str]], said: set[str]
    ) -> tuple[float, float, set[str]]:
        """What a label adds to the score, the share of it that is not said, and the terms that it accounts for."""
        held, needed = set(key.label.terms), key.label.needed
        shared = held & own or held & others
        if shared <= self.filler and not needed <= said:
            return 0.0, 0.0, set()
        worth = sum(
            weight(term) * (_FILLER if term in self.filler else 1) * (1 if term in needed else _SECTION)
            for term in shared
        )
        missing = len(needed - said) / len(needed) if needed else 0.0
        borrowed = len(needed & others) / len(needed) if needed and held & own else 0.0
        gain = (
            worth
            - min(worth, 1) * _MISSING * (missing + borrowed / 4)
            - _NET * ("net" in held - needed - said)
            + _IN_ORDER * len(pairs.intersection(pairwise(key.label.terms)))
        )
        gain *= (_SECTION if key.role == "section" else 1) * (1 if held & own else _BACKGROUND)
        return gain, missing, shared | (held & others)

    @cached_property
    def dated(self) -> dict[int, dict[str, Period]]:
        """The columns that date the rows. Of rivals, such as the days of order and of delivery, one must be named."""
        dated, columns = self.grid.dated, self.grid.columns
        parts = [
            {n for period in periods.values() for n, part in enumerate(period) if part} for periods in dated.values()
        ]
        if sum(map(len, parts)) == len(set[int]().union(*parts)):
            return dated
        named = {at: len(self._asked.intersection(terms(columns[at].name))) for at in dated}
        best = [at for at in dated if named[at] == max(named.values())]
        return {best[0]: dated[best[0]]} if len(best) == 1 else {}

    def period(self, spot: Spot) -> Period:
        period = spot.column.period | spot.row.period
        for at, periods in self.dated.items():
            period = period | periods[spot.row.texts[at]] if period else periods[spot.row.texts[at]]
        return period
