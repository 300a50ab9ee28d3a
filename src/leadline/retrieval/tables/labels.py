"""The words that name a row or a column, as terms that a question's can be matched with."""

import re
from dataclasses import dataclass
from functools import lru_cache

from leadline.core.text.periods import undated
from leadline.core.text.words import normalize, spelling, stem
from leadline.retrieval.tables.cues import LISTS, cue

TOTAL = "total"
_GRAMMAR = frozenset(LISTS["grammar"].split())
_SYNONYMS = {f" {word} ": re.compile(pattern, re.IGNORECASE) for word, pattern in LISTS["synonyms"].items()}
_ARTICLE = re.compile(r"\ba\b|^A(?= [a-z])")  # A capital names something, as in "Class A".
_PREFIX = re.compile(r"\b(non|un|pre)[- ]", re.IGNORECASE)
_CLOCK = re.compile(r"\b0?(\d\d?):(\d\d)\b")
_REMARK = re.compile(r"\([^()]*\)|(?:,| ?[–—]| -) ?net(?: of .*| ?(?=\(|$))")


@dataclass(frozen=True)
class Label:
    """A question need not repeat the terms that are not `needed`, such as those in brackets or a closing ", net"."""

    text: str
    terms: tuple[str, ...]
    needed: frozenset[str]

    @property
    def is_total(self) -> bool:
        return TOTAL in (*self.terms[:1], *self.terms[-1:]) and "percent" not in self.terms


@lru_cache(maxsize=1 << 12)
def label(text: str) -> Label:
    bare = undated(cue("footnote").sub(" ", normalize(text)))
    return Label(text, tuple(terms(bare)), frozenset(terms(_REMARK.sub(" ", bare))))


def terms(text: str) -> list[str]:
    """Unlike a search, this keeps words such as "other" and "before". Each Chinese character is a term."""
    text = cue("dating").sub(" ", _ARTICLE.sub(" ", normalize(text)))
    for word, pattern in _SYNONYMS.items():
        text = pattern.sub(word, text)
    words = spelling(_CLOCK.sub(r"\1h\2", _PREFIX.sub(r"\1", text)))
    return [_term(word.replace(",", "")) for word in words if word not in _GRAMMAR]


def _term(word: str) -> str:
    """In accounts, what is receivable has not been received."""
    return word.rstrip("es") if word.endswith(("able", "ables")) else stem(word)


def weight(term: str) -> float:
    """Most Chinese words have two characters, and "total" may be asking for a sum."""
    return 0.5 if term == TOTAL or (len(term) == 1 and not term.isascii()) else 1.0
