"""A question without what it says of how to answer, which only misleads a search."""

import re

from leadline.core.text.sentences import sentence_spans
from leadline.core.text.words import content_terms
from leadline.retrieval.answering.cues import cue, shows


def without_instructions(question: str) -> str:
    """The sentences that ask or tell something, each without a role to play or a place to look in."""
    spaced = re.sub(r"\?(?=[A-Za-z]+ )", "? ", question)
    sentences = [spaced[start:end].strip() for start, end in sentence_spans(spaced)]
    sentences[1:] = [each for each in sentences[1:] if not shows("form", each)]
    kept = [cue("aside").sub("", cue("preamble").sub("", each)) for each in sentences]
    asking = [each for each in kept if shows("interrogative", each)]
    told = [each for each in kept if each in asking or not shows("instruction", each)]
    text = " ".join(" ".join(told if asking else kept).split())
    return text if content_terms(text) else question
