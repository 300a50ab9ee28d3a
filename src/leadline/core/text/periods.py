"""The years, quarters, months and days that a question or a label names."""

import re
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

_MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
_RANKS = {"first": 1, "second": 2, "third": 3, "fourth": 4, "1st": 1, "2nd": 2, "3rd": 3, "4th": 4}
_RANKS |= {name: n for n, name in enumerate([*"一二三四五六七八九十", "十一", "十二"], 1)}

_MONTH = "|".join(f"{name[:3]}(?:{name[3:]})?" for name in _MONTHS if name != "May") + "|Sept|(?-i:May)"
_MONTH += r"|may(?=[ -]\d{4}| \d\d?, \d{4})"  # Otherwise it is a verb.
_HAN_MONTH = "1[0-2]|0?[1-9]|十[一二]?|[一二三四五六七八九]"
_YEAR = r"(?<![\d$€£¥.])(?:19|20)\d\d(?!\d|[,.]\d{3}\b|\.\d|%)"
_DAY = r"(?<!\d)(?:3[01]|[12]\d|0?[1-9])(?!\d)"
_FORMS = (
    rf"(?P<year>{_YEAR})(?P<mark>[-/.])(?P<month>1[0-2]|0?[1-9])(?P=mark)(?P<day>{_DAY})(?:[T ]\d\d:[\d:.]+Z?)?",
    rf"(?P<first>{_DAY})[-/.](?P<second>{_DAY})[-/.](?P<year>(?:19|20)\d\d)(?: \d\d?:[\d:]+)?",
    rf"(?<![\d./-])(?P<first>{_DAY})/(?P<second>{_DAY})/(?P<year>\d\d)(?![\d/])",
    rf"(?P<year>{_YEAR})-(?P<month>1[0-2]|0[1-9])(?!\d)",
    rf"(?:(?P<year>{_YEAR}) ?年 ?)?(?P<month>{_HAN_MONTH}) ?月份?(?:(?P<day>{_DAY})[日号])?",
    rf"(?:(?P<year>{_YEAR}) ?年? ?)?第?(?P<quarter>[1-4一二三四])季度",
    rf"(?P<year>{_YEAR})[ -]?Q(?P<quarter>[1-4])\b",
    r"\bQ(?P<quarter>[1-4])(?:FY)?(?P<year>(?:19|20)\d\d)\b",
    rf"\bQ(?P<quarter>[1-4])\b(?:(?: of)? (?:FY ?)?(?P<year>{_YEAR}))?",
    r"\b(?P<quarter>first|second|third|fourth|1st|2nd|3rd|4th) quarter"
    rf"(?:,?(?: of| in)?(?: fiscal)?(?: year)? (?P<year>{_YEAR}))?",
    rf"\b(?:(?P<day>{_DAY})-)?(?P<month>{_MONTH})(?:-| ?')(?P<year>\d\d)(?![\d-])",
    rf"(?P<day>{_DAY})(?:st|nd|rd|th)?[ -](?P<month>{_MONTH})\b\.?(?:,?[ -](?P<year>{_YEAR}))?",
    rf"\b(?P<month>{_MONTH})(?![a-z])\.?(?: ?(?P<day>{_DAY})(?:st|nd|rd|th)?)?(?:(?:,| of)?[ -]?(?P<year>{_YEAR}))?",
    r"\b(?:FY ?)?(?:19|20)\d\d(?:/(?:19|20)?|[-–](?=1[3-9]\b|[2-9]\d\b))(?P<year>\d\d)\b",
    r"(?<![a-z])(?:FY ?'?|F)(?P<year>(?:19|20)?\d\d)(?!\d)",
    rf"(?:(?<![a-z])|(?<=fiscal))(?P<year>{_YEAR})(?: ?财?年度?)?",
)
_MAY_BEGIN = r"(?=\w)(?!(?<=[a-z])[a-z])"
"""No form begins between words or inside one, and trying them all there would take most of the time."""
_ANY = _MAY_BEGIN + "(?:" + "|".join(re.sub(r"\(\?P<(?!mark)\w+>", "(?:", form) for form in _FORMS) + ")"
_IN_DIGITS = re.compile(rf"(?P<first>{_DAY})[-/.](?P<second>{_DAY})[-/.]")
_LATEST_SHORT_YEAR = 69


@cache
def _compiled(form: str) -> re.Pattern[str]:
    """On first use, since compiling them all would slow the start of every command."""
    return re.compile(form, re.IGNORECASE)


class Period(NamedTuple):
    """What is not known is 0."""

    year: int = 0
    quarter: int = 0
    month: int = 0
    day: int = 0

    def __bool__(self) -> bool:
        return any(self)

    def __or__(self, other: "Period") -> "Period":
        """This period, with what it leaves open taken from another."""
        return Period(*(own or theirs for own, theirs in zip(self, other, strict=True))) if other else self

    def __str__(self) -> str:
        within = _MONTHS[self.month - 1] if self.month else f"Q{self.quarter}" if self.quarter else ""
        return " ".join(str(part) for part in (self.day, within, self.year) if part)

    def in_chinese(self) -> str:
        within = f"{self.month}月" if self.month else f"第{self.quarter}季度" if self.quarter else ""
        return f"{self.year}年" * bool(self.year) + within + f"{self.day}日" * bool(self.day)

    def cut_to(self, unit: str) -> "Period":
        """The year, quarter or month that it lies in."""
        quarter = self.quarter or (self.month + 2) // 3
        coarser = {"year": (self.year,), "quarter": (self.year, quarter), "month": (self.year, 0, self.month)}
        return Period(*coarser.get(unit, self))

    def seen_as(self, asked: "Period") -> "Period":
        """Only the parts that another period has, so that the two can be compared."""
        whole = self._replace(quarter=self.cut_to("quarter").quarter)
        return Period(*(own if wanted else 0 for own, wanted in zip(whole, asked, strict=True)))

    def lies_in(self, first: "Period", last: "Period") -> bool:
        own = self.seen_as(first)
        return list(map(bool, own)) == list(map(bool, first)) and first <= own and self.seen_as(last) <= last


class Mention(NamedTuple):
    period: Period
    start: int
    end: int


def mentions(text: str, day_first: bool | None = None) -> list[Mention]:
    """Of a date such as 03/04/2024, only the year is known unless `day_first` says how to read it."""
    found = []
    for place in _compiled(_ANY).finditer(text):
        parts = next(filter(None, (_compiled(form).match(text, place.start()) for form in _FORMS))).groupdict()
        year, quarter, month, day, first, second = (
            _number(parts.get(name)) for name in (*Period._fields, "first", "second")
        )
        if first and (order := True if first > 12 else False if second > 12 else day_first) is not None:
            day, month = (first, second) if order else (second, first)
        if parts.get("year") and year < 100:
            year += 2000 if year <= _LATEST_SHORT_YEAR else 1900
        found.append(Mention(Period(year, quarter, month if month <= 12 else 0, day), *place.span()))
    return found


def period_of(text: str, day_first: bool | None = None) -> Period:
    """The one period that a label names. "2019 against 2018" names none."""
    found = [each.period for each in mentions(text, day_first)]
    whole = Period()
    for period in found:
        whole |= period
    return whole if all(period | whole == whole for period in found) else Period()


def undated(text: str) -> str:
    return _compiled(_ANY).sub(" ", text)


def is_day_first(dates: Iterable[str]) -> bool | None:
    """How a column writes its dates, if any of them shows it."""
    for found in filter(None, map(_IN_DIGITS.match, dates)):
        if max(first := int(found["first"]), int(found["second"])) > 12:
            return first > 12
    return None


def _number(text: str | None) -> int:
    if not text or text.isdigit():
        return int(text or 0)
    return _RANKS.get(text.lower()) or next(n for n, name in enumerate(_MONTHS, 1) if name[:3] == text[:3].title())
