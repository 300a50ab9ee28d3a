"""Members of a series, such as "phase 3", "the third phase" and "group C", which models take for one another."""

import re
from calendar import month_name

from leadline.core.text.editions import version
from leadline.core.text.numerals import CARDINALS, ORDINALS
from leadline.core.text.periods import undated
from leadline.core.text.words import content_terms

_NUMBERS = CARDINALS | ORDINALS | {"i": 1, "ii": 2, "iii": 3, "iv": 4}
_CARDINAL = rf"\d\d?|{'|'.join(CARDINALS)}"
_ORDINAL = rf"\d\d?(?:st|nd|rd|th)|{'|'.join(ORDINALS)}"
_KIND = r"(?P<kind>[a-z]{3,})"
_MEMBERS = [
    re.compile(rf"(?=\b{form}\b)", re.IGNORECASE)
    for form in (
        rf"{_KIND}[ -]?(?P<label>\d{{1,3}}[a-z]?(?![.,:/]\d|\s?%)|(?<= )(?-i:[B-Z]|III?|IV)(?!\.))",
        rf"(?P<label>{_CARDINAL})-{_KIND}",
        rf"(?P<label>{_ORDINAL})(?: (?:and|or) (?:{_ORDINAL})| (?:{_CARDINAL}))? {_KIND}",
    )
]
_LISTED = re.compile(r"\b(?:\d{1,3}|[A-Z])(?:(?:,? (?:and|or) |, |/)(?:\d{1,3}|[A-Z])\b)+")
"""As in "phases 2 and 3", where only the first stands beside its kind."""
_RANGE = re.compile(
    r"\b(?:\d{1,3}|[A-Z])(?: ?[-–] ?| (?:to|through) (?:\w+ )?)(?:\d{1,3}|[A-Z])\b|\bbetween\b"
    r"|\d (?:and|or) (?:more|less|above|below|over|under|up|higher|lower|older|younger|later|earlier)\b"
)
_MODEL = re.compile(r"\bof (?:the )?([A-Z][A-Za-z]{2,}) v?(\d{1,3}(?:\.\d+)*)\b(?![,:/]\d)")


def lacks_the_model(question: str, context: str) -> bool:
    """Asked for something "of the Falcon 9", whether a context has no such number, nor a range that may hold it."""
    asked = [version(number) for name, number in _MODEL.findall(question) if name not in month_name]
    if not asked or _RANGE.search(undated(context)):
        return False
    held = {*map(version, re.findall(r"\d+(?:\.\d+)*", context)), *(label for _, label in _members(context))}
    return not all(any(f"{own}.".startswith(f"{each}.") for own in held) for each in asked)


def is_of_another(question: str, sentence: str, context: str) -> bool:
    """Whether a sentence tells of other members than the one that is asked about, which its context lacks too."""
    if _RANGE.search(undated(sentence)):  # It may well take that member in.
        return False
    told = _members(sentence)
    lacking = _members(question) - told - _members(context)
    listed = {_label(word) for run in _LISTED.findall(sentence) for word in re.findall(r"\w+", run)}
    return any(label not in listed and any(kind == other for other, _ in told) for kind, label in lacking)


def _members(text: str) -> set[tuple[str, str]]:
    found = (each for form in _MEMBERS for each in form.finditer(text))
    kept = (each for each in found if each["kind"] not in month_name)
    return {(kind, _label(each["label"])) for each in kept for kind in content_terms(each["kind"])}


def _label(word: str) -> str:
    word = re.sub(r"(?<=\d)(st|nd|rd|th)$", "", word.lower())
    return str(_NUMBERS.get(word, word.lstrip("0")))
