"""What a question says of its document, and of how to answer, is acted on here and kept out of the other searches."""

from collections.abc import Sequence
from pathlib import PurePath
from typing import ClassVar

from pydantic import Field

from leadline.core.records import Hit, Kind
from leadline.flow.processor import Context, Recall, Transform
from leadline.flow.searching import by_meaning, by_words
from leadline.retrieval.corpus import Corpus
from leadline.retrieval.fuse import Fuse
from leadline.retrieval.selecting.documents import RUNNER_UP, named
from leadline.retrieval.selecting.instructions import without_instructions
from leadline.retrieval.selecting.synonyms import with_synonyms

_MOST_TOLD = 3


class Focus(Transform):
    """Takes a question's instructions out of the query, such as "You are an analyst" or "Round to two places".

    The variable `question` keeps the whole of it.
    """

    instant: ClassVar[bool] = True
    sets: ClassVar[tuple[str, ...]] = ("question",)

    def process(self, ctx: Context, hits: Sequence[Hit]) -> Sequence[Hit]:
        if (bare := without_instructions(ctx.query)) != " ".join(ctx.query.split()):
            ctx.set("question", ctx.query)
            ctx.rewrite(bare)
        return hits


class Select(Recall):
    """Searches the files that the query names, by words and by meaning. It finds nothing if the query names none.

    A file is named by words of its name, its folders, its title or its cover. Of files that go by one name, a year, a
    quarter, a date, a version or "the latest" chooses. Sets the signal `named`, which is 1, or 0.5 for a file that
    fits less well than another. The variable `named` has the words that name each file, and the models of later nodes
    read its passages under those words.
    """

    sets: ClassVar[tuple[str, ...]] = ("named",)
    supplementary: ClassVar[bool] = True

    depth: int = Field(50, ge=1, le=10_000)
    """How many hits to fetch. If the caller asks for more, it fetches that many."""
    without: tuple[Kind, ...] = ()
    """Kinds of chunk to leave out, such as `references` and `debris`."""

    def process(self, ctx: Context, hits: Sequence[Hit]) -> list[Hit]:
        sources, words, rest, superseded = named(ctx.query, Corpus(ctx.services, ctx.scope))
        if not sources:
            return []
        ctx.set("named", words)
        scope, depth = ctx.scope.replace(sources=tuple(sources)), max(self.depth, ctx.k)
        rest = with_synonyms(without_instructions(rest))
        lists = (
            hit.replace(node=search.__name__)
            for search in (by_words, by_meaning)
            for hit in search(ctx, rest, scope, depth, self.without)
        )
        weights = sources | dict.fromkeys(superseded, RUNNER_UP)
        found = (
            hit.replace(score=hit.score * weights[hit.source], signals={"named": sources[hit.source]})
            for hit in Fuse().process(ctx, list(lists))
        )
        return sorted(found, key=lambda hit: -hit.score)[:depth]

    def why_not(self, ctx: Context, hits: Sequence[Hit], sought: Sequence[Hit]) -> str:
        sources, *_ = named(ctx.query, Corpus(ctx.services, ctx.scope))
        if sought[0].source in sources:
            return "The query names its file, but `depth` or `without` leaves it out."
        others = ", ".join(PurePath(source).name for source in list(sources)[:_MOST_TOLD])
        return f"The query names other files, such as {others}." if sources else "The query names no file."
