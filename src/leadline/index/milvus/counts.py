"""How many of a manifest's chunks pass a filter, or hold a term.

What its tally cannot tell, Milvus counts, and that is remembered until the collection changes.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from leadline.core.records import Kind
from leadline.index.milvus.catalogue import Manifest
from leadline.index.milvus.key_value import digest
from leadline.index.milvus.rows import Conditions, of_kinds
from leadline.index.milvus.tables import Server, pages
from leadline.index.milvus.tally import Tallies

_LISTED = 1024
"""A term in fewer chunks than this is counted by listing them. Longer lists would cost more than a request each."""
_KEPT = 50_000


class Counts:
    def __init__(self, server: Server) -> None:
        self.tallies = Tallies(server)
        self._server = server
        self._kept: dict[tuple[str, int, str], Any] = {}

    def passing(self, manifest: Manifest, where: str) -> int:
        count: int | None = self._kept.get(key := _key(manifest, where))
        if count is None:
            self._keep(key, count := manifest.chunks(self._server).count(where))
        return count

    def holding(
        self, manifest: Manifest, tokens: Iterable[str], where: str = "", without: Sequence[Kind] = ()
    ) -> dict[str, int]:
        if not (tally := self.tallies.get(manifest)):
            return self._counted(manifest, tokens, where, without)
        counts = tally.holding("terms", tokens, without)
        return counts | self._counted(manifest, filter(counts.get, counts), where, without) if where else counts

    def _counted(
        self, manifest: Manifest, tokens: Iterable[str], where: str, without: Sequence[Kind]
    ) -> dict[str, int]:
        """Milvus counts for one filter in a request, but searches for many texts in one."""

        def counted(token: str) -> int:
            return self.passing(manifest, also + conditions.any_of("terms", [token]))

        conditions = Conditions(scanning=self._server.is_lite)
        also = "".join(f"{each} and " for each in (where, without and of_kinds(without)) if each)
        listed = self._listed(manifest, tokens, where)
        counts = {token: kinds.total() - sum(kinds[kind] for kind in without) for token, kinds in listed.items()}
        common = [token for token, kinds in listed.items() if kinds.total() >= _LISTED]
        return counts | dict(zip(common, self._server.pool.map(counted, common), strict=True))

    def _listed(self, manifest: Manifest, tokens: Iterable[str], where: str) -> dict[str, Counter[str]]:
        """The kinds of the first chunks that hold each token."""
        keys = {token: _key(manifest, where, token) for token in tokens}
        listed = {token: kinds for token, key in keys.items() if (kinds := self._kept.get(key)) is not None}
        for page in pages(token for token in keys if token not in listed):
            holders = manifest.chunks(self._server).search("words", page, where, _LISTED, ["kind"])
            for token, found in zip(page, holders, strict=True):
                listed[token] = Counter(row["kind"] for row in found)
                self._keep(keys[token], listed[token])
        return listed

    def _keep(self, key: tuple[str, int, str], count: int | Counter[str]) -> None:
        if len(self._kept) > _KEPT:
            self._kept = {}
        self._kept[key] = count


def _key(manifest: Manifest, *what: str) -> tuple[str, int, str]:
    return manifest.prefix, manifest.generation, digest(*what)
