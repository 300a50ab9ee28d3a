"""Documents that a program hands over, with no file behind them. Each is known by its id."""

import hashlib
import threading
from collections.abc import Generator, Iterable, Mapping
from contextlib import closing
from functools import partial
from typing import Any, NamedTuple

import msgspec

from leadline import parsers
from leadline.core.errors import UsageError
from leadline.core.events import Listener, ignore
from leadline.core.records import Document
from leadline.core.settings import Settings
from leadline.core.sources import memory_source
from leadline.ingest.progress import Progress, Stopped
from leadline.ingest.result import AddResult
from leadline.ingest.services import Services
from leadline.ingest.sync import check_collection, language_warning, target_of, turn
from leadline.ingest.upkeep import check_text
from leadline.ingest.visit import IngestConfig, Visit
from leadline.ingest.workers import Workers
from leadline.ingest.writing import Writer

Given = Mapping[str, Any] | Document | bytes | bytearray | memoryview
_SHAPE = 'Give {"id": …, "text": "…"}, or {"id": "report.pdf", "data": b"…"} for the bytes of a file.'


class Item(NamedTuple):
    """`content` is a text, or the bytes of a file."""

    id: str
    content: str | bytes
    title: str
    metadata: dict[str, Any]


def items(given: Iterable[Given]) -> list[Item]:
    """All are checked before any is stored."""
    found: dict[str, Item] = {}
    for number, each in enumerate(given, 1):
        item = _item(each, f"Record {number}")
        if found.setdefault(item.id, item) != item:
            raise UsageError(f"Two different records have the id {item.id!r}, so one would replace the other.")
    return list(found.values())


def add(
    services: Services,
    given: list[Item],
    collection: str,
    *,
    description: str | None,
    embedder: str | None,
    metadata: Mapping[str, Any] | None,
    ad_hoc: bool,
    listener: Listener = ignore,
    stop: threading.Event | None = None,
) -> AddResult:
    """Store each item in place of the one with its id. Those that are not given stay. It blocks."""
    check_collection(collection, description)
    progress = Progress(listener, stop)
    with turn(services, collection, listener):
        target, exists = target_of(services, collection, description, embedder, ad_hoc)
        writer = Writer(services, target, exists, services.store.sources(collection) if exists else {}, progress)
        try:
            with closing(_visits(given, services.settings, metadata)) as visits:
                writer.write(visits, choose_embedder=not target.embedder)
            writer.catch_up()
            progress.finish()
        except Stopped:
            writer.warnings.append("Stopped before the end. Add the same records again to go on.")
        if writer.foreign:
            writer.warnings.append(language_warning(writer.collection, list(writer.foreign)))
        return writer.result()


def _visits(given: list[Item], settings: Settings, metadata: Mapping[str, Any] | None) -> Generator[Visit, None, None]:
    config = IngestConfig(settings, lambda _: metadata)
    with Workers(settings.limits.read_seconds) as workers:
        for item in given:
            yield config.attempt(memory_source(item.id), partial(_read, item, settings, workers))


def _read(item: Item, settings: Settings, workers: Workers) -> parsers.Reading:
    """A text is read as a record of a JSON Lines file is, and bytes as a file that is named after the id."""
    if isinstance(item.content, str):
        reading = parsers.read_bytes(msgspec.json.encode({"text": item.content}), "record.jsonl", settings)
    else:
        reading = workers.call(parsers.read_bytes, item.content, item.id, settings)
    several = len(reading.documents) > 1
    documents = (
        each.replace(
            id=each.id if several else item.id,
            source=memory_source(item.id),
            title=each.title if several else item.title or each.title,
            metadata=each.metadata | item.metadata,
        )
        for each in reading.documents
    )
    return reading.replace(documents=tuple(documents))


def _item(given: Given, which: str) -> Item:
    if isinstance(given, Document):
        given = {"id": given.id, "text": given.text, "title": given.title, "metadata": given.metadata}
    fields: dict[str, Any] = dict(given) if isinstance(given, Mapping) else {"data": given}
    text, data = fields.pop("text", None), fields.pop("data", None)
    if isinstance(data, bytes | bytearray | memoryview) and text is None:
        content: str | bytes = bytes(data)
    elif isinstance(text, str):
        check_text(content := text, f"The text of {which.lower()}")
        fields |= {} if data is None else {"data": data}
    else:
        raise UsageError(f"{which} has no `text` that is a string, nor `data` that is bytes. {_SHAPE}")
    id_, title = fields.pop("_id" if "_id" in fields else "id", None), fields.pop("title", None)
    if id_ is None:
        id_ = hashlib.blake2b(content.encode() if isinstance(content, str) else content, digest_size=8).hexdigest()
    if isinstance(id_, bytes | bool | Mapping | list) or not (id_ := str(id_)).strip() or not id_.isprintable():
        raise UsageError(f"{which} needs an id that is a number or a line of text, not {id_!a:.60}.")
    inner = fields.pop("metadata") if isinstance(fields.get("metadata"), Mapping) else {}
    try:
        title, metadata = msgspec.json.decode(msgspec.json.encode((title or "", {**fields, **inner}), enc_hook=_plain))
    except (TypeError, ValueError, RecursionError, msgspec.MsgspecError) as error:
        raise UsageError(f"{which} has a title or metadata that cannot be stored: {error}.") from error
    return Item(id_, content, " ".join(str(title).split()), metadata)


def _plain(value: Any) -> Any:
    """The numbers of a data frame are numpy's, and a filter must find them as numbers."""
    return value.tolist() if hasattr(value, "tolist") else str(value)
