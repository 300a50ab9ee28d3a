"""The extractive reasoner's means of reading: the store for context, and the local models for meaning."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from leadline.core.errors import ModelError
from leadline.core.records import Hit
from leadline.core.text.language import language
from leadline.models.base import Embedder
from leadline.research.inquiry import Inquiry
from leadline.research.reasoners.extractive.question import Question, analyse
from leadline.research.reasoners.extractive.quotations import Link, Quotation, may_have_footnotes, quotations

# How far to look for the list items that a passage is nested under, and for footnote marks.
_AROUND_CHARS = 6000


@dataclass
class Notes:
    """What has been worked out so far in one run."""

    quotations: dict[tuple[str, int], list[Quotation]] = field(default_factory=dict)
    vectors: dict[str, NDArray[np.float32]] = field(default_factory=dict)
    relevance: dict[tuple[str, str], float] = field(default_factory=dict)
    referents: dict[str, tuple[Link, float]] = field(default_factory=dict)
    """For each step that asks the question of a name: how that name was reached, and its worth."""
    embedder: Embedder | None = None
    ranker_failed: bool = False


class Reader:
    """Reads passages with one question in mind. Its methods block."""

    def __init__(self, inquiry: Inquiry, question: str, notes: Notes) -> None:
        self.inquiry = inquiry
        self.store = inquiry.services.store
        self.question: Question = analyse(question, self.store, inquiry.scope)
        self.notes = notes

    def quotations(self, hit: Hit) -> list[Quotation]:
        key = hit.id, len(hit.text)  # `expand` keeps a hit's id.
        if key not in self.notes.quotations:
            self.notes.quotations[key] = quotations(hit, *self._around(hit))
        return self.notes.quotations[key]

    def vectors(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """A unit row for each text; rows of zero, which resemble nothing, if the embedder is out of order."""
        if new := [text for text in dict.fromkeys(texts) if text not in self.notes.vectors]:
            try:
                self.notes.embedder = self.notes.embedder or self._embedder()
                self.notes.vectors.update(zip(new, self.notes.embedder.embed_passages(new), strict=True))
            except ModelError as error:
                self.inquiry.warn(f"Sentences were chosen by their words alone. {error}")
                return np.zeros((len(texts), 1), np.float32)
        return np.array([self.notes.vectors[text] for text in texts])

    def similarity(self, query: str, texts: Sequence[str]) -> list[float]:
        vectors = self.vectors([query, *texts])
        return [float(cosine) for cosine in vectors[1:] @ vectors[0]]

    def ranks(self, hits: Sequence[Hit]) -> bool:
        """Whether the ranker can judge these hits' sentences. It is used only if the flow has used it."""
        if self.notes.ranker_failed or not any("rank" in hit.signals for hit in hits):
            return False
        ranker = self.inquiry.services.models.ranker()
        return ranker.reads(self.question.language) and ranker.reads(language(hits[0].text))

    def relevance(self, query: str, texts: Sequence[str]) -> list[float]:
        """The ranker's estimates, from 0 to 1."""
        known = self.notes.relevance
        if new := [text for text in dict.fromkeys(texts) if (query, text) not in known]:
            scores = self.inquiry.services.models.ranker().score(query, new)
            known.update(zip([(query, text) for text in new], scores, strict=True))
        return [known[query, text] for text in texts]

    def _embedder(self) -> Embedder:
        embedders = {collection.name: collection.embedder for collection in self.inquiry.collections}
        found = (embedders[hit.collection] for hit in self.inquiry.evidence.best_first() if hit.collection in embedders)
        name = next(found, None) or next(iter(embedders.values()), None)
        if name is None:
            raise ModelError("No collection in scope names an embedder.")
        return self.inquiry.services.models.embedder(name)

    def _around(self, hit: Hit) -> tuple[str, str]:
        """The text before and after a hit, if it is needed."""
        listed = bool(hit.start and hit.context)  # Only prose inside a list has a context.
        if hit.start is None or hit.kind != "prose" or not (listed or may_have_footnotes(hit.text)):
            return "", ""
        text, end = self.store.text(hit) or "", hit.start + len(hit.text)
        before = text[max(hit.start - _AROUND_CHARS, 0) : hit.start]
        return before if hit.start <= _AROUND_CHARS else before.partition("\n")[2], text[end : end + _AROUND_CHARS]
