"""The numbers and dates in a text, in a form that does not depend on how they are written."""

import re
from collections.abc import Iterator
from decimal import Decimal

from leadline.core.text.numerals import CARDINALS, ORDINALS
from leadline.core.text.words import normalize

_MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORDS = {"zero": 0} | CARDINALS | {word: 20 + 10 * at for at, word in enumerate(_TENS.split())}
_RANKS = ORDINALS | {"eleventh": 11, "twelfth": 12}
_SCALES = {"hundred": 2, "thousand": 3, "k": 3, "million": 6, "m": 6, "billion": 9, "bn": 9, "trillion": 12}
_SCALES |= {"千": 3, "万": 4, "百万": 6, "千万": 7, "亿": 8, "万亿": 12}
_HAN_DIGITS = dict(zip("〇一二三四五六七八九", range(10), strict=True)) | {"零": 0, "两": 2}
_HAN_UNITS = {"十": 10, "百": 100, "千": 1000}
_HAN_GROUPS = {"万": 10**4, "亿": 10**8}

_SCALE = "|".join(rf"{word}\b" if word.isascii() else word for word in sorted(_SCALES, key=len, reverse=True))
_NUMBER = re.compile(
    r"(?:(?P<digits>\d{1,3}(?:,\d{3}){1,8}(?!\d)(?:\.\d{1,20})?|\d{1,30}(?:\.\d{1,20})?)"
    rf"|\b(?P<word>{'|'.join([*_WORDS, *_RANKS])})(?:[- ](?P<unit>{'|'.join([*list(_WORDS)[1:10], *_RANKS])}))?\b)"
    rf"(?: ?(?P<scale>{_SCALE}))?",
    re.IGNORECASE,
)
_HAN_NUMBER = re.compile(r"[〇零一二两三四五六七八九十][〇零一二两三四五六七八九十百千万亿]{0,20}")
_HAN_COUNTED = re.compile(r"[年月日号个名人次元岁天家座项倍%]|欧元|美元|公里|小时|分钟")
_MONTH_FORMS = "|".join(f"{month[:3]}(?:{month[3:]})?" for month in _MONTHS if month != "May")
_MONTH_NAME = re.compile(rf"\b(?:{_MONTH_FORMS}|Sept)\b|\bMay(?=[ ,]+\d)|(?<=[a-z\d] )May\b")
_HAN_MONTH = re.compile(r"(?<![\d十])(1[0-2]|0?[1-9]|十[一二]?|[一二三四五六七八九]) ?月")
_NUMERIC_DATE = re.compile(r"\b\d{4}[-/.](\d\d?)[-/.]\d\d?\b|\b(\d\d?)[/.](\d\d?)[/.]\d{4}\b")
_SHORT_YEARS = re.compile(r"\b(1[5-9]|20)(\d\d)[-–—/](\d\d)\b(?![-/]\d)")

Figure = frozenset[str]
"""The forms of one figure: "12 million" is also 12, as a table under the heading "millions" has it."""


def missing_figures(claim: str, evidence: str) -> list[Figure]:
    """The claim's numbers and months that the evidence does not hold."""
    evidence = normalize(evidence)
    held = {form for figure in _figures(evidence) for form in figure}
    return [figure for figure in dict.fromkeys(_figures(normalize(claim), evidence.lower())) if not figure & held]


def _figures(text: str, against: str | None = None) -> Iterator[Figure]:
    """Every figure, or those that a claim is held to `against` its evidence: "one of" counts nothing."""
    every = against is None
    text = _SHORT_YEARS.sub(_both_years, _HAN_MONTH.sub(_month_name, text))
    for match in _NUMBER.finditer(text):
        word, unit = (match["word"] or "").lower(), (match["unit"] or "").lower()
        if not every and (word in _RANKS or word == "one") and not match["scale"]:
            continue
        named = _WORDS | _RANKS if word else {}
        value = Decimal(named[word] + named.get(unit, 0) if word else match["digits"].replace(",", ""))
        scale = (match["scale"] or "").lower()
        scaled = value.scaleb(_SCALES.get(scale, 0))
        # "12 m" may be metres, and evidence may give its scale once for a whole table.
        forms = (scaled, value) if scale in ("k", "m") or scale in (against or "") else (scaled,)
        yield frozenset(f"{form.normalize():f}" for form in forms)
    for match in _HAN_NUMBER.finditer(text):
        large = re.search("[百千万亿]", match[0]) or text.endswith("百分之", 0, match.start())
        if every or large or (match[0] != "一" and _HAN_COUNTED.match(text, match.end())):
            yield frozenset({str(_han_value(match[0]))})
    for match in _MONTH_NAME.finditer(text):
        yield frozenset({f"month {next(at for at, month in enumerate(_MONTHS, 1) if month[:3] in match[0])}"})
    if every:
        months = (int(part) for match in _NUMERIC_DATE.finditer(text) for part in match.groups() if part)
        yield frozenset(f"month {month}" for month in months)


def _both_years(match: re.Match[str]) -> str:
    """Spells out a span such as 2018–19, and leaves a month such as 2018-05 alone."""
    century, first, second = match.groups()
    return f"{century}{first} {century}{second}" if second > first else match[0]


def _month_name(match: re.Match[str]) -> str:
    number = int(match[1]) if match[1].isdigit() else _han_value(match[1])
    return f" {_MONTHS[number - 1]} " if number != 5 else " in May "


def _han_value(numeral: str) -> int:
    if all(character in _HAN_DIGITS for character in numeral):  # as years are written
        return int("".join(str(_HAN_DIGITS[character]) for character in numeral))
    total = group = digit = 0
    for character in numeral:
        if character in _HAN_DIGITS:
            digit = _HAN_DIGITS[character]
        elif character in _HAN_UNITS:
            group, digit = group + (digit or 1) * _HAN_UNITS[character], 0
        else:
            total, group, digit = total + (group + digit) * _HAN_GROUPS[character], 0, 0
    return total + group + digit
