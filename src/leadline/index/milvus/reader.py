"""Reading the rows of one collection that a scope allows, from the server."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

import msgspec

from leadline.core.errors import StoreError
from leadline.core.records import Hit, Kind, Phrase, Scope
from leadline.index import phrases
from leadline.index.memo import in_search, once
from leadline.index.milvus import rows
from leadline.index.milvus.counts import RARE, Counts
from leadline.index.milvus.directory import Directory, among
from leadline.index.milvus.tables import Row, Server, pages
from leadline.index.old_tables import with_grid

Weights = Mapping[str, float]
"""Of each of a query's tokens."""
Some = tuple[list[Row], int]
"""The best or first of the rows that match, and how many match in all."""

_HIT = ("id", "hit", "version", "place")
_SCORED = (*_HIT, "terms", "length")
_MOST_SUBJECTS = 200
"""Of the chunks about a name that has more than this many, any may be taken for the first."""
_NAMES_AT_ONCE = 40
_LEAST_EF = 128


class OvertakenError(StoreError):
    """A document was replaced between the request for its chunk and that for its text."""


class Reader:
    """If a chunk's text is gone, a `strict` reader raises `OvertakenError`, and any other does without it."""

    def __init__(
        self, server: Server, counts: Counts, directory: Directory, scope: Scope, without: Sequence[Kind], strict: bool
    ) -> None:
        self.manifest, self._directory, self._counts = directory.manifest, directory, counts
        self._scope, self._without, self._strict = scope, without, strict
        self._server, self._table = server, self.manifest.chunks(server)
        self._conditions = rows.Conditions(scanning=server.is_lite)

    def nearest(self, vector: list[float], k: int) -> list[Row]:
        ef = min(max(4 * k, _LEAST_EF), 2**15)
        return self._table.search("vector", [vector], self._allowed(), k, _HIT, ef=ef)[0]

    def matching(self, weights: Weights, k: int, holding: Sequence[str] = ()) -> list[Row]:
        """The best `k` by this collection's own BM25, of the rows that have every token in `holding`."""
        # A query's text has no weights, so a term is repeated: once for each half.
        text = " ".join(token for token, weight in weights.items() for _ in range(round(2 * weight)))
        return self._table.search("words", [text], self._allowed(*self._all_of(holding)), k, _SCORED)[0]

    def mentioning(self, names: Mapping[str, Sequence[str]], weights: Mapping[str, Weights], k: int) -> dict[str, Some]:
        """For each name, the rows that have all of its tokens. The best `k` for its weights are among those given."""

        def best(name: str) -> Some:
            found, where = self.matching(weights[name], k, names[name]), self._allowed(*self._all_of(names[name]))
            return found, len(found) if len(found) < k else self._counts.passing(self.manifest, where)

        # A name with a rare term is in few chunks, so those of all such names are read at once.
        holders = self.holders({token for tokens in names.values() for token in tokens})
        rarest = {name: min(holders[token] for token in tokens) for name, tokens in names.items()}
        common, allowed = [name for name in names if rarest[name] >= RARE], self._allowed()
        held = dict(zip(common, self._server.pool.map(best, common), strict=True))
        for page in pages((name for name in names if 0 < rarest[name] < RARE), _NAMES_AT_ONCE):
            any_name = " or ".join(f"({' and '.join(self._all_of(names[name]))})" for name in page)
            found = _in_order(self._table.snapshot(f"{allowed} and ({any_name})", _SCORED))
            for name in page:
                some = [row for row in found if all(f" {token} " in row["terms"] for token in names[name])]
                held[name] = some, len(some)
        return held

    def tagged(self, tags: Sequence[str], k: int) -> dict[str, Some]:
        """The first `k` rows with each tag. Most tags are on none, so many are asked for at once."""
        most, groups = max(_MOST_SUBJECTS, k), list(pages(tags))
        tagged: dict[str, Some] = {}
        while groups:
            filters = [self._allowed(self._conditions.any_of("tags", group)) for group in groups]
            replies = self._server.pool.map(lambda where: self._table.some(where, (*_HIT, "tags"), most), filters)
            asked, groups = groups, []
            for group, where, found in zip(asked, filters, map(_in_order, replies), strict=True):
                if len(found) < most:
                    own = {tag: [row for row in found if f" {tag} " in row["tags"]] for tag in group}
                    tagged |= {tag: (some[:k], len(some)) for tag, some in own.items() if some}
                elif len(group) == 1:
                    tagged[group[0]] = found[:k], self._counts.passing(self.manifest, where)
                else:
                    groups += pages(group, max(len(group) // 8, 1))
        return tagged

    def having(self, field: str, key: str) -> list[Row]:
        """The rows of a `source` or of a `document`, in order."""
        return _in_order(self._table.snapshot(self._allowed(f'{field} == "{key}"'), _HIT))

    def get(self, ids: Sequence[str], fields: Sequence[str] = _SCORED) -> list[Row]:
        """A search wants the text, the terms and the vector of the same chunks in turn, so it reads them whole."""
        where = self._narrowed()
        known: dict[str, Row | None] = once((self._server, self._table.name, self.manifest.generation, where), dict)
        if missing := [each for each in dict.fromkeys(ids) if each not in known and each.isascii() and each.isalnum()]:
            # A lookup by id alone reads no other row, and tombstones are then left out here.
            found = self._table.get(missing, (*((*_SCORED, "vector") if in_search() else fields), "kind"), where)
            known |= dict.fromkeys(missing) | {row["id"]: row for row in found if row["kind"] != rows.GONE}
        return [row for each in ids if (row := known.get(each))]

    def holders(self, tokens: Iterable[str]) -> dict[str, int]:
        """How many of the collection's chunks hold each token, whatever the scope."""
        return self._counts.holding(self.manifest, tokens)

    def frequencies(self, tokens: Iterable[str]) -> tuple[dict[str, int], int]:
        """How many of the scope's chunks hold each token, and how many there are."""
        where = self._narrowed()
        total = self._counts.passing(self.manifest, where) if where else self.manifest.collection.chunks
        return self._counts.holding(self.manifest, tokens, where), total

    def hits(self, found: Sequence[Row]) -> list[Hit]:
        long_hits: dict[str, Hit] = {}
        for row in found:
            if not row["hit"] and row["id"] not in long_hits and (text := self.text(row)):
                long_hits |= text.hits
        hits = (msgspec.json.decode(row["hit"], type=Hit) if row["hit"] else long_hits.get(row["id"]) for row in found)
        return [with_grid(hit) for hit in hits if hit]

    def text(self, row: Row) -> rows.Text | None:
        def read() -> rows.Text | None:
            for exact in (False, True):  # The records may lag behind the chunks that another machine has just written.
                for text in self.manifest.records(self._server, exact).get("text", [version], rows.Text).values():
                    return text
            if self._strict:
                raise OvertakenError("A document changed while it was being read.")
            return None

        version = row["version"]
        return once((self._server, self.manifest.prefix, version), read)

    @cached_property
    def _filters(self) -> list[str]:
        directory, wanted = self._directory, self._scope.phrases
        known = directory.phrase_filters
        of_phrases = {phrase: known.get(phrase) or self._phrase_filter(phrase) for phrase in wanted}
        directory.phrase_filters = of_phrases or known
        return [*directory.filters(self._scope), *of_phrases.values()]

    def _phrase_filter(self, phrase: Phrase) -> str:
        """Rows hold terms and not words, so the chunks that have a phrase's terms are read, and then named."""
        tokens = list(map(rows.token, phrases.candidate_terms(phrase)))
        holding = " and ".join([rows.of_kinds(()), *self._all_of(tokens)])
        if not phrases.is_decided_by_terms(phrase):
            found = self.hits(self._table.snapshot(holding, _HIT))
            holding = among("id", (hit.id for hit in found if phrases.holds(hit, phrase)))
        return f"not ({holding})" if phrase.excluded else holding

    def _all_of(self, tokens: Iterable[str]) -> Iterable[str]:
        return self._conditions.all_of("terms", tokens)

    def _allowed(self, *also: str) -> str:
        return " and ".join([rows.of_kinds(self._without), *self._filters, *also])

    def _narrowed(self) -> str:
        """No condition at all, where the scope allows the whole collection."""
        return self._allowed() if self._filters else ""


def _in_order(found: Iterable[Row]) -> list[Row]:
    return sorted(found, key=lambda row: row["place"])
