"""What `ray_checks.py` has a worker run in place of its usual task."""

import os
import signal

from leadline.ingest.tasks import embed


def embed_but_die_once(note, fatal_id, embedder, documents):
    """The first worker to embed that document is killed with the work done and not handed in."""
    entries = embed(embedder, documents)
    if any(document.id == fatal_id for document in documents) and not note.exists():
        note.touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return entries
