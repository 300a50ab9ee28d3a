"""Opening a home folder in a process of its own, which is killed at a chosen step or has rivals."""

import logging
import multiprocessing
import os
import signal
import sqlite3
import sys

from leadline import Leadline

PRELOADED = """leadline.app.blocking leadline.index.sqlite leadline.index.outside.federated leadline.ingest.pages
    leadline.ingest.upgrade leadline.ingest.uploads.recovery leadline.models.pool leadline.research.runs.archive
    leadline.state.postgres leadline.state.run_folders leadline.state.sqlite sqlalchemy.dialects.sqlite"""


def processes():
    """Each is forked from one that has done the imports, since they take far longer than the upgrade."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(PRELOADED.split())
    return context


def upgrade(home, barrier=None):
    """Exits with an error if there is so much as a warning."""
    warnings = []
    logging.getLogger("leadline").addHandler(handler := logging.Handler(logging.WARNING))
    handler.emit = warnings.append
    with Leadline(home, listener=warnings.append) as client:
        for opening in (client.collections, client.runs):
            if barrier:
                barrier.wait(300)
            opening()
    assert warnings == []


def upgrade_in_steps(home, taken, fatal=None):
    """A step is an SQL statement, or the deletion of a file or folder. SIGKILL comes just before the `fatal` one."""

    def step(*_):
        taken.value += 1
        if taken.value == fatal:
            os.kill(os.getpid(), signal.SIGKILL)

    def connect(*arguments, connect=sqlite3.connect, **options):
        db = connect(*arguments, **options)
        db.set_trace_callback(lambda statement: statement.startswith(("SELECT", "PRAGMA", "--")) or step())
        return db

    sqlite3.connect = connect
    sys.addaudithook(lambda event, _: event in ("os.remove", "os.rmdir", "os.rename") and step())
    upgrade(home)
