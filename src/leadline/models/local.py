"""Embedders and rankers that run on this machine, on ONNX Runtime.

Each sequence runs alone on one core, and the cores share out the sequences. Nothing is padded, and a text's result
does not depend on the texts that came with it.
"""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, lru_cache
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from leadline.core.errors import ModelError
from leadline.core.events import Listener, ignore
from leadline.models.cache import prepare
from leadline.models.devices import Session
from leadline.models.tokenizer import Tokenizer, Tokens

T = TypeVar("T")
_KEPT_QUERIES = 64
"""Several stages of one search need its query's vector."""


class Encoder:
    def __init__(self, name: str, listener: Listener = ignore, *, int8: bool = True, device: str = "cpu") -> None:
        self.name, self._device = name, device
        # A GPU gets float32, since CUDA lacks the 8-bit operator.
        self._files = prepare(name, listener, int8=int8 and device == "cpu")
        self._card = self._files.card
        try:
            self._tokenizer = Tokenizer(self._files.tokenizer, self._card.max_tokens)
        except Exception as error:  # `tokenizers` raises nothing narrower before 1.0
            raise self._unloadable(error) from error
        self._opening = threading.Lock()
        self._session: Any = None

    def reads(self, language: str) -> bool:
        return language in self._card.languages

    def _run(self, *texts: str) -> NDArray[np.float32]:
        """The graph's first output for a text or a pair."""
        return self._outputs(self._tokenizer.encode(*texts))[0]

    def _outputs(self, tokens: Tokens) -> list[NDArray[np.float32]]:
        """The graph's outputs, without the batch axis."""
        self._open()
        ids = np.array([tokens.ids], np.int64)
        offered = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.array([tokens.type_ids], np.int64),
            "position_ids": np.arange(ids.size, dtype=np.int64)[None],
        }
        if self._table is not None:
            offered["word_vectors"] = self._table[ids]
        try:
            outputs = self._session.run(offered)
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise ModelError(f"The model {self.name} cannot be run: {error!r}") from error
        return [output[0] for output in outputs]

    def _open(self) -> None:
        """Load the graph on first use: a sync that finds nothing to do needs only the tokenizer."""
        with self._opening:
            if self._session is not None:
                return
            try:
                self._table = np.asarray(np.load(self._files.table, mmap_mode="r")) if self._files.table else None
                self._session = Session(self._files.graph, self._device, tuned=bool(self._files.table))
            except ModelError:
                raise
            except Exception as error:  # as above
                raise self._unloadable(error) from error

    def _unloadable(self, error: Exception) -> ModelError:
        folder = self._files.tokenizer.parent
        return ModelError(f"Cannot load the model {self.name}: {error}. Delete {folder} to have it prepared again.")


class LocalEmbedder(Encoder):
    """A sentence embedder, by hub name or folder."""

    def __init__(self, name: str, listener: Listener = ignore, *, int8: bool = True, device: str = "cpu") -> None:
        super().__init__(name, listener, int8=int8, device=device)
        if self._card.task != "embed":
            raise ModelError(f"{name} is a {'ranker' if self._card.task == 'rank' else 'reader'}, not an embedder.")
        self.max_tokens = self._card.max_tokens - len(self._tokenizer.encode(self._card.passage_prompt).ids)
        self._embed_once = lru_cache(_KEPT_QUERIES)(self._embed)

    def count_tokens(self, text: str) -> int:
        return self._tokenizer.count(text)

    def embed_passages(self, texts: Sequence[str]) -> NDArray[np.float32]:
        if not texts:
            return np.empty((0, len(self._embed(""))), np.float32)
        return np.stack(on_all_cores(lambda text: self._embed(self._card.passage_prompt + text), texts))

    def embed_query(self, text: str) -> NDArray[np.float32]:
        return self._embed_once(self._card.query_prompt + text).copy()

    def _embed(self, text: str) -> NDArray[np.float32]:
        output = self._run(text)
        if output.ndim == 2:
            match self._card.pooling:
                case "mean":
                    output = output.mean(axis=0)
                case "max":
                    output = output.max(axis=0)
                case "cls":
                    output = output[0]
                case "lasttoken":
                    output = output[-1]
        return (output / max(float(np.linalg.norm(output)), 1e-12)).astype(np.float32)


class LocalRanker(Encoder):
    """A cross-encoder, by hub name or folder."""

    def __init__(self, name: str, listener: Listener = ignore, *, int8: bool = True, device: str = "cpu") -> None:
        super().__init__(name, listener, int8=int8, device=device)
        if self._card.task != "rank":
            raise ModelError(f"{name} is not a ranker: it has no classification head. Name a cross-encoder.")

    def score(self, query: str, texts: Sequence[str]) -> list[float]:
        return on_all_cores(lambda text: self._score(query, text), texts)

    def _score(self, query: str, text: str) -> float:
        logits = self._run(query, text).ravel().astype(np.float64)
        if len(logits) > 2:
            raise ModelError(f"{self.name} sorts text into {len(logits)} classes. A ranker gives one score.")
        odds = logits[0] if len(logits) == 1 else logits[1] - logits[0]
        return float(np.exp(-np.logaddexp(0, -odds)))


def on_all_cores(function: Callable[[str], T], texts: Sequence[str]) -> list[T]:
    """Longest first, so that no core is left with a long one at the end; a few at a time, so that a query gets in."""
    if len(texts) < 2:
        return [function(text) for text in texts]
    order = sorted(range(len(texts)), key=lambda at: -len(texts[at]))
    results: dict[int, T] = {}
    batch = _cores() * 32
    for start in range(0, len(order), batch):
        places = order[start : start + batch]
        results.update(zip(places, _workers(os.getpid()).map(function, [texts[at] for at in places]), strict=True))
    return [results[at] for at in range(len(texts))]


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _workers(process: int) -> ThreadPoolExecutor:
    """One pool for each process, since a fork does not copy threads."""
    return ThreadPoolExecutor(_cores(), thread_name_prefix="leadline-encoder")
