"""What the library's own stores share: each search takes a view of the scope, and is answered from that alone."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import Generic, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from leadline.core.records import Hit, Kind, Scope
from leadline.index.base import Counted, Found, Warn, unheard


class View(Protocol):
    def keyword(self, query: str, k: int) -> list[Hit]: ...
    def dense(self, vector: NDArray[np.float32], k: int) -> list[Hit]: ...
    def about(self, keys: Iterable[str], k: int) -> dict[str, Found]: ...
    def mentioning(self, names: Iterable[str], query: str, k: int) -> dict[str, Found]: ...
    def keyword_scores(self, query: str, ids: Sequence[str]) -> dict[str, float]: ...
    def term_counts(self, terms: Sequence[str], ids: Sequence[str]) -> dict[str, Counted]: ...
    def frequencies(self, terms: Iterable[str]) -> tuple[dict[str, int], int]: ...
    def passages(self, ids: Sequence[str]) -> list[Hit]: ...


T = TypeVar("T")
V = TypeVar("V", bound=View)


class ViewedStore(ABC, Generic[V]):
    @abstractmethod
    def _look(self, read: Callable[[V], T], scope: Scope, without: Sequence[Kind] = ()) -> T:
        """Read through a view. It may take several tries, so `read` must not use up an iterator."""

    def keyword(
        self, query: str, scope: Scope, k: int, without: Sequence[Kind] = (), warn: Warn = unheard
    ) -> list[Hit]:
        return self._look(lambda view: view.keyword(query, k), scope, without)

    def dense(
        self, vector: NDArray[np.float32], scope: Scope, k: int, without: Sequence[Kind] = (), warn: Warn = unheard
    ) -> list[Hit]:
        return self._look(lambda view: view.dense(vector, k), scope, without)

    def about(self, keys: Iterable[str], scope: Scope, k: int, without: Sequence[Kind] = ()) -> dict[str, Found]:
        wanted = list(keys)
        return self._look(lambda view: view.about(wanted, k), scope, without)

    def mentioning(
        self, names: Iterable[str], query: str, scope: Scope, k: int, without: Sequence[Kind] = ()
    ) -> dict[str, Found]:
        wanted = list(names)
        return self._look(lambda view: view.mentioning(wanted, query, k), scope, without)

    def keyword_scores(self, query: str, ids: Sequence[str], scope: Scope) -> dict[str, float]:
        return self._look(lambda view: view.keyword_scores(query, ids), scope)

    def term_counts(self, terms: Iterable[str], ids: Sequence[str], scope: Scope) -> dict[str, Counted]:
        wanted = list(terms)
        return self._look(lambda view: view.term_counts(wanted, ids), scope)

    def frequencies(self, terms: Iterable[str], scope: Scope) -> tuple[dict[str, int], int]:
        wanted = list(terms)
        return self._look(lambda view: view.frequencies(wanted), scope)

    def passages(self, ids: Iterable[str], scope: Scope) -> list[Hit]:
        wanted = list(ids)
        return self._look(lambda view: view.passages(wanted), scope)
