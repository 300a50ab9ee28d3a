"""Taking uploads out of the index and off the disk together."""

from collections.abc import Iterator
from contextlib import contextmanager

from leadline.core.errors import NotFoundError
from leadline.ingest import upkeep
from leadline.ingest.services import Services
from leadline.ingest.uploads.folder import Folder
from leadline.ingest.uploads.journal import Commit, Journal


def remove(services: Services, collection: str, source: str) -> int:
    """Take a source out of a collection, and delete it if it was uploaded there. Returns how many documents went.

    Unlike `upkeep.remove`, it leaves the pages whose addresses are under a page's own.
    """
    with _deleting(services, collection, source), services.store.syncing(collection):
        return services.store.remove_sources(collection, [source])


def drop(services: Services, collection: str) -> None:
    """Remove a collection, and delete all that was uploaded to it."""
    with _deleting(services, collection):
        upkeep.drop(services, collection)


@contextmanager
def _deleting(services: Services, collection: str, source: str | None = None) -> Iterator[None]:
    """Deletes one uploaded source, or all, once the block has taken them out of the index."""
    folder = Folder(services.settings, collection)
    with Journal(services, folder.path.name).held() as journal:
        if names := folder.on_disk() if source is None else list(folder.names_of([source])):
            journal.write(Commit(collection, removed=tuple(names)))
        try:
            yield
        except NotFoundError:
            journal.abandon()
            raise
        journal.settle()
