"""Collections, their documents and passages, and uploads."""

from typing import Annotated

from fastapi import APIRouter, Form, Query, Response

from leadline.app.uploads import folders
from leadline.core.events import Event, Listener, ignore
from leadline.core.excerpts import Excerpt, Outline
from leadline.core.records import Collection, Document, Hit, Record
from leadline.index.listing import shown_part
from leadline.ingest.result import AddResult
from leadline.ingest.uploads.upload import Upload
from leadline.research.runs.run import Run
from leadline.server.bodies import DescriptionBody, StrictJson, UploadBody
from leadline.server.replies import Deleted, EventStream, as_json, returns
from leadline.server.service import Client, Serving

router = APIRouter(route_class=StrictJson)

Name = Annotated[str, Query(max_length=4096, description="Its source or id, or an unambiguous part of its name.")]
Among = Annotated[list[str] | None, Query(description="Where to look for it. By default, where a search does.")]


class Listed(Record, frozen=True):
    """`file` is a link to the source, from the server's root, if it was uploaded.

    `name` is the source without the folders that the collection's files share.
    """

    id: str
    source: str
    title: str
    file: str | None
    name: str


class Listing(Record, frozen=True):
    total: int
    documents: list[Listed]


class Stored(Record, frozen=True):
    """What was read from a source. `file` is a link to it, from the server's root, if it was uploaded."""

    document: Document
    file: str | None


class Passage(Record, frozen=True):
    """`file` is a link to the source, from the server's root, if it was uploaded."""

    hit: Hit
    file: str | None


class Removed(Record, frozen=True):
    """How many documents went, and the saved runs that still hold some of their text."""

    removed: int
    runs: list[Run]


class Stopped(Record, frozen=True):
    """The id of the upload."""

    stopped: str


class Received(Event, frozen=True):
    """The first event of an upload: its files have arrived. `id` serves to stop it."""

    files: int
    id: str


class Added(Event, frozen=True):
    """The last event of an upload."""

    result: AddResult


@router.get("/collections", responses=returns(list[Collection]))
async def list_collections(client: Client) -> Response:
    """The collections that the user can read, with their sizes."""
    return as_json(await client.collections())


@router.patch("/collections/{name:path}", responses=returns(Collection))
async def describe_collection(name: str, body: DescriptionBody, client: Client) -> Response:
    """Change the description that research routes by."""
    return as_json(await client.describe(name, body.description))


@router.delete("/collections/{name:path}", responses=returns(Deleted))
async def delete_collection(name: str, service: Serving, client: Client) -> Response:
    """Remove a collection and the files that were uploaded to it. Other files stay where they are."""
    await service.uploads.drop(client, name)
    return as_json(Deleted(name, await client.runs_quoting(collection=name)))


@router.get("/documents", responses=returns(Listing))
async def list_documents(
    service: Serving,
    client: Client,
    collection: str,
    contains: Annotated[str, Query(description="Keep those with this in their title or name.")] = "",
    offset: Annotated[int, Query(ge=0, le=10**9)] = 0,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
    after_source: Annotated[str | None, Query(description="Begin after the document with this source and id.")] = None,
    after_id: str = "",
) -> Response:
    """A collection's documents, in the order of their sources."""
    hidden = await folders(client, collection)
    after = None if after_source is None else (after_source, after_id)
    page = await client.list_documents(
        collection, contains=shown_part(contains, hidden), hidden=hidden, after=after, offset=offset, limit=limit
    )
    listed = [
        Listed(each.id, each.source, each.title, service.links.to(each.source, client), shown_part(each.source, hidden))
        for each in page.documents
    ]
    return as_json(Listing(page.total, listed))


@router.get("/document", responses=returns(Stored))
async def get_document(
    service: Serving, client: Client, collection: str, source: str, id: str | None = None
) -> Response:
    """A document's text, pages and headings. The id is needed only if it is not the source."""
    return as_json(Stored(await client.get_document(collection, source, id), service.links.to(source, client)))


@router.get("/outline", responses=returns(Outline))
async def get_outline(client: Client, document: Name, collection: Among = None) -> Response:
    """A document's sections, with their pages."""
    return as_json(await client.get_outline(document, collections=collection))


@router.get("/text", responses=returns(Excerpt))
async def get_text(
    client: Client,
    document: Name,
    collection: Among = None,
    section: Annotated[str | None, Query(max_length=1000, description="Its heading, number or #position.")] = None,
    page: Annotated[int | None, Query(ge=1, le=10**9)] = None,
) -> Response:
    """One section or one page of a document, or all of its text."""
    return as_json(await client.get_text(document, section=section, page=page, collections=collection))


@router.delete("/documents", responses=returns(Removed))
async def delete_documents(service: Serving, client: Client, collection: str, source: str) -> Response:
    """Remove a source's documents from a collection. The file is deleted only if it was uploaded."""
    return as_json(Removed(*await service.uploads.remove(client, collection, source)))


@router.get("/passages/{hit_id}", responses=returns(Passage))
async def get_passage(
    hit_id: str, service: Serving, client: Client, context: Annotated[int, Query(ge=0, le=20_000)] = 0
) -> Response:
    """A passage, widened by up to `context` characters of its document on each side."""
    hit = await client.get_passage(hit_id, context=context)
    return as_json(Passage(hit, service.links.to(hit.source, client)))


@router.post("/uploads", responses=returns(AddResult, EventStream.media_type))
async def upload(
    body: Annotated[UploadBody, Form(media_type="multipart/form-data")], service: Serving, client: Client
) -> Response:
    """Add files to a collection, in one transaction."""

    def of(listener: Listener) -> Upload:
        files = [(each.filename or "", each.file) for each in body.file]
        return Upload(body.collection, files, body.description, body.replace, body.create, listener)

    async def work(listener: Listener) -> Event:
        return Added(
            await service.uploads.add(client, of(listener), lambda id_: listener(Received(len(body.file), id_)))
        )

    return EventStream(work) if body.stream else as_json(await service.uploads.add(client, of(ignore)))


@router.post("/uploads/{upload_id}/stop", responses=returns(Stopped))
async def stop_upload(upload_id: str, service: Serving, client: Client) -> Response:
    """Stop an upload. Its own reply says whether that came in time."""
    await service.uploads.stop(client, upload_id)
    return as_json(Stopped(upload_id))
