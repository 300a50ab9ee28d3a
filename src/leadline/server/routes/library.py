"""Collections, their documents and passages, and uploads."""

from typing import Annotated

from fastapi import APIRouter, Form, Query, Response

from leadline.core.events import Event, Listener
from leadline.core.records import Collection, Hit, Record
from leadline.ingest.result import AddResult
from leadline.server.bodies import DescriptionBody, StrictJson, UploadBody
from leadline.server.replies import Deleted, EventStream, as_json, returns
from leadline.server.service import Serving

router = APIRouter(route_class=StrictJson)


class Listed(Record, frozen=True):
    """`file` is a link to the source, from the server's root, if it was uploaded."""

    id: str
    source: str
    title: str
    file: str | None


class Listing(Record, frozen=True):
    total: int
    documents: list[Listed]


class Passage(Record, frozen=True):
    """`file` is a link to the source, from the server's root, if it was uploaded."""

    hit: Hit
    file: str | None


class Removed(Record, frozen=True):
    """How many documents went."""

    removed: int


class Received(Event, frozen=True):
    """The first event of an upload: its files have arrived."""

    files: int


class Added(Event, frozen=True):
    """The last event of an upload."""

    result: AddResult


@router.get("/collections", responses=returns(list[Collection]))
async def list_collections(service: Serving) -> Response:
    """Every collection, with its size."""
    return as_json(await service.client.collections())


@router.patch("/collections/{name:path}", responses=returns(Collection))
async def describe_collection(name: str, body: DescriptionBody, service: Serving) -> Response:
    """Change the description that research routes by."""
    return as_json(await service.client.describe(name, body.description))


@router.delete("/collections/{name:path}", responses=returns(Deleted))
async def delete_collection(name: str, service: Serving) -> Response:
    """Remove a collection and the files that were uploaded to it. Other files stay where they are."""
    await service.uploads.drop(name)
    return as_json(Deleted(name))


@router.get("/documents", responses=returns(Listing))
async def list_documents(
    service: Serving,
    collection: str,
    contains: Annotated[str, Query(description="Keep those with this in their title or source.")] = "",
    offset: Annotated[int, Query(ge=0, le=10**9)] = 0,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
) -> Response:
    """A collection's documents, in the order of their sources."""
    wanted, stored = contains.casefold(), await service.client.documents(collection)
    found = [each for each in stored if wanted in f"{each.title}\n{each.source}".casefold()]
    page = sorted(found, key=lambda each: each.source.casefold())[offset : offset + limit]
    listed = [Listed(each.id, each.source, each.title, service.uploads.link(each.source)) for each in page]
    return as_json(Listing(len(found), listed))


@router.delete("/documents", responses=returns(Removed))
async def delete_documents(service: Serving, collection: str, source: str) -> Response:
    """Remove a source's documents from a collection. The file is deleted only if it was uploaded."""
    return as_json(Removed(await service.uploads.remove(collection, source)))


@router.get("/passages/{hit_id}", responses=returns(Passage))
async def get_passage(hit_id: str, service: Serving, context: Annotated[int, Query(ge=0, le=20_000)] = 0) -> Response:
    """A passage, widened by up to `context` characters of its document on each side."""
    hit = await service.client.get_passage(hit_id, context=context)
    return as_json(Passage(hit, service.uploads.link(hit.source)))


@router.post("/uploads", responses=returns(AddResult, EventStream.media_type))
async def upload(body: Annotated[UploadBody, Form(media_type="multipart/form-data")], service: Serving) -> Response:
    """Add files to a collection, which is made if it is new. A file replaces an earlier upload of its name."""
    files = [(each.filename or "", each.file) for each in body.file]
    if not body.stream:
        return as_json(await service.uploads.add(body.collection, files, body.description))

    async def work(listener: Listener) -> Event:
        listener(Received(len(files)))
        return Added(await service.uploads.add(body.collection, files, body.description, listener))

    return EventStream(work)
