"""A row of an outside index can be a whole document. A hit is then the piece of it that best fits the query."""

from collections import Counter
from collections.abc import Sequence

from leadline.core.bm25 import idf
from leadline.core.records import Hit
from leadline.core.text.sentences import sentence_spans
from leadline.core.text.words import fold
from leadline.index import lexical
from leadline.index.outside.words import root

LONGEST_HIT = 2000
"""Characters of a row that make one hit. Of a longer row, the piece that best fits the query is given."""
_PIECE = 1000
_READ = 500_000


def pieces(hit: Hit) -> list[Hit]:
    """The hit, or if it is a long row, runs of its sentences with their offsets in it."""
    if hit.start is not None or len(hit.text) <= LONGEST_HIT:
        return [hit]
    spans: list[tuple[int, int]] = []
    for first, last in sentence_spans(hit.text[:_READ]):
        for start in range(first, last, LONGEST_HIT):
            end = min(start + LONGEST_HIT, last)
            spans.append((spans.pop()[0] if spans and end - spans[-1][0] <= _PIECE else start, end))
    return [hit.replace(id=f"{hit.id}.{start}", text=hit.text[start:end], start=start, end=end) for start, end in spans]


def focused(hits: Sequence[Hit], query: str) -> list[Hit]:
    """The hits, with each long row narrowed to one piece. It is the same piece whichever recall found the row."""
    return [hit if len(cut := pieces(hit)) < 2 else _best(cut, query) for hit in hits]


def _best(cut: Sequence[Hit], query: str) -> Hit:
    roots = sorted({root(term) for term in lexical.query_terms(query)})
    held = [[word for word in roots if word in text] for text in (fold(piece.text) for piece in cut)]
    holders = Counter(word for words in held for word in words)
    worth = [sum(idf(holders[word], len(cut)) for word in words) for words in held]
    return cut[worth.index(max(worth))]
