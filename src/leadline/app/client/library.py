"""The client's methods that fill, list and change collections."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from leadline.app.client.arguments import Names, Source, Sources, listed
from leadline.app.client.wiring import Wiring, stoppable
from leadline.core.errors import NotFoundError, UsageError
from leadline.core.events import Listener
from leadline.core.excerpts import Excerpt, Outline, excerpt, outline
from leadline.core.records import Collection, Document
from leadline.core.threads import run_blocking
from leadline.index.listing import Listing, Selection

if TYPE_CHECKING:
    from leadline.ingest.attach import Attached
    from leadline.ingest.memory import Given
    from leadline.ingest.result import AddResult
    from leadline.parsers import Reading

_LONGEST_PATH = 8192


class Library(Wiring):
    async def add(
        self,
        sources: Sources | Given | Iterable[Given],
        collection: str = "default",
        *,
        description: str | None = None,
        embedder: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        include: Names = (),
        exclude: Names = (),
        reset: bool = False,
        depth: int = 0,
        prune: bool = False,
        ad_hoc: bool = False,
        ray: str | None = None,
        listener: Listener | None = None,
    ) -> AddResult:
        """Sync files, folders and URLs into a collection. What has not changed costs nothing.

        `metadata`, `include` and `exclude` are remembered with each source until they are given again, and `reset`
        forgets them. `depth` is how far a site's links are followed. `prune` also removes what is now left out or
        missing. A new collection that is `ad_hoc` is searched only when it is named. `ray` is the address of a Ray
        cluster that does the reading and embedding.

        Documents can also come from memory, as `{"id": …, "text": …}` or, for the bytes of a file, as `{"id":
        "report.pdf", "data": …}`. Other keys are their `title` and metadata. A `Document` or bare bytes serve too, but
        a bare string is always a path or a URL. Each record replaces the one with its id, and its source is
        `memory://ID`. All the records of a call are checked before any is stored, so give a very large set in batches.
        """
        given = await run_blocking(_taken, sources)
        if not all(isinstance(each, str | PathLike) for each in given):
            from leadline.ingest import memory

            if any(isinstance(each, str | PathLike) for each in given):
                raise UsageError('Add paths and records in separate calls. A text is given as {"text": …}.')
            if include or exclude or reset or depth or prune or ray:
                raise UsageError(
                    "include, exclude, reset, depth, prune and ray are for files and URLs, not for records."
                )
            work = partial(memory.add, description=description, embedder=embedder, metadata=metadata, ad_hoc=ad_hoc)
            items, work = await run_blocking(memory.items, given), partial(work, listener=self._telling(listener))
            return await stoppable(work, await self._open(), items, collection)
        if any(isinstance(each, str) and ("\n" in each or len(each) > _LONGEST_PATH) for each in given):
            raise UsageError('A string is a path or a URL. To add a text, give {"id": …, "text": …}.')
        return await self._sync(
            listed(given),
            collection,
            description=description,
            embedder=embedder,
            metadata=metadata,
            include=listed(include),
            exclude=listed(exclude),
            reset=reset,
            depth=depth,
            prune=prune,
            ad_hoc=ad_hoc,
            ray=ray,
            listener=self._telling(listener),
        )

    async def attach(
        self,
        connection: str,
        index: str,
        collection: str | None = None,
        *,
        description: str | None = None,
        embedder: str | None = None,
        fields: Mapping[str, str | None] | None = None,
        exact: bool = False,
    ) -> Attached:
        """Make an Elasticsearch, OpenSearch or Milvus index a read-only collection. `drop` detaches it.

        `fields` names the field that has each role, as in `{"text": "body"}`. Those left out are guessed.
        """
        from leadline.ingest.attach import attach

        options: dict[str, Any] = {"description": description, "embedder": embedder, "fields": fields, "exact": exact}
        return await run_blocking(attach, await self._open(), connection, index, collection, **options)

    async def read(self, file: Source) -> Reading:
        """What the parsers get out of a file. Nothing is stored."""
        from leadline.parsers import read

        return await run_blocking(read, Path(file), self.settings)

    async def collections(self) -> list[Collection]:
        """Every collection, in the order of their names."""
        return await self._collections()

    async def documents(self, collections: Names = ()) -> list[Document]:
        """The id, source, title and metadata of every document in these collections, without its text."""
        found, store = await self._find(listed(collections)), (await self._open()).store
        listings = [await run_blocking(store.listing, each.name, Selection()) for each in found]
        return [document for listing in listings for document in listing.documents]

    async def list_documents(
        self,
        collection: str,
        *,
        contains: str = "",
        hidden: Names = "",
        after: tuple[str, str] | None = None,
        offset: int = 0,
        limit: int = 100,
    ) -> Listing:
        """One page of a collection's `documents`, in the order of their sources and without their text, and their
        `total`.

        `contains` keeps those that have it in their title or source. It ignores a source's beginning if that is one of
        the `hidden` prefixes. `after` is the source and id that the page before ended with. Unlike `offset`, it costs
        the same on every page.
        """
        if offset < 0 or limit < 0:
            raise UsageError("The offset and the limit of a page cannot be negative.")
        selection = Selection(
            contains=contains.strip(), hidden=tuple(listed(hidden)), after=after, offset=offset, limit=limit
        )
        await self._find([collection])
        return await run_blocking((await self._open()).store.listing, collection, selection)

    async def get_document(self, collection: str, source: str, document_id: str | None = None) -> Document:
        """A stored document, with its text, pages and headings. The id is needed only if it is not the source."""
        await self._find([collection])
        store, wanted = (await self._open()).store, source if document_id is None else document_id
        if not (document := await run_blocking(store.document, collection, source, wanted)):
            which = repr(source) if wanted == source else f"{wanted!r} from {source!r}"
            raise NotFoundError(f"The collection {collection!r} has no document {which}.")
        await self._audit("read", collection=collection, source=source)
        return document

    async def get_outline(self, document: Source, *, collections: Names = ()) -> Outline:
        """A document's sections, with their pages. It is named as for `within`, or by its id."""
        return await run_blocking(outline, *await self._named(document, collections))

    async def get_text(
        self, document: Source, *, section: str | None = None, page: int | None = None, collections: Names = ()
    ) -> Excerpt:
        """One section or one page of a document, or all of it. The document is named as for `get_outline`.

        A section is named by its heading, its number, a path such as "Fares > Cars", or its position, as in "#12".
        """
        wanted = None if section is None else str(section)
        return await run_blocking(excerpt, *await self._named(document, collections), wanted, page)

    async def describe(self, collection: str, description: str) -> Collection:
        """Change the description that research routes by."""
        from leadline.ingest.upkeep import describe

        described = await run_blocking(describe, await self._open(), collection, description)
        await self._audit("describe", collection=collection, description=description)
        return described

    async def remove(self, sources: Sources | int | Iterable[int], collection: str | None = None) -> int:
        """Take files, folders, URLs or ids out of one collection, or of all. Returns how many documents went."""
        from leadline.ingest.upkeep import remove

        return await self._remove(partial(remove, await self._open(), _names(sources), collection))

    async def drop(self, collection: str) -> Collection:
        """Remove a whole collection with its grants, and return what it was. Its files stay where they are."""
        from leadline.ingest.upkeep import drop

        [found] = await self._find([collection])
        await self._remove(partial(drop, await self._open(), collection), dropped=collection)
        return found

    async def reindex(
        self, collection: str, *, embedder: str | None = None, listener: Listener | None = None
    ) -> Collection:
        """Chunk and embed a collection's stored text again, with another embedder if one is named."""
        from leadline.ingest.upkeep import reindex

        return await stoppable(reindex, await self._open(), collection, embedder, self._telling(listener))

    async def _named(self, name: Source, collections: Names) -> tuple[str, Document]:
        """The document that a name stands for, whole, and its collection."""
        from leadline.app import naming

        store, found = (await self._open()).store, await self._find(listed(collections))
        collection, held = await run_blocking(naming.document, store, found, name)
        return collection, await self.get_document(collection, held.source, held.id)


def _names(sources: Any) -> list[str]:
    """A record's id may be a number or a UUID."""
    given = [sources] if isinstance(sources, str) or not isinstance(sources, Iterable) else sources
    return [os.fspath(each) if isinstance(each, PathLike) else str(each) for each in given if each is not None]


def _taken(sources: Any) -> list[Any]:
    """What `add` was given, as a list. A generator may block, as one that reads a database does."""
    if hasattr(sources, "read"):
        raise UsageError('Give a file\'s path, or its bytes as {"id": "report.pdf", "data": file.read()}.')
    is_one = isinstance(sources, str | PathLike | Mapping | Document | bytes | bytearray | memoryview)
    return [sources] if is_one or not isinstance(sources, Iterable) else list(sources)
