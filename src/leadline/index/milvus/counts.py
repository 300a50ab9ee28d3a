"""How many of a manifest's chunks pass a filter, or hold a term. A count is remembered until the collection changes."""

from collections.abc import Iterable

from leadline.index.milvus.catalogue import Manifest
from leadline.index.milvus.key_value import digest
from leadline.index.milvus.rows import Conditions
from leadline.index.milvus.tables import Server, pages

RARE = 64
"""A term in fewer chunks than this is cheaper to list with others than to count by itself. Most names have one."""
_KEPT = 50_000


class Counts:
    def __init__(self, server: Server) -> None:
        self._server = server
        self._kept: dict[tuple[str, int, str], int] = {}

    def passing(self, manifest: Manifest, where: str) -> int:
        if (count := self._recall(manifest, where)) is None:
            count = self._keep(manifest, where, manifest.chunks(self._server).count(where))
        return count

    def holding(self, manifest: Manifest, tokens: Iterable[str], where: str = "") -> dict[str, int]:
        """Milvus counts for one filter in a request, but searches for many texts in one."""
        conditions, also = Conditions(scanning=self._server.is_lite), f"{where} and " if where else ""
        filters = {token: also + conditions.any_of("terms", [token]) for token in tokens}
        counts = {token: count for token in filters if (count := self._recall(manifest, filters[token])) is not None}
        for page in pages(token for token in filters if token not in counts):
            holders = manifest.chunks(self._server).search("words", page, where, RARE)
            for token, found in zip(page, holders, strict=True):
                if len(found) < RARE:
                    counts[token] = self._keep(manifest, filters[token], len(found))
        common = [token for token in filters if token not in counts]
        counted = self._server.pool.map(lambda token: self.passing(manifest, filters[token]), common)
        return counts | dict(zip(common, counted, strict=True))

    def _recall(self, manifest: Manifest, where: str) -> int | None:
        return self._kept.get((manifest.prefix, manifest.generation, digest(where)))

    def _keep(self, manifest: Manifest, where: str, count: int) -> int:
        if len(self._kept) > _KEPT:
            self._kept = {}
        self._kept[manifest.prefix, manifest.generation, digest(where)] = count
        return count
