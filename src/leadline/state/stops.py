"""Requests to stop a run or an upload, for whichever process has it."""

import time

from sqlalchemy import select

from leadline.state.database import Database
from leadline.state.schema import stops

_KEPT_SECONDS = 3600
"""Work may have ended before its request came, and nobody then takes that away."""


class Stops:
    def __init__(self, database: Database) -> None:
        self.database = database

    def request(self, name: str) -> None:
        now = time.time()
        with self.database.writing() as db:
            db.execute(stops.delete().where(stops.c.time < now - _KEPT_SECONDS))
            db.execute(stops.insert().values(name=name, time=now))

    def take(self, name: str) -> bool:
        """Whether there was a request. It is there no more."""
        if not self.database.read(select(stops).where(stops.c.name == name)):
            return False
        with self.database.writing() as db:
            db.execute(stops.delete().where(stops.c.name == name))
        return True
