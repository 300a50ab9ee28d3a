"""The passages that a user means by a hit's id, a path, a file's name, a record's id or a title. It blocks."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path, PurePath

from leadline.core.document_names import DocumentNames
from leadline.core.errors import NotFoundError, SourceError, UsageError
from leadline.core.records import Document, Hit, Scope
from leadline.flow.services import Services
from leadline.index.listing import Selection

_MOST_NAMED = 5


def passages(written: str, seen: Sequence[Hit], collections: Sequence[str], services: Services | None) -> list[Hit]:
    """Of these collections, or of the hits `seen` in the run, which may come from elsewhere. Never none."""
    scope = Scope(tuple(collections))
    if found := [hit for hit in seen if hit.id == written] or (services and services.store.passages([written], scope)):
        return found[:1]
    known = [Document(id=hit.document_id or hit.source, source=hit.source, title=hit.title, text="") for hit in seen]
    # Listing a large library takes seconds, and most names are part of a path or a title.
    for part in PurePath(written).name, "":
        names = DocumentNames([*known, *_listed(part, collections, services)], Path())
        if len(meant := names.find(written)) > 1:
            some = ", ".join(meant[:_MOST_NAMED]) + ", …" * (len(meant) > _MOST_NAMED)
            raise UsageError(f"{written!r} could mean {some}. Write the one that you mean.")
        if meant:
            source, id_ = names.locate(meant[0])
            stored = services.store.chunks(source, scope, id_) if services else []
            others = [hit for hit in seen if hit.source == source and id_ in (None, hit.document_id or source)]
            if found := list({hit.id: hit for hit in (*others, *stored)}.values()):
                return found
    cure = names.suggest(written) or " It may be in another collection, or not have been added."
    raise NotFoundError(f"The collections that were searched have no document or passage {written!r}.{cure}")


def _listed(part: str, collections: Sequence[str], services: Services | None) -> Iterator[Document]:
    for collection in collections:
        with suppress(SourceError):  # An attached index may be too large to list. Its hits in this run still count.
            yield from services.store.listing(collection, Selection(contains=part)).documents if services else ()
