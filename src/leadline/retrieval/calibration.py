"""A hit's `relevance`: the chance that its passage holds what a query asks for.

It is a logistic model of measures that concern the query and the passage alone, never the other hits. So it means the
same from one query to the next, which a score does not. benchmarks/fit_relevance.py fits the weights.
"""

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from leadline.core.bm25 import bm25
from leadline.core.errors import ModelError
from leadline.core.records import Hit, Scope
from leadline.core.text.language import language
from leadline.flow.services import Services
from leadline.index import lexical
from leadline.index.base import Counted, is_as_stored
from leadline.index.outside.words import counted
from leadline.models.base import ENGLISH_EMBEDDER, MULTILINGUAL_EMBEDDER
from leadline.retrieval.rank import log_odds

WEIGHTS = Path(__file__).with_name("calibration.json")
EMBEDDERS = {ENGLISH_EMBEDDER: "english", MULTILINGUAL_EMBEDDER: "multilingual"}
"""Each embedder has a scale of its own. The cosines of any other are not weighed."""
_UNSEEN_CHUNKS = 20
"""Added to the library's size, so that IDF means something in a library of three passages."""
_USUAL_TERMS = 120

Measures = dict[str, float]


def with_relevance(query: str, hits: Sequence[Hit], scope: Scope, services: Services) -> list[Hit]:
    """It blocks. A model is used only if the flow has used it already."""
    measured = zip(hits, measures(query, hits, scope, services), strict=True)
    return [hit.replace(relevance=round(chance(each, _weights()), 3)) for hit, each in measured]


def chance(measured: Measures, weights: Mapping[str, Mapping[str, float]]) -> float:
    own = weights[model_for(measured)]
    return 1 / (1 + math.exp(-sum(weight * measured.get(name, 0.0) for name, weight in own.items())))


def model_for(measured: Iterable[str]) -> str:
    """There are weights for each set of signals that a hit may have."""
    names = set(measured)
    return "words" + " meaning" * (not names.isdisjoint(EMBEDDERS.values())) + " rank" * ("rank" in names)


def measures(query: str, hits: Sequence[Hit], scope: Scope, services: Services) -> list[Measures]:
    if not hits:
        return []
    holders, chunks = services.store.frequencies(lexical.query_terms(query), Scope(scope.collections))
    idfs, asked_in = lexical.query_idfs(query, holders, chunks + _UNSEEN_CHUNKS), language(query)
    stored = services.store.term_counts(idfs, [hit.id for hit in hits if is_as_stored(hit)], Scope(scope.collections))
    cosines, found = _cosines(query, hits, scope, services), []
    for hit in hits:
        measured = {"bias": 1.0, **_by_words(idfs, stored.get(hit.id) or Counted(terms := counted(hit), terms.total()))}
        embedder, cosine = cosines.get(hit.id, ("", 0.0))
        if embedder == "english":
            measured[embedder] = cosine
        elif embedder and "rank" not in hit.signals:  # No labelled set here has both.
            # Across languages no word is shared, which says nothing against a passage.
            measured |= {embedder: cosine, "multilingual bias": 1.0, "foreign": float(language(hit.text) != asked_in)}
        if "rank" in hit.signals:
            measured["rank"] = log_odds(hit.signals["rank"])
        found.append(measured)
    return found


def _by_words(idfs: Mapping[str, float], terms: Counted) -> Measures:
    full = sum(idfs.values()) or 1.0
    return {
        "coverage": sum(idf for term, idf in idfs.items() if terms.counts.get(term)) / full,
        "match": bm25(idfs, *terms, _USUAL_TERMS) / full,
    }


def _cosines(query: str, hits: Sequence[Hit], scope: Scope, services: Services) -> dict[str, tuple[str, float]]:
    """Of a search by meaning, each hit's embedder and cosine, even if it was only found by its words."""
    if not any("dense" in hit.signals for hit in hits):
        return {}
    embedders = {each.name: each.embedder for each in services.store.collections() if each.embedder in EMBEDDERS}
    known = {hit.id: hit for hit in hits if hit.collection in embedders}
    cosines = {hit.id: hit.signals["dense"] for hit in known.values() if "dense" in hit.signals}
    embedded = cache(lambda name: services.models.embedder(name).embed_query(query))
    if missing := list(known.keys() - cosines):
        with suppress(ModelError):  # The flow has reported it.
            for id_, vector in services.store.vectors(missing, Scope(scope.collections)).items():
                cosines[id_] = float(vector @ embedded(embedders[known[id_].collection]))
    return {id_: (EMBEDDERS[embedders[known[id_].collection]], cosine) for id_, cosine in cosines.items()}


@cache
def _weights() -> dict[str, dict[str, float]]:
    weights: dict[str, dict[str, float]] = json.loads(WEIGHTS.read_text("utf-8"))
    return weights
