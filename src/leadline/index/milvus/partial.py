"""Reading a collection that is too large for the cache, with the parts of it that save most requests in memory.

Its outline tells which files a question names. Those are read whole, in one request, and searched here. A filter that
searches keep using gets a tally of its own.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

from leadline.core.sources import under
from leadline.index.milvus import outline, rows
from leadline.index.milvus.directory import among
from leadline.index.milvus.kept import Kept
from leadline.index.milvus.key_value import digest
from leadline.index.milvus.outline import Outline, Source
from leadline.index.milvus.reader import FEW_ROWS, Reader, Some
from leadline.index.milvus.tables import PAGE, Row, pages
from leadline.index.milvus.tally import FIELDS, Part, Tally

_BYTES_AT_ONCE = 32 * 2**20
"""Long metadata, which every row repeats, can make a few rows too large for one reply."""
_TEXTS_AT_ONCE = 16
_TALLIED_AT_ONCE = 10_000


class PartlyCachedReader(Reader):
    def __init__(self, kept: Kept, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._kept, self._exact = kept, self.manifest.chunks(self._server, exact=True)

    def having(self, source: str, document: str | None) -> list[Row]:
        known = self._outline.sources.get(source)
        found = self._rows_of([known] if known else None, document)
        return super().having(source, document) if found is None else found

    def tagged(self, tags: Sequence[str], k: int) -> dict[str, Some]:
        """The outline answers for a tag that only first chunks have."""
        tally, firsts = self._counts.tallies.get(self.manifest), self._outline.tagged
        totals = tally.holding("tags", firsts.keys() & tags) if tally and not self._scope.phrases else {}
        held = {
            tag: [each.first for each in firsts[tag] if self._finds(each)]
            for tag, total in totals.items()
            if total == len(firsts[tag])
        }
        found = {tag: (self._remembered(own[:k]), len(own)) for tag, own in held.items() if own}
        return found | super().tagged([tag for tag in tags if tag not in held], k)

    def text(self, row: Row) -> rows.Text | None:
        """Whoever wants one document's text often wants another's next, so the likeliest come in the same reply."""
        if not self._kept.get(self.manifest, ("text", row["version"])):
            documents = [row["document"], *self._likely_documents()]
            records = self.manifest.records(self._server, exact=True)
            for version, whole in records.of_documents("text", documents, rows.Text).items():
                self._kept.put(self.manifest, ("text", version), text := whole.bare(), text.size)
        return self._kept.get(self.manifest, ("text", row["version"])) or super().text(row)

    def _chunks_in_files(self) -> int | None:
        return super()._chunks_in_files() if self._sources is None else sum(each.chunks for each in self._sources)

    def _in_few_files(self, k: int) -> list[Row] | None:
        found = self._rows_of(self._sources)
        return super()._in_few_files(k) if found is None else found

    def _own_tally(self) -> Tally | None:
        def requests() -> int:
            return self._counts.passing(self.manifest, where) // PAGE

        def load() -> tuple[Tally, int]:
            whole = Part.sum(())
            for page in pages(self._exact.every(where, FIELDS), _TALLIED_AT_ONCE):
                whole = Part.sum([whole, Part.of(page)])
            return Tally([whole] if len(whole.keys) else []), whole.keys.nbytes + whole.counts.nbytes

        if not (where := self._narrowed()):
            return super()._own_tally()
        return self._kept.when_due(self.manifest, ("tally", digest(where)), requests, load)

    @cached_property
    def _outline(self) -> Outline:
        def load() -> tuple[Outline, int]:
            return outline.load(self._exact, self.hits)

        return self._kept.when_due(self.manifest, "outline", lambda: outline.requests(self.manifest), load) or Outline()

    @cached_property
    def _sources(self) -> list[Source] | None:
        """Those that the scope keeps to, if it names some and there is an outline."""
        if not self._scope.sources or not self._outline.sources:
            return None
        is_named = under(self._scope.sources)
        return [each for each in self._outline.sources.values() if is_named(each.hit.source)]

    def _finds(self, source: Source) -> bool:
        return source.first["kind"] not in self._without and self._scope.allows(source.hit)

    def _rows_of(self, sources: Sequence[Source] | None, document: str | None = None) -> list[Row] | None:
        """Those that may be found, in order within each source. None, if the server has to search them."""
        if sources is None or self._scope.phrases or not _are_few(sources):
            return None
        held = {(key := each.first["source"]): self._kept.get(self.manifest, ("rows", key)) for each in sources}
        if missing := {key: list[Row]() for key, own in held.items() if own is None}:
            count = sum(self._outline.sources[key].chunks for key in missing)
            where = f"{among('source', missing)} and {rows.of_kinds(())}"
            if len(reply := self._exact.some(where, rows.WHOLE, count + 1)) != count:
                return None  # A writer is at work.
            for row in sorted(map(rows.compact, reply), key=lambda row: row["place"]):
                missing[row["source"]].append(row)
            for key, own in missing.items():
                self._kept.put(self.manifest, ("rows", key), own, sum(map(rows.held_size, own)))
        found = [row for own in (held | missing).values() for row in own if document in (None, row["document"])]
        self._seen.update((row["id"], row) for row in found)
        return [row for row in self._in_scope(found) if row["kind"] not in self._without]

    def _likely_documents(self) -> Iterable[str]:
        """Those of which this search has seen most rows, as far as their sources fit in one reply."""
        seen = Counter((row["source"], row["document"], row["version"]) for row in list(self._seen.values()))
        taken: list[Source] = []
        for (source, document, version), _ in seen.most_common(_TEXTS_AT_ONCE):
            known = self._outline.sources.get(source)
            if known and _are_few([*taken, known]) and not self._kept.get(self.manifest, ("text", version)):
                taken.append(known)
                yield document


def _are_few(sources: Sequence[Source]) -> bool:
    return sum(each.chunks for each in sources) <= FEW_ROWS and sum(each.size for each in sources) <= _BYTES_AT_ONCE
