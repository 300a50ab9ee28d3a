"""Whether a report opens with a gold answer."""

import re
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


def _words(text: str) -> list[str]:
    return [word.replace(",", "") for word in spelling(text)]
