"""A question in the words of the passages that may answer it, since small models know neither jargon nor slips."""

import re
from collections.abc import Sequence

from leadline.core.records import Hit
from leadline.core.text.words import content_terms, mended, spelling
from leadline.retrieval.corpus import Corpus
from leadline.retrieval.rank import labelled
from leadline.retrieval.selecting.synonyms import in_the_words_of

_WORD = re.compile(r"\b[A-Za-z]+\b")
_LONG_WORD = re.compile(r"\b(?:[a-z]{7,}|(?P<name>[A-Z][a-z]{5,}))\b")
_SHOUTED = re.compile(r"\b[A-Z]+ [A-Z]+ [A-Z]+\b")


def reworded(query: str, hits: Sequence[Hit], corpus: Corpus) -> str:
    """If the query names some of the hits' files, only those lend their words."""
    own = [hit for hit in hits if hit.signals.get("named") == 1] or hits
    text = " ".join(map(labelled, own))
    if _SHOUTED.search(query) and all(map(str.isupper, _WORD.findall(query))):
        query = _in_the_case_of(text, query)
    words = set(spelling(text))

    def spelt(word: re.Match[str]) -> str:
        if word[0].lower() in words or not corpus.lacks(word[0]):
            return word[0]
        if word["name"]:  # Only into the document's own name, and "Daniel" is no slip for "Daniela".
            opening = spelling(" ".join(map(corpus.opening, own)))
            return mended(word[0].lower(), (each for each in opening if each[-1] == word[0][-1])).capitalize()
        return mended(word[0], words)

    return in_the_words_of(text, _LONG_WORD.sub(spelt, query))


def _in_the_case_of(text: str, query: str) -> str:
    """In capitals, all of a query looks like a name. A word keeps a capital only if the text always gives it one."""
    cases = {word.lower(): word for word in sorted(_WORD.findall(text)) if content_terms(word)}
    return _WORD.sub(lambda word: cases.get(word[0].lower(), word[0].lower()), query)
