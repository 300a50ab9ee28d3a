"""A cell's figure with its unit: reading it, and writing it out."""

import re
from decimal import ROUND_HALF_UP, Decimal
from functools import lru_cache
from typing import NamedTuple

from leadline.core.text.words import normalize
from leadline.retrieval.tables.cues import LISTS, cue

_POWERS = {"thousand": 3, "million": 6, "billion": 9, "千": 3, "万": 4, "百万": 6, "亿": 8}
_SCALES = {name: re.compile(pattern, re.IGNORECASE) for name, pattern in LISTS["scales"].items()}
_SIGN = r"(?:\b(?:US|HK|NZ|AU|[ACS]))?\$|[€£¥₹]|\b(?:USD|EUR|GBP|RMB|CNY|JPY|CHF)"
_CURRENCY = re.compile(_SIGN)
_NAMED = {"dollars": "$", "euros": "€", "sterling": "£"}
_NAME = re.compile(rf"\b({'|'.join(_NAMED)})\b")
_YUAN = re.compile(r"(?:[(:]|人民币) ?(千|万|百万|亿)?([美欧港日]?元)")
_MEASURE = re.compile(rf"\((?:in )?({cue('measure').pattern})\)|^({cue('measure').pattern})$", re.IGNORECASE)
FIGURE = re.compile(
    rf"(?P<before>[-+−–(]? ?(?:(?P<currency>{_SIGN}) ?)?[-−–(]? ?)"
    r"(?P<digits>\d{1,3}(?:[, ]\d{3})+(?:\.\d+)?|\d{1,24}(?:\.\d+)?|\.\d+)\)?"
    r" ?(?P<scale>thousand|million|billion|百万|[千万亿](?!克))?s?"
    rf" ?(?P<suffix>%|[€£]|[美欧港日]?元|(?i:{cue('measure').pattern})(?![a-z]))? ?\)?"
)
_DECIMAL_COMMA = re.compile(r"\D*\d+(?:[. ]\d{3})*,(?:\d\d?|\d{4,})\D*")
_DIGITS = 24
_MARKS_SWAPPED = str.maketrans(",.", ".,")


class Unit(NamedTuple):
    currency: str = ""
    scale: str = ""
    suffix: str = ""

    def __or__(self, other: "Unit") -> "Unit":
        """This unit, with what it leaves open taken from another. A percentage leaves nothing open."""
        if self.suffix == "%":
            return self
        suffix = self.suffix or ("" if self.currency or (self.scale and other.suffix == "%") else other.suffix)
        currency = self.currency or ("" if suffix else other.currency)
        return Unit(currency, "" if suffix == "%" else self.scale or other.scale, suffix)

    @property
    def factor(self) -> int:
        return int(10 ** _POWERS.get(self.scale, 0))


class Figure(NamedTuple):
    value: Decimal
    unit: Unit = Unit()

    def __str__(self) -> str:
        currency, scale, suffix = self.unit
        after = "".join(f" {each}" if each[0].isascii() and each != "%" else each for each in (scale, suffix) if each)
        return f"{'−' * (self.value < 0)}{currency}{' ' * currency.isalpha()}{abs(self.value):,f}{after}"


@lru_cache(maxsize=1 << 14)
def figure(text: str, decimal_comma: bool = False) -> Figure | None:
    """The figure that is all of a text. Brackets make it negative, as in accounts."""
    text = normalize(text).rstrip("*†‡ ")
    if not (found := FIGURE.fullmatch(text.translate(_MARKS_SWAPPED) if decimal_comma else text)):
        return None
    value = Decimal(found["digits"].replace(",", "").replace(" ", ""))
    currency, scale, suffix = (found[name] or "" for name in Unit._fields)
    unit = Unit(suffix, scale) if _CURRENCY.match(suffix) else Unit(currency, scale, suffix)
    return Figure(-value if re.search("[-−–(]", found["before"]) else value, unit)


def has_decimal_comma(text: str) -> bool:
    return "," in text and bool(_DECIMAL_COMMA.fullmatch(text) and figure(text, True))


@lru_cache(maxsize=1 << 12)
def unit_in(label: str) -> Unit:
    """The unit that a header or a note gives, as in "£m", "(in thousands)" or "Weight (kg)"."""
    label = normalize(label)
    if yuan := _YUAN.search(label):
        return Unit("", yuan[1] or "", yuan[2])
    sign, named = _CURRENCY.search(label), _NAME.search(label.lower())
    currency = sign[0] if sign else _NAMED[named[0]] if named else ""
    scales = [(found.start(), name) for name, pattern in _SCALES.items() if (found := pattern.search(label))]
    if scales or currency:
        return Unit(currency, min(scales)[1] if scales else "")
    measure = _MEASURE.search(label)
    return Unit(suffix="%" if "%" in label else measure[0].strip("()").removeprefix("in ") if measure else "")


def rounded(value: Decimal, places: int = 2) -> Decimal:
    """A quotient to so many places, or to three digits if it is small, and without trailing zeros."""
    places = min(max(places, 2 - value.adjusted()), _DIGITS - value.adjusted()) if value else 0
    return Decimal(f"{value.quantize(Decimal(10) ** -places, ROUND_HALF_UP).normalize():f}")
