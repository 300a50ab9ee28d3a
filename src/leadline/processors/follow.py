"""Multi-hop retrieval with no language model: from the best hits, through the names in them, to more passages."""

from collections.abc import Sequence

from pydantic import PositiveInt

from leadline.flow.processor import Context, Transform
from leadline.processors.fuse import scaled
from leadline.processors.rank import judged, labelled
from leadline.records import Hit, Kind, Via
from leadline.stores.lexical import rarity
from leadline.text.names import name_key, names
from leadline.text.words import content_terms


class Follow(Transform):
    """Finds the passages that the best hits lead to through the names that they mention. Each records `via`."""

    seeds: PositiveInt = 3
    """How many of the best hits to follow."""
    without: tuple[Kind, ...] = ("references", "debris")
    """Kinds of chunk that a name never leads to."""

    def process(self, ctx: Context, hits: Sequence[Hit]) -> list[Hit]:
        store = ctx.services.store
        best = {hit.id: hit.replace(score=s) for hit, s in zip(hits, scaled([h.score for h in hits]), strict=True)}
        for seed in list(best.values())[: self.seeds]:
            keys = {name_key(name): name for name in names(seed.text) if name_key(name) not in name_key(ctx.query)}
            rest = " ".join(set(content_terms(ctx.query)) - set(content_terms(labelled(seed))))
            about = {keys[k]: f for k, f in store.about(keys, ctx.scope, 2, self.without).items()}
            for share, found in (
                (0.9, about),
                (0.7, store.mentioning(keys.values(), rest, ctx.scope, 2, self.without)),
            ):
                for name, some in found.items():
                    score = seed.score * share * rarity(some.total, 100) / rarity(1, 100)
                    for hit in some.hits:
                        if hit.id not in best or best[hit.id].score < score:
                            best[hit.id] = best.get(hit.id, hit).replace(score=score, via=Via(seed.id, name))
        ordered = sorted(best.values(), key=lambda hit: -hit.score)
        new = [hit for hit in ordered[:8] if "rank" not in hit.signals]
        read = {hit.id: hit for hit in judged(ctx.services.models.ranker(), ctx.query, new)} if new else {}
        return [read.get(hit.id, hit) for hit in ordered]
