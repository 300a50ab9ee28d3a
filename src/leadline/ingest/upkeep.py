"""Changing a collection without reading its sources: removing, describing and embedding again."""

import os
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import chain
from pathlib import Path

from leadline.core.errors import NotFoundError, UsageError, command_line, did_you_mean
from leadline.core.events import Listener, ignore
from leadline.core.records import Collection, Scope
from leadline.core.sources import MEMORY, is_url, memory_source, source_of, within
from leadline.index.base import Entry
from leadline.ingest.manifest import Manifest
from leadline.ingest.progress import Progress, Stopped
from leadline.ingest.services import Services
from leadline.ingest.spool import spooled
from leadline.ingest.stage import embed
from leadline.ingest.walk import absolute


def remove(services: Services, sources: Sequence[str], collection: str | None = None) -> int:
    """Remove these files, folders and URLs, with all under them, from one collection or from every one.

    A name that is none of those may be the id of a document that was added from memory.
    Returns how many documents went. If one of the sources is not there, nothing is removed.
    """
    store = services.store
    found = store.collections() if collection is None else [changeable(_find(services, collection))]
    names = [each.name for each in found]
    stored = {name: list(store.sources(name)) for name in names}
    doomed: dict[str, set[str]] = {name: set() for name in names}
    forgotten: list[str] = []
    for given in map(os.fspath, sources):
        forgotten += (roots := spellings(given))
        matches = [(name, source) for name in names for source in stored[name] if _is_under(source, roots)]
        matches = matches or [
            (name, source) for name in names for source in stored[name] if source == memory_source(given)
        ]
        if not matches:
            where = "any collection" if collection is None else f"the collection {collection!r}"
            dropping = command_line("leadline", "remove", "-c", given)
            advice = f" To remove the collection, run: {dropping}" if given in names else ""
            raise NotFoundError(f"Nothing from {roots[0]} is in {where}.{advice}")
        for name, source in matches:
            doomed[name].add(source)
    removed = 0
    for name in filter(doomed.__getitem__, names):
        with store.syncing(name):
            removed += store.remove_sources(name, doomed[name])
            manifest = Manifest.take(store.sources(name))
            for root in forgotten:
                manifest.forget(root)
            manifest.save(store, name)
    return removed


def passage_matcher(services: Services, sources: Sequence[str]) -> Callable[[str, str], bool]:
    """A test of whether a passage, given by its source and text, is from under these sources.

    While they are stored, it also knows a passage that was found before its file's folder was renamed.
    """
    store, roots = services.store, [root for source in sources for root in (*spellings(source), memory_source(source))]
    namesakes = defaultdict(list)
    for collection in store.collections() if roots else ():
        for source in store.sources(collection.name):
            if _is_under(source, roots):
                namesakes[Path(source).name].append((source, Scope((collection.name,))))

    @cache
    def texts(name: str) -> set[str]:
        return {hit.text for source, scope in namesakes[name] for hit in store.chunks(source, scope)}

    return lambda source, text: _is_under(source, roots) or text in texts(Path(source).name)


def drop(services: Services, name: str) -> Collection:
    """Remove a collection and all in it. Returns it as it was."""
    with services.store.syncing(name):
        collection = _find(services, name)
        services.store.drop_collection(name)
        return collection


def describe(services: Services, name: str, description: str) -> Collection:
    """Change the description by which questions are routed to a collection."""
    check_text(description, "The description")
    with services.store.syncing(name):
        collection = _find(services, name).replace(description=description)
        services.store.save_collection(collection)
        return collection


def reindex(
    services: Services,
    collection: str,
    embedder: str | None = None,
    listener: Listener = ignore,
    stop: threading.Event | None = None,
) -> Collection:
    """Chunk and embed a collection's stored text again, with its own embedder or another. It is all or nothing."""
    progress = Progress(listener, stop)
    with services.store.syncing(collection):
        with suppress(Stopped):
            rebuild(services, collection, embedder, progress)
            progress.finish()
        return _find(services, collection)


def rebuild(services: Services, name: str, embedder: str | None, progress: Progress) -> None:
    """`reindex`, for a caller that holds the collection's sync lock."""
    store = services.store
    collection = changeable(_find(services, name))
    collection = collection.replace(embedder=embedder or collection.embedder)
    model = services.models.embedder(collection.embedder)
    for document, _ in store.documents(name):
        progress.was_read(document.source, [document])

    def batches() -> Iterator[list[Entry]]:
        for entries in embed((document for document, _ in store.documents(name)), model, progress.advance):
            progress.documents += len(entries)
            progress.source = entries[-1].document.source
            yield entries

    # Embedding first keeps the store's one transaction short, so that other collections can be written meanwhile.
    with spooled(batches(), services.settings.home) as ready:
        store.rebuild(collection, chain.from_iterable(ready))


def changeable(collection: Collection) -> Collection:
    """The collection, unless its documents are not Leadline's to change."""
    if collection.attached:
        raise UsageError(
            f"The collection {collection.name!r} is the attached index {collection.attached}, which Leadline only "
            "reads. Change it with the tool that built it."
        )
    return collection


def check_text(text: str, what: str) -> None:
    """Refuse an argument with bytes that the terminal's encoding could not decode."""
    try:
        text.encode()
    except UnicodeEncodeError:
        raise UsageError(f"{what} is not valid Unicode. Set the terminal's encoding to UTF-8.") from None


def _is_under(source: str, roots: Sequence[str]) -> bool:
    return any(within(source, root, "/" if is_url(root) else os.sep) for root in roots)


def spellings(given: str) -> list[str]:
    """The ways in which a source may be stored."""
    if not given.strip():
        raise UsageError("Name a file, a folder or a URL.")
    if given.startswith(MEMORY):
        return [given]
    if not is_url(given):
        # A folder that is added has its links resolved, and the links within it keep their names.
        path = Path(os.path.expanduser(given)).absolute()  # noqa: PTH111 - as in `absolute`
        walked = (absolute(str(folder)) / path.relative_to(folder) for folder in path.parents)
        return list(dict.fromkeys(map(source_of, (absolute(given), *walked))))
    from leadline.web.urls import canonical

    return [canonical(given)]


def _find(services: Services, name: str) -> Collection:
    collections = {collection.name: collection for collection in services.store.collections()}
    if name not in collections:
        advice = did_you_mean(name, collections) or " `leadline collections` lists them."
        raise NotFoundError(f"There is no collection {name!r}.{advice}")
    return collections[name]
