"""The client's method that keeps a collection current."""

from __future__ import annotations

from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import TYPE_CHECKING, Any

from leadline.app.client.arguments import Sources, listed
from leadline.app.client.library import Library
from leadline.core.errors import LeadlineError, UsageError
from leadline.core.events import Warned
from leadline.core.sources import is_url

if TYPE_CHECKING:
    from leadline.ingest.result import AddResult


class Watching(Library):
    async def watch(
        self, sources: Sources, collection: str = "default", **options: Any
    ) -> AsyncGenerator[AddResult, None]:
        """`add` these files and folders, and again whenever they change, until the caller stops.

        It yields the first result, and each later one that has news. `reset` and `prune` hold for the first alone, so a
        drive that goes away loses nothing. An error in a later one is a warning, and the watch goes on.
        """
        from leadline.ingest.walk import absolute
        from leadline.ingest.watching import changes

        if not (paths := listed(sources)) or any(map(is_url, paths)):
            raise UsageError("Name files or folders to watch. A URL cannot be watched.")
        tell = self._telling(options.get("listener"))
        troubles: object = None
        async with aclosing(changes([absolute(path) for path in paths], self.settings.home)) as moments:
            async for _ in moments:
                earlier = troubles
                try:
                    result = await self.add(paths, collection, **options)
                except LeadlineError as error:
                    if earlier is None:
                        raise
                    if (troubles := str(error)) != earlier:
                        tell(Warned(str(error)))
                    continue
                options |= {"reset": False, "prune": False}
                troubles = result.skipped, result.failed, result.warnings
                if result.added or result.updated or result.removed or troubles != earlier:
                    yield result
