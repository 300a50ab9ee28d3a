"""Putting first what a question points at: its documents, and in them a page, a table or a section."""

from collections.abc import Sequence
from itertools import islice

from pydantic import PositiveInt

from leadline.core.records import Hit
from leadline.core.text.editions import Edition
from leadline.flow.processor import Context, Transform
from leadline.retrieval.corpus import Corpus
from leadline.retrieval.rank import judged, log_odds
from leadline.retrieval.selecting.documents import by_edition
from leadline.retrieval.selecting.labels import Labelled
from leadline.retrieval.selecting.places import places
from leadline.retrieval.selecting.synonyms import with_synonyms

_FAR_BETTER = 4.0
"""In the ranker's log-odds."""
_COMPARED = 12
_RANKED = 4
_MOST_PLACES = 3


class Locate(Transform):
    """Puts first what the question points at: the files that `select` found, and in the first a page or a section.

    Of a passage that several editions have, the edition asked for comes first, or else the latest. A page, a numbered
    table or section, and a heading that the question spells out each give their best passages, with the signal
    `located`.
    """

    reads_node = False

    passages: PositiveInt = 2
    """The most passages from each page or section."""

    def process(self, ctx: Context, hits: Sequence[Hit]) -> list[Hit]:
        corpus, question = Corpus(ctx.services, ctx.scope), str(ctx.variables.get("question", ctx.query))
        ordered = _by_edition(question, _named_first(hits), corpus)
        if not ordered or not (ordered[0].page or ordered[0].headings):
            return _scored_as(ordered, hits)
        pointed = {place[0].id: place for place in places(question, ordered[0], corpus)}.values()
        located = {hit.id: hit for place in islice(pointed, _MOST_PLACES) for hit in self._best(ctx, place, ordered)}
        return _scored_as([*located.values(), *(hit for hit in ordered if hit.id not in located)], hits)

    def why_not(self, ctx: Context, hits: Sequence[Hit], sought: Sequence[Hit]) -> str:
        if any("named" in hit.signals for hit in hits) and "named" not in sought[0].signals:
            return "The files that the query names come first."
        return "The edition, page or section that the query points at comes first."

    def _best(self, ctx: Context, place: Sequence[Hit], hits: Sequence[Hit]) -> list[Hit]:
        known = {hit.id: hit for hit in hits}
        scores = ctx.services.store.keyword_scores(with_synonyms(ctx.query), [each.id for each in place], ctx.scope)
        best = [known.get(each.id, each) for each in sorted(place, key=lambda each: -scores.get(each.id, 0))[:_RANKED]]
        if any("rank" in hit.signals for hit in hits):
            best = sorted(judged(ctx, None, best), key=lambda hit: -hit.signals.get("rank", 0))
        most = 1 if all(each.table for each in place) else self.passages  # One part of a table stands for all of it.
        return [hit.replace(signals={**hit.signals, "located": 1.0}) for hit in best[:most]]


def _scored_as(ordered: Sequence[Hit], hits: Sequence[Hit]) -> list[Hit]:
    """Each place in the list keeps its score."""
    return [hit.replace(score=hits[min(at, len(hits) - 1)].score) for at, hit in enumerate(ordered)]


def _named_first(hits: Sequence[Hit]) -> list[Hit]:
    """A passage of another file keeps its place if the ranker likes it far better, or if a name led to it."""
    named = {hit.source: hit.signals["named"] for hit in hits if "named" in hit.signals}
    if not named:
        return list(hits)
    top = max(named.values())
    inside = {hit.id: log_odds(hit.signals.get("rank", 0.0)) for hit in hits if named.get(hit.source) == top}

    def standing(hit: Hit) -> float:
        led = hit.via and hit.via.hit in inside and hit.source not in named
        is_better = log_odds(hit.signals.get("rank", 0.0)) > max(inside.values()) + _FAR_BETTER
        return top if led or is_better else named.get(hit.source, 0.0)

    marked = (
        hit.replace(signals={**hit.signals, "named": named[hit.source]}) if hit.source in named else hit for hit in hits
    )
    return sorted(marked, key=standing, reverse=True)


def _by_edition(question: str, hits: Sequence[Hit], corpus: Corpus) -> list[Hit]:
    """Where several editions have one passage, they trade places: the one asked for comes first, or else the latest."""
    first, ordered = [Labelled(hit, corpus) for hit in hits[:_COMPARED]], list(hits)
    left = dict(enumerate(first))
    while left:
        lead = next(iter(left.values()))
        twins = {at: left.pop(at) for at, each in list(left.items()) if each is lead or each.is_twin_of(lead)}
        if len(twins) > 1:
            asked = by_edition(question, Edition.named_in(question), twins.values())
            best = sorted(
                twins.values(),
                key=lambda each: (each.hit.signals.get("named", 0), asked.get(each, 0), each.edition.order),
                reverse=True,
            )
            for at, each in zip(twins, best, strict=True):
                ordered[at] = each.hit
    return ordered
