"""Whether a hit is evidence at all. A search always has a best hit, so this reads raw signals and never the score."""

import math
from collections.abc import Iterable, Mapping, Sequence

from leadline.core.records import Hit, Scope
from leadline.core.text.language import language
from leadline.core.text.words import content_terms
from leadline.index.base import Store

RANK_FLOOR = 0.01
COVERAGE_FLOOR = 0.4
COSINE_FLOOR = 0.55
FOREIGN_COSINE_FLOOR = 0.38


def relevant(query: str, hits: Sequence[Hit], store: Store, scope: Scope) -> list[Hit]:
    """The hits that bear on the query, and those that such hits led to."""
    terms = list(dict.fromkeys(content_terms(query)))
    weights = rarity(terms, *store.frequencies(terms, scope))
    hits = [hit for hit in hits if hit.kind not in ("references", "debris")]
    kept = {hit.id for hit in hits if _bears_on(query, weights, hit)}
    while led := {hit.id for hit in hits if hit.via and hit.via.hit in kept} - kept:
        kept |= led
    return [hit for hit in hits if hit.id in kept]


def rarity(terms: Iterable[str], counts: Mapping[str, int], total: int) -> dict[str, float]:
    """Each term's inverse document frequency. The smoothing keeps a library of three passages meaningful."""
    return {term: math.log((total + 20) / (counts.get(term, 0) + 1)) for term in terms}


def coverage(weights: Mapping[str, float], terms: Iterable[str]) -> float:
    """The share of the weight that these terms hold."""
    total = sum(weights.values())
    return sum(weights.get(term, 0.0) for term in set(terms)) / total if total else 0.0


def setting(hit: Hit) -> str:
    """The words that place a hit: its title, its headings and its table's header."""
    return " ".join(dict.fromkeys(filter(None, (hit.title, *hit.headings, hit.context))))


def _bears_on(query: str, weights: Mapping[str, float], hit: Hit) -> bool:
    signals = hit.signals
    if "pinned" in signals or signals.get("rank", 0.0) >= RANK_FLOOR:
        return True
    if coverage(weights, content_terms(f"{setting(hit)} {hit.text}")) >= COVERAGE_FLOOR:
        return True
    foreign = language(query) != language(hit.text)
    return signals.get("dense", 0.0) >= (FOREIGN_COSINE_FLOOR if foreign else COSINE_FLOOR)
