"""A question in the words of the passages that may answer it, since small models know neither jargon nor slips."""

import re
from collections.abc import Sequence
from difflib import get_close_matches

from leadline.core.records import Hit
from leadline.core.text.words import spelling, stem
from leadline.retrieval.corpus import Corpus
from leadline.retrieval.rank import labelled
from leadline.retrieval.selecting.synonyms import in_the_words_of

_LONG_WORD = re.compile(r"\b[a-z]{7,}\b")
"""In lower case, as a name that is one letter away may well be another's."""
_SLIP = 0.88


def reworded(query: str, hits: Sequence[Hit], corpus: Corpus) -> str:
    """If the query names some of the hits' files, only those lend their words."""
    text = " ".join(map(labelled, [hit for hit in hits if hit.signals.get("named") == 1] or hits))
    words = set(spelling(text))
    _, unknown = corpus.weights(stem(word) for word in _LONG_WORD.findall(query) if word not in words)

    def mended(word: re.Match[str]) -> str:
        # Words that open differently may be opposites, as "unlisted" and "listed" are.
        alike = sorted(each for each in words if stem(word[0]) in unknown and each[:3] == word[0][:3])
        return next(iter(get_close_matches(word[0], alike, 1, _SLIP)), word[0])

    return in_the_words_of(text, _LONG_WORD.sub(mended, query))
