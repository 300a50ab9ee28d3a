"""The store that the settings name."""

from leadline.core.settings import Settings
from leadline.index.base import Store

FILE_NAME = "library.db"
TOKEN_VARIABLE = "LEADLINE_STORE_TOKEN"


def open_store(settings: Settings) -> Store:
    """The SQLite file in the home folder, or the Milvus server at `store`, which is reached on first use."""
    if settings.store in (None, "sqlite"):
        from leadline.index.sqlite import SQLiteStore

        return SQLiteStore(settings.home / FILE_NAME)
    from leadline.index.milvus.connection import Address
    from leadline.index.milvus.store import MilvusStore

    return MilvusStore(Address.parse(str(settings.store), TOKEN_VARIABLE), settings.home / "locks")
