"""Sentence boundaries, as exact offsets."""

import re
from itertools import pairwise

import sentencex

# The ends that sentencex misses: a Chinese full stop before a digit, and a footnote mark after a quotation.
_SURE_END = re.compile(
    r"\n|[。！？]+[”’」』）》]*(?:\[\d+\])*|[.!?][\"”](?:\[\d+\])+(?= [A-Z])|[.!?][\"”]?[⁰¹²³⁴-⁹]+(?= [A-Z])|\Z"
)
_CLOCK = re.compile(r"\b[ap]\.m\.$")
_TIME_ZONE = re.compile(r"[A-Z]{2,4}\b|Eastern|Central|Pacific|[A-Z][a-z]+days?\b")


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """The start and end of each sentence, without the space around it."""
    spans: list[tuple[int, int]] = []
    for first, last in pairwise([0, *(end.end() for end in _SURE_END.finditer(text))]):
        at = first
        for sentence in sentencex.segment("en", text[first:last]):
            if (bare := sentence.strip()) and (start := text.find(bare, at, last)) >= 0:
                if at > first and _CLOCK.search(text, max(at - 5, 0), at) and _TIME_ZONE.match(bare):
                    at, start = start + len(bare), spans.pop()[0]
                else:
                    at = start + len(bare)
                spans.append((start, at))
    return spans
