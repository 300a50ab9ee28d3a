"""Which of a collection's documents a scope allows.

Rows hold only digests of a source and of metadata. So a folder or a range is first looked up in the list of the
collection's documents, which is read once for each state of the collection.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from leadline.core.records import Document, Phrase, Scope
from leadline.core.sources import under
from leadline.core.where import all_hold, conditions
from leadline.index.facets import wanted_facets
from leadline.index.listing import without_text
from leadline.index.milvus import rows
from leadline.index.milvus.catalogue import Manifest
from leadline.index.milvus.filters import literal
from leadline.index.milvus.key_value import digest
from leadline.index.milvus.tables import Server, pages
from leadline.index.milvus.writing import Filed
from leadline.index.old_tables import with_grids

_TEXTS_AT_ONCE = 32


class Directory:
    """The documents of one state of a collection."""

    def __init__(self, server: Server, manifest: Manifest) -> None:
        self.manifest = manifest
        self._server = server
        self._records = manifest.records(server, exact=True)
        self.phrase_filters: dict[Phrase, str] = {}
        """Those of the latest search, whose nodes all need them."""

    @cached_property
    def filed(self) -> list[Filed]:
        return [each for _, each in self._records.find("document", Filed)]

    @cached_property
    def documents(self) -> list[Document]:
        """All of them, without their text."""
        return self.listed(self.filed)

    def listed(self, documents: Sequence[Filed]) -> list[Document]:
        found = self._records.get("listed", [filed.key for filed in documents], Document)
        of_format_1 = [filed for filed in documents if filed.key not in found]
        found |= {filed.key: without_text(document) for document, filed in self.whole(of_format_1)}
        return [found[filed.key] for filed in documents if filed.key in found]

    def whole(self, documents: Iterable[Filed]) -> Iterator[tuple[Document, Filed]]:
        for page in pages(documents, _TEXTS_AT_ONCE):
            texts = self._records.get("text", [filed.version for filed in page], rows.Text)
            yield from ((with_grids(texts[each.version].document), each) for each in page if each.version in texts)

    def chunks_under(self, sources: Sequence[str]) -> int | None:
        """How many chunks some files or folders have. None, if Milvus has to count."""
        is_named = under(sources)
        counts = [each.chunks for each in self.filed if is_named(each.source)]
        return None if None in counts else sum(filter(None, counts))

    def filters(self, scope: Scope) -> Iterator[str]:
        """The conditions on a chunk's row that keep a search to the scope's documents."""
        tokens, untagged = rows.Conditions(scanning=self._server.is_lite), []
        for condition in conditions(scope.where):
            if condition.operator == "$in" and condition.value and self.manifest.tags_members:
                yield tokens.any_of("tags", list(map(rows.facet_tag, wanted_facets(condition))))
            else:
                untagged.append(condition)
        if untagged:
            allowed = (each for each in self.documents if all_hold(untagged, each.metadata))
            yield among("document", (digest(each.source, each.id) for each in allowed))
        if scope.sources:
            yield among("source", map(digest, filter(under(scope.sources), {each.source for each in self.filed})))


def among(field: str, keys: Iterable[str]) -> str:
    return f"{field} in {literal(sorted(keys) or ['none'])}"
