"""Deciding a comparison in code, from what was found of each side."""

import re
from collections.abc import Sequence

from leadline.core.text.names import mentions
from leadline.core.text.words import content_terms, family, negations
from leadline.research.reasoners.extractive.comparison import Comparison
from leadline.research.reasoners.extractive.countries import countries
from leadline.retrieval.answering.quotations import date_in, years_in

_NUMBER = re.compile(r"(?<![\w.,-])(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?(?![\d,.]\d|\d)")
_Sides = list[tuple[tuple[float, ...], str]]
"""For each side, what it is ordered by and how that is shown. It is empty if the two cannot be compared."""

_DAYS = (365.25, 30.4, 1)
"""About as many as a year, a month and a day have."""
_ITEMS = re.compile(r"(?:^|,? (?:and|or) |[,;] )(?:an? )?")
_CONVERSION = re.compile(r"\s*\(.*")


def decide(compared: Comparison, answers: Sequence[str]) -> tuple[str, str] | None:
    """The answer and its working, given the answers to the comparison's questions. None if those do not settle it."""
    if compared.wanted == "same":
        return _same(answers, by_country=compared.measure == "country")
    if not (sides := {"date": _dates, "lifespan": _lifespans, "amount": _amounts}[compared.measure](*answers)):
        return None
    (one, first), (other, second) = sides
    if one == other:
        return None
    at = int((one < other) != (compared.wanted == "less"))
    sign = " < " if compared.wanted == "less" else " > "
    return compared.options[at], sign.join((second, first) if at else (first, second))


def shared(answers: Sequence[str], sentences: Sequence[str], question: str) -> str:
    """The items of the answers that each side's sentence has whole."""
    found: list[str] = []
    for item in (each for answer in answers for each in _ITEMS.split(answer) if each):
        is_held = all(mentions(text, item) and not negations(text) for text in sentences)
        if is_held and _terms(item) - _terms(" ".join((question, *found))):
            found.append(item)
    return ", ".join(found)


def _same(answers: Sequence[str], by_country: bool) -> tuple[str, str] | None:
    first, second = answers
    ones, others = (countries(each) if by_country else _terms(each) for each in answers)
    if not (ones and others):
        return None
    if ones.isdisjoint(others):
        return "no", f"{first} ≠ {second}"
    return ("yes", f"{first} = {second}") if by_country or ones == others else None


def _terms(text: str) -> set[str]:
    return {family(term) if term.isalpha() else term for term in content_terms(text)}


def _dates(*answers: str) -> _Sides:
    known = min(len(_date(each)) for each in answers)
    return [(tuple(_date(each)[:known]), each) for each in answers] if known else []


def _lifespans(*answers: str) -> _Sides:
    """The answers are each side's birth and death. Without whole dates, lives of about one length cannot be ordered."""
    if not all(dates := [_date(each) for each in answers]):
        return []
    days = [sum(part * length for part, length in zip(each, _DAYS, strict=False)) for each in dates]
    one, other = days[1] - days[0], days[3] - days[2]
    if min(one, other) <= 0 or abs(one - other) < 2 * _DAYS[min(map(len, dates)) - 1] + 3:
        return []
    return [((one,), " to ".join(answers[:2])), ((other,), " to ".join(answers[2:]))]


def _amounts(*answers: str) -> _Sides:
    """Figures can be compared only if the words around them, such as a unit or "over", are the same."""
    texts = [_CONVERSION.sub("", each) for each in answers]
    figures = [_NUMBER.findall(each) for each in texts]
    units = {_NUMBER.sub("", each).replace(" ", "") for each in texts}
    if len(units) > 1 or any(len(each) != 1 for each in figures):
        return []
    return [((float(figure.replace(",", "")),), text) for [figure], text in zip(figures, texts, strict=True)]


def _date(text: str) -> list[int]:
    """The year, month and day, as far as the text gives them. A range of years is no date."""
    return date_in(text) if len(years_in(text)) == 1 and not re.search(r"\bB\.?C", text) else []
