"""The pages that web searches have lately read. They stay in memory, and never enter the library."""

import threading
import time
from collections import Counter
from collections.abc import Sequence

from leadline.core.records import Hit, Record

_PAGES = 100
_FRESH_SECONDS = 600


class WebPage(Record, frozen=True):
    """A page's text, its chunks and their terms; or the `fault` that kept it from being read."""

    text: str = ""
    hits: Sequence[Hit] = ()
    terms: Sequence[Counter[str]] = ()
    fault: str = ""


class Visited:
    """The steps of one piece of research meet the same pages again and again."""

    def __init__(self) -> None:
        self._pages: dict[str, tuple[WebPage, float]] = {}
        self._lock = threading.Lock()

    def get(self, url: str) -> WebPage | None:
        page, until = self._pages.get(url, (None, 0.0))
        return page if time.monotonic() < until else None

    def keep(self, url: str, page: WebPage, seconds: float = _FRESH_SECONDS) -> None:
        with self._lock:
            self._pages.pop(url, None)
            self._pages[url] = page, time.monotonic() + seconds
            if len(self._pages) > _PAGES:
                del self._pages[next(iter(self._pages))]
