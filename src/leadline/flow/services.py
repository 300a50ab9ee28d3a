"""What the client lends to a flow's processors."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from collections.abc import Sequence

    from leadline.core.settings import Settings
    from leadline.index.base import Store
    from leadline.index.outside.sources import Outside
    from leadline.index.outside.visited import WebPage
    from leadline.models.base import Embedder
    from leadline.models.pool import ModelPool
    from leadline.web.engines import Result


class Pages(Protocol):
    """Fetches the results of a web search, and reads and chunks them as `add` would."""

    async def read(self, results: Sequence[Result], embedder: Embedder) -> list[WebPage]: ...

    def close(self) -> None: ...


@dataclass(frozen=True)
class Services:
    store: Store
    models: ModelPool
    settings: Settings
    outside: Outside | None = None
    pages: Pages | None = None
    restricted: bool = False
    """Whether `store` is only the part of the library that one user has been granted."""

    def close(self) -> None:
        for each in (self.pages, self.outside, self.store):
            if each:
                each.close()
