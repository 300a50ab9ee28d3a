"""What a store indexes of a chunk's words and looks up of a query's, so that every store matches alike."""

from collections.abc import Iterator, Mapping, Sequence

from leadline.core.bm25 import idf
from leadline.core.records import Chunk
from leadline.core.text.language import language
from leadline.core.text.names import subject_keys
from leadline.core.text.words import content_terms, fragments, terms

_FRAGMENT_WEIGHT = 0.5
"""A fragment repeats what the words around it say, so it counts for less."""


def chunk_terms(title: str, chunk: Chunk) -> list[str]:
    """The terms by which a chunk is found: those of its text, and of the title, headings and context above it."""
    text = "\n".join((title, *(heading for heading in chunk.headings if heading != title), chunk.context, chunk.text))
    return terms(text) + fragments(text)


def chunk_subjects(title: str, chunks: Sequence[Chunk]) -> Iterator[set[str]]:
    """For each of a document's chunks, the keys of its subjects. A title or heading counts for its first chunk."""
    above: tuple[str, ...] = ()
    for chunk in chunks:
        if chunk.kind in ("references", "debris"):
            yield set()
            continue
        yield subject_keys(title, [heading for heading in chunk.headings if heading not in above], chunk.text)
        title, above = "", chunk.headings


def query_terms(query: str) -> dict[str, float]:
    """Each term to look up, with its weight. Stop words count only in a query that has nothing else."""
    weights = dict.fromkeys(fragments(query), _FRAGMENT_WEIGHT)
    return weights | dict.fromkeys(content_terms(query) or terms(query), 1.0)


def query_idfs(query: str, holders: Mapping[str, int], chunks: int) -> dict[str, float]:
    """The IDF of each of a query's terms, times its weight. Their sum is the BM25 score of a full match."""
    return {term: weight * idf(holders.get(term, 0), chunks) for term, weight in query_terms(query).items()}


def name_terms(name: str) -> list[str]:
    """The terms that every chunk which mentions a name has, wherever the segmenter cut it there."""
    if language(name) == "zh" and (pieces := fragments(name)):
        return pieces
    return content_terms(name) or terms(name)
