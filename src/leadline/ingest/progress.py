"""How far indexing has come, and whether it should go on."""

import threading
import time
from collections.abc import Iterable
from queue import SimpleQueue

from leadline.core.events import Indexing, Listener
from leadline.core.records import Document

FILE_WORK = 200
"""Work is counted in characters to embed, which takes most of the time. Opening a source costs about this many."""

SCAN_WORK = 100_000
"""OCR takes about as long over a page as the embedder does over this many characters."""

_PLAIN = (".txt", ".md", ".csv", ".tsv", ".json", ".jsonl")

_SECONDS_BETWEEN_EVENTS = 0.1


class Stopped(Exception):
    """The caller asked for the work to end."""


class Progress:
    """Sends `Indexing` events, a few a second at most, and none if there is nothing to do."""

    def __init__(self, listener: Listener, stop: threading.Event | None = None) -> None:
        self.documents = 0
        self.source = ""
        self.unembedded = 0
        self._listener = listener
        self._stop = stop
        self._guesses: dict[str, int] = {}
        self._scans: SimpleQueue[tuple[str, int, int]] = SimpleQueue()
        self._done = 0
        self._total = 0
        self._sent = -_SECONDS_BETWEEN_EVENTS

    def expect(self, source: str, size: int) -> None:
        """A source of this many bytes is going to be read. Until then, the length of its text is a rough guess."""
        if source not in self._guesses:
            self.source = self.source or source
            # Other formats are mostly markup, and their large files mostly pictures.
            characters = size if source.lower().endswith(_PLAIN) else min(size // 10, 50_000)
            self._guesses[source] = FILE_WORK + characters
            self._total += self._guesses[source]

    def was_read(self, source: str, documents: Iterable[Document] = ()) -> None:
        """Replace the guess about a source with the length of the documents that are to be embedded."""
        characters = sum(len(document.text) for document in documents)
        if characters or source in self._guesses:
            self.source = source
            self._total += FILE_WORK + characters - self._guesses.pop(source, 0)
            self.advance(FILE_WORK)

    def expect_vectors(self, chunks: int, characters: int) -> None:
        """Every document is stored, and all that is left is to embed this much."""
        self.unembedded, self._total = chunks, self._done + characters
        self._send()

    def scanned(self, source: str, pages: tuple[int, int]) -> None:
        """OCR has read so many of a source's scanned pages, out of so many. Any thread may call this."""
        self._scans.put((source, *pages))

    def advance(self, characters: int = 0) -> None:
        """Count work as done. Raises `Stopped` if the caller has asked for that."""
        if self._stop and self._stop.is_set():
            raise Stopped
        while not self._scans.empty():
            self.source, done, total = self._scans.get()
            self._total += 0 if done else total * SCAN_WORK
            self._done += SCAN_WORK if done else 0
        self._done += characters
        self._total = max(self._total, self._done + 1) if self._total else 0  # Labels are embedded with the text.
        if time.monotonic() - self._sent >= _SECONDS_BETWEEN_EVENTS:
            self._send()

    def finish(self) -> None:
        self._done = self._total
        self._send()

    def _send(self) -> None:
        if self._total:
            self._sent = time.monotonic()
            self._listener(Indexing(self._done, self._total, self.documents, self.source, self.unembedded))
