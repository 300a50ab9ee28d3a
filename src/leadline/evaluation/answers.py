"""A report's opening and its short answer, against the gold answers.

- `answer@100` is the share of reports with a gold answer in their first 100 words. It shows that the answer is there,
  and not that the report asserts it. Yes-or-no questions are left out of this and the next two items.
- `exact_match` and `f1` compare the short answer with the gold answers after SQuAD's normalisation. Each Chinese
  character is a word. Without a short answer, both are 0.
- `wrong_answer` counts a short answer that neither holds a gold answer nor is part of one, and a report without one
  that fails `answer@100`. So "12 euros" is wrong for "twelve euros" unless you list both. A refusal is not a wrong
  answer.
- `no_evidence` is the share of answerable questions that were refused, and `rightly_refused` the share of those with no
  answer.
"""

import re
import string
import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import islice

from leadline.core.text.language import HAN
from leadline.core.text.markdown import plain
from leadline.core.text.words import spelling

OPENING_WORDS = 100

_MARK = re.compile(r"(?<!\\)\[\d+\](?!\()")
_BLOCK_MARKER = re.compile(r"^(?:\s*(?:>|(?:#{1,6}|[-+*]|\d{1,9}[.)])\s))+")
_WORD = re.compile(rf"[{HAN}]|[^\W_][^\s{HAN}]*")
_YES_OR_NO = {"yes", "no", "true", "false", "是", "否", "是 的", "不 是"}
_ARTICLES = ("a", "an", "the")
_ARTICLE = re.compile(rf"\b(?:{'|'.join(_ARTICLES)})\b")
_TOKEN = re.compile(rf"[{HAN}]|[^\s{HAN}]+")


def is_yes_or_no(answers: Sequence[str]) -> bool:
    """The first answer decides, since the others are its aliases, and one of Norway's is "NO"."""
    return " ".join(spelling(answers[0])) in _YES_OR_NO


def opening(markdown: str) -> str:
    """The first words that a reader sees, without citation marks. Each Chinese character counts as one."""
    lines = (plain(_BLOCK_MARKER.sub("", _MARK.sub(" ", line))) for line in markdown.split("\n"))
    text = " ".join(" ".join(lines).split())
    ends = [word.end() for word in islice(_WORD.finditer(text), OPENING_WORDS)]
    return text[: ends[-1]] if ends else ""


def holds_answer(text: str, answers: Sequence[str]) -> bool:
    """Whole words must match. Case, accents, punctuation and an answer's leading article do not count."""
    said = f" {' '.join(_words(text))} "
    for words in filter(None, map(_words, answers)):
        wanted = words[1:] if words[0] in _ARTICLES and len(words) > 1 else words
        if f" {' '.join(wanted)} " in said:
            return True
    return False


def exact_match(given: str, answers: Sequence[str]) -> bool:
    return _tokens(given) in map(_tokens, answers)


def f1(given: str, answers: Sequence[str]) -> float:
    """The overlap in tokens with the nearest gold answer."""
    said, golds = Counter(_tokens(given)), (Counter(_tokens(answer)) for answer in answers)
    return max(1.0 if said == gold else 2 * (said & gold).total() / (said + gold).total() for gold in golds)


def agrees(given: str, answers: Sequence[str]) -> bool:
    """Whether a short answer holds a gold one or is part of one. F1 gives "ten euros" half marks for "two euros"."""
    return holds_answer(given, answers) or any(holds_answer(answer, [given]) for answer in answers)


def _tokens(text: str) -> list[str]:
    """SQuAD's normalisation, with the punctuation of every script. Each Chinese character is a token."""
    kept = (char for char in text.lower() if char not in string.punctuation and unicodedata.category(char)[0] != "P")
    return _TOKEN.findall(_ARTICLE.sub(" ", "".join(kept)))


def _words(text: str) -> list[str]:
    return [word.replace(",", "") for word in spelling(text)]
