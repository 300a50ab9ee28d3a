"""The models in use, each loaded once."""

import threading
from collections.abc import Callable
from typing import Any, TypeVar

from leadline.events import Listener, ignore
from leadline.models.base import Embedder, Ranker
from leadline.settings import Settings

T = TypeVar("T")


class ModelPool:
    """Loads a model when it is first asked for. Threads that want the same one wait; others go on."""

    def __init__(self, settings: Settings, listener: Listener = ignore) -> None:
        self._settings = settings
        self._listener = listener
        self._models: dict[tuple[str, str], Any] = {}
        self._loading: dict[tuple[str, str], threading.Lock] = {}

    def embedder(self, name: str) -> Embedder:
        """The embedder with this hub name or folder. Raises `ModelError`."""
        from leadline.models.local import LocalEmbedder

        return self._once("embedder", name, LocalEmbedder)

    def ranker(self, name: str | None = None) -> Ranker:
        """The ranker with this hub name or folder, or the one in the settings. Raises `ModelError`."""
        from leadline.models.local import LocalRanker

        return self._once("ranker", name or self._settings.ranker, LocalRanker)

    def _once(self, role: str, name: str, load: Callable[[str, Listener], T]) -> T:
        key = (role, name)
        with self._loading.setdefault(key, threading.Lock()):
            if key not in self._models:
                self._models[key] = load(name, self._listener)
            model: T = self._models[key]
            return model
