"""Recall from the library, by meaning and by words. It uses only what a plug-in may."""

from collections.abc import Sequence
from typing import Annotated, ClassVar, Literal

from pydantic import Field

from leadline.core.records import Hit, Kind
from leadline.flow.processor import Context, Recall
from leadline.flow.tunable import Tunable

_EXPLAINED_DEPTH = 1000
"""How far down its list a recall looks for a passage that it missed."""


class _LibraryRecall(Recall):
    _by: ClassVar[Literal["keyword", "dense"]]

    depth: Annotated[int, Tunable(30, 50, 100)] = Field(50, ge=1, le=10_000)
    """How many hits to fetch. If the caller asks for more, it fetches that many."""
    without: tuple[Kind, ...] = ()
    """Kinds of chunk to leave out, such as `references` and `debris`."""

    def process(self, ctx: Context, hits: Sequence[Hit]) -> list[Hit]:
        return ctx.search(ctx.query, by=self._by, k=max(self.depth, ctx.k), without=self.without)

    def why_not(self, ctx: Context, hits: Sequence[Hit], sought: Sequence[Hit]) -> str:
        if (kinds := {hit.kind for hit in sought}) <= set(self.without):
            return f"Its kind, {' and '.join(sorted(kinds))}, is left out by `without`."
        ids, depth = {hit.id for hit in sought}, max(self.depth, ctx.k)
        found = ctx.search(ctx.query, by=self._by, k=depth + _EXPLAINED_DEPTH, without=self.without)
        for rank, hit in enumerate(found, 1):
            if hit.id in ids:
                return f"It would be #{rank} with {hit.score:.3f}, but `depth` cuts the list after {depth}."
        if len(found) == depth + _EXPLAINED_DEPTH:
            return f"It is not among the best {len(found):,}."
        return "It has none of the query's words." if self._by == "keyword" else "It has no vector."


class Keyword(_LibraryRecall):
    """Finds passages that share words with the query, by BM25.

    English is stemmed and Chinese is segmented; case, accents and full-width forms do not count. A passage is also
    found by its title and headings. Sets the signals `keyword`, the BM25 score, and `match`, that score as a share of
    what a passage of usual length with each of the query's words would get.
    """

    _by = "keyword"


class Dense(_LibraryRecall):
    """Finds passages that are close to the query in meaning, with each collection's own embedder.

    Sets the signal `dense`, the cosine.
    """

    _by = "dense"
