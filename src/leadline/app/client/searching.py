"""The client's methods that find passages and weigh them."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from leadline.app.client.arguments import Names, Sources, check_count, check_question, filter_of, listed
from leadline.app.client.wiring import Wiring
from leadline.core.errors import NotFoundError, UsageError
from leadline.core.records import Hit, Scope, still_indexing
from leadline.core.text.language import HAN
from leadline.core.threads import run_blocking
from leadline.core.where import conditions
from leadline.index.memo import one_search

if TYPE_CHECKING:
    from leadline.flow.catalogue import FlowLike
    from leadline.flow.result import SearchResult
    from leadline.flow.services import Services
    from leadline.research.citations.support import Support
    from leadline.retrieval.syntax import Query

MOST_HITS = 10_000
"""Hits of an exhaustive search. It is the most that Elasticsearch gives."""
_LOGGED = 100
"""The hits whose sources go into the audit log."""
_EDGE = re.compile(rf"(?<=\s)(?=\S)|(?<=\S)(?=\s)|(?=[{HAN}])")


class Searching(Wiring):
    async def search(
        self,
        query: str,
        *,
        collections: Names = (),
        where: Mapping[str, Any] | None = None,
        flow: FlowLike = "hybrid",
        k: int = 10,
        variables: Mapping[str, Any] | None = None,
        explain: bool | str = False,
        within: Sources | None = (),
        exhaustive: bool = False,
        syntax: bool = True,
    ) -> SearchResult:
        """The best `k` passages for a query, by a flow: its name, its file, its JSON or the `Flow` itself.

        `within` keeps to some documents or folders, by their names or paths. A "quoted phrase" must be in a hit, and a
        -word must not, unless the query is a question or `syntax` is off. An `exhaustive` search gives every passage
        that holds all of the query's words, whatever `k` is.

        With `explain` the result has an `explanation`. A string names a document or a passage for that to follow.
        """
        check_question(query, self.settings.limits, "query")
        # Opening the library may finish an upload that was cut short, so it comes before the search's first read.
        loaded, services = await self._flow(flow), await self._open()
        with one_search():
            found, where = await self._find(listed(collections)), filter_of(where)
            parsed = await run_blocking(_parsed, query, syntax, exhaustive)
            scope = Scope(tuple(each.name for each in found), where, await self._within(found, within), parsed.phrases)
            k = MOST_HITS if exhaustive else k
            if isinstance(explain, str):
                from leadline.app.naming import sought

                explain = await run_blocking(sought, services.store, found, explain)
            result = await loaded.run(
                parsed.text, variables=variables, k=k, scope=scope, services=services, explain=explain
            )
            if not result.hits or any(each.operator == "$nin" for each in conditions(where)):
                await self._check_filter(found, where, loaded)
            sources = dict.fromkeys(hit.source for hit in result.hits[:_LOGGED])
            await self._audit("search", query=query, sources=list(sources))
            result = result.replace(query=query)
            if partial := still_indexing(found):
                result = result.replace(degraded=True, warnings=[*partial, *result.warnings])
            return await run_blocking(_finished, result, parsed.text, scope, services, exhaustive)

    async def get_passage(self, hit_id: str, *, context: int = 0) -> Hit:
        """A stored passage by its hit's id, widened by up to `context` characters of its document on each side.

        It begins and ends with a whole word.
        """
        check_count("context", context)
        store, scope = (await self._open()).store, Scope(tuple(each.name for each in await self._collections()))
        for hit in await run_blocking(store.passages, [hit_id], scope):
            await self._audit("read", collection=hit.collection, source=hit.source, passage=hit.id)
            whole = await run_blocking(store.text, hit) if context else None
            if whole is None or hit.start is None or hit.end is None:
                return hit
            start, end = _on_words(whole, hit.start, hit.end, context)
            return hit.replace(text=whole[start:end], start=start, end=end)
        raise NotFoundError(f"There is no passage {hit_id!r}. Its document may have changed since it was found.")

    async def check(self, claim: str, evidence: str) -> Support:
        """Whether some evidence supports a claim or contradicts it, by the scorer that checks a model's citations."""
        from leadline.research.citations.support import Scorer, sentences

        check_question(claim, self.settings.limits, "claim")
        scorer = Scorer(await self._open())
        support, _ = await run_blocking(lambda: scorer.judge(claim, sentences(evidence)))
        for fault in scorer.faults.values():
            self._listener(fault)
        return support


def _parsed(query: str, syntax: bool, exhaustive: bool) -> Query:
    from leadline.retrieval.syntax import Query, parse, with_every_word

    parsed = parse(query) if syntax else Query(query)
    if not exhaustive:
        return parsed
    parsed = with_every_word(parsed)
    if all(each.excluded for each in parsed.phrases):
        raise UsageError("An exhaustive search needs a word to look for.")
    return parsed


def _finished(result: SearchResult, text: str, scope: Scope, services: Services, exhaustive: bool) -> SearchResult:
    """The hits with their relevance, and a word on why there are none or no more."""
    from leadline.index.phrases import obeys
    from leadline.retrieval.calibration import with_relevance

    # The stores have obeyed the phrases, which a recall from elsewhere knows nothing of.
    kept = [hit for hit in result.hits if hit.collection in scope.collections or obeys(hit, scope.phrases)]
    warnings = list(result.warnings)
    if exhaustive and len(result.hits) == MOST_HITS:
        warnings.append(f"Only the first {MOST_HITS:,} hits are given. Narrow the search to see the rest.")
    if not kept and not result.degraded and scope.collections:
        limits = [f"{'lacks' if each.excluded else 'holds'} {each.text!r}" for each in scope.phrases]
        limits += [f"matches the filter {json.dumps(scope.where, ensure_ascii=False, default=str)}"] * bool(scope.where)
        warnings += [f"No passage was found that {' and '.join(limits)}."] * bool(limits)
    ids = {hit.id for hit in kept}
    answers = result.answers if len(kept) == len(result.hits) else [each for each in result.answers if each.hit in ids]
    return result.replace(hits=with_relevance(text, kept, scope, services), answers=answers, warnings=warnings)


def _on_words(text: str, start: int, end: int, context: int) -> tuple[int, int]:
    """A range widened by up to `context` on each side, to the edges of words."""
    first, last = max(0, start - context), min(len(text), end + context)
    edges = [edge.start() for edge in _EDGE.finditer(text, first, min(last + 1, len(text)))]
    first = first and next((at for at in edges if at <= start and not text[at].isspace()), start)
    if last < len(text):
        last = next((at for at in reversed(edges) if end <= at <= last and not text[at - 1].isspace()), end)
    return first, last
