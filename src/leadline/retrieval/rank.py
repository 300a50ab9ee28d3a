"""Fine ranking: a model reads the query and each of the best passages together."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated

from pydantic import Field

from leadline.core.records import Hit
from leadline.core.text.language import language
from leadline.core.text.names import name_key, title_key
from leadline.core.text.words import terms
from leadline.flow.fields import ModelName
from leadline.flow.processor import Context, Transform
from leadline.flow.tunable import Tunable
from leadline.retrieval.fuse import scaled

LOG_ODDS_RANGE = 12.0
"""Cross-encoders' log-odds lie within about this of zero."""
_TABLE_PARTS = 6
"""Half of the default `top`."""


class Rank(Transform):
    """Reorders the first hits with a cross-encoder, and sets their signal `rank`, its estimate of relevance.

    A hit in a language that the model cannot read keeps its place, and so do all if it cannot read the query. So
    that one long table cannot crowd out all else, the model reads six parts of it, and the sixth stands for the rest.
    """

    reads_node = False

    model: ModelName | None = None
    """The ranker, by hub name or folder. Unset, it is the `ranker` setting, or a multilingual ranker for a query
    which that cannot read."""
    top: Annotated[int, Tunable(1, 2, 3, 4, 5, 6, 8, 12, 20)] = Field(12, ge=1, le=200)
    """How many hits the model reads. The rest follow them, in the order in which they came."""
    weight: Annotated[float, Tunable(0.2, 0.4, 0.6, 0.8, 1)] = Field(0.6, ge=0, le=1)
    """The model's share of the new order. The rest is the incoming score's, so 1 ignores that."""
    within: Annotated[int, Tunable(30, 40, 45, 50, 55, 60, 65, 70, 80, 100)] = Field(100, ge=0, le=100)
    """Of those, it reads the ones whose incoming score is within this percentage of the way from the best to the worst,
    and the first under each title that the query or the best hit mentions. A lower value saves time on queries whose
    best hits stand out, and costs less quality than a lower `top`."""
    sure: Annotated[int | None, Tunable(80, 90, 95, 99)] = Field(None, ge=1, le=100)
    """It reads a few hits at a time, and stops once it gives one this percentage. That saves time where one passage
    answers a query, and loses the others where several are needed. Unset, it does not stop."""

    def process(self, ctx: Context, hits: Sequence[Hit]) -> list[Hit]:
        if not hits:
            return []
        incoming = scaled([hit.score for hit in hits])
        stand_ins = list(_stand_ins(hits, self.top))
        chosen = sorted(set(stand_ins))
        if self.within < 100:
            named = _mentioned(ctx.query, hits[: len(stand_ins)])
            chosen = [place for place in chosen if incoming[place] >= 1 - self.within / 100 or place in named]
        read = self._read(ctx, hits, chosen)
        ranked = [read.get(place, hit) for place, hit in enumerate(hits)]
        places = [place for place, stand_in in enumerate(stand_ins) if read.get(stand_in) is not hits[stand_in]]
        blended = {
            place: (1 - self.weight) * incoming[place]
            + self.weight * log_odds(read[stand_ins[place]].signals["rank"]) / LOG_ODDS_RANGE
            for place in places
            if stand_ins[place] in read
        }
        # Hits that were left unread go last.
        # Each place keeps its score, so that scores still fall down a list of which the model read only a part.
        moved = dict(zip(places, sorted(places, key=lambda place: -blended.get(place, -math.inf)), strict=True))
        return [ranked[moved.get(place, place)].replace(score=hit.score) for place, hit in enumerate(hits)]

    def why_not(self, ctx: Context, hits: Sequence[Hit], sought: Sequence[Hit]) -> str:
        weighed = f"The model's estimate, the signal `rank`, has a `weight` of {self.weight:g} in the new order."
        spares = self.within < 100 or self.sure
        return f"{weighed} A hit that `within` or `sure` left unread has none, and goes last." if spares else weighed

    def _read(self, ctx: Context, hits: Sequence[Hit], places: Sequence[int]) -> dict[int, Hit]:
        """Each batch is as large as all before it, so that a query which needs them all still uses several cores."""
        read: dict[int, Hit] = {}
        while batch := places[len(read) : max(1, 2 * len(read)) if self.sure else None]:
            read.update(zip(batch, judged(ctx, self.model, [hits[place] for place in batch]), strict=True))
            if self.sure and any(100 * hit.signals.get("rank", 0) >= self.sure for hit in read.values()):
                break
        return read


def _mentioned(query: str, hits: Sequence[Hit]) -> set[int]:
    """The place of the first hit under each title that the query or the best hit has as whole words.

    Where a question needs two passages, the second often shares few of its words, and so comes in far behind.
    """
    firsts = {title_key(hit.title): place for place, hit in reversed(list(enumerate(hits)))}
    text = f" {name_key(query)} | {name_key(hits[0].text)} "
    return {place for title, place in firsts.items() if title and f" {title} " in text}


def _stand_ins(hits: Sequence[Hit], top: int) -> Iterator[int]:
    """For each of the first hits, the place of the one read for it: its own, unless its table has had its share."""
    tables = defaultdict[object, list[int]](list)
    for place, hit in enumerate(hits):
        parts = tables[(hit.source, hit.document_id, hit.headings, hit.table.columns) if hit.table else place]
        if len(parts) < _TABLE_PARTS:
            parts.append(place)
        yield parts[-1]
        if sum(map(len, tables.values())) == top:
            return


def judged(ctx: Context, model: str | None, hits: Sequence[Hit]) -> list[Hit]:
    """The hits with the signal `rank`. One that the ranker cannot read comes back as the same object."""
    models, query = ctx.services.models, ctx.query
    ranker = models.ranker(model) if model else models.ranker_for(language(query))
    if not ranker.reads(language(query)):
        return list(hits)
    texts = {
        place: labelled(as_named(hit, ctx.variables))
        for place, hit in enumerate(hits)
        if ranker.reads(language(hit.text))
    }
    scores = dict(zip(texts, ranker.score(query, list(texts.values())), strict=True)) if texts else {}
    return [
        hit.replace(signals={**hit.signals, "rank": scores[place]}) if place in scores else hit
        for place, hit in enumerate(hits)
    ]


def as_named(hit: Hit, variables: Mapping[str, object]) -> Hit:
    """A hit whose title has the words by which the query names its file. A report seldom repeats whose it is."""
    named = variables.get("named")
    words = named.get(hit.source, "") if isinstance(named, Mapping) else ""
    return hit if set(terms(words)) <= set(terms(hit.title)) else hit.replace(title=f"{words}: {hit.title}")


def labelled(hit: Hit) -> str:
    """A hit's text, under its title, headings and context."""
    labels = dict.fromkeys(filter(None, (hit.title, *hit.headings[-2:], hit.context)))
    return ". ".join((*(label.rstrip(".") for label in labels), hit.text))


def log_odds(probability: float) -> float:
    """Undoes a ranker's sigmoid, which crowds its scores against 0 and 1."""
    limit = math.exp(-LOG_ODDS_RANGE)
    return math.log((max(probability, 0) + limit) / (max(1 - probability, 0) + limit))
