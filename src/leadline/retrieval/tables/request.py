"""What a question asks of a table: the operation, the periods, a bound on the figures, and the words that are left."""

import operator
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from itertools import pairwise

from leadline.core.text.language import language
from leadline.core.text.names import searchable_names
from leadline.core.text.periods import Period, mentions, undated
from leadline.core.text.words import normalize
from leadline.retrieval.tables.cues import LISTS, cue, shows
from leadline.retrieval.tables.figures import FIGURE, Figure, figure
from leadline.retrieval.tables.labels import terms

CHANGES = frozenset({"growth", "difference", "change"})
_OPERATIONS = ("growth", "difference", "change", "ratio", "share", "average", "median", "sum", "largest", "smallest")
"""Where the words of two overlap, the earlier is meant."""
_COMPARISONS: dict[str, tuple[str, Callable[[Decimal, Decimal], bool]]] = {
    "at_least": ("≥", operator.ge),
    "at_most": ("≤", operator.le),
    "above": (">", operator.gt),
    "below": ("<", operator.lt),
}
_THROUGH = re.compile(r"\s*(?:[-–—~到至]|to|through|until)\s*(?:fiscal\s*)?(?:year\s*)?", re.IGNORECASE)
_OPEN_ENDED = re.compile(r"\b(?:before|after|since|until|prior to) (?:fiscal )?$", re.IGNORECASE)
_TIMES = re.compile(r" ?(?:times|次)(?=\W*$| (?:in|during)\b)")
"""Ends "more than 6 times", and not "more than 6 times the average"."""
_HAN_OPEN_ENDED = re.compile("[以之]?[前后]|以来")


@dataclass(frozen=True)
class Phrase:
    """Words of the question that may ask for an operation, or be part of a label such as "Average price"."""

    kind: str
    start: int
    end: int


@dataclass(frozen=True)
class Bound:
    sign: str
    holds: Callable[[Decimal, Decimal], bool]
    limit: Figure

    def __str__(self) -> str:
        return f"{self.sign} {self.limit}"


@dataclass(frozen=True)
class Request:
    """`text` is the question with blanks for its periods. If `is_range`, those between them are meant as well."""

    question: str
    text: str
    periods: tuple[Period, ...]
    is_range: bool
    phrases: tuple[Phrase, ...]
    bound: Bound | None
    in_percent: bool

    @cached_property
    def kinds(self) -> frozenset[str]:
        return frozenset(each.kind for each in self.phrases)

    @cached_property
    def words(self) -> str:
        """`text` with blanks for the phrases too, and with the columns that it implies."""
        text = self.text
        for each in self.phrases:
            text = _blanked(text, each.start, each.end)
        return " ".join((text, *self._implied))

    @cached_property
    def _implied(self) -> list[str]:
        return [name for name, pattern in LISTS["implied"].items() if re.search(pattern, self.text, re.IGNORECASE)]

    @cached_property
    def filler(self) -> frozenset[str]:
        names = ("filler", "count", "time", "per_period", "latest")
        found = (each[0] for name in names for each in cue(name).finditer(self.text))
        return frozenset(terms(" ".join((*found, *self._implied))))

    @cached_property
    def names(self) -> list[str]:
        return searchable_names(self.text)

    @cached_property
    def time_unit(self) -> str:
        """What "which year" or "how many months" asks for."""
        return _unit(cue("time").search(self.question))

    @cached_property
    def chooses(self) -> bool:
        """Whether it asks which or how many, rather than how much."""
        return bool(self.time_unit) or shows("which", self.question) or shows("count", self.question)

    @cached_property
    def per(self) -> str:
        """The period that an average is for, as in "average monthly sales"."""
        return _unit(cue("per_period").search(self.question))

    @cached_property
    def is_latest(self) -> bool:
        return not self.periods and shows("latest", self.question)

    @cached_property
    def is_chinese(self) -> bool:
        return language(self.question) == "zh"

    def keeping(self, is_meant: Callable[[Phrase], bool]) -> "Request":
        return replace(self, phrases=tuple(filter(is_meant, self.phrases)))


def read_request(question: str) -> Request:
    in_percent, has_formula = shows("in_percent", question), shows("formula", question)
    question = " ".join(cue("aside").sub(" ", normalize(question).replace("’", "'")).split())
    text, bound, phrases = question, None, [Phrase("unsupported", 0, 0)] * has_formula
    dates = mentions(text)
    for each in dates:
        if _OPEN_ENDED.search(text, 0, each.start) or _HAN_OPEN_ENDED.match(text, each.end):
            phrases.append(Phrase("unsupported", each.start, each.end))
    for name, (sign, holds) in _COMPARISONS.items():
        for found in cue(name).finditer(text):
            amount = FIGURE.match(text, found.end())
            if amount and undated(amount[0]) == amount[0] and (limit := figure(amount[0].strip())):
                kind, end = "unsupported" if bound else "bound", (_TIMES.match(text, amount.end()) or amount).end()
                bound, text = Bound(sign, holds, limit), _blanked(text, found.start(), end)
                phrases.append(Phrase(kind, found.start(), end))
    for kind in (*_OPERATIONS, "unsupported"):
        for found in cue(kind).finditer(text):
            if not any(each.start < found.end() and found.start() < each.end for each in phrases):
                phrases.append(Phrase(kind, *found.span()))
    text = question
    for each in dates:
        text = _blanked(text, each.start, each.end)
    periods = _completed([each.period for each in dates])
    joints = [question[one.end : other.start] for one, other in pairwise(dates)]
    between = len(joints) == 1 and re.search(r"\bbetween\b|之间", question, re.IGNORECASE)
    is_range = len(joints) == 1 and len(periods) == 2 and bool(between or _THROUGH.fullmatch(joints[0]))
    return Request(question, text, periods, is_range, tuple(phrases), bound, in_percent)


def _unit(found: re.Match[str] | None) -> str:
    word = found[found.lastgroup].lower() if found and found.lastgroup else ""
    return {"年": "year", "季度": "quarter", "月": "month", "天": "day"}.get(word, word)


def _completed(periods: list[Period]) -> tuple[Period, ...]:
    """In "June 30 and December 31, 2019" or "in 2019, from March to April", the one year is that of each."""
    years = {each.year for each in periods if each.year}
    if len(years) == 1 and not all(each.year for each in periods):
        periods = [each | Period(*years) for each in periods if any(each[1:])]
    if len(years) > 1:
        bare = [each for each in periods if not any(each[1:])]
        periods = bare if {each.year for each in bare} == years else [each for each in periods if each.year]
    return tuple(periods)


def _blanked(text: str, start: int, end: int) -> str:
    return text[:start] + " " * (end - start) + text[end:]
