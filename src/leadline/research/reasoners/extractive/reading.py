"""The extractive reasoner's means of reading: the store for context, and the local models for meaning."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from leadline.errors import ModelError
from leadline.models.base import Embedder
from leadline.records import Hit
from leadline.research.inquiry import Inquiry
from leadline.research.reasoners.extractive.question import Question, analyse
from leadline.research.reasoners.extractive.quotations import Quotation, quotations
from leadline.text.language import language

# How far back to look for the list items that a passage is nested under.
_OUTLINE_CHARS = 6000


@dataclass
class Notes:
    """What has been worked out so far in one run."""

    quotations: dict[tuple[str, int], list[Quotation]] = field(default_factory=dict)
    vectors: dict[str, NDArray[np.float32]] = field(default_factory=dict)
    relevance: dict[tuple[str, str], float] = field(default_factory=dict)
    embedder: Embedder | None = None
    ranker_failed: bool = False


class Reader:
    """Reads passages with one question in mind. Its methods block."""

    def __init__(self, inquiry: Inquiry, question: str, notes: Notes) -> None:
        self.inquiry = inquiry
        self.store = inquiry.services.store
        self.question: Question = analyse(question, self.store, inquiry.scope)
        self._notes = notes

    def quotations(self, hit: Hit) -> list[Quotation]:
        key = hit.id, len(hit.text)  # `expand` keeps a hit's id.
        if key not in self._notes.quotations:
            self._notes.quotations[key] = quotations(hit, self._preceding(hit))
        return self._notes.quotations[key]

    def vectors(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """A unit row for each text; rows of zero, which resemble nothing, if the embedder is out of order."""
        if new := [text for text in dict.fromkeys(texts) if text not in self._notes.vectors]:
            try:
                self._notes.embedder = self._notes.embedder or self._embedder()
                self._notes.vectors.update(zip(new, self._notes.embedder.embed_passages(new), strict=True))
            except ModelError as error:
                self.inquiry.warn(f"Sentences were chosen by their words alone. {error}")
                return np.zeros((len(texts), 1), np.float32)
        return np.array([self._notes.vectors[text] for text in texts])

    def similarity(self, query: str, texts: Sequence[str]) -> list[float]:
        vectors = self.vectors([query, *texts])
        return [float(cosine) for cosine in vectors[1:] @ vectors[0]]

    def ranks(self, hits: Sequence[Hit]) -> bool:
        """Whether the ranker can judge these hits' sentences. It is used only if the flow has used it."""
        if self._notes.ranker_failed or not any("rank" in hit.signals for hit in hits):
            return False
        ranker = self.inquiry.services.models.ranker()
        return ranker.reads(self.question.language) and ranker.reads(language(hits[0].text))

    def relevance(self, query: str, texts: Sequence[str]) -> list[float]:
        """The ranker's estimates, from 0 to 1."""
        known = self._notes.relevance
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

    def _preceding(self, hit: Hit) -> str:
        if not (hit.start and hit.context and hit.kind == "prose"):  # Only prose inside a list has a context.
            return ""
        text = (self.store.text(hit) or "")[max(hit.start - _OUTLINE_CHARS, 0) : hit.start]
        return text if hit.start <= _OUTLINE_CHARS else text[text.find("\n") + 1 :]
