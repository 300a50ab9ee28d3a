"""Embedders and rankers that a service runs.

A collection keeps its embedder's whole name, so its queries go to the same server. A batch that the service rejects is
halved until it passes. So is a text that it calls too long, which gets the mean of its halves' vectors, or the higher
of their scores. These requests are not counted in a run's usage.

`cohere:MODEL` needs `CO_API_KEY`, and `jina:MODEL` needs `JINA_API_KEY`. `rerank:MODEL@URL` is any server with Cohere's
`/rerank` format, such as vLLM or llama.cpp, and `tei:MODEL@URL` is Text Embeddings Inference. Those two are sent
`RERANK_API_KEY` if it is set. Once a service has given a score outside −1 to 1, its scores are taken as logits.
"""

import asyncio
import math
import os
import threading
from collections.abc import Awaitable, Callable, Iterator, Sequence
from typing import Any, Literal, TypeVar

import httpx
import numpy as np
from numpy.typing import NDArray
from pydantic_ai.exceptions import ModelConnectionError, ModelHTTPError

from leadline.core.errors import ContextOverflowError, ModelError, ModelRefusedError, RequestRejectedError
from leadline.core.settings import Settings
from leadline.models.address import Address
from leadline.models.providers import embedding_model
from leadline.models.retrying import retrying
from leadline.models.tokens import estimate_tokens

T = TypeVar("T")
Send = Callable[[Sequence[str]], Awaitable[list[T]]]

_SHORTEST_CUT = 100
"""Any model reads this many characters, so a request that is still too long is so for another reason."""
_RANKERS = {
    "cohere": ("https://api.cohere.com/v2", "CO_API_KEY"),
    "jina": ("https://api.jina.ai/v1", "JINA_API_KEY"),
    "rerank": (None, "RERANK_API_KEY"),
    "tei": (None, "RERANK_API_KEY"),
}
"""Each kind of rerank service: its own URL if it has one, and the variable that holds its key."""


class _Service:
    def __init__(self, name: str, settings: Settings) -> None:
        self.name = name
        self._address = Address.parse(name)
        self._hosted = settings.hosted
        self._slots = threading.Semaphore(settings.hosted.concurrency)
        self._batch_texts = settings.hosted.batch_texts

    def reads(self, language: str) -> bool:
        """A service does not say, so the user's choice is trusted."""
        return True

    def _in_batches(
        self,
        send: Send[T],
        join: Callable[[T, T], T],
        texts: Sequence[str],
        most_tokens: float = math.inf,
        *,
        patient: bool = False,
    ) -> list[T]:
        """A result for each text.

        Services do not publish their limits alike, so a rejected batch is halved. So is a text that is too long by
        itself, and `join` makes one result of those of its halves.
        """
        cuts = 0

        async def results(batch: Sequence[str]) -> list[T]:
            nonlocal cuts
            try:
                return await self._request(send, batch, patient)
            except RequestRejectedError as error:
                if len(batch) == 1:
                    if not isinstance(error, ContextOverflowError) or len(batch[0]) <= _SHORTEST_CUT:
                        raise
                    cuts += 1
                    first, second = [(await results([half]))[0] for half in _halves(batch[0])]
                    return [join(first, second)]
            half, cuts_before = (len(batch) + 1) // 2, cuts
            both = await results(batch[:half]) + await results(batch[half:])
            if cuts == cuts_before:  # Otherwise a text was at fault, and not their number.
                self._batch_texts = min(self._batch_texts, half)
            return both

        async def all_results() -> list[T]:
            return [each for batch in self._batches(texts, most_tokens) for each in await results(batch)]

        with self._slots:
            return asyncio.run(all_results())

    async def _request(self, send: Send[T], batch: Sequence[str], patient: bool) -> list[T]:
        given = await retrying(
            lambda: asyncio.wait_for(send(batch), self._hosted.timeout), self._address, self._hosted, patient=patient
        )
        if len(given) != len(batch):
            raise ModelError(f"{self._address} gave {len(given)} results for {len(batch)} texts.")
        return given

    def _batches(self, texts: Sequence[str], most_tokens: float) -> Iterator[list[str]]:
        batch: list[str] = []
        tokens = 0
        for text in texts:
            size = estimate_tokens(text)
            if batch and (len(batch) >= self._batch_texts or tokens + size > most_tokens):
                yield batch
                batch, tokens = [], 0
            batch.append(_not_blank(text))
            tokens += size
        if batch:
            yield batch


class HostedEmbedder(_Service):
    """Any embedding model that pydantic-ai has, as `PROVIDER:MODEL` or `PROVIDER:MODEL@URL`."""

    max_tokens = 500
    """The shortest limit among common hosted embedders is 512."""

    def __init__(self, name: str, settings: Settings) -> None:
        super().__init__(name, settings)
        embedding_model(self._address)  # A missing key or package shows now, before any file is read.
        self._dimension: int | None = None

    def count_tokens(self, text: str) -> int:
        return estimate_tokens(text)

    def embed_passages(self, texts: Sequence[str]) -> NDArray[np.float32]:
        if not texts:
            return np.empty((0, self._dimension or len(self.embed_query("dimension"))), np.float32)
        return self._embed(texts, "document")

    def embed_query(self, text: str) -> NDArray[np.float32]:
        vector: NDArray[np.float32] = self._embed([text], "query")[0]
        return vector

    def _embed(self, texts: Sequence[str], kind: Literal["query", "document"]) -> NDArray[np.float32]:
        async def send(batch: Sequence[str]) -> list[Sequence[float]]:
            model, provider = embedding_model(self._address)  # A client belongs to one event loop.
            async with provider:
                return list((await model.embed(batch, input_type=kind, settings={"truncate": True})).embeddings)

        # A search can go on without its query's vector. An `add` cannot go on without its passages'.
        rows = self._in_batches(send, _mean, texts, self._hosted.batch_tokens, patient=kind == "document")
        self._dimension = self._dimension or len(rows[0])
        if not self._dimension or any(len(row) != self._dimension for row in rows):
            raise ModelError(f"{self._address} gave vectors that are empty or differ in length.")
        vectors = np.array(rows, np.float32)
        if not np.isfinite(vectors).all():
            raise ModelError(f"{self._address} gave vectors that are not numbers.")
        vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
        return vectors


class HostedRanker(_Service):
    """A `/rerank` service: `cohere:MODEL`, `jina:MODEL`, `rerank:MODEL@URL` in their format, or `tei:MODEL@URL`."""

    def __init__(self, name: str, settings: Settings) -> None:
        super().__init__(name, settings)
        own_url, variable = _RANKERS.get(self._address.provider, (None, None))
        if not variable or not (url := self._address.url or own_url):
            raise ModelRefusedError(
                f"{name} is no rerank service. Write cohere:MODEL, jina:MODEL, rerank:MODEL@URL or tei:MODEL@URL."
            )
        key = os.environ.get(variable, "").strip()
        if not (key or self._address.url):
            raise ModelRefusedError(f"Cannot use {name}: {variable} is not set.")
        self._url = f"{url.removesuffix('/rerank')}/rerank"
        self._headers = {"Authorization": f"Bearer {key}"} if key else {}
        self._certificates = httpx.create_ssl_context()
        self._gives_logits = False

    def score(self, query: str, texts: Sequence[str]) -> list[float]:
        scores = self._in_batches(lambda batch: self._send(query, batch), max, texts)
        # llama.cpp gives logits. jina-reranker-v3 gives cosines, which are a little below 0 for unrelated text.
        self._gives_logits |= any(abs(score) > 1 for score in scores)
        return [(1 + math.tanh(score / 2)) / 2 if self._gives_logits else max(score, 0.0) for score in scores]

    async def _send(self, query: str, texts: Sequence[str]) -> list[float]:
        request: dict[str, Any] = {"model": self._address.model, "query": query, "documents": texts}
        if self._address.provider == "tei":
            request = {"query": query, "texts": texts, "truncate": True}
        try:
            async with httpx.AsyncClient(verify=self._certificates, timeout=None) as client:
                response = await client.post(self._url, json=request, headers=self._headers)
        except httpx.TransportError as error:
            raise ModelConnectionError(self.name, repr(error)) from error
        if not response.is_success:
            raise ModelHTTPError(response.status_code, self.name, response.text, headers=response.headers)
        body = response.json()
        results = body if isinstance(body, list) else body.get("results") or body["data"]
        # JSON that was made from protobuf leaves out an index of 0.
        scores = {each.get("index", 0): float(each.get("relevance_score", each.get("score"))) for each in results}
        return [scores[at] for at in range(len(texts))]


def _halves(text: str) -> list[str]:
    """They overlap a little, so that the word in the middle is whole in one."""
    middle, overlap = len(text) // 2, len(text) // 20
    return [_not_blank(text[: middle + overlap]), _not_blank(text[middle - overlap :])]


def _not_blank(text: str) -> str:
    """Services refuse an empty text."""
    return text if text.strip() else "-"


def _mean(one: Sequence[float], other: Sequence[float]) -> Sequence[float]:
    return [(a + b) / 2 for a, b in zip(one, other, strict=True)]
