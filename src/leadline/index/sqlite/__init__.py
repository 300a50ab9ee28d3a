"""The default store: one SQLite file, in which documents, chunks, words and vectors change together."""

from leadline.index.sqlite.store import SQLiteStore

__all__ = ["SQLiteStore"]
