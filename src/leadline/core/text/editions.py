"""What tells one edition of a document from another: its version, and the period that it covers."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, fields
from itertools import islice
from typing import Self

from leadline.core.text.words import fold

_COVER_LINES = 20
_COVER_LINE_CHARS = 160
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
_NUMBERS = {word: str(number) for words in (_ORDINALS, "一二三四五六七八九十") for number, word in enumerate(words, 1)}
_NTH = rf"\d{{1,2}}(?=st|nd|rd|th)|{'|'.join(_ORDINALS)}"
_MONTH = (
    "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sept?(?:ember)?|oct(?:ober)?|"
    "nov(?:ember)?|dec(?:ember)?"
)
_MONTHS = {name[:3]: f"{number:02}" for number, name in enumerate(_MONTH.split("|"), 1)}

YEAR = re.compile(r"(?<![\d,.$])(?:1[5-9]|20)\d\d(?!\d|[,.]\d)")
_MARKS = {
    "versions": re.compile(
        r"\b(?:revision|rev|version|edition)\b[.:]? ?(\d{1,3}(?:\.\d+)*|[b-hj-z]|a(?! \w))\b(?![-/']\w)"
        rf"|\bv(\d+(?:\.\d+)*)\b|(?<![\d.])(\d+(?:\.\d+){{2,}})\b|\b({_NTH})\w* (?:edition|revision)\b"
        r"|第([\d一二三四五六七八九十]+)版|(\d{1,2}\.[\d.]+|\b[a-z]) ?版|版本 ?:? ?(\d[\d.]*|[a-z]\b)"
    ),
    "quarters": re.compile(rf"(?<![a-z])q([1-4])(?!\d)|\b({_NTH})\w* quarter\b|([1-4一二三四])季度"),
    "months": re.compile(
        rf"\b({_MONTH})\.?,? \d|\d(?:st|nd|rd|th)? ({_MONTH})\b|\b\d{{4}}[-年 ](0[1-9]|1[0-2]|\d(?=月))(?!\d)"
    ),
}
_HALF = re.compile(r"\bh([12])\b")
_RUN_ON_QUARTER = re.compile(r"(?<=q[1-4])(?=20\d\d)")
_FISCAL = re.compile(r"\bfy ?'?(\d\d)\b")


@dataclass(frozen=True)
class Edition:
    """Each part is a set, since a question may name several. Versions are such as "c" and "2.4.1"."""

    versions: frozenset[str] = frozenset()
    years: frozenset[str] = frozenset()
    quarters: frozenset[str] = frozenset()
    months: frozenset[str] = frozenset()

    @classmethod
    def named_in(cls, text: str) -> Self:
        text = _plain(text)
        marks = {kind: frozenset(map(_value, pattern.finditer(text))) for kind, pattern in _MARKS.items()}
        return cls(years=frozenset(YEAR.findall(text)), **marks)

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
    first = (line for line in map(str.strip, lines) if line)
    return [line for line in islice(first, _COVER_LINES) if len(line) <= _COVER_LINE_CHARS]


def years(text: str) -> frozenset[str]:
    """The years that a text names. "FY22" is 2022."""
    return frozenset(YEAR.findall(_plain(text)))


def version_words(text: str) -> list[str]:
    """The words by which a text names versions, folded."""
    return [found[0] for found in _MARKS["versions"].finditer(fold(text))]


def without_edition(text: str) -> str:
    """A folded text, without the words that name a version or a period."""
    text = _plain(text)
    for pattern in (*_MARKS.values(), YEAR):
        text = pattern.sub(" ", text)
    return text


def _plain(text: str) -> str:
    text = _FISCAL.sub(r"fy 20\1", _RUN_ON_QUARTER.sub(" ", fold(text)))
    return _HALF.sub(lambda half: f"q{2 * int(half[1])}", text)


def _value(mark: re.Match[str]) -> str:
    word: str = mark[mark.lastindex or 0]
    if mark.re is _MARKS["months"]:
        return _MONTHS.get(word[:3]) or word.zfill(2)
    return _NUMBERS.get(word) or re.sub(r"(\.0)+$", "", word)
