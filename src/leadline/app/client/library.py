"""The client's methods that fill, list and change collections."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from leadline.app.client.arguments import Names, Source, Sources, listed
from leadline.app.client.wiring import Wiring, stoppable
from leadline.core.errors import NotFoundError, UsageError
from leadline.core.events import Listener
from leadline.core.records import Collection, Document
from leadline.core.threads import run_blocking
from leadline.index.listing import Listing, Selection

if TYPE_CHECKING:
    from leadline.ingest.attach import Attached
    from leadline.ingest.result import AddResult
    from leadline.parsers import Reading


class Library(Wiring):
    async def add(
        self,
        sources: Sources,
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
        """Make a collection true to these files, folders and URLs. What has not changed costs nothing.

        `metadata`, `include` and `exclude` are remembered with each source until they are given again. `reset` forgets
        them.

        A new collection that is `ad_hoc` is searched only when it is named. `ray` is the address of a Ray cluster that
        does the reading and embedding.
        """
        return await self._sync(
            listed(sources),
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
        """Every collection, by name."""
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
        """A page of a collection's documents in the order of their sources, without their text, and their total.

        `contains` keeps those that have it in their title or source, less the first `hidden` prefix that it has.
        `after` is the source and id that the page before ended with. Unlike `offset`, it costs the same on every page.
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
        return document

    async def describe(self, collection: str, description: str) -> Collection:
        """Change the description that research routes by."""
        from leadline.ingest.upkeep import describe

        return await run_blocking(describe, await self._open(), collection, description)

    async def remove(self, sources: Sources, collection: str | None = None) -> int:
        """Take files, folders or URLs out of one collection, or of all. Returns how many documents went."""
        from leadline.ingest.upkeep import remove

        return await run_blocking(remove, await self._open(), listed(sources), collection)

    async def drop(self, collection: str) -> Collection:
        """Remove a whole collection, and return what it was. Its files stay where they are."""
        from leadline.ingest.upkeep import drop

        [found] = await self._find([collection])
        await run_blocking(drop, await self._open(), collection)
        return found

    async def reindex(
        self, collection: str, *, embedder: str | None = None, listener: Listener | None = None
    ) -> Collection:
        """Chunk and embed a collection's stored text again, with another embedder if one is named."""
        from leadline.ingest.upkeep import reindex

        return await stoppable(reindex, await self._open(), collection, embedder, self._telling(listener))
