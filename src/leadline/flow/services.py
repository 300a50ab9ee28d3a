"""What the client lends to a flow's processors."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from leadline.models.pool import ModelPool
    from leadline.settings import Settings
    from leadline.stores.base import Store


@dataclass(frozen=True)
class Services:
    store: Store
    models: ModelPool
    settings: Settings
