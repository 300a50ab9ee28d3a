"""Sentence boundaries, as exact offsets."""

import re

import sentencex

from leadline.text.language import language

_LINE = re.compile(r"[^\n]+")


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """The start and end of each sentence, without the space around it."""
    spans = []
    for line in _LINE.finditer(text):
        at = line.start()
        for sentence in sentencex.segment("zh" if language(line[0]) == "zh" else "en", line[0]):
            if (bare := sentence.strip()) and (start := text.find(bare, at, line.end())) >= 0:
                at = start + len(bare)
                spans.append((start, at))
    return spans
