"""Coarse ranking: several recalls' lists as one."""

from collections.abc import Sequence
from typing import Annotated, ClassVar, Literal

from pydantic import Field, NonNegativeFloat, PositiveInt

from leadline.core.records import Hit
from leadline.flow.fields import ParentName
from leadline.flow.processor import Context, Transform
from leadline.flow.tunable import Tunable

_KEYWORD_WEIGHT = 3.5
"""What a keyword list weighs if its best hit stands a whole match above its last. Of 2 to 3.5, this did best on five
labelled sets taken together; more would drown the vectors on questions that paraphrase."""
_NAMED_WEIGHT = _KEYWORD_WEIGHT + 1
"""The best hit in a file that the query names weighs as much as the best of both other lists."""
_FULL_LIST = 50


class Fuse(Transform):
    """Merges its parents' lists into one, in which a passage appears once, with the signals from all of them.

    When fused by `scores`, a list from `keyword` counts for more the better its best hit matches the query, and for
    next to nothing if the query is in another language than the documents. A list from `select` counts for most.
    """

    instant: ClassVar[bool] = True

    method: Annotated[Literal["scores", "rrf"], Tunable("scores", "rrf")] = "scores"
    """`scores` scales each list's scores to 0..1 and adds them. `rrf` adds reciprocal ranks, and ignores scores."""
    weights: Annotated[dict[ParentName, NonNegativeFloat], Tunable(0.25, 0.5, 0.7, 1, 1.4, 2, 4)] = Field(default={})
    """The weight of each parent's list, by the parent's name. One that is not named weighs 1."""
    rrf_k: PositiveInt = 60
    """What `rrf` adds to each rank. The larger it is, the less the first places stand out."""

    def process(self, ctx: Context, hits: Sequence[Hit]) -> list[Hit]:
        lists: dict[str, dict[tuple[str, str], Hit]] = {}
        for hit in hits:
            lists.setdefault(hit.node, {}).setdefault((hit.collection, hit.id), hit)
        shares = {
            node: [share * self.weights.get(node, 1.0) for share in self._shares(list(found.values()))]
            for node, found in lists.items()
        }
        total = sum(map(max, shares.values())) or 1.0
        fused: dict[tuple[str, str], Hit] = {}
        for node, found in lists.items():
            for (key, hit), share in zip(found.items(), shares[node], strict=True):
                score = share / total
                if first := fused.get(key):
                    signals = {**hit.signals, **first.signals}
                    fused[key] = first.replace(score=first.score + score, signals=signals, via=first.via or hit.via)
                else:
                    fused[key] = hit.replace(score=score)
        return sorted(fused.values(), key=lambda hit: -hit.score)

    def _shares(self, hits: Sequence[Hit]) -> list[float]:
        if self.method == "rrf":
            return [1 / (self.rrf_k + rank) for rank in range(1, len(hits) + 1)]
        if all("named" in hit.signals for hit in hits):
            return [_NAMED_WEIGHT * hit.score / (hits[0].score or 1) for hit in hits]
        if all("match" in hit.signals and hit.score == hit.signals.get("keyword") for hit in hits):
            matches = [hit.signals["match"] for hit in hits]
            # What a passage that is not listed would have scored: about as the last if the list was cut, else nothing.
            floor = min(matches) * min(1, len(matches) / _FULL_LIST)
            if (span := max(matches) - floor) > 0:
                return [_KEYWORD_WEIGHT * (match - floor) / max(1, span) for match in matches]
        return scaled([hit.score for hit in hits])


def scaled(scores: Sequence[float]) -> list[float]:
    """Scores stretched to fill 0..1. If all are equal, each is 1."""
    low, high = min(scores, default=0.0), max(scores, default=0.0)
    return [(score - low) / (high - low) if high > low else 1.0 for score in scores]
