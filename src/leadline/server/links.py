"""Signed links to uploaded files, the only files that the server gives out. A browser's tab has no key to send.

An uploaded document has a `file` link, which is signed and needs no key. Files that `leadline add` read from your own
folders have none.
"""

import hmac
import secrets
import time
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from urllib.parse import quote

from filelock import FileLock

from leadline.app.client import AsyncLeadline
from leadline.core.errors import NotFoundError
from leadline.core.threads import run_blocking
from leadline.ingest.uploads.folder import Folder, places, shared_home, uploads_root
from leadline.state.records import OWNER, User

LINK_SECONDS = 3600
"""Seconds for which a link to an uploaded file lasts, even across a restart."""


class Links:
    def __init__(self, client: AsyncLeadline, key: str = "") -> None:
        self._client, self._settings, self._key = client, client.settings, key
        self._root = uploads_root(client.settings)

    def to(self, source: str, client: AsyncLeadline) -> str | None:
        """Where an uploaded source can be had for an hour, or until the client's user loses its collection."""
        if not (path := next((each for each in places(source) if (self._root / each).is_file()), None)):
            return None
        terms = f"{int(time.time()) + LINK_SECONDS}.{client._user.id}"
        return f"files/{terms}-{self._signature(terms, path)}/{quote(path)}"

    async def file(self, ticket: str, path: str) -> Path:
        """The file that a link leads to."""
        terms, _, signature = ticket.partition("-")
        until, _, user_id = terms.partition(".")
        if hmac.compare_digest(signature.encode(), self._signature(terms, path).encode()) and int(until) > time.time():
            file, users = (self._root / path).resolve(), self._client._state.users
            user = await run_blocking(users.with_id, user_id) if user_id else OWNER
            if user and file.is_file() and any(map(file.is_relative_to, self._folders(user))):
                reader = self._client._acting_for(user, audited=await run_blocking(users.any))
                await reader._audit("download", source=str(file))
                return file
        raise NotFoundError("This link has expired, or its file has been removed. Open it from the page again.")

    def _folders(self, user: User) -> list[Path]:
        return [self._root] if user.admin else [Folder(self._settings, name).path for name in user.read]

    def _signature(self, terms: str, path: str) -> str:
        return hmac.new(self._secret, repr((terms, path, self._key)).encode(), "sha256").hexdigest()[:32]

    @cached_property
    def _secret(self) -> bytes:
        """It is kept in a file if it can be, for other workers and replicas, and for restarts.

        The server's key alone will not do, since a user could test guesses of it against their own links.
        """
        secret, home = secrets.token_bytes(), shared_home(self._settings)
        with suppress(OSError), FileLock(home / "locks" / "links.lock", mode=0o600):
            (kept := home / "links.key").touch(0o600)
            if len(saved := kept.read_bytes()) == len(secret):
                return saved
            kept.write_bytes(secret)
        return secret
