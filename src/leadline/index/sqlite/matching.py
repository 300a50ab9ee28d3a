"""The best chunks of a part by BM25. The result is exact, and MaxScore spares most of the work on common terms."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from leadline.core.bm25 import K1, saturated_tf
from leadline.index.sqlite import rows
from leadline.index.sqlite.part import Allowed
from leadline.index.sqlite.quantising import highest
from leadline.index.sqlite.segments import Places, Postings

Scores = NDArray[np.float32]

_FEW = 1000
"""So many chunks are sooner scored one by one than found."""
_LONG = 10_000
"""Adding up so many postings takes as long as finding out whether they can be skipped."""
_ROUNDING = 1.0001


class Term(NamedTuple):
    weight: float
    postings: Postings


class Matcher:
    """A query's terms in one part. They are always added up in one order, so a chunk always gets the same score."""

    def __init__(self, terms: Sequence[Term], lengths: NDArray[np.float32], average_length: float) -> None:
        self._terms = sorted((term for term in terms if len(term.postings.places)), key=lambda term: -term.weight)
        self._lengths, self._average_length = lengths, average_length

    def scores(self, places: Places) -> Scores:
        return self._completed(places, np.zeros(len(places), np.float32), self._terms)

    def contenders(self, allowed: Allowed, k: int) -> tuple[Places, Scores]:
        """Chunks that match, in order, among which are the best `k`."""
        if allowed.count <= _FEW:
            scores = self.scores(places := np.flatnonzero(allowed.mask))
            return places[scores > 0], scores[scores > 0]
        sums, leaders = np.zeros(len(self._lengths), np.float32), np.empty(0, np.intp)
        left, floor = list(self._terms), 0.0
        # Once the floor is above their ceiling, no chunk that has only the terms left can be among the best.
        while left and floor <= _ceiling(left):
            weight, postings = left.pop(0)
            places, counts = allowed.of(postings)
            sums[places] = summed = sums.take(places) + self._gains(weight, places, counts)
            if floor:
                floor = max(floor, _kth(summed, k))
                continue
            leaders = np.append(leaders, places[highest(summed, 2 * k)])
            if left and len(left[0].postings.places) > _LONG:
                leaders = np.unique(leaders)
                floor = _kth(self._completed(leaders, sums[leaders], left), k)
        places = np.flatnonzero(sums > max(floor / _ROUNDING - _ceiling(left), 0))
        scores = sums[places]
        while left:
            scores = self._completed(places, scores, [left.pop(0)])
            floor = max(floor, _kth(scores, k))
            kept = np.flatnonzero(scores > floor / _ROUNDING - _ceiling(left))
            places, scores = places[kept], scores[kept]
        return places, scores

    def contenders_among(self, places: Places, k: int) -> tuple[Places, Scores]:
        """The same, of chunks that are known to match."""
        if len(places) <= _FEW:
            return places, self.scores(places)
        mask = np.zeros(len(self._lengths), np.bool_)
        mask[places] = True
        return self.contenders(Allowed(mask), k)

    def _completed(self, places: Places, scores: Scores, terms: Sequence[Term]) -> Scores:
        for weight, (holders, counts) in terms:
            at, held = rows.located(holders, places)
            scores = scores + self._gains(weight, places, counts[at] * held)
        return scores

    def _gains(self, weight: float, places: Places, counts: NDArray[np.float32]) -> Scores:
        return weight * saturated_tf(counts, self._lengths.take(places), self._average_length)


def top(scores: Scores, k: int) -> Places:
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
