"""Coarse ranking: several recalls' lists as one."""

from collections.abc import Sequence
from typing import ClassVar, Literal

from pydantic import Field, NonNegativeFloat, PositiveInt

from leadline.flow.fields import ParentName
from leadline.flow.processor import Context, Transform
from leadline.records import Hit


class Fuse(Transform):
    """Merges its parents' lists into one, in which a passage appears once, with the signals from all of them."""

    instant: ClassVar[bool] = True

    method: Literal["scores", "rrf"] = "scores"
    """`scores` scales each list's scores to 0..1 and adds them. `rrf` adds reciprocal ranks, and ignores scores."""
    weights: dict[ParentName, NonNegativeFloat] = Field(default={})
    """The weight of each parent's list, by the parent's name. One that is not named weighs 1."""
    rrf_k: PositiveInt = 60
    """What `rrf` adds to each rank. The larger it is, the less the first places stand out."""

    def process(self, ctx: Context, hits: Sequence[Hit]) -> list[Hit]:
        lists: dict[str, dict[tuple[str, str], Hit]] = {}
        for hit in hits:
            lists.setdefault(hit.node, {}).setdefault((hit.collection, hit.id), hit)
        weights = {node: self.weights.get(node, 1.0) for node in lists}
        total = sum(weights.values()) or 1.0
        fused: dict[tuple[str, str], Hit] = {}
        for node, found in lists.items():
            for (key, hit), share in zip(found.items(), self._shares(list(found.values())), strict=True):
                score = share * weights[node] / total
                if first := fused.get(key):
                    signals = {**hit.signals, **first.signals}
                    fused[key] = first.replace(score=first.score + score, signals=signals, via=first.via or hit.via)
                else:
                    fused[key] = hit.replace(score=score)
        return sorted(fused.values(), key=lambda hit: -hit.score)

    def _shares(self, hits: Sequence[Hit]) -> list[float]:
        if self.method == "rrf":
            return [1 / (self.rrf_k + rank) for rank in range(1, len(hits) + 1)]
        return scaled([hit.score for hit in hits])


def scaled(scores: Sequence[float]) -> list[float]:
    """Scores stretched to fill 0..1. If all are equal, each is 1."""
    low, high = min(scores, default=0.0), max(scores, default=0.0)
    return [(score - low) / (high - low) if high > low else 1.0 for score in scores]
