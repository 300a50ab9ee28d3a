"""All that one client has open outside its own store."""

from __future__ import annotations

import threading
from collections.abc import Mapping
from typing import TYPE_CHECKING

from leadline.core.settings import Settings
from leadline.index.outside.attachments import Attachments
from leadline.index.outside.visited import Visited

if TYPE_CHECKING:
    from leadline.index.outside.index import Index

ELASTIC = ("elasticsearch", "opensearch")
INDEXES = (*ELASTIC, "milvus")


class Outside:
    def __init__(self, settings: Settings) -> None:
        self.attachments = Attachments(settings.home)
        self.visited = Visited()
        self._settings = settings
        self._indexes: dict[object, Index] = {}
        self._opening = threading.Lock()

    def index(self, connection: str, name: str, fields: Mapping[str, str | None]) -> Index:
        """An index, read through these fields. It blocks for an import, and sends nothing."""
        from leadline.index.outside.index import Index

        key = connection, name, frozenset(fields.items())
        with self._opening:
            if key not in self._indexes:
                self._indexes[key] = Index(*self._settings.connection(connection, *INDEXES), name, fields)
            return self._indexes[key]

    def close(self) -> None:
        indexes, self._indexes = self._indexes, {}
        for index in indexes.values():
            index.close()
