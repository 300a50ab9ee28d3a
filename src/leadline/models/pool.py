"""The models in use, each loaded once."""

import math
import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

from leadline.core.errors import DownloadError, ModelError
from leadline.core.events import Listener, ignore
from leadline.core.settings import Settings
from leadline.models.address import is_hosted
from leadline.models.base import (
    ENGLISH_ENTAILER,
    MULTILINGUAL_ENTAILER,
    MULTILINGUAL_RANKER,
    Embedder,
    Entailer,
    Ranker,
    Reader,
)

if TYPE_CHECKING:
    from leadline.models.chat import Chat

T = TypeVar("T")

_REST_SECONDS = 60
_SLOW_SECONDS = 5
"""A download that took this long to fail is not tried again for a while, or each step of a run would wait for it."""


class ModelPool:
    """Loads a model when it is first asked for. Threads that want the same one wait; others go on."""

    def __init__(self, settings: Settings, listener: Listener = ignore) -> None:
        self._settings, self._device = settings, settings.device
        self._listener = listener
        self._models: dict[tuple[str, str], Any] = {}
        self._loading: dict[tuple[str, str], threading.Lock] = {}
        self._failed: dict[tuple[str, str], tuple[float, str]] = {}
        self._last_loaded = -math.inf

    def embedder(self, name: str) -> Embedder:
        """The embedder with this hub name, folder or `PROVIDER:MODEL[@URL]`. Raises `ModelError`."""
        if is_hosted(name):
            from leadline.models.hosted import HostedEmbedder

            return self._once("embedder", name, lambda: HostedEmbedder(name, self._settings))
        from leadline.models.local import LocalEmbedder

        return self._once("embedder", name, lambda: LocalEmbedder(name, self._listener, device=self._device))

    def ranker(self, name: str | None = None) -> Ranker:
        """The ranker with this name, or the one in the settings. Raises `ModelError`."""
        chosen = name or self._settings.ranker
        if is_hosted(chosen):
            from leadline.models.hosted import HostedRanker

            return self._once("ranker", chosen, lambda: HostedRanker(chosen, self._settings))
        from leadline.models.local import LocalRanker

        return self._once("ranker", chosen, lambda: LocalRanker(chosen, self._listener, device=self._device))

    def ranker_for(self, *languages: str, name: str | None = None) -> Ranker:
        """That ranker if it reads these languages, or else the multilingual one, which is not fetched until then."""
        ranker = self.ranker(name)
        return ranker if all(map(ranker.reads, languages)) else self.ranker(MULTILINGUAL_RANKER)

    def reader(self, name: str | None = None) -> Reader:
        """The question-answering model with this name, or the one in the settings. Raises `ModelError`."""
        from leadline.models.reader import LocalReader

        chosen = name or self._settings.qa_model
        return self._once("reader", chosen, lambda: LocalReader(chosen, self._listener, device=self._device))

    def entailer(self, *languages: str) -> Entailer:
        """The entailment model in the settings, or the default for texts in these languages. Raises `ModelError`."""
        from leadline.models.entailment import LocalEntailer

        default = ENGLISH_ENTAILER if set(languages) <= {"en"} else MULTILINGUAL_ENTAILER
        chosen = self._settings.entailment_model or default
        model = self._once("entailer", chosen, lambda: LocalEntailer(chosen, self._listener, device=self._device))
        if not all(map(model.reads, languages)):
            raise ModelError(f"The entailment model {chosen} does not read this language. Name a multilingual one.")
        return model

    def chat(self, name: str) -> "Chat":
        """The language model `PROVIDER:MODEL[@URL]`. It blocks for an import, so call it on a thread."""
        from leadline.models.chat import Chat

        return self._once("chat", name, lambda: Chat(name, self._settings))

    def seconds_since_loading(self) -> float:
        """How long ago a model was last being downloaded or loaded."""
        is_loading = any(lock.locked() and key not in self._models for key, lock in self._loading.copy().items())
        return 0 if is_loading else time.monotonic() - self._last_loaded

    def _once(self, role: str, name: str, load: Callable[[], T]) -> T:
        key = (role, name)
        with self._loading.setdefault(key, threading.Lock()):
            if key not in self._models:
                self._models[key] = self._attempt(key, load)
                self._last_loaded = time.monotonic()
            model: T = self._models[key]
            return model

    def _attempt(self, key: tuple[str, str], load: Callable[[], T]) -> T:
        began = time.monotonic()
        if (failure := self._failed.get(key)) and began < failure[0]:
            raise DownloadError(failure[1])
        try:
            return load()
        except DownloadError as error:
            if (now := time.monotonic()) - began >= _SLOW_SECONDS:
                self._failed[key] = now + _REST_SECONDS, str(error)
            raise
