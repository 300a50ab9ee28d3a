"""What the next `add` puts right in a collection that version 0.1 wrote.

That version stored neither `--meta` nor the globs, so they are worked out from what it did store. It also indexed
private keys.
"""

import glob
import os
from collections import defaultdict
from collections.abc import Container, Iterator, Mapping
from contextlib import suppress
from itertools import chain, combinations, islice
from pathlib import Path
from typing import Any

from leadline.core.records import Scope
from leadline.core.sources import folders_above, is_url, source_of, within
from leadline.index.base import SourceState, Writable
from leadline.ingest.manifest import Manifest, Options, key
from leadline.ingest.visit import SyncRecord, Visit, file_digest, short_hash
from leadline.ingest.walk import Globs, walk
from leadline.parsers.private_keys import KEY_LEFT_OUT, without_private_keys

TOGETHER_NS = 10**9
"""Files that were last changed within this time of each other came into their folder together."""

_READERS, _CHUNKER = ("4:", "4+ocr:"), 2
_MOST_GUESSES = 100_000


class Upgrade:
    def __init__(self, store: Writable, collection: str, known: Mapping[str, SourceState], manifest: Manifest) -> None:
        self._store, self._collection, self._known, self._manifest = store, collection, known, manifest
        records = ((source, SyncRecord.of(state)) for source, state in known.items())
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
            found = {_extent(sources): first}
        for path, metadata in found.items():
            if metadata:
                manifest.options[path] = manifest.of(path).replace(metadata=metadata)

    def recover_excludes(self, folder: str, stored_as: str, home: Path) -> list[str]:
        """Go on leaving out what lay among a folder's files when they were added, and was not. Returns a warning."""
        sources = {folder + each.removeprefix(stored_as): self._old[each] for each in self._under(stored_as)}
        options = self._manifest.of(folder)
        if not sources or stored_as in self._manifest.inodes or options.include or options.exclude:
            return []
        then, extent = max(map(_changed, sources, sources.values())) + TOGETHER_NS, _extent(list(sources))
        taken = {each for source in chain(sources, self._known) for each in (source, *folders_above(source))}
        left_out = set()
        for file in walk(Path(folder), Globs(), home).files:
            source = source_of(file.path)
            if source not in taken and within(source, extent) and file.status.st_ctime_ns <= then:
                whole = [each for each in (source, *folders_above(source)) if each not in taken][-1]
                left_out.add(Path(whole).relative_to(folder).as_posix())
        if not left_out:
            return []
        self._manifest.update(folder, Options(exclude=tuple(f"./{glob.escape(each)}" for each in sorted(left_out))))
        return [f"An earlier add left out some of {folder}, such as {min(left_out)}. It stays out; --reset adds it."]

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


def _extent(sources: list[str]) -> str:
    """The deepest folder that holds them all. Nothing shows that a folder above it was ever added."""
    return os.path.commonpath([Path(source).parent for source in sources])


def _changed(path: str, record: SyncRecord) -> int:
    """When a file was last changed before it was added, or 0. A record has no times if that was only just before."""
    if record.status:
        return int(record.status.rpartition(":")[2])
    with suppress(OSError):
        return Path(path).stat().st_ctime_ns if file_digest(Path(path)) == record.digest else 0
    return 0
