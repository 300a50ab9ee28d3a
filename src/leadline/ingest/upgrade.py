"""What is put right in a collection that version 0.1 wrote.

That version stored only a hash of `--meta`, by which it is found among a document's own metadata. It stored no trace
of the globs, and it indexed private keys.
"""

import os
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping
from itertools import chain, combinations, islice
from pathlib import Path
from typing import Any

from leadline.core.events import Listener, Warned, ignore
from leadline.core.records import Scope
from leadline.core.sources import is_url, within
from leadline.index.base import SourceState, Writable
from leadline.ingest.manifest import Manifest, Options, key
from leadline.ingest.progress import Progress
from leadline.ingest.services import Services
from leadline.ingest.visit import SyncRecord, Visit, short_hash
from leadline.ingest.writing import Writer
from leadline.parsers.private_keys import KEY_LEFT_OUT, without_private_keys

_READERS, _CHUNKER = ("4:", "4+ocr:"), 2
_OLD_RECIPE = '"recipe":"4'
_MOST_GUESSES = 100_000


def leave_out_keys(services: Services, listener: Listener) -> None:
    """Take the private keys out of every collection. One that has none is only read, and waits for no writer."""
    store = services.store
    for collection in store.collections():
        name = collection.name
        if collection.attached or all(without_private_keys(each) is each for each, _ in store.documents(name)):
            continue
        with store.syncing(name):
            known = store.sources(name)
            writer = Writer(services, collection, True, known, Progress(ignore))
            writer.write(Upgrade(store, name, known, Manifest.take(known)).without_keys(()), False)
            writer.catch_up()
        for warning in writer.warnings:
            listener(Warned(warning, "private_key"))


class Upgrade:
    def __init__(self, store: Writable, collection: str, known: Mapping[str, SourceState], manifest: Manifest) -> None:
        self._store, self._collection, self._known, self._manifest = store, collection, known, manifest
        # A look at the JSON spares decoding nearly all of a later version's records.
        records = ((source, SyncRecord.of(state)) for source, state in known.items() if _OLD_RECIPE in state.record)
        self._old = {source: record for source, record in records if record.version.startswith(_READERS)}
        self._metadata: dict[str, dict[str, Any]] = {short_hash(_CHUNKER, {}): {}}

    def recover_metadata(self, top: str) -> None:
        """Remember the `--meta` that the documents under a source have, for their folder if all have the same."""
        manifest, sources = self._manifest, [each for each in self._under(top) if self._known[each].documents]
        if is_url(top):
            if sources and manifest.of(top).metadata is None:
                manifest.update(top, Options(self._metadata_of(sources[0]) or None))
            return
        found = {each: self._metadata_of(each) for each in sources if manifest.metadata(each) is None}
        if found and top not in found and list(found.values()) == [first := next(iter(found.values()))] * len(sources):
            # Nothing shows that a folder above the deepest one that holds them all was ever added.
            found = {os.path.commonpath([Path(source).parent for source in sources]): first}
        for path, metadata in found.items():
            if metadata:
                manifest.options[path] = manifest.of(path).replace(metadata=metadata)

    def newcomers(self, folder: str, found: Iterable[str]) -> Iterator[str]:
        """A warning, if a folder that has no globs now gains files, which that version may have been told to omit."""
        options = self._manifest.of(folder)
        if self._under(folder) and not (options.include or options.exclude):
            for new in islice((each for each in found if within(each, folder) and each not in self._known), 1):
                yield (
                    f"Version 0.1 did not store --include or --exclude, so all of {folder} was added, even {new}. "
                    "To leave files out, add it again with --exclude, or with --include and --prune."
                )

    def without_keys(self, settled: Container[str]) -> Iterator[Visit]:
        """The stored sources that hold private keys, without them. It needs no file, as an upload's is never added."""
        stored = self._store.documents
        tainted = {each.source for each, _ in stored(self._collection) if without_private_keys(each) is not each}
        documents = defaultdict(list)
        for document, _ in stored(self._collection) if tainted else ():
            if document.source in tainted and document.source not in settled:
                documents[document.source].append(without_private_keys(document))
        for source, cleaned in documents.items():
            record = SyncRecord.of(self._known.get(source)).replace(failed="", skipped="", warnings=(KEY_LEFT_OUT,))
            yield Visit(source, record, tuple(filter(None, cleaned)))

    def _under(self, top: str) -> list[str]:
        if top in self._old:
            return [top]
        if is_url(top):  # Its pages are stored under the address that it redirects to.
            return [url for url, record in self._old.items() if within(key(record.start or url), key(top), "/")]
        return [source for source in self._old if within(source, top)]

    def _metadata_of(self, source: str) -> dict[str, Any]:
        """The part of a document's metadata that came from `--meta`, of which its record has a hash."""
        wanted = self._old[source].version.split(":")[1]
        if wanted not in self._metadata and (hits := self._store.chunks(source, Scope((self._collection,)))):
            items = list(hits[0].metadata.items())
            endings = (items[at:] for at in range(len(items)))
            subsets = (each for size in range(1, len(items)) for each in combinations(items, size))
            guesses = map(dict, islice(chain(endings, subsets), _MOST_GUESSES))
            self._metadata[wanted] = next((each for each in guesses if short_hash(_CHUNKER, each) == wanted), {})
        return self._metadata.get(wanted, {})
