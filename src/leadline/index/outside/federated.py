"""One store made of the library's own and of what is outside it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, TypeVar

import numpy as np
from numpy.typing import NDArray

from leadline.core.errors import SourceError, UsageError
from leadline.core.records import Collection, Document, Hit, Kind, Scope
from leadline.core.sources import WEB
from leadline.index import lexical
from leadline.index.base import Found, Searchable, Store, Warn, unheard
from leadline.index.listing import Listing, Selection, without_text
from leadline.index.memo import once
from leadline.index.outside import words
from leadline.index.outside.attachments import Attachment
from leadline.index.outside.circuit_breaker import in_background
from leadline.index.outside.pieces import pieces
from leadline.index.outside.sources import Outside

if TYPE_CHECKING:
    from leadline.index.outside.index import HitWithVector, Index

T = TypeVar("T")

_LISTED_ROWS = 10_000
"""Rows of an index that can be listed, which `within` needs for a short name."""
_PAGE = 100
_MENTIONING_ROWS = 40


class FederatedStore:
    """A `Store`. Attached indexes are searched side by side, and one that fails is left out."""

    def __init__(self, own: Store, outside: Outside) -> None:
        self._own, self._outside = own, outside
        # An attached index is never written to, and keeps no subjects. To the own store it is an empty collection.
        self.syncing, self.sources, self.fingerprints = own.syncing, own.sources, own.fingerprints
        self.write, self.finish_sources, self.remove_sources = own.write, own.finish_sources, own.remove_sources
        self.backlog, self.rebuild, self.about, self.close = own.backlog, own.rebuild, own.about, own.close
        self.term_counts = own.term_counts

    # The catalogue

    def collections(self) -> list[Collection]:
        attached = self._attachments()
        own = [each for each in once((self._own, "collections"), self._own.collections) if each.name not in attached]
        return sorted([*own, *(each.collection for each in attached.values())], key=lambda each: each.name)

    def save_collection(self, collection: Collection) -> None:
        if (name := collection.name) not in self._outside.attachments.all():
            self._own.save_collection(collection)
            return
        with self._outside.attachments.changing() as attached:
            if name in attached:
                attached[name] = attached[name].replace(description=collection.description)

    def drop_collection(self, name: str) -> None:
        if name not in self._outside.attachments.all():
            self._own.drop_collection(name)
            return
        with self._outside.attachments.changing() as attached:
            attached.pop(name, None)

    def listing(self, collection: str, selection: Selection) -> Listing:
        """An attached index cannot be sorted, so all of its rows are read for each page."""
        if not (attachment := self._outside.attachments.all().get(collection)):
            return self._own.listing(collection, selection)
        index = self._index(attachment)
        if (total := index.count()) > _LISTED_ROWS:
            raise SourceError(f"{index.label} has {total:,} rows, and only {_LISTED_ROWS:,} can be listed.")
        matching = [without_text(each) for each in _documents(index, total) if selection.matches(each)]
        return Listing(selection.page(matching), len(matching))

    def document(self, collection: str, source: str, document_id: str) -> Document | None:
        if not (attachment := self._outside.attachments.all().get(collection)):
            return self._own.document(collection, source, document_id)
        return next(map(_as_document, self._index(attachment).rows(source, document_id, Scope())), None)

    def documents(self, collection: str) -> Iterator[tuple[Document, str]]:
        if not (attachment := self._outside.attachments.all().get(collection)):
            yield from self._own.documents(collection)
            return
        index = self._index(attachment)
        yield from ((each, "") for each in _documents(index, index.count()))

    # Searching

    def keyword(
        self, query: str, scope: Scope, k: int, without: Sequence[Kind] = (), warn: Warn = unheard
    ) -> list[Hit]:
        """Each index has a scale of its own, so lists are merged by the share of a full match that a hit gets."""
        if not (attached := self._attached(scope)):
            return self._own.keyword(query, scope, k, without)
        theirs = self._each(attached, lambda index, _: index.keyword(query, scope, k, warn), warn)
        own, whole = self._own.keyword(query, scope, k, without), Scope(scope.collections)
        found = [hit.replace(collection=name) for name, hits in theirs for hit in hits]
        full = _full_match(self, query, whole)
        found = [hit.replace(score=hit.score * full) for hit in found]
        if own:
            scale = full / _full_match(self._own, query, whole)
            found += [hit.replace(score=hit.score * scale) for hit in own]
        return [hit.replace(signals={"keyword": hit.score}) for hit in _best(found, k)]

    def dense(
        self, vector: NDArray[np.float32], scope: Scope, k: int, without: Sequence[Kind] = (), warn: Warn = unheard
    ) -> list[Hit]:
        theirs = self._each(
            self._attached(scope), lambda index, it: index.dense(vector, scope, k, warn, exact=it.exact), warn
        )
        own = self._own.dense(vector, scope, k, without)
        return _best([*own, *(hit.replace(collection=name) for name, hits in theirs for hit in hits)], k)

    def mentioning(
        self, names: Iterable[str], query: str, scope: Scope, k: int, without: Sequence[Kind] = ()
    ) -> dict[str, Found]:
        """An attached index gets one search for all the names, and the rows that come are sorted out here."""
        terms = {name: lexical.name_terms(name) for name in names}

        def search(index: Index, _: Attachment) -> tuple[list[Hit], dict[str, int]]:
            hits = index.keyword(" ".join([*terms, query]), scope, _MENTIONING_ROWS)
            return hits, index.frequencies([term for each in terms.values() for term in each])[0]

        theirs = self._each(self._attached(scope) if terms else [], search)
        found = self._own.mentioning(terms, query, scope, k, without)
        for collection, (hits, holders) in theirs:
            held = [(hit.replace(collection=collection, signals={}), words.counted(hit)) for hit in hits]
            for name, wanted in terms.items():
                if wanted and (rows := [hit for hit, counts in held if all(term in counts for term in wanted)]):
                    rows.sort(key=lambda hit: lexical.name_terms(hit.title) != wanted)
                    before, total = found.get(name, Found([], 0)), max(len(rows), min(map(holders.__getitem__, wanted)))
                    found[name] = Found([*before.hits, *rows[:k]], before.total + total)
        return found

    def keyword_scores(self, query: str, ids: Sequence[str], scope: Scope) -> dict[str, float]:
        scores = self._own.keyword_scores(query, ids, scope)
        if not self._attached(scope):
            return scores
        whole, hits = Scope(scope.collections), [hit for hit, _ in self._passages(ids, scope)]
        worth = lexical.query_idfs(query, *self.frequencies(lexical.query_terms(query), whole))
        scale = sum(worth.values()) / _full_match(self._own, query, whole)
        theirs = zip((hit.id for hit in hits), words.scores(worth, [words.counted(hit) for hit in hits]), strict=True)
        return {id_: score * scale for id_, score in scores.items()} | dict(theirs)

    def vectors(self, ids: Sequence[str], scope: Scope) -> dict[str, NDArray[np.float32]]:
        theirs = {hit.id: vector for hit, vector in self._passages(ids, scope, vectors=True) if vector is not None}
        return self._own.vectors(ids, scope) | theirs

    def passages(self, ids: Iterable[str], scope: Scope) -> list[Hit]:
        wanted = list(ids)
        own = self._own.passages(wanted, scope)
        found = {hit.id: hit for hit in (*own, *(hit for hit, _ in self._passages(wanted, scope)))}
        return [found[id_] for id_ in wanted if id_ in found]

    def frequencies(self, terms: Iterable[str], scope: Scope) -> tuple[dict[str, int], int]:
        """Outside the own store, filters do not count. The web is taken to hold every term."""
        wanted = tuple(terms)
        return once((self, wanted, repr(scope)), lambda: self._frequencies(wanted, scope))

    def _frequencies(self, wanted: Sequence[str], scope: Scope) -> tuple[dict[str, int], int]:
        theirs = self._each(self._attached(scope), lambda index, _: index.frequencies(wanted))
        parts = [self._own.frequencies(wanted, scope), *(counts for _, counts in theirs)]
        if WEB in scope.collections:
            parts.append((dict.fromkeys(wanted, 1), 1))
        holders = Counter[str]()
        for counts, _ in parts:
            holders.update(counts)
        return dict(holders), sum(total for _, total in parts)

    def chunks(self, source: str, scope: Scope, document_id: str | None = None) -> list[Hit]:
        theirs = self._each(self._attached(scope), lambda index, _: index.rows(source, document_id, scope))
        found = self._own.chunks(source, scope, document_id)
        found += [piece.replace(collection=name) for name, hits in theirs for hit in hits for piece in pieces(hit)]
        page = self._outside.visited.get(source) if WEB in scope.collections else None
        return [*found, *(page.hits if page else ())]

    def text(self, hit: Hit) -> str | None:
        if hit.collection == WEB and (page := self._outside.visited.get(hit.source)):
            return page.text
        if not (attached := self._attached(Scope((hit.collection,)))):
            return self._own.text(hit)
        theirs = self._each(attached, lambda index, _: index.rows(hit.source, hit.document_id, Scope()))
        return next((row.text for _, rows in theirs for row in rows), None)

    def _attachments(self) -> dict[str, Attachment]:
        return once(self._outside.attachments, self._outside.attachments.all)

    def _attached(self, scope: Scope) -> list[Attachment]:
        return [each for name, each in self._attachments().items() if name in scope.collections]

    def _passages(self, ids: Sequence[str], scope: Scope, *, vectors: bool = False) -> list[HitWithVector]:
        theirs = self._each(self._attached(scope), lambda index, _: index.passages(ids, scope, vectors=vectors))
        return [(hit.replace(collection=name), vector) for name, found in theirs for hit, vector in found]

    def _index(self, attachment: Attachment) -> Index:
        return self._outside.index(attachment.connection, attachment.index, attachment.fields.named())

    def _each(
        self, attached: Sequence[Attachment], work: Callable[[Index, Attachment], T], warn: Warn = unheard
    ) -> Iterator[tuple[str, T]]:
        """Begin the work on every index now. Its results are waited for when they are read."""

        def attempt(attachment: Attachment) -> list[tuple[str, T]]:
            try:
                return [(attachment.name, work(self._index(attachment), attachment))]
            except (SourceError, UsageError) as error:
                warn(f"Could not search the collection {attachment.name!r}. {error}")
                return []

        futures = [in_background(partial(attempt, each)) for each in attached]
        return (result for future in futures for result in future.result())


def _documents(index: Index, total: int) -> Iterator[Document]:
    return (_as_document(row) for offset in range(0, total, _PAGE) for row in index.browse(_PAGE, offset))


def _as_document(row: Hit) -> Document:
    return Document(id=row.document_id, source=row.source, title=row.title, text=row.text, metadata=row.metadata)


def _full_match(store: Searchable, query: str, scope: Scope) -> float:
    return sum(lexical.query_idfs(query, *store.frequencies(lexical.query_terms(query), scope)).values()) or 1.0


def _best(hits: Iterable[Hit], k: int) -> list[Hit]:
    return sorted(hits, key=lambda hit: -hit.score)[:k]
