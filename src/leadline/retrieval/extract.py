"""The last stage: pointing at the sentences that answer, and widening a passage to what surrounds it."""

from collections.abc import Sequence

from pydantic import Field, PositiveInt

from leadline.core.bm25 import idf
from leadline.core.records import Hit, Span
from leadline.core.text.sentences import sentence_spans
from leadline.core.text.words import content_terms
from leadline.flow.processor import Context, Transform

_SHARE_OF_BEST = 0.5
"""A sentence that matches less than this share of what the best one does is not marked."""


class Extract(Transform):
    """Adds `spans` to each hit: its sentences that hold most of the query's words, rare words counting more.

    The text is left alone. A span's score is the share of the query that it holds; a hit that shares no word with the
    query gets no span. For a hit that `follow` found, the name that led to it counts as part of the query.
    """

    reads_node = False

    sentences: PositiveInt = 2
    """The most sentences to mark in one hit."""
    top: PositiveInt | None = None
    """How many hits to mark. Unset, as many as the caller asked for."""

    def process(self, ctx: Context, hits: Sequence[Hit]) -> list[Hit]:
        top = self.top or ctx.k
        wanted = [set(content_terms(f"{ctx.query} {hit.via.name if hit.via else ''}")) for hit in hits[:top]]
        holders, chunks = ctx.services.store.frequencies(set().union(*wanted), ctx.scope)
        marked = [
            self._marked(hit, {term: idf(holders.get(term, 0), max(chunks, 1)) for term in terms})
            for hit, terms in zip(hits, wanted, strict=False)
        ]
        return [*marked, *hits[top:]]

    def _marked(self, hit: Hit, weights: dict[str, float]) -> Hit:
        offset, total = hit.start or 0, sum(weights.values())
        spans = []
        for start, end in sentence_spans(hit.text):
            if shared := weights.keys() & content_terms(hit.text[start:end]):
                spans.append(Span(offset + start, offset + end, sum(weights[term] for term in sorted(shared)) / total))
        best = sorted(spans, key=lambda span: -span.score)[: self.sentences]
        kept = [span for span in best if span.score >= best[0].score * _SHARE_OF_BEST]
        return hit.replace(spans=tuple(sorted(kept, key=lambda span: span.start)))


class Expand(Transform):
    """Widens each hit's `text`, `start` and `end` to the whole sentences around it in its document.

    A hit never grows into a better one, so no text appears twice. One from outside the library is left as it is.
    """

    reads_node = False

    before: int = Field(400, ge=0, le=20_000)
    """The most characters to add before a hit."""
    after: int = Field(400, ge=0, le=20_000)
    """The most characters to add after it."""
    top: PositiveInt | None = None
    """How many hits to widen. Unset, as many as the caller asked for."""

    def process(self, ctx: Context, hits: Sequence[Hit]) -> list[Hit]:
        widened = list(hits[: self.top or ctx.k])
        texts: dict[tuple[str, str, str], str | None] = {}
        for place, hit in enumerate(widened):
            if hit.start is None or hit.end is None:
                continue
            if (document := _document(hit)) not in texts:
                texts[document] = ctx.services.store.text(hit)
            text = texts[document]
            if text is None or text[hit.start : hit.end] != hit.text:  # edited since it was found
                continue
            others = [other for other in widened if other is not hit and _document(other) == document]
            low = max([0, *(other.end for other in others if other.end and other.end <= hit.start)])
            high = min([len(text), *(other.start for other in others if other.start and other.start >= hit.end)])
            start, end = self._reach(text, hit.start, hit.end, low, high)
            widened[place] = hit.replace(text=text[start:end], start=start, end=end)
        return [*widened, *hits[len(widened) :]]

    def _reach(self, text: str, start: int, end: int, low: int, high: int) -> tuple[int, int]:
        low, high = max(low, start - self.before), min(high, end + self.after)
        # The window is wider than the reach, so that a sentence which it cuts short is out of reach too.
        window = max(0, low - 200)
        spans = [(window + first, window + last) for first, last in sentence_spans(text[window : high + 200])]
        return (
            min([start, *(first for first, _ in spans if first >= low)]),
            max([end, *(last for _, last in spans if last <= high)]),
        )


def _document(hit: Hit) -> tuple[str, str, str]:
    return hit.collection, hit.source, hit.document_id
