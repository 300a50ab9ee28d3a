"""Whether a hit is evidence at all. A search always has a best hit, so this reads raw signals and never the score."""

from collections.abc import Iterable, Mapping, Sequence
from math import fsum

from leadline.core.records import Hit
from leadline.core.text.language import language
from leadline.core.text.words import content_terms
from leadline.retrieval.corpus import Corpus

RANK_FLOOR = 0.01
ANSWER_FLOOR = 0.5
COVERAGE_FLOOR = 0.4
COSINE_FLOOR = 0.55
FOREIGN_COSINE_FLOOR = 0.38


def relevant(query: str, hits: Sequence[Hit], corpus: Corpus) -> list[Hit]:
    """The hits that bear on the query, and those that such hits led to."""
    weights, _ = corpus.weights(content_terms(query))
    hits = [hit for hit in hits if hit.kind not in ("references", "debris")]
    kept = {hit.id for hit in hits if _bears_on(query, weights, hit)}
    while led := {hit.id for hit in hits if hit.via and hit.via.hit in kept} - kept:
        kept |= led
    return [hit for hit in hits if hit.id in kept]


def coverage(weights: Mapping[str, float], terms: Iterable[str]) -> float:
    """The share of the weight that these terms hold."""
    total = fsum(weights.values())  # An exact sum, or the order of a set would break ties between sentences.
    return fsum(weights.get(term, 0.0) for term in set(terms)) / total if total else 0.0


def setting(hit: Hit) -> str:
    """The words that place a hit: its title, its headings and its table's header."""
    return " ".join(dict.fromkeys(filter(None, (hit.title, *hit.headings, hit.context))))


def _bears_on(query: str, weights: Mapping[str, float], hit: Hit) -> bool:
    signals = hit.signals
    if signals.keys() & {"pinned", "located"}:
        return True
    if signals.get("rank", 0.0) >= RANK_FLOOR or signals.get("answer", 0.0) >= ANSWER_FLOOR:
        return True
    if coverage(weights, content_terms(f"{setting(hit)} {hit.text}")) >= COVERAGE_FLOOR:
        return True
    foreign = language(query) != language(hit.text)
    return signals.get("dense", 0.0) >= (FOREIGN_COSINE_FLOOR if foreign else COSINE_FLOOR)
