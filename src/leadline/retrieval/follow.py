"""Multi-hop retrieval with no language model: from the best hits, through the names in them, to more passages."""

import json
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Annotated

from pydantic import Field, PositiveInt

from leadline.core.errors import ModelError
from leadline.core.records import Hit, Kind
from leadline.core.text.language import language
from leadline.flow.fields import ModelName
from leadline.flow.processor import Context, Transform
from leadline.flow.tunable import Tunable
from leadline.retrieval.following.features import FEATURES
from leadline.retrieval.following.trail import Trail
from leadline.retrieval.network import Network
from leadline.retrieval.rank import judged

WEIGHTS = Path(__file__).parent / "following" / "weights.json"
"""Fitted by benchmarks/fit_follow.py."""
_LONG_SHOT = 0.01
"""Below this chance, a name is no reason to bring in a passage."""


class Follow(Transform):
    """Finds the passages that the best hits lead to through the names and codes that they mention.

    It chooses the hit that the question most likely needs, looks up the names in it, weighs every candidate again by
    what it adds and how it is linked, and repeats. A hit reached through a name records `via`. The signal `follow` is
    the estimated chance that the question needs the hit. Hits from `ann_es` or the web keep their places.
    """

    reads_node = False

    seeds: Annotated[int, Tunable(1, 2, 3, 5, 8)] = Field(5, ge=1, le=20)
    """How many hits are chosen one by one, and followed."""
    hops: Annotated[PositiveInt, Tunable(1, 2, 3)] = 3
    """The most names in one chain."""
    without: tuple[Kind, ...] = ("references", "debris")
    """Kinds of chunk that a name never leads to."""
    model: ModelName | None = None
    """The ranker that gives new hits their signal `rank`, if the incoming hits have it. Unset, the `ranker` setting."""

    def process(self, ctx: Context, hits: Sequence[Hit]) -> list[Hit]:
        stored = {hit.id for hit in ctx.services.store.passages([hit.id for hit in hits], ctx.scope)}
        incoming = {hit.id: hit for hit in hits if hit.id in stored}
        if not incoming:
            return list(hits)
        found = self._found(ctx, incoming)
        if any("rank" in hit.signals for hit in hits):
            found = self._judged(ctx, found)
        for place, hit in enumerate(hits):
            if hit.id not in stored:
                found.insert(place, hit.replace(score=found[min(place, len(found) - 1)].score))
        return _falling(found)

    def _found(self, ctx: Context, incoming: dict[str, Hit]) -> list[Hit]:
        # The weights know only the English ranker's scores. The multilingual one is too sure of a first hop.
        seeds = list(incoming.values() if language(ctx.query) == "en" else map(_unranked, incoming.values()))
        trail = Trail(ctx, seeds, self.without, self.hops)
        ranking = trail.ranking(shipped())
        while ranking and len(trail.chosen) < self.seeds and (not trail.chosen or ranking[0].chance >= _LONG_SHOT):
            trail.choose(ranking[0])
            ranking = trail.ranking(shipped())
        weighed = map(trail.hit, [*trail.chosen.values(), *ranking])
        found = {
            hit.id: hit.replace(signals=incoming.get(hit.id, hit).signals | hit.signals)
            for hit in weighed
            if hit.score >= _LONG_SHOT or hit.id in incoming
        }
        return [*found.values(), *(hit.replace(score=0.0) for hit in incoming.values() if hit.id not in found)]

    def _judged(self, ctx: Context, hits: list[Hit]) -> list[Hit]:
        unread = [hit for hit in hits[: self.seeds] if "rank" not in hit.signals]
        try:
            read = {hit.id: hit for hit in judged(ctx, self.model, unread)}
        except ModelError as error:
            ctx.warn(f"The hits that names led to have no rank. {error}", degraded=True)
            return hits
        return [read.get(hit.id, hit) for hit in hits]


@cache
def shipped() -> Network:
    return Network(json.loads(WEIGHTS.read_bytes()), FEATURES)


def _unranked(hit: Hit) -> Hit:
    return hit.replace(signals={name: value for name, value in hit.signals.items() if name != "rank"})


def _falling(hits: Sequence[Hit]) -> list[Hit]:
    """A hit can be likelier than the one that led to it, and must still not score above it."""
    ceiling = 1.0
    return [hit.replace(score=(ceiling := min(ceiling, hit.score))) for hit in hits]
