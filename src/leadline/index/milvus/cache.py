"""Collections that a process keeps in memory for as long as they stand still.

Each hop from name to name takes a request, and so does each count within a filter. From a cached collection they take
none. The search by meaning stays with Milvus, unless it keeps to a few files.
"""

import logging
import threading
from array import array
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leadline.core.bm25 import idf, saturated_tf
from leadline.core.errors import StoreError
from leadline.core.records import Kind, Phrase
from leadline.index import phrases
from leadline.index.memo import once
from leadline.index.milvus import rows
from leadline.index.milvus.catalogue import Catalogue, Manifest
from leadline.index.milvus.reader import FEW_ROWS, Reader, Some, Weights
from leadline.index.milvus.tables import PAGE, Row, Server

log = logging.getLogger(__name__)

MOST_BYTES = 256 * 2**20
"""For all collections together."""
_USUAL_BYTES = 7000
"""What a chunk takes besides its vector, with its share of the text and of the postings. Measured on 2Wiki."""
_INDEXED = ("terms", "tags", "source", "document")

Mask = NDArray[np.bool_]


class Contents:
    """A collection's rows in order, with an inverted index, and its texts by version."""

    def __init__(self, found: Iterable[Row], texts: Mapping[str, rows.Text]) -> None:
        self.rows, self.texts = sorted(found, key=lambda row: row["place"]), texts
        self.places = {row["id"]: at for at, row in enumerate(self.rows)}
        self.lengths = np.array([row["length"] for row in self.rows])
        self.kinds = np.array([row["kind"] for row in self.rows], str)
        self._postings: dict[str, dict[str, array[int]]] = {each: defaultdict(lambda: array("i")) for each in _INDEXED}
        for field, postings in self._postings.items():
            for at, row in enumerate(self.rows):
                for token in row[field].split():
                    postings[token].append(at)

    def postings(self, field: str, token: str) -> NDArray[np.int32]:
        """The place of the row, for each time that the token occurs."""
        return np.asarray(self._postings[field].get(token, ()), np.int32)

    def documents(self) -> Iterable[Sequence[int]]:
        return self._postings["document"].values()

    def counts(self, token: str) -> NDArray[np.int64]:
        """How often each row has a term."""
        return np.bincount(self.postings("terms", token), minlength=len(self.rows))

    def holding(self, tokens: Iterable[str]) -> Mask:
        mask = np.ones(len(self.rows), bool)
        for token in tokens:
            mask &= self.counts(token) > 0
        return mask


@dataclass
class _Slot:
    manifest: Manifest
    reads: int = 0
    size: int = 0
    """The bytes that are set aside for it."""
    too_large: bool = False
    contents: Contents | None = None


class Cache:
    """A collection is loaded, in the background, once searches have read it as many times as it has pages.

    So a single command never loads a large one, nor does anyone load one that is being written to.
    """

    def __init__(self, server: Server) -> None:
        self._server = server
        self._slots: dict[str, _Slot] = {}
        self._lock = threading.Lock()

    def get(self, manifest: Manifest) -> Contents | None:
        slot = self._slots.get(manifest.prefix)
        if not slot or slot.manifest != manifest:
            return None
        slot.reads += 1
        return slot.contents

    def is_too_large(self, manifest: Manifest) -> bool:
        slot = self._slots.get(manifest.prefix)
        return bool(slot and slot.manifest == manifest and slot.too_large)

    def update(self, manifests: Sequence[Manifest]) -> None:
        """Forget what has changed since, and begin to load what is due."""
        with self._lock:
            kept = [slot for slot in self._slots.values() if slot.manifest in manifests]
            new = [_Slot(each) for each in manifests if each.dimensions and not each.unsettled]
            self._slots = {slot.manifest.prefix: slot for slot in (*new, *kept)}
            for slot in (slot for slot in self._slots.values() if not slot.size):
                chunks = slot.manifest.collection.chunks
                size = chunks * (_USUAL_BYTES + 4 * slot.manifest.dimensions)
                slot.too_large = size > self._room()
                if 0 < chunks <= slot.reads * PAGE and not slot.too_large:
                    slot.size = size
                    threading.Thread(target=self._load, args=[slot], name="leadline-cache", daemon=True).start()

    def _room(self) -> int:
        return MOST_BYTES - sum(slot.size for slot in self._slots.values())

    def _load(self, slot: _Slot) -> None:
        """The size was a guess. A collection that proves too large keeps its share, so that it is not tried again."""
        manifest, found, texts, size = slot.manifest, [], {}, 0
        try:
            for row in manifest.chunks(self._server, exact=True).every(rows.of_kinds(()), rows.WHOLE):
                found.append(rows.compact(row))
                size += rows.held_size(found[-1])
                if size > slot.size + self._room():
                    slot.too_large = True
                    return
            for version, text in manifest.records(self._server, exact=True).find("text", rows.Text):
                texts[version] = text.bare()
            # A writer saves the manifest before it changes a row.
            if Catalogue(self._server, exact=True).named(manifest.collection.name) == [manifest]:
                slot.size, slot.contents = size, Contents(found, texts)
        except StoreError:
            log.debug("Could not cache the collection %r.", manifest.collection.name, exc_info=True)
            slot.reads = slot.size = 0


class CachedReader(Reader):
    def __init__(self, contents: Contents, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._contents = contents

    def matching(self, weights: Weights, k: int) -> list[Row]:
        return self._best(self._searched, weights, k)

    def mentioning(self, names: Mapping[str, Sequence[str]], weights: Mapping[str, Weights], k: int) -> dict[str, Some]:
        masks = {name: self._searched & self._contents.holding(tokens) for name, tokens in names.items()}
        # Counted as on the server, so that a search finds the same before the collection is cached and after.
        totals = self._totals(names, {name: int(mask.sum()) for name, mask in masks.items()}, k)
        return {name: (self._best(mask, weights[name], k), totals[name]) for name, mask in masks.items() if mask.any()}

    def tagged(self, tags: Sequence[str], k: int) -> dict[str, Some]:
        found = {tag: self._posted("tags", tag) for tag in tags}
        return {tag: (some[:k], len(some)) for tag, some in found.items() if some}

    def having(self, source: str, document: str | None) -> list[Row]:
        return self._posted("document", document) if document else self._posted("source", source)

    def get(self, ids: Sequence[str], fields: Sequence[str] = ()) -> list[Row]:
        places = map(self._contents.places.get, ids)
        return [self._contents.rows[at] for at in places if at is not None and self._searched[at]]

    def holders(self, tokens: Iterable[str]) -> dict[str, int]:
        return {token: int(np.count_nonzero(self._contents.counts(token))) for token in tokens}

    def frequencies(self, tokens: Iterable[str]) -> tuple[dict[str, int], int]:
        return self._holding(tokens), int(self._searched.sum())

    def text(self, row: Row) -> rows.Text | None:
        """A row that Milvus has just given may be newer than the cache."""
        return self._contents.texts.get(row["version"]) or super().text(row)

    def _in_few_files(self, k: int) -> list[Row] | None:
        if self._scope.sources and self._searched.sum() <= FEW_ROWS:
            return [self._contents.rows[at] for at in np.flatnonzero(self._searched)]
        return None

    def _posted(self, field: str, key: str) -> list[Row]:
        places = np.unique(self._contents.postings(field, key))
        return [self._contents.rows[at] for at in places[self._searched[places]]]

    def _holding(self, tokens: Iterable[str], without: Sequence[Kind] = ()) -> dict[str, int]:
        return {token: int(np.count_nonzero(self._contents.counts(token)[self._searched])) for token in tokens}

    def _best(self, mask: Mask, weights: Weights, k: int) -> list[Row]:
        contents, places = self._contents, np.flatnonzero(mask)
        scores, average = np.zeros(len(places)), max(self.manifest.length, 1) / len(mask)
        for token, weight in weights.items():
            counts = contents.counts(token)
            worth = weight * idf(int(np.count_nonzero(counts)), len(mask))
            scores += worth * saturated_tf(counts[places], contents.lengths[places], average)
        return [contents.rows[places[at]] for at in np.argsort(-scores, kind="stable")[:k] if scores[at]]

    @cached_property
    def _searched(self) -> Mask:
        scope = self._scope
        in_scope = once((self._contents, repr((scope.where, scope.sources, scope.phrases))), self._scope_mask)
        return in_scope & ~np.isin(self._contents.kinds, list(self._without))

    def _scope_mask(self) -> Mask:
        contents, scope = self._contents, self._scope
        mask = np.ones(len(contents.rows), bool)
        for places in contents.documents() if scope.where or scope.sources else ():
            mask[places] = any(map(scope.allows, self.hits([contents.rows[places[0]]])))
        for phrase in scope.phrases:
            mask &= self._with_phrase(phrase) != phrase.excluded
        return mask

    def _with_phrase(self, phrase: Phrase) -> Mask:
        mask = self._contents.holding(map(rows.token, phrases.candidate_terms(phrase)))
        for at in () if phrases.is_decided_by_terms(phrase) else np.flatnonzero(mask):
            mask[at] = any(phrases.holds(hit, phrase) for hit in self.hits([self._contents.rows[at]]))
        return mask
