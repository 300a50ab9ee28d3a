"""Requests in the query language of Elasticsearch and OpenSearch, which differ only in how they search vectors.

What a user typed is only ever a value in them, never query syntax or script.
"""

from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Any

from leadline.core.records import Record
from leadline.core.text.words import UNIT
from leadline.index.outside.words import root

Json = dict[str, Any]

MOST_HITS = 10_000
"""Both servers' default `max_result_window`, and their limit on `k`."""
_QUERY_WORDS = 300
"""Each word is a clause for each field, and a server may allow as few as 1,024."""
_CANDIDATES = 3

# A plain number field keeps its values sorted, so only the source has them in order.
_OVER_NUMBERS = """
def stored = params._source;
if (stored.containsKey(params.field)) { stored = stored[params.field]; }
else { for (key in params.path) { stored = stored[key]; } }
if (!(stored instanceof List) || stored.size() != params.vector.size()) { return 0; }
double product = 0; double square = 0;
for (int i = 0; i < stored.size(); i++) { double x = stored[i]; product += x * params.vector[i]; square += x * x; }
return square == 0 ? 0 : Math.max(0, 1 + product / Math.sqrt(square));
"""
_SCRIPTS = {
    "dense_vector": "Math.max(0, 1.0 + cosineSimilarity(params.vector, params.field))",
    "knn_vector": "Math.max(0, 1.0 + cosineSimilarity(params.vector, doc[params.field]))",
}


class VectorField(Record, frozen=True):
    """`approximate` says that it has an ANN index, and `filters` that this index can be searched under a filter."""

    path: str
    type: str
    space: str
    approximate: bool
    filters: bool

    @classmethod
    def of(cls, path: str, mapping: Mapping[str, Any], settings: Mapping[str, Any]) -> "VectorField":
        if mapping["type"] == "dense_vector":
            # Since 8.11, such a field is indexed unless it says otherwise, and shows its similarity if it is.
            indexed = mapping.get("index", "similarity" in mapping)
            return cls(path, "dense_vector", mapping.get("similarity", "cosine"), indexed, True)
        method = mapping.get("method", {})
        space = mapping.get("space_type") or method.get("space_type") or "l2"
        switch = settings.get("knn")
        indexed = mapping["type"] == "knn_vector" and (switch == "true" or isinstance(switch, Mapping))
        return cls(path, mapping["type"], space, indexed, method.get("engine") in ("lucene", "faiss"))

    def cosine(self, score: float) -> float:
        """What the score of an approximate search means, for vectors of unit length."""
        if self.space in ("l2", "l2_norm"):
            return 1 - (1 / score - 1) / 2 if score else -1.0
        if self.space in ("max_inner_product", "innerproduct"):
            return score - 1 if score >= 1 else 1 - 1 / score if score else -1.0
        return 2 * score - 1


def words(query: str, fields: Sequence[str], filters: list[Json]) -> Json:
    if beyond := next(islice(UNIT.finditer(query), _QUERY_WORDS, None), None):
        query = query[: beyond.start()]
    match = {"multi_match": {"query": query, "fields": list(fields), "tie_breaker": 0.3}}
    return {"query": {"bool": {"must": [match], "filter": filters}}}


def holding(term: str, fields: Sequence[str]) -> Json:
    """A count of the rows with one of our terms. The index may not stem, so a long term is taken as a beginning."""
    word = root(term)
    kind = "phrase_prefix" if len(word) > 3 or not word.isascii() else "phrase"
    return count({"multi_match": {"query": word, "fields": list(fields), "type": kind}})


def count(query: Json | None = None) -> Json:
    return {"size": 0, "track_total_hits": True, "query": query or {"match_all": {}}}


def equal(path: str, value: str | float) -> Json:
    """Lenient, so that a word given for a number field matches nothing instead of failing the search."""
    return {"match": {path: {"query": value, "operator": "and", "lenient": True, "zero_terms_query": "all"}}}


def any_of(clauses: list[Json]) -> Json:
    if not clauses:
        return {"match_none": {}}
    return clauses[0] if len(clauses) == 1 else {"bool": {"should": clauses, "minimum_should_match": 1}}


def beginning(path: str, text: str, whole: bool) -> Json:
    """The rows whose field begins with a text. One that is not kept `whole` can only be asked for the words."""
    return {"prefix": {path: text}} if whole else equal(path, text)


def bounded(path: str, operator: str, bound: str | float, **options: str) -> Json:
    return {"range": {path: {operator.removeprefix("$"): bound, **options}}}


def dated(path: str, operator: str, bound: str, typed: bool) -> Json:
    """A range that takes in all of the bound's own day, month or year, and for a `typed` date every time zone."""
    upward, form = operator in ("$gt", "$gte"), "strict_date_optional_time"
    if not typed:
        return bounded(path, "$gte", bound) if upward else bounded(path, "$lte", f"{bound}~")
    if upward:
        return bounded(path, "$gte", f"{bound}||-1d", format=form)
    return bounded(path, "$lte", f"{bound}||+1{'yMd'[bound.count('-')]}+1d", format=form)


def approximate(field: VectorField, vector: list[float], filters: list[Json], k: int) -> Json:
    narrowed = {"filter": {"bool": {"filter": filters}}} if filters else {}
    if field.type == "knn_vector":
        return {"query": {"knn": {field.path: {"vector": vector, "k": k, **narrowed}}}}
    candidates = min(max(k * _CANDIDATES, 100), MOST_HITS)
    return {"knn": {"field": field.path, "query_vector": vector, "k": k, "num_candidates": candidates, **narrowed}}


def exact(field: VectorField, vector: list[float], filters: list[Json]) -> Json:
    """Scores every row that the filters allow, as its cosine plus 1."""
    parameters = {"vector": vector, "field": field.path, "path": field.path.split(".")}
    script = {"source": _SCRIPTS.get(field.type, _OVER_NUMBERS), "params": parameters}
    rows = {"bool": {"filter": [*filters, {"exists": {"field": field.path}}]}}
    return {"query": {"script_score": {"query": rows, "script": script}}}
