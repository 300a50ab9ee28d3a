"""A question in the words of the passages that may answer it, since small models know neither jargon nor slips."""

import re
from collections.abc import Sequence

from leadline.core.records import Hit
from leadline.core.text.words import mended, spelling, stem
from leadline.retrieval.corpus import Corpus
from leadline.retrieval.rank import labelled
from leadline.retrieval.selecting.synonyms import in_the_words_of

_LONG_WORD = re.compile(r"\b[a-z]{7,}\b")
"""In lower case, as a name that is one letter away may well be another's."""


def reworded(query: str, hits: Sequence[Hit], corpus: Corpus) -> str:
    """If the query names some of the hits' files, only those lend their words."""
    text = " ".join(map(labelled, [hit for hit in hits if hit.signals.get("named") == 1] or hits))
    words = set(spelling(text))
    _, unknown = corpus.weights(stem(word) for word in _LONG_WORD.findall(query) if word not in words)
    spelt = _LONG_WORD.sub(lambda word: mended(word[0], words) if stem(word[0]) in unknown else word[0], query)
    return in_the_words_of(text, spelt)
