"""What the library can tell of a query or a hit, within one scope. Its methods block."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby, islice, takewhile
from pathlib import PurePath

from leadline.core.bm25 import idf
from leadline.core.errors import ModelError
from leadline.core.records import Collection, Hit, Scope
from leadline.core.sources import path_words
from leadline.core.text.language import language
from leadline.core.text.words import content_terms
from leadline.flow.services import Services
from leadline.index.base import Found
from leadline.index.listing import Selection
from leadline.index.memo import once
from leadline.retrieval.answering.quotations import Quotation, may_have_footnotes, quotations, quotations_in

_UNSEEN_CHUNKS = 20
"""Added to the library's size, so that IDF means something in a library of three passages."""
_FEW = 3
_OPENING_CHARS = 600
_COVER_LINES = 4
_LINE_CHARS = 80

Sieve = Callable[[Sequence[Hit]], list[Hit]]


def file_name(hit: Hit) -> str:
    return PurePath(hit.source).stem.replace("_", " ")


@dataclass(frozen=True)
class Corpus:
    services: Services
    scope: Scope
    sieve: Sieve = list
    """Leaves out, of the passages that it gives, those that may not be shown."""

    def weights(self, terms: Iterable[str]) -> tuple[dict[str, float], frozenset[str]]:
        """Each term's IDF, and the terms that no passage has."""
        wanted = list(dict.fromkeys(terms))
        holders, chunks = self.services.store.frequencies(wanted, self.scope)
        weights = {term: idf(holders.get(term, 0), chunks + _UNSEEN_CHUNKS) for term in wanted}
        return weights, frozenset(term for term in wanted if not holders.get(term))

    def lacks(self, words: str) -> bool:
        """Whether some of their terms are in no passage."""
        return bool(self.weights(content_terms(words))[1])

    def quotations(self, hit: Hit) -> list[Quotation]:
        """What can be quoted from a hit, in the light of the text around it where that is needed."""
        listed = bool(hit.start and hit.context)  # Only prose inside a list has a context.
        if hit.start is None or hit.kind != "prose" or not (listed or may_have_footnotes(hit.text)):
            return quotations(hit)
        return quotations_in(self.text(hit) or "", hit)

    def opening(self, hit: Hit, end: int | None = None) -> str:
        """The name and the first lines of a hit's document, up to an offset. They say what all of it is about."""
        text = (self.text(hit) or "")[:_OPENING_CHARS] if hit.start else ""
        # A cover's lines are short. A paragraph opens with its subject, and then names other things.
        lines = (line[:_LINE_CHARS] for line in text[:end].splitlines())
        return " ".join((file_name(hit), *lines))

    def size(self) -> int:
        """How many documents the scope's collections have."""
        return sum(each.documents for each in self.services.store.collections() if each.name in self.scope.collections)

    def holders(self, terms: Iterable[str]) -> dict[str, int]:
        """How many passages hold each term, in the whole of the library's own collections."""
        return self.services.store.frequencies(terms, Scope(self._own))[0]

    def passages_in(self, sources: Iterable[str]) -> int:
        """How many some of the library's own files have."""
        return self.services.store.frequencies((), Scope(self._own, sources=tuple(sorted(sources))))[1]

    def labelled(self, keys: Iterable[str], most: int) -> dict[str, Found]:
        """The first passage of each file that has one of these `lexical.label_keys`."""
        return self.services.store.about(keys, self.scope, most)

    def text(self, hit: Hit) -> str | None:
        """That of a hit's whole document."""
        store = self.services.store
        return once((store, hit.collection, hit.id), lambda: store.text(hit))

    def chunks(self, collection: str, source: str, document_id: str) -> list[Hit]:
        """A document's passages, in reading order."""
        held = self.scope.replace(collections=tuple(name for name in self.scope.collections if name == collection))
        store = self.services.store
        found = once((store, source, document_id, repr(held)), lambda: store.chunks(source, held, document_id))
        return self.sieve(found)

    def label(self, hit: Hit) -> str:
        """The words that name a hit's document: its file's name, its title and its cover."""
        lines = filter(None, (self.text(hit) or "")[:_OPENING_CHARS].splitlines())
        # The last line before the first sentence may be a heading.
        cover = list(takewhile(lambda line: len(line) <= _LINE_CHARS and line[-1] not in ".。", lines))[:-1]
        return " ".join((*path_words(hit.source)[:1], hit.title, *cover[:_COVER_LINES]))

    def first_passages(self, sources: Iterable[str] | None = None, most: int | None = None) -> list[Hit]:
        """That of each document of these sources, or else of the library's own collections."""
        store = self.services.store
        if sources is None:
            limit = None if self.scope.where or self.scope.sources else most
            listed = ((name, d) for name in self._own for d in store.listing(name, Selection(limit=limit)).documents)
            found = (self.chunks(name, each.source, each.id) for name, each in listed if self.scope.allows(each))
        else:
            every = (hit for source in sources for hit in self.sieve(store.chunks(source, self.scope)))
            found = (
                list(hits) for _, hits in groupby(every, lambda hit: (hit.collection, hit.source, hit.document_id))
            )
        return list(islice((hits[0] for hits in found if hits), most))

    def relevance(self, query: str, texts: Sequence[str]) -> list[float]:
        """From 0 to 1, how relevant the ranker finds each text. All are 0 if it cannot read the query."""
        ranker = self.services.models.ranker()
        return ranker.score(query, texts) if texts and ranker.reads(language(query)) else [0.0] * len(texts)

    def matching(self, query: str, k: int) -> list[Hit]:
        """The best passages by keywords alone."""
        return self.sieve(self.services.store.keyword(query, self.scope, k))

    def mentioning(self, name: str, query: str) -> list[Hit]:
        """Of the passages that hold a name, the few that best match a query."""
        return list(self.best_mentions([name], query, _FEW).get(name, ()))

    def best_mentions(self, names: Iterable[str], query: str, k: int) -> dict[str, Sequence[Hit]]:
        """The same for several names, with `k` for each that any passage holds."""
        found = self.services.store.mentioning(wanted, query, self.scope, k) if (wanted := sorted(names)) else {}
        return {name: each.hits for name, each in found.items()}

    def about(self, keys: Iterable[str]) -> dict[str, Hit]:
        """A passage for each of these names' keys that is the subject of one."""
        return {
            key: found.hits[0] for key, found in self.services.store.about(keys, self.scope, 1).items() if found.hits
        }

    def cosines(self, text: str, others: Sequence[str]) -> list[float]:
        """How near each of the others is to a text in meaning. With no embedder to be had, all are 0."""
        for collection in self.services.store.collections():
            if collection.name in self.scope.collections and collection.embedder:
                with suppress(ModelError):  # The search itself will report it.
                    first, *rest = self.services.models.embedder(collection.embedder).embed_passages([text, *others])
                    return [float(first @ vector) for vector in rest]
        return [0.0] * len(others)

    def languages(self, collection: str) -> set[str]:
        """Those of a collection's first few documents."""
        return {language(document.text) for document, _ in islice(self.services.store.documents(collection), 20)}

    def likeness(self, collection: Collection, query: str) -> float:
        """The share of the query's terms that a collection holds, plus the cosine of its description."""
        alone = Corpus(self.services, self.scope.replace(collections=(collection.name,)))
        terms, absent = alone.weights(content_terms(query))
        held = 1 - len(absent) / len(terms) if terms else 0.0
        try:
            embedder = self.services.models.embedder(collection.embedder)
            [described] = embedder.embed_passages([f"{collection.name}. {collection.description}"])
            return held + float(described @ embedder.embed_query(query))
        except ModelError:  # The search itself will report it.
            return held

    @property
    def _own(self) -> tuple[str, ...]:
        """The scope's collections, but for attached ones."""
        own = (each.name for each in self.services.store.collections() if not each.attached)
        return tuple(name for name in own if name in self.scope.collections)
