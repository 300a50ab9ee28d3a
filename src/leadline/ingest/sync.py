"""`add`: make a collection true to some files, folders and URLs, doing no work for what has not changed."""

import os
import re
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, nullcontext
from functools import partial
from typing import Any

from leadline.core.errors import NotFoundError, UsageError, command_line
from leadline.core.events import Listener, Warned, ignore
from leadline.core.records import Collection
from leadline.core.sources import is_url, source_of
from leadline.ingest.cluster import Cluster
from leadline.ingest.job import Job
from leadline.ingest.manifest import Options
from leadline.ingest.progress import Progress, Stopped
from leadline.ingest.result import AddResult
from leadline.ingest.services import Services
from leadline.ingest.upkeep import changeable, check_text
from leadline.ingest.writing import Writer
from leadline.models.base import ENGLISH_EMBEDDER, MULTILINGUAL_EMBEDDER

NOTICE_SECONDS = 2


def sync(
    services: Services,
    sources: Sequence[str],
    collection: str,
    *,
    description: str | None = None,
    embedder: str | None = None,
    metadata: Mapping[str, Any] | None = None,
    include: Sequence[str] = (),
    exclude: Sequence[str] = (),
    reset: bool = False,
    depth: int = 0,
    prune: bool = False,
    ad_hoc: bool = False,
    ray: str | None = None,
    listener: Listener = ignore,
    stop: threading.Event | None = None,
) -> AddResult:
    """Add what is new, replace what has changed and remove what has gone. It blocks until done, or until `stop` is set.

    A source that cannot be read is reported in the result. It is an error only if none of the sources exists, or
    for an `ad_hoc` collection, if any does not. `ray` is the address of a Ray cluster that reads and embeds.
    `metadata`, `include` and `exclude` are remembered with each source, until they are given again or `reset`.
    """
    sources = [os.fspath(source) for source in sources]
    _check(sources, depth)
    check_collection(collection, description)
    store, settings, progress = services.store, services.settings, Progress(listener, stop)
    globs = (tuple(source_of(glob) for glob in each if glob) for each in (include, exclude))
    given = Options(None if metadata is None else dict(metadata), *globs)
    cluster = None if ray is None else Cluster(ray, settings)

    with turn(services, collection, listener), closing(cluster) if cluster else nullcontext():
        target, exists = target_of(services, collection, description, embedder, ad_hoc)
        known = store.sources(collection) if exists else {}
        job = Job(services, target, known, sources, given, reset=reset, depth=depth, prune=prune)
        if (missing := job.files.missing) and (ad_hoc or len(missing) == len(job.sources)):
            raise NotFoundError("\n".join(f"{problem.source}: {problem.reason}" for problem in missing))
        writer = Writer(services, target, exists, known, progress)
        writer.skipped += job.files.skipped
        writer.failed += missing + job.files.failed
        # Nobody tends an ad hoc collection, so it takes the multilingual embedder by itself once it needs it.
        untended = target.ad_hoc and target.embedder == ENGLISH_EMBEDDER and not (embedder or settings.embedder)
        choose = untended or not target.embedder
        remember = partial(job.manifest.save, store, collection)
        writer.remove(sorted(job.excluded))
        if exists and (reset or given != Options()):
            remember()  # Before any work, so that a plain `add` can go on from one that is cut short.
        try:
            with closing(job.visits(progress, cluster)) as visits:
                writer.write(visits, choose, cluster, starting=remember)
            writer.remove(sorted(job.gone))
            if writer.exists:
                job.manifest.keys_checked = True
                remember()
            elif given != Options():
                writer.warnings.append("Nothing was added, so there is no collection to remember the flags.")
            writer.catch_up()
            progress.finish()
        except Stopped:
            writer.warnings.append("Stopped before the end. Add the same sources again to go on.")
        writer.warnings += job.warnings
        if writer.foreign:
            writer.warnings.append(language_warning(writer.collection, list(writer.foreign)))
        return writer.result(job.reminders, job.files.unchanged)


def _check(sources: Sequence[str], depth: int) -> None:
    if not sources or not all(source.strip() and "\0" not in source for source in sources):
        raise UsageError("Name a file, a folder or a URL to add.")
    for source in sources:
        if (scheme := re.match(r"(\w[\w+.-]+)://", source)) and not is_url(source):
            raise UsageError(f"Cannot add a {scheme[1]}:// address. Give a path, or an http or https URL.")
    if depth < 0:
        raise UsageError("The depth of a crawl cannot be negative.")


def check_collection(collection: str, description: str | None) -> None:
    if not collection.strip():
        raise UsageError("A collection's name cannot be empty.")
    check_text(collection, "The collection's name")
    check_text(description or "", "The description")


@contextmanager
def turn(services: Services, collection: str, listener: Listener) -> Iterator[None]:
    """Hold the collection's sync lock. A long wait for it would look like a hang, so it is explained."""
    services.store.collections()  # Reaching a server takes time too, and is no wait for another writer.
    waiting = Warned(f"Waiting for another change to the collection {collection!r} to finish.", "waiting")
    notice = threading.Timer(NOTICE_SECONDS, listener, [waiting])
    notice.daemon = True
    notice.start()
    try:
        with services.store.syncing(collection):
            notice.cancel()
            yield
    finally:
        notice.cancel()


def target_of(
    services: Services, name: str, description: str | None, embedder: str | None, ad_hoc: bool
) -> tuple[Collection, bool]:
    """The collection to write to, and whether it exists. A new one has no embedder if its text is to decide that."""
    found = next((collection for collection in services.store.collections() if collection.name == name), None)
    if found is None:
        chosen = embedder or services.settings.embedder or ""
        return Collection(name=name, description=description or "", embedder=chosen, ad_hoc=ad_hoc), False
    changeable(found)
    if embedder and embedder != found.embedder:
        raise UsageError(
            f"The collection {name!r} uses {found.embedder}. To change that, run: {_reindex(name, embedder)}"
        )
    if description is not None and description != found.description:
        found = found.replace(description=description)
        services.store.save_collection(found)
    return found, True


def language_warning(collection: Collection, sources: list[str]) -> str:
    first, *others = sources
    which = f"{first} and {len(others)} more have" if others else f"{first} has"
    return (
        f"{which} text in a language that {collection.embedder} cannot read, so only its exact words will find it. "
        f"To search it by meaning too, run: {_reindex(collection.name, MULTILINGUAL_EMBEDDER)}"
    )


def _reindex(collection: str, embedder: str) -> str:
    return command_line("leadline", "reindex", "-c", collection, "--embedder", embedder)
