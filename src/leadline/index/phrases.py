"""Whether a passage holds a phrase. A store finds the candidates by their terms, and the text decides."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise

from leadline.core.records import Hit, Phrase
from leadline.core.text.language import HAN
from leadline.core.text.words import UNIT, fold, fragments, terms

_LETTER = rf"[^\W_{HAN}]"
_HAN = re.compile(f"[{HAN}]+")
_MARKUP = 8
"""What may lie between a title at the top of a text and its first passage."""
_PUNCTUATION = ".,;:!?'’`*…。，；：！？、 \t\n"


def candidate_terms(phrase: Phrase) -> list[str]:
    """Terms that every chunk with the phrase has, wherever the segmenter cut its Chinese. There may be none."""
    text = fold(phrase.text)
    return list(dict.fromkeys([*terms(_HAN.sub(" ", text)), *fragments(" ".join(_HAN.findall(text)))]))


def is_decided_by_terms(phrase: Phrase) -> bool:
    """An excluded word rules out all that it would have found, by a title or a heading too."""
    return phrase.excluded and phrase.stemmed


def holds(hit: Hit, phrase: Phrase) -> bool:
    """A heading counts for all that stands under it. A title counts for a document's opening, or against it all."""
    is_opening = (hit.start or 0) <= len(hit.title) + _MARKUP
    labels = (each for each in (hit.title, *hit.headings) if each != hit.title or is_opening or phrase.excluded)
    if phrase.stemmed:
        return any(set(terms(phrase.text)) <= set(terms(each)) for each in (hit.text, hit.context, *labels))
    return any(_pattern(phrase.text).search(fold(each)) for each in (hit.text, hit.context, *labels))


def obeys(hit: Hit, phrases: Iterable[Phrase]) -> bool:
    return all(holds(hit, phrase) != phrase.excluded for phrase in phrases)


@lru_cache(maxsize=256)
def _pattern(phrase: str) -> re.Pattern[str]:
    """The same whole words in the same order, with any marks between them. A sign at an end counts, as in C++."""
    text = fold(phrase).strip(_PUNCTUATION)
    if not (words := list(UNIT.finditer(text))):
        return re.compile(re.escape(text))
    pattern = re.escape(text[: words[0].end()])
    for before, word in pairwise(words):
        spaced = before.end() < word.start() and not (_HAN.match(before[0]) or _HAN.match(word[0]))
        pattern += rf"[\W_]{'+' if spaced else '*'}{re.escape(word[0])}"
    pattern += re.escape(text[words[-1].end() :])
    # An option is not part of a longer one, nor a number of a longer number.
    joint = "[-_]" if text.startswith("-") else "[._]" if text[-1].isdigit() else "_"
    before_it = "(?<!-)" if text.startswith("-") else r"(?<!\d\.)" if text[0].isdigit() else ""
    opens = "" if _HAN.match(text) else rf"(?<!{_LETTER})(?<!{_LETTER}_){before_it}"
    closes = "" if _HAN.match(text[-1]) else rf"(?!{joint}?{_LETTER})"
    return re.compile(opens + pattern + closes)
