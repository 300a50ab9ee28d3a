"""What tells one edition of a document from another: its version, and the period that it covers."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, fields
from itertools import islice
from typing import Self

from leadline.core.text.periods import Mention, mentions
from leadline.core.text.words import fold, normalize

_COVER_LINES = 20
_COVER_LINE_CHARS = 160
_TITLE_LINES = 3
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
_NUMBERS = {word: str(number) for words in (_ORDINALS, "一二三四五六七八九十") for number, word in enumerate(words, 1)}
_NTH = rf"\d{{1,2}}(?=st|nd|rd|th)|{'|'.join(_ORDINALS)}"
VERSION = re.compile(
    r"\b(?:revision|rev|version|edition)\b[.:]? ?"
    r"(\d{1,3}(?:\.\d+)*|[b-hj-z]|(?-i:A)|a(?=$|\W\W|[^\w ]| (?:of|and|or|to|in)\b))\b(?![-/']\w)"
    rf"|\bv(\d+(?:\.\d+)*)\b|(?<![\d.])(\d+(?:\.\d+){{2,}})\b|\b({_NTH})\w* (?:edition|revision)\b"
    r"|第([\d一二三四五六七八九十]+)版|(\d{1,2}\.[\d.]+|\b[a-z]) ?版|版本 ?:? ?(\d[\d.]*|[a-z]\b)",
    re.IGNORECASE,
)
_YEAR = re.compile(r"(?<![\d$])(?<!\d[,.])(?:1[5-9]|20)\d\d(?!\d|[,.]\d)")
"""Wider than a table's periods, among which 1854 is likelier to be an amount."""
_HALF = re.compile(r"\bh([12])\b")
_SPACED_MONTH = re.compile(r"(?<=\b\d{4}) (?=(?:0[1-9]|1[0-2])\b)")


@dataclass(frozen=True)
class Edition:
    """Each part is a set, since a question may name several. Versions are such as "c" and "2.4.1"."""

    versions: frozenset[str] = frozenset()
    years: frozenset[str] = frozenset()
    quarters: frozenset[str] = frozenset()
    months: frozenset[str] = frozenset()

    @classmethod
    def named_in(cls, text: str) -> Self:
        named, text = versions(text), _plain(text)
        dates = [each.period for each in _dates(text)]
        return cls(
            versions=named,
            years=frozenset((*_YEAR.findall(text), *(str(each.year) for each in dates if each.year))),
            quarters=frozenset(str(each.quarter) for each in dates if each.quarter),
            months=frozenset(f"{each.month:02}" for each in dates if each.month),
        )

    def __bool__(self) -> bool:
        return bool(self.versions or self.years or self.quarters or self.months)

    def completed_by(self, other: "Edition") -> Self:
        """This edition, with the other's word on the parts that it says nothing of."""
        return type(self)(*(getattr(self, part.name) or getattr(other, part.name) for part in fields(self)))

    def is_of(self, versions: Iterable[str]) -> bool:
        """Whether it has one of these versions. Version 2.4.1 is of version 2."""
        return any(f"{own}.".startswith(f"{asked}.") for own in self.versions for asked in versions)

    @property
    def order(self) -> tuple[object, ...]:
        """Sorts earlier editions first. A whole year's report comes after those of its quarters."""
        version = max(([part.zfill(6) for part in each.split(".")] for each in self.versions), default=[])
        return version, max(self.years, default=""), max(self.quarters, default="4"), max(self.months, default="")


def cover(lines: Iterable[str]) -> list[str]:
    """The short ones of a document's first lines. A paragraph speaks of other things, and a cover of the document."""
    first = list(islice(filter(None, map(str.strip, lines)), _COVER_LINES))
    words = [line for line in first if " | " not in line]
    # A cover may be laid out with a table, but the first rows of a spreadsheet say nothing of the whole.
    return [line for line in (words if len(words) <= _TITLE_LINES else first) if len(line) <= _COVER_LINE_CHARS]


def years(text: str) -> frozenset[str]:
    """The years that a text names. "FY22" is 2022."""
    return Edition.named_in(text).years


def versions(text: str) -> frozenset[str]:
    """The versions that a text names."""
    return frozenset(version(found[found.lastindex or 0].lower()) for found in VERSION.finditer(normalize(text)))


def version_words(text: str) -> list[str]:
    """The words by which a text names versions, folded."""
    return [found[0].lower() for found in VERSION.finditer(normalize(text))]


def version(word: str) -> str:
    """A version's number or letter, in the one form that editions are compared by."""
    return _NUMBERS.get(word) or re.sub(r"(\.0)+$", "", word)


def without_edition(text: str) -> str:
    """A folded text, without the words that name a version or a period."""
    text = _plain(VERSION.sub(" ", normalize(text)))
    for each in reversed(_dates(text)):
        text = f"{text[: each.start]} {text[each.end :]}"
    return _YEAR.sub(" ", text)


def _plain(text: str) -> str:
    """A half-year's report is that of its last quarter, and a file's name may have "2022 07" for July."""
    return _HALF.sub(lambda half: f"q{2 * int(half[1])}", _SPACED_MONTH.sub("-", fold(text)))


def _dates(text: str) -> list[Mention]:
    """Outside a table, a month alone may be a name, as "Jan" is, "F16" is no year, and "1939-45" is two of them."""
    return [
        each
        for each in mentions(text)
        if each.period.quarter
        or (each.period.month and (each.period.year or each.period.day))
        or text.startswith("fy", each.start)
    ]
