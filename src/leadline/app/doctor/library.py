"""Checks of the home folder and what it holds. They block, and create neither a home nor a library."""

import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from typing import TYPE_CHECKING

from leadline.app.doctor.findings import Note
from leadline.core.errors import SettingsError, command_line, unwritable
from leadline.core.home import make_private
from leadline.core.records import Collection
from leadline.core.settings import FILE_NAME as SETTINGS_FILE
from leadline.core.settings import Settings

if TYPE_CHECKING:
    from leadline.index.base import SourceState

LOW_MB = 500
"""Less free space than this may not hold a first library and the default models."""
_MOST_LISTED = 5


def configuration(settings: Settings) -> Iterator[Note]:
    """Settings that have loaded, and what their connections need from this machine. Nothing is sent."""
    file = settings.home / SETTINGS_FILE
    yield "ok", f"{file} is valid." if os.path.lexists(file) else f"They are valid. There is no {file}."
    for name, connection in settings.connections.items():
        try:
            connection.secret()
        except SettingsError as error:
            yield "failed", str(error)
        if connection.ca_file and not connection.ca_file.expanduser().is_file():
            yield "failed", f"There is no file {connection.ca_file}. Correct ca_file in [connections.{name}]."


def home(settings: Settings) -> Iterator[Note]:
    folder = settings.home
    nearest = next(each for each in (folder, *folder.parents) if os.path.lexists(each))
    # Not `tempfile`, which on Windows tries names almost for ever in a folder that it may not write to.
    probe = nearest / f".leadline-doctor-{os.getpid()}"
    try:
        probe.write_bytes(bytes(4096))
    except OSError as error:
        raise unwritable(nearest, error) from error
    finally:
        with suppress(OSError):
            probe.unlink()
    for path in make_private(folder) if nearest == folder else ():
        yield "warning", f"Other accounts can read {path}, and its mode cannot be changed. Name another with --home."
    free = shutil.disk_usage(nearest).free / 2**20
    if free < LOW_MB:
        yield "warning", f"{folder} has only {free:,.0f} MB free. Free some disk space, or name another with --home."
    else:
        made = "" if nearest == folder else " It is made on first use."
        yield "ok", f"{folder} is writable, with {free / 1024:,.1f} GB free.{made}"


def store(settings: Settings, collections: list[Collection]) -> Iterator[Note]:
    """The SQLite file is read from end to end, and a server is asked for its collections, which join `collections`."""
    from leadline.index.opening import FILE_NAME, open_store
    from leadline.index.outside.attachments import Attachments
    from leadline.index.sqlite import SQLiteStore, formats

    collections += (attached.collection for attached in Attachments(settings.home).all().values())
    file = settings.home / FILE_NAME
    local = settings.store in (None, "sqlite")
    if local and not file.exists():
        formats.check_sqlite()
        yield "ok", "There is no library yet. `leadline add FOLDER` starts one."
        return
    with closing(open_store(settings)) as opened:
        own = opened.collections()
        collections += own
        faults = opened.faults() if isinstance(opened, SQLiteStore) else []
        known = {each.name: opened.sources(each.name) for each in own if not (faults or each.ad_hoc)}
    yield from (("failed", fault) for fault in faults)
    if local and not os.access(file, os.W_OK):
        yield "warning", f"{file} can be searched and not changed. To add to it, make it writable."
    if not faults:
        sizes = f"collections: {len(own):,}, documents: {sum(each.documents for each in own):,}"
        yield "ok", f"{file} is whole ({sizes})." if local else f"The server answers ({sizes})."
    yield from (_unembedded(each) for each in own if each.unembedded)
    for name, sources in known.items():
        yield from _outdated(settings, name, sources)


def _unembedded(collection: Collection) -> Note:
    command = command_line("leadline", "add", "PATH", "-c", collection.name)
    return "warning", (
        f"{collection.unembedded:,} of the {collection.chunks:,} chunks in {collection.name!r} have no vectors yet, so "
        f"only their words find them. Unless an `add` is still running, finish it: {command}"
    )


def _outdated(settings: Settings, collection: str, sources: Mapping[str, "SourceState"]) -> Iterator[Note]:
    from leadline.ingest.uploads.folder import Folder
    from leadline.ingest.visit import outdated

    uploads = Folder(settings, collection)
    found = outdated(sources)
    uploaded = [source for source in found if source.startswith(uploads.prefix)]
    added = [source for source in found if not source.startswith(uploads.prefix)]
    for stale, which in (added, "PATH"), (uploaded, str(uploads.path)):
        if stale:
            command = command_line("leadline", "add", which, "-c", collection)
            more = f" and {len(stale) - 1:,} more" * (len(stale) > 1)
            yield "warning", f"An older parser read {stale[0]}{more}. To have the text read again, run: {command}"


def flows(settings: Settings) -> Iterator[Note]:
    from leadline.flow.catalogue import Catalogue
    from leadline.retrieval import PRESETS

    yield "ok", f"These load: {', '.join(Catalogue(settings.home, settings.limits, PRESETS).flows())}."


def runs(settings: Settings) -> Iterator[Note]:
    from leadline.research.runs.archive import Archive
    from leadline.state.opening import State

    with closing(State(settings)) as state:
        faults = Archive(state).faults()
    yield from (("warning", fault) for fault in faults[:_MOST_LISTED])
    if len(faults) > _MOST_LISTED:
        yield "warning", f"{len(faults) - _MOST_LISTED:,} more cannot be read."
    if not faults:
        yield "ok", "No saved run is damaged."
