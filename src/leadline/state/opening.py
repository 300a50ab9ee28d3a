"""The database that the settings name, and the stores in it. Nothing is imported or opened until it is used."""

from __future__ import annotations

import threading
from contextlib import closing
from typing import TYPE_CHECKING

from leadline.core.settings import Settings

if TYPE_CHECKING:
    from leadline.state.audit import AuditLog
    from leadline.state.database import Database
    from leadline.state.marks import MarkStore
    from leadline.state.runs import RunStore
    from leadline.state.stops import Stops
    from leadline.state.users import UserStore


class State:
    """Its properties block."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.unmoved: dict[str, str] = {}
        """The runs that are still in the folders of version 0.1, each with the reason."""
        self._moved = False
        self._opened: Database | None = None
        self._opening = threading.RLock()

    @property
    def database(self) -> Database:
        from leadline.state.postgres import PostgresDatabase
        from leadline.state.sqlite import SQLiteDatabase

        with self._opening:
            if self._opened is None:
                url = self.settings.state
                self._opened = PostgresDatabase(url) if url else SQLiteDatabase(self.settings.home)
            return self._opened

    @property
    def runs(self) -> RunStore:
        from leadline.state.run_folders import move_runs
        from leadline.state.runs import RunStore

        with self._opening:
            store = RunStore(self.database)
            if not self._moved:
                self.unmoved = move_runs(self.settings.home, store)
                self._moved = not self.unmoved
            return store

    @property
    def marks(self) -> MarkStore:
        from leadline.state.marks import MarkStore

        return MarkStore(self.database)

    @property
    def users(self) -> UserStore:
        from leadline.state.users import UserStore

        return UserStore(self.database)

    @property
    def audit(self) -> AuditLog:
        from leadline.state.audit import AuditLog

        return AuditLog(self.database)

    @property
    def stops(self) -> Stops:
        from leadline.state.stops import Stops

        return Stops(self.database)

    def has_users_left_behind(self) -> bool:
        """Whether the home folder has users, who do not count because the settings name another database."""
        with closing(State(self.settings.model_copy(update={"state": None}))) as local:
            return bool(self.settings.state) and local.users.any()

    def close(self) -> None:
        with self._opening:
            if self._opened:
                self._opened.close()
