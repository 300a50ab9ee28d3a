"""What a process keeps of the collections that are too large for its cache, for as long as they stand still."""

import logging
import threading
from collections import Counter, OrderedDict
from collections.abc import Callable, Hashable, Iterable
from typing import Any, TypeVar

from leadline.core.errors import StoreError
from leadline.index.memo import once
from leadline.index.milvus.catalogue import Manifest

log = logging.getLogger(__name__)

T = TypeVar("T")
Key = tuple[tuple[str, int], Hashable]

MOST_BYTES = 128 * 2**20
"""For all collections together. What has gone unused for longest makes room."""
_MOST_MISSED = 1000
_TOO_LARGE = object()
"""Kept in place of a value, so that it is not loaded again and again."""


class Kept:
    """Values must be read from `exact` tables, so that none is older than its manifest.

    One that a writer overtook does no harm: a writer saves the manifest first, so no later search asks for it.
    """

    def __init__(self) -> None:
        self._values = OrderedDict[Key, tuple[Any, int]]()
        self._bytes = 0
        self._misses = Counter[Key]()
        self._loading: set[Key] = set()
        self._lock = threading.Lock()

    def get(self, manifest: Manifest, name: Hashable) -> Any:
        with self._lock:
            if (key := _key(manifest, name)) not in self._values:
                return None
            self._values.move_to_end(key)
            return self._values[key][0]

    def put(self, manifest: Manifest, name: Hashable, value: object, size: int) -> None:
        with self._lock:
            if size > MOST_BYTES:
                return
            self._forget(key := _key(manifest, name))
            self._values[key] = value, size
            self._bytes += size
            while self._bytes > MOST_BYTES:
                self._forget(next(iter(self._values)))

    def when_due(
        self, manifest: Manifest, name: Hashable, requests: Callable[[], int], load: Callable[[], tuple[T, int]]
    ) -> T | None:
        """`load` gives a value and its size. It runs in the background, once earlier searches have gone without the
        value as many times as it takes `requests`.
        """

        def look() -> T | None:
            value: T | None = self.get(manifest, name)
            if value is None and self._misses[key] and self._misses[key] >= requests():
                with self._lock:
                    if key not in self._loading:
                        self._loading.add(key)
                        threading.Thread(target=keep, name="leadline-cache", daemon=True).start()
            return None if value is _TOO_LARGE else value

        def keep() -> None:
            try:
                value, size = load()
                self.put(manifest, name, *((value, size) if size <= MOST_BYTES else (_TOO_LARGE, 0)))
            except StoreError:
                log.debug("Could not cache part of the collection %r.", manifest.collection.name, exc_info=True)
            finally:
                with self._lock:
                    self._loading.remove(key)
                    del self._misses[key]

        if (found := once((self, key := _key(manifest, name)), look)) is None:
            with self._lock:
                if len(self._misses) > _MOST_MISSED:
                    self._misses.clear()
                self._misses[key] += 1
        return found

    def update(self, manifests: Iterable[Manifest]) -> None:
        """Forget what has changed since."""
        current = {(each.prefix, each.generation) for each in manifests}
        with self._lock:
            for key in [key for key in self._values if key[0] not in current]:
                self._forget(key)

    def _forget(self, key: Key) -> None:
        self._bytes -= self._values.pop(key, (None, 0))[1]


def _key(manifest: Manifest, name: Hashable) -> Key:
    return (manifest.prefix, manifest.generation), name
