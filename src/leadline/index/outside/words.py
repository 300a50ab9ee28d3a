"""Matching by words in text that the library has not indexed."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache

from leadline.core.bm25 import bm25
from leadline.core.records import Chunk, Hit
from leadline.index import lexical

_READ_CHARS = 20_000


def root(term: str) -> str:
    """What every word with this term begins with. A stemmer ends "company" in i, and may add an e to "hoping"."""
    bare = term.removeprefix("_")
    return bare[:-1] if len(bare) > 4 and bare.isascii() and bare[-1] in "ie" else bare


def counted(hit: Hit) -> Counter[str]:
    """How often a hit holds each term, as the library would have indexed it."""
    text = hit.text[:_READ_CHARS]
    return _counted(hit.title, Chunk(text=text, start=0, end=len(text), headings=hit.headings, context=hit.context))


@lru_cache(maxsize=2048)  # The searches of one piece of research meet the same rows again and again.
def _counted(title: str, chunk: Chunk) -> Counter[str]:
    return Counter(lexical.chunk_terms(title, chunk))


def scores(weights: Mapping[str, float], texts: Sequence[Counter[str]]) -> list[float]:
    """The BM25 score of each text, whose length is measured against the others'."""
    average = max(sum(text.total() for text in texts), 1) / max(len(texts), 1)
    return [bm25(weights, text, text.total(), average) for text in texts]
