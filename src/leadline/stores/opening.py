"""The store that the settings name."""

from leadline.settings import Settings
from leadline.stores.base import Store

FILE_NAME = "library.db"
TOKEN_VARIABLE = "LEADLINE_STORE_TOKEN"


def open_store(settings: Settings) -> Store:
    """The SQLite file in the home folder, or the Milvus server at `store`, which is reached on first use."""
    if settings.store in (None, "sqlite"):
        from leadline.stores.sqlite import SQLiteStore

        return SQLiteStore(settings.home / FILE_NAME)
    from leadline.stores.milvus.connection import Address
    from leadline.stores.milvus.store import MilvusStore

    return MilvusStore(Address.parse(str(settings.store), TOKEN_VARIABLE), settings.home / "locks")
