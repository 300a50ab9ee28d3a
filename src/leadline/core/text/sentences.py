"""Sentence boundaries, as exact offsets."""

import re
from itertools import pairwise

import sentencex

from leadline.core.text.wordlists import word_list

# The ends that sentencex misses: a Chinese full stop before a digit, and footnote marks after a full stop.
_SURE_END = re.compile(
    r"\n|[。！？]+[”’」』）》]*(?:\[\d+\])*|[.!?][\"”]?(?:(?:\[[\w ?]{1,24}\])+|[⁰¹²³⁴-⁹]+)(?= [A-Z])|\Z"
)
INLINE_CODE = re.compile(r"(?<!`)(`{1,3})(?!`)[^\n]{1,300}?(?<!`)\1(?!`)")
_DOTTED_NAME = re.compile(r"(?<=[\w)\]][.?!])[A-Za-z_]\w*", re.ASCII)
_CLOCK = re.compile(r"\b[ap]\.m\.$")
_TIME_ZONE = re.compile(r"[A-Z]{2,4}\b|Eastern|Central|Pacific|[A-Z][a-z]+days?\b")


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """The start and end of each sentence, without the space around it."""
    spans: list[tuple[int, int]] = []
    text = INLINE_CODE.sub(lambda code: "X" * len(code[0]), text)
    for first, last in pairwise([0, *(end.end() for end in _SURE_END.finditer(text))]):
        at = first
        for sentence in sentencex.segment("en", text[first:last]):
            if (bare := sentence.strip()) and (start := text.find(bare, at, last)) >= 0:
                continues = at > first and _continues(text, at, start)
                at = start + len(bare)
                spans.append((spans.pop()[0] if continues else start, at))
    return spans


def _continues(text: str, end: int, start: int) -> bool:
    """Whether what begins at `start` belongs to the sentence that seemed to stop at `end`."""
    if start == end and text[start] == "[":
        return True
    # The stop in `fs.ReadStream` ends nothing. One before "The" has only lost its space.
    if name := _DOTTED_NAME.match(text, start):
        return not (name[0].istitle() and name[0].lower() in word_list("stop-words"))
    return bool(_CLOCK.search(text, max(end - 5, 0), end) and _TIME_ZONE.match(text, start))
