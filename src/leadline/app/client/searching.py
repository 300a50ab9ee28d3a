"""The client's methods that find passages and weigh them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from leadline.app.client.arguments import Names, check_count, check_question, listed
from leadline.app.client.wiring import Wiring
from leadline.core.errors import NotFoundError
from leadline.core.events import Warned
from leadline.core.records import Hit, Scope
from leadline.core.threads import run_blocking

if TYPE_CHECKING:
    from leadline.flow.catalogue import FlowLike
    from leadline.flow.result import SearchResult
    from leadline.research.citations.support import Support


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
    ) -> SearchResult:
        """The best `k` passages for a query, by a flow: its name, its file, its JSON or the `Flow` itself.

        With `explain` the result has an `explanation`. A string names a document or a passage for that to follow.
        """
        check_question(query, self.settings.limits, "query")
        loaded = await self._flow(flow)
        scope = Scope(tuple(each.name for each in await self._find(listed(collections))), dict(where or {}))
        return await loaded.run(
            query, variables=variables, k=k, scope=scope, services=await self._open(), explain=explain
        )

    async def get_passage(self, hit_id: str, *, context: int = 0) -> Hit:
        """A stored passage by its hit's id, widened by up to `context` characters of its document on each side."""
        check_count("context", context)
        store, scope = (await self._open()).store, Scope(tuple(each.name for each in await self._collections()))
        for hit in await run_blocking(store.passages, [hit_id], scope):
            whole = await run_blocking(store.text, hit) if context else None
            if whole is None or hit.start is None or hit.end is None:
                return hit
            start, end = max(0, hit.start - context), min(len(whole), hit.end + context)
            return hit.replace(text=whole[start:end], start=start, end=end)
        raise NotFoundError(f"There is no passage {hit_id!r}. Its document may have changed since it was found.")

    async def check(self, claim: str, evidence: str) -> Support:
        """How well some evidence supports a claim, by the scorer that checks a model's citations."""
        from leadline.research.citations.support import Scorer, sentences

        check_question(claim, self.settings.limits, "claim")
        scorer = Scorer(await self._open())
        support = await run_blocking(lambda: scorer.score(claim, sentences(evidence)))
        if scorer.fault:
            self._listener(Warned(scorer.fault))
        return support
