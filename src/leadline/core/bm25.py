"""Okapi BM25, as Lucene has it but for the constant factor `K1 + 1`. Every keyword score is made of these.

"Document" has the formula's sense here: whatever is scored, which is mostly a chunk.
"""

import math
from collections.abc import Mapping
from typing import Any, TypeVar

K1 = 1.2
B = 0.75

Numbers = TypeVar("Numbers", bound=Any)
"""A number, or a numpy array of them."""


def idf(holders: int, documents: int) -> float:
    """The inverse document frequency of a term that `holders` of all the `documents` have. It is always positive."""
    return math.log1p((max(documents - holders, 0) + 0.5) / (holders + 0.5))


def saturated_tf(count: Numbers, length: Numbers, average_length: float) -> Numbers:
    """A term's frequency in a document, with diminishing returns: 1 for once in an average length, below `K1 + 1`."""
    tf: Numbers = (K1 + 1) * count / (count + K1 * (1 - B) + K1 * B / average_length * length)
    return tf


def bm25(weights: Mapping[str, float], counts: Mapping[str, int], length: int, average_length: float) -> float:
    """One document's score, from the IDF of each of the query's terms and the count of each of its own."""
    held = weights.keys() & counts.keys()
    return math.fsum(weights[term] * saturated_tf(counts[term], length, average_length) for term in held)
