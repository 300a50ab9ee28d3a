"""Signed links to uploaded files, the only files that the server gives out. A browser's tab has no key to send."""

import hmac
import secrets
import time
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from urllib.parse import quote

from leadline.core.errors import NotFoundError
from leadline.core.settings import Settings
from leadline.ingest.uploads.folder import uploads_root

LINK_SECONDS = 3600


class Links:
    def __init__(self, settings: Settings, key: str = "") -> None:
        self._root, self._key, self._saved = uploads_root(settings), key, settings.home / "links.key"

    def to(self, source: str) -> str | None:
        """Where an uploaded source can be had for an hour."""
        if not (Path(source).is_relative_to(self._root) and Path(source).is_file()):
            return None
        path, until = Path(source).relative_to(self._root).as_posix(), str(int(time.time()) + LINK_SECONDS)
        return f"files/{until}-{self._signature(until, path)}/{quote(path)}"

    def file(self, ticket: str, path: str) -> Path:
        """The file that a link leads to."""
        until, _, signature = ticket.partition("-")
        if hmac.compare_digest(signature.encode(), self._signature(until, path).encode()) and int(until) > time.time():
            file = (self._root / path).resolve()
            if file.is_relative_to(self._root) and file.is_file():
                return file
        raise NotFoundError("This link has expired, or its file has been removed. Open it from the page again.")

    def _signature(self, until: str, path: str) -> str:
        return hmac.new(self._secret, repr((until, path)).encode(), "sha256").hexdigest()[:32]

    @cached_property
    def _secret(self) -> bytes:
        """Without a key, one is kept in the home folder if it can be, so that links outlive a restart."""
        if self._key:
            return self._key.encode()
        secret = secrets.token_bytes()
        with suppress(OSError):
            self._saved.touch(0o600)
            if len(saved := self._saved.read_bytes()) == len(secret):
                return saved
            self._saved.write_bytes(secret)
        return secret
