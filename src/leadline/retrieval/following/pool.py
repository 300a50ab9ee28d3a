"""The passages that `follow` may choose from, each measured against the question."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from leadline.core.records import Hit
from leadline.flow.processor import Context
from leadline.flow.searching import full_match, query_vectors
from leadline.retrieval.following import features
from leadline.retrieval.following.features import Direct
from leadline.retrieval.following.leads import Lead
from leadline.retrieval.following.passages import Pooled, Question, read
from leadline.retrieval.fuse import scaled
from leadline.retrieval.rank import LOG_ODDS_RANGE, log_odds


class Pool:
    """Starts with the first `size` incoming hits. A passage keeps its place, and gets the signals that it lacked."""

    def __init__(self, ctx: Context, question: Question, named: Sequence[Lead], hits: Sequence[Hit], size: int) -> None:
        self._ctx, self._question, self._named = ctx, question, named
        self._asked = features.asked(question, named)
        self._full_match = full_match(ctx, ctx.query, ctx.scope)
        vectors = query_vectors(ctx, ctx.query, ctx.scope)
        self._queries = {name: vector for scope, vector in vectors for name in scope.collections}
        self._incoming = {
            hit.id: (hit, place, score)
            for place, (hit, score) in enumerate(zip(hits, scaled([hit.score for hit in hits]), strict=True))
        }
        self._best = {
            signal: max(hit.signals[signal] for hit in hits if signal in hit.signals)
            for signal in {signal for hit in hits for signal in hit.signals}
        }
        self._places: dict[str, int] = {}
        self._vectors: list[NDArray[np.float32] | None] = []
        self.passages: list[Pooled] = []
        self.named: list[features.Named] = []
        self.rows: list[tuple[float, ...]] = []
        self.add(hits[:size])

    def add(self, hits: Iterable[Hit]) -> None:
        new = {hit.id: hit for hit in hits if hit.id not in self._places}
        if not new:
            return
        store, scope = self._ctx.services.store, self._ctx.scope
        keywords = store.keyword_scores(self._ctx.query, list(new), scope)
        vectors = store.vectors(list(new), scope)
        measured = []
        for hit in new.values():
            hit = self._incoming[hit.id][0] if hit.id in self._incoming else hit
            keyword, vector = keywords.get(hit.id, 0.0), vectors.get(hit.id)
            signals = {"keyword": keyword, "match": keyword / self._full_match}
            if vector is not None and hit.collection in self._queries:
                signals["dense"] = float(vector @ self._queries[hit.collection])
            measured.append(hit.replace(signals=signals | hit.signals))
            self._vectors.append(vector)
        for signal in ("match", "dense"):  # a flow may lack one of the recalls
            self._best.setdefault(signal, max(hit.signals.get(signal, 0.0) for hit in measured))
        self._places |= {hit.id: place for place, hit in enumerate(measured, len(self.passages))}
        self.passages += [read(hit, self._question) for hit in measured]
        for passage in self.passages[len(self.rows) :]:
            self.named.append(features.named(self._question, self._named, self._with_inherited_subjects(passage)))
            self.rows.append((*self._direct(passage), *self._asked, *self.named[-1]))

    def came_in(self, hit: Hit) -> bool:
        return hit.id in self._incoming

    def relevance(self, place: int) -> float:
        """From 0 to 1, how relevant the nodes before `follow` found a passage."""
        hit = self.passages[place].hit
        incoming = self._incoming[hit.id][2] if self.came_in(hit) else 0.0
        return incoming * hit.signals.get("rank", 0.0 if "rank" in self._best else 1.0)

    def likeness(self, one: int, other: int) -> float:
        """The cosine between two passages, or 0 if different embedders made their vectors."""
        first, second = self._vectors[one], self._vectors[other]
        queries = [self._queries.get(self.passages[place].hit.collection) for place in (one, other)]
        return float(first @ second) if first is not None and second is not None and queries[0] is queries[1] else 0.0

    def _with_inherited_subjects(self, passage: Pooled) -> Pooled:
        """If one passage of a document is about a name, so are the others that stand under that name."""
        inherited = [
            lead.key
            for lead in self._named
            if f" {lead.key} " in passage.above
            and any(lead.key in other.subjects and other.document == passage.document for other in self.passages)
        ]
        words = (key.split() for key in inherited)
        return passage._replace(subjects=passage.subjects.union(inherited), head=passage.head.union(*words))

    def _direct(self, passage: Pooled) -> Direct:
        signals = passage.hit.signals
        _, place, incoming = self._incoming.get(passage.hit.id, (None, None, 0.0))
        match, dense, ranked = signals["match"], signals.get("dense", 0.0), "rank" in signals
        rank = log_odds(signals["rank"]) / LOG_ODDS_RANGE if ranked else 0.0
        return Direct(
            incoming=incoming,
            incoming_place=0.0 if place is None else 1 / (1 + place),
            match=min(match, 1.5),
            match_gap=self._best["match"] - match,
            dense=dense,
            dense_gap=self._best["dense"] - dense,
            ranker_read_any="rank" in self._best,
            ranker_read_it=ranked,
            rank=rank,
            rank_gap=log_odds(self._best["rank"]) / LOG_ODDS_RANGE - rank if ranked else 0.0,
            coverage=self._question.share(passage.held),
        )
