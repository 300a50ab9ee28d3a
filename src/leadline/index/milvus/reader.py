"""Reading the rows of one collection that a scope allows, from the server."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import Any

import msgspec

from leadline.core.errors import StoreError
from leadline.core.records import Hit, Kind, Phrase, Scope
from leadline.core.text.names import name_key
from leadline.index import phrases
from leadline.index.memo import in_search, once
from leadline.index.milvus import rows
from leadline.index.milvus.counts import Counts
from leadline.index.milvus.directory import Directory, among
from leadline.index.milvus.tables import PAGE, Query, Row, Server, pages
from leadline.index.milvus.tally import Field, Tally
from leadline.index.old_tables import with_grid

Weights = Mapping[str, float]
"""Of each of a query's tokens."""
Some = tuple[list[Row], int]
"""The best or first of the rows that match, and how many match in all."""

FEW_ROWS = 4000
"""Named files with no more chunks than this, about two annual reports, are searched in memory, and so exactly."""
_MOST_SUBJECTS = 200
"""Of the chunks about a name that has more than this many, any may be taken for the first."""
_RARE = 32
"""A name in fewer chunks than this, as most are, has them all read, and so needs no counting."""
_TAGS_AT_ONCE = 1000
_SPLIT = 8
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
        """The best `k` are among those given."""
        if (found := self._in_few_files(k)) is not None:
            return found
        return self._search("vector", vector, k, ef=min(max(4 * k, _LEAST_EF), 2**15))

    def matching(self, weights: Weights, k: int) -> list[Row]:
        """The best `k` by this collection's own BM25 are among those given."""
        if (found := self._in_few_files(k)) is not None:
            spaced = [f" {token} " for token in weights]
            return [row for row in found if any(each in row["terms"] for each in spaced)]
        return self._search("words", _text(weights), k)

    def mentioning(self, names: Mapping[str, Sequence[str]], weights: Mapping[str, Weights], k: int) -> dict[str, Some]:
        """For each name, the rows that have all of its tokens. The best `k` for its weights are among those given."""
        most, read = max(k, _RARE), self._read()
        exhausted = self._exhausted("terms", chain(*names.values()), read)
        asked = {name: tokens for name, tokens in names.items() if exhausted.isdisjoint(tokens)}
        queries = [Query(_text(weights[name]), self._mentions(tokens), most) for name, tokens in asked.items()]
        found = self._remembered(self._table.search_many("words", [*queries, *self._subjects(asked, read)], rows.WHOLE))
        held = {name: _with("terms", tokens, found if name in asked else read) for name, tokens in names.items()}
        totals = self._totals(names, {name: len(some) for name, some in held.items()}, k)
        return {name: (some, totals[name]) for name, some in held.items()}

    def tagged(self, tags: Sequence[str], k: int) -> dict[str, Some]:
        """The first `k` rows with each tag. The server is asked only for what this search has not learnt already."""
        most, read = max(_MOST_SUBJECTS, k), self._read()
        totals: dict[str, int] = self._memo("totals", self._allowed())
        tallied = self._tallied("tags", tags)
        is_exact = any(tallied.values()) and self._own_tally()
        totals |= {tag: total for tag, total in tallied.items() if not total or is_exact}
        some = {tag: (_in_order(_with("tags", [tag], read)), totals[tag]) for tag in tags if totals.get(tag)}
        short = [tag for tag, (own, total) in some.items() if k and len(own) < min(total, most)]
        some |= self._with_tags([*short, *(tag for tag in tags if tag not in totals)], most)
        totals |= {tag: some[tag][1] if tag in some else 0 for tag in tags}
        return {tag: (own[:k], total) for tag, (own, total) in some.items() if total}

    def having(self, source: str, document: str | None) -> list[Row]:
        """The rows of a source, or of one of its documents, in order."""
        where = f'document == "{document}"' if document else f'source == "{source}"'
        return _in_order(self._table.snapshot(self._allowed(where), rows.HIT))

    def get(self, ids: Sequence[str], fields: Sequence[str] = rows.SCORED) -> list[Row]:
        """Within a search they are read whole, whatever the `fields`."""
        known, seen = self._known(where := self._narrowed()), {} if self._scope.phrases else self._seen
        if judged := {each: seen[each] for each in ids if each in seen and each not in known}:
            known |= dict.fromkeys(judged) | {row["id"]: row for row in self._in_scope(list(judged.values()))}
        if missing := [each for each in dict.fromkeys(ids) if each not in known and each.isascii() and each.isalnum()]:
            # A lookup by id alone reads no other row, and tombstones are then left out here.
            found = self._table.get(missing, rows.WHOLE if in_search() else (*fields, "kind"), where)
            known |= dict.fromkeys(missing) | {row["id"]: row for row in found if row["kind"] != rows.GONE}
        return [row for each in ids if (row := known.get(each))]

    def holders(self, tokens: Iterable[str]) -> dict[str, int]:
        """How many of the collection's chunks hold each token, whatever the scope."""
        return self._counts.holding(self.manifest, tokens)

    def frequencies(self, tokens: Iterable[str]) -> tuple[dict[str, int], int]:
        """How many of the scope's chunks hold each token, and how many there are."""
        scope = self._scope
        total = self._chunks_in_files() if scope.sources and not (scope.where or scope.phrases) else None
        if total is None:
            where = self._narrowed()
            total = self._counts.passing(self.manifest, where) if where else self.manifest.collection.chunks
        return self._holding(tokens), total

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

    def _chunks_in_files(self) -> int | None:
        """How many the scope's files have, whatever its filter and its phrases. None, if Milvus has to count."""
        return self._directory.chunks_under(self._scope.sources)

    def _in_few_files(self, k: int) -> list[Row] | None:
        """Every row that may be found, if the scope's files are so short that a search for `k` might give them all.

        The searches by words and by meaning then share one reply.
        """
        if not (self._scope.sources and in_search()):
            return None
        read: dict[str, list[Row]] = self._memo("files")
        where, most = self._allowed(), min(k, PAGE)
        if where not in read and (count := self._chunks_in_files()) is not None and count <= most:
            found = self._table.some(where, rows.WHOLE, most + 1)
            if len(found) <= most:  # Else a writer is at work.
                read[where] = self._remembered(found)
        return read.get(where)

    def _search(self, field: str, query: object, k: int, **params: Any) -> list[Row]:
        """Few of a long list's vectors are wanted later, and all of them would make too large a reply."""
        is_whole = in_search() and k <= PAGE
        [found] = self._table.search(
            field, [query], self._allowed(), k, rows.WHOLE if is_whole else rows.SCORED, **params
        )
        return self._remembered(found) if is_whole else found

    def _with_tags(self, tags: Sequence[str], most: int) -> dict[str, Some]:
        """Few rows have any one tag, so many tags are asked for at once."""
        groups, tagged = list(pages(tags, _TAGS_AT_ONCE)), dict[str, Some]()
        while groups:
            filters = [self._allowed(self._conditions.any_of("tags", group)) for group in groups]
            replies = self._server.pool.map(lambda where: self._table.some(where, rows.WHOLE, most), filters)
            asked, groups = groups, []
            for group, where, reply in zip(asked, filters, replies, strict=True):
                found = _in_order(self._remembered(reply))
                own = {tag: _with("tags", [tag], found) for tag in group}
                if len(found) < most:
                    tagged |= {tag: (some, len(some)) for tag, some in own.items()}
                elif len(group) == 1:
                    tagged[group[0]] = found, self._counts.passing(self.manifest, where)
                else:
                    groups += _split({tag: len(some) / most for tag, some in own.items()})
        return tagged

    def _subjects(self, names: Mapping[str, Sequence[str]], read: Sequence[Row]) -> list[Query]:
        """After a name's mentions, a flow wants the rows that are about it, so those come in the same reply."""
        tokens = {rows.subject_tag(name_key(name)): own for name, own in names.items() if in_search()}
        tallied = self._tallied("tags", tokens.keys() - self._exhausted("tags", tokens, read))
        if not (wanted := {tag: total for tag, total in tallied.items() if total <= _MOST_SUBJECTS}):
            return []
        text = " ".join(token for tag in wanted for token in tokens[tag])
        where = self._allowed(self._conditions.any_of("tags", list(wanted)))
        return [Query(text, where, min(sum(wanted.values()), _MOST_SUBJECTS))]

    def _tallied(self, field: Field, tokens: Iterable[str]) -> dict[str, int]:
        """How many rows have each token, or at most how many if the scope has no tally of its own. Or else nothing."""
        tally = self._counts.tallies.get(self.manifest)
        most = tally.holding(field, tokens, self._without) if tally else {}
        own = self._own_tally() if self._filters and any(most.values()) else None
        return own.holding(field, most, self._without) if own else most

    def _exhausted(self, field: Field, tokens: Iterable[str], read: Sequence[Row]) -> set[str]:
        """The tokens whose rows have all been read."""
        few = {token: total for token, total in self._tallied(field, tokens).items() if total <= len(read)}
        return {token for token, total in few.items() if len(_with(field, [token], read)) == total}

    def _totals(self, names: Mapping[str, Sequence[str]], found: Mapping[str, int], k: int) -> dict[str, int]:
        """How many rows mention each name, given how many were found.

        Milvus would take a request to count each common name. So that is held to be as common as its rarest word.
        """
        common = [name for name, count in found.items() if count >= max(k, _RARE)]
        holders = self._holding({token for name in common for token in names[name]}, self._without)
        return {**found, **{name: min(holders[token] for token in names[name]) for name in common}}

    def _holding(self, tokens: Iterable[str], without: Sequence[Kind] = ()) -> dict[str, int]:
        """How many of the scope's rows hold each token."""
        if not (wanted := list(tokens)):
            return {}
        if tally := self._own_tally():
            return tally.holding("terms", wanted, without)
        return self._counts.holding(self.manifest, wanted, self._narrowed(), without)

    def _own_tally(self) -> Tally | None:
        """That of just the rows that the scope allows."""
        return None if self._filters else self._counts.tallies.get(self.manifest)

    def _in_scope(self, found: Sequence[Row]) -> list[Row]:
        """Those whose documents the scope allows. Its phrases are not looked at."""
        if not self._scope.where and not self._scope.sources:
            return list(found)
        documents = {row["document"]: row for row in found}
        allowed = {key for key, row in documents.items() if any(map(self._scope.allows, self.hits([row])))}
        return [row for row in found if row["document"] in allowed]

    def _mentions(self, tokens: Iterable[str]) -> str:
        return self._allowed(*self._all_of(tokens))

    def _remembered(self, found: list[Row]) -> list[Row]:
        for known in (self._seen, self._known(self._narrowed())):
            known.update((row["id"], row) for row in found)
        return found

    def _read(self) -> list[Row]:
        """Of the rows that may be found, those that this search has read."""
        known = list(self._known(self._narrowed()).values())  # Other nodes add to it meanwhile.
        return [row for row in known if row and row["kind"] not in self._without]

    @property
    def _seen(self) -> dict[str, Row]:
        """The whole rows that this search has read, in whatever scope."""
        return self._memo("seen")

    def _known(self, where: str) -> dict[str, Row | None]:
        return self._memo("rows", where)

    def _memo(self, *key: str) -> dict[str, Any]:
        """What this search has learnt. During a write it goes out of date with no new generation to show it."""
        if self.manifest.unsettled:
            return {}
        return once((self._server, self._table.name, self.manifest.generation, *key), dict)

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
            found = self.hits(self._table.snapshot(holding, rows.HIT))
            holding = among("id", (hit.id for hit in found if phrases.holds(hit, phrase)))
        return f"not ({holding})" if phrase.excluded else holding

    def _all_of(self, tokens: Iterable[str]) -> Iterable[str]:
        return self._conditions.all_of("terms", tokens)

    def _allowed(self, *also: str) -> str:
        return " and ".join([rows.of_kinds(self._without), *self._filters, *also])

    def _narrowed(self) -> str:
        """What the scope allows of every kind, which is no condition at all if it allows the whole collection."""
        return " and ".join([rows.of_kinds(()), *self._filters]) if self._filters else ""


def _text(weights: Weights) -> str:
    """A query's text has no weights, so a term is repeated: once for each half."""
    return " ".join(token for token, weight in weights.items() for _ in range(round(2 * weight)))


def _with(field: Field, tokens: Iterable[str], found: Iterable[Row]) -> list[Row]:
    """Those that have all of the tokens."""
    held = list(found)
    for spaced in (f" {token} " for token in tokens):
        held = [row for row in held if spaced in row[field]]
    return held


def _split(shares: Mapping[str, float]) -> list[list[str]]:
    """Smaller groups for tags that overfilled a reply. Those with a large share of it are asked for alone."""
    alone = [[tag] for tag, share in shares.items() if share * _SPLIT >= 1]
    rest = [tag for tag, share in shares.items() if share * _SPLIT < 1]
    return [*alone, *pages(rest, len(rest) if alone else len(rest) // _SPLIT)]


def _in_order(found: Iterable[Row]) -> list[Row]:
    return sorted(found, key=lambda row: row["place"])
