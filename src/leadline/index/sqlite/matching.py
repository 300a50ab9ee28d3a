"""The best chunks of a part by BM25. The result is exact, and MaxScore spares most of the work on common terms."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from leadline.core.bm25 import K1, saturated_tf
from leadline.index.sqlite.part import FEW, Allowed
from leadline.index.sqlite.segments import Places, Postings

Scores = NDArray[np.float32]

_LONG = 20_000
"""Adding up so many postings takes as long as finding out whether they can be skipped."""
_SKIPPED_SHARE = 0.8
"""Any share up to 1 gives the same chunks. Nearer to 1, too many are left in doubt, and each has to be looked up."""
_LEADERS_PER_HIT = 4
"""The floor is read from the chunks of the rarest term that has so many."""
_ROUNDING = 1.0001


class Term(NamedTuple):
    weight: float
    postings: Postings


class Matcher:
    """A query's terms in one part. They are always added up in one order, so a chunk always gets the same score."""

    def __init__(self, terms: Sequence[Term], lengths: NDArray[np.uint16], average_length: float) -> None:
        self._terms = sorted((term for term in terms if len(term.postings.places)), key=lambda term: -term.weight)
        self._lengths, self._average_length = lengths, average_length

    def scores(self, places: Places) -> Scores:
        return self._completed(places, np.zeros(len(places), np.float32), self._terms)

    def contenders(self, allowed: Allowed, k: int) -> tuple[Places, Scores]:
        """Chunks that match, in order, among which are the best `k`."""
        if allowed.count <= FEW or not self._terms:
            scores = self.scores(allowed.places)
            return allowed.places[scores > 0], scores[scores > 0]
        sums, leaders = np.zeros(len(self._lengths), np.float32), np.empty(0, np.int32)
        left, floor = list(self._terms), 0.0
        # Once the floor is above their ceiling, no chunk that has only the terms left can be among the best.
        while left and _ceiling(left) >= _SKIPPED_SHARE * floor:
            weight, postings = left.pop(0)
            places, counts = allowed.of(postings)
            # Any other mode checks each index, which takes longer than the copying.
            np.add.at(sums, places, self._gains(weight, self._lengths.take(places, mode="clip"), counts))
            if len(leaders) < _LEADERS_PER_HIT * k:
                leaders = max(leaders, places, key=len)
            if not left or len(left[0].postings.places) > _LONG:
                floor = _kth(sums.take(leaders), k)
        places = np.flatnonzero(sums > floor / _ROUNDING - _ceiling(left)).astype(np.int32)
        scores = sums.take(places)
        while left:
            kept = np.flatnonzero(scores > _kth(scores, k) / _ROUNDING - _ceiling(left))
            places = places[kept]
            scores = self._completed(places, scores[kept], [left.pop(0)])
        return places, scores

    def _completed(self, places: Places, scores: Scores, terms: Sequence[Term]) -> Scores:
        lengths = self._lengths.take(places)
        for weight, postings in terms:
            scores = scores + self._gains(weight, lengths, postings.at(places))
        return scores

    def _gains(self, weight: float, lengths: NDArray[np.uint16], counts: NDArray[np.uint16]) -> Scores:
        return weight * saturated_tf(counts.astype(np.float32), lengths.astype(np.float32), self._average_length)


def top(scores: Scores, k: int) -> NDArray[np.intp]:
    """Where the `k` highest scores are, best first. Of equal ones, the earlier comes first."""
    if k <= 0:
        return np.empty(0, np.intp)
    contenders = np.flatnonzero(scores >= np.partition(scores, -k)[-k]) if k < len(scores) else np.arange(len(scores))
    return contenders[np.argsort(-scores[contenders], kind="stable")[:k]]


def _kth(scores: Scores, k: int) -> float:
    return float(np.partition(scores, -k)[-k]) if 0 < k <= len(scores) else 0.0


def _ceiling(terms: Sequence[Term]) -> float:
    """The most that these terms can add to a score."""
    return _ROUNDING * (K1 + 1) * sum(term.weight for term in terms)
