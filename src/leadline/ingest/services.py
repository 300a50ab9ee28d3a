"""What the client lends to the work of filling a library."""

from __future__ import annotations

from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from leadline.core.settings import Settings
    from leadline.index.base import Writable
    from leadline.models.pool import ModelPool


class Services(Protocol):
    @property
    def store(self) -> Writable: ...

    @property
    def models(self) -> ModelPool: ...

    @property
    def settings(self) -> Settings: ...
