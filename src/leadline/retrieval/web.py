"""Recall from the web, through a search engine."""

from collections import Counter
from collections.abc import Sequence

from pydantic import Field, PositiveInt

from leadline.core.errors import FlowError
from leadline.core.records import Hit
from leadline.core.settings import Settings
from leadline.core.text.language import language
from leadline.core.threads import run_blocking
from leadline.flow.processor import Context, Recall
from leadline.index import lexical
from leadline.index.outside import words
from leadline.index.outside.visited import WebPage
from leadline.models.base import ENGLISH_EMBEDDER, MULTILINGUAL_EMBEDDER, Embedder
from leadline.retrieval.fuse import scaled
from leadline.retrieval.rank import labelled


class WebSearch(Recall):
    """Sends the query to a search engine, reads the pages that it finds, and gives their best passages.

    A page that cannot be read in time gives its snippet. Sets the signals `keyword`, `match` and `dense`. The caller's
    collections and filters do not apply to the web.
    """

    connection: str | None = None
    """A SearXNG, Tavily or Brave connection, by the name in the settings. Unset, the `web.search` setting."""
    results: int | None = Field(default=None, ge=1, le=20)
    """How many pages to read. Unset, the `web.results` setting."""
    depth: PositiveInt = 20
    """How many passages to embed and to give. If the caller asks for more, it gives that many."""

    async def process(self, ctx: Context, hits: Sequence[Hit]) -> list[Hit]:
        from leadline.web import engines

        services, settings = ctx.services, ctx.services.settings
        if services.pages is None:
            raise FlowError("This processor needs a client. Run the flow with `client.search(query, flow=flow)`.")
        engine = settings.connection(self.connection or settings.web.search, *engines.ENGINES)
        answer = await engines.search(*engine, ctx.query, self.results or settings.web.results)
        if answer.warning:
            ctx.warn(answer.warning, degraded=True)
        if not answer.results:
            return []
        texts = [ctx.query, *(f"{result.title} {result.snippet}" for result in answer.results[:3])]
        embedder = await run_blocking(services.models.embedder, embedder_for(settings, *texts))
        pages = await services.pages.read(answer.results, embedder)
        for page in pages:
            if page.fault:
                ctx.warn(page.fault, degraded=True)
        return await run_blocking(_best, ctx.query, pages, embedder, max(self.depth, ctx.k))


def embedder_for(settings: Settings, *texts: str) -> str:
    english = all(language(text) == "en" for text in texts)
    return settings.embedder or (ENGLISH_EMBEDDER if english else MULTILINGUAL_EMBEDDER)


def _best(query: str, pages: Sequence[WebPage], embedder: Embedder, depth: int) -> list[Hit]:
    """Embedding every passage would take a minute, so words choose those that are worth it."""
    found = {
        hit.id: (place, hit, terms)
        for page in pages
        for place, (hit, terms) in enumerate(zip(page.hits, page.terms, strict=True))
    }
    if not found:
        return []
    # Where words do not decide, as across languages, the first passages of every page go first.
    _, hits, texts = zip(*sorted(found.values(), key=lambda each: each[0]), strict=True)
    worth = lexical.query_idfs(query, Counter(term for text in texts for term in text), len(texts))
    full = sum(worth.values()) or 1.0
    chosen = sorted(zip(hits, words.scores(worth, texts), strict=True), key=lambda pair: -pair[1])[:depth]
    cosines = (embedder.embed_passages([labelled(hit) for hit, _ in chosen]) @ embedder.embed_query(query)).tolist()
    shares = zip(scaled([score for _, score in chosen]), scaled(cosines), strict=True)
    scored = [
        hit.replace(score=sum(share) / 2, signals={"keyword": score, "match": score / full, "dense": cosine})
        for (hit, score), cosine, share in zip(chosen, cosines, shares, strict=True)
    ]
    return sorted(scored, key=lambda hit: -hit.score)
