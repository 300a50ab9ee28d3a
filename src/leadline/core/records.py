"""The records that travel from a file to a report. All are frozen, so parallel nodes share them without copies.

Offsets count code points in a document's text, and ranges exclude their end.
"""

from collections.abc import Iterable
from typing import Any, Literal, Self

import msgspec

from leadline.core.sources import under
from leadline.core.where import all_hold, conditions

Kind = Literal["prose", "table", "code", "references", "debris"]
"""What a stretch of text is. `debris` is boilerplate: navigation, a table of contents and the like."""


# msgspec copies a record in a tenth of the time that a dataclass takes.
class Record(msgspec.Struct, frozen=True):
    """A frozen value with a JSON form. Offsets count code points and exclude their end, and pages count from 1."""

    def replace(self, **changes: Any) -> Self:
        """A copy with some fields changed."""
        return msgspec.structs.replace(self, **changes)

    def to_dict(self) -> dict[str, Any]:
        """The record as plain JSON values."""
        plain: dict[str, Any] = msgspec.json.decode(self.to_json())
        return plain

    def to_json(self) -> str:
        """The record as one line of JSON. Metadata that JSON cannot hold is written as text."""
        return msgspec.json.encode(self, enc_hook=str).decode()


class Page(Record, frozen=True):
    """Where a page, slide or sheet lies in its document's text. Pages count from 1."""

    page: int
    start: int
    end: int


class Heading(Record, frozen=True):
    """A heading line, which governs the text up to the next heading of the same or a lower level."""

    level: int
    title: str
    start: int
    end: int


class Cell(Record, frozen=True, array_like=True, gc=False):
    """Where a table's cell lies in its document's text. Columns count from 0. Cells are many, so their JSON is a list.

    It spans `columns` and `rows`. One that spans rows is written again in each of those below, with `rows` of 0.
    """

    column: int
    start: int
    end: int
    columns: int = 1
    rows: int = 1


class Table(Record, frozen=True):
    """A table's grid, or the part of it that lies in one chunk. Each row holds its cells that are not empty.

    `columns` has every column's name, even where the `header` rows that give them lie on another page or chunk.
    """

    columns: tuple[str, ...] = ()
    header: tuple[tuple[Cell, ...], ...] = ()
    rows: tuple[tuple[Cell, ...], ...] = ()


class Block(Record, frozen=True):
    """A stretch of a document that is not prose. For a table, `header` is the text that names its columns."""

    kind: Kind
    start: int
    end: int
    header: str = ""
    table: Table | None = None


class Document(Record, frozen=True, kw_only=True):
    """What a parser gets out of a source. `id` is a record's own id, else the source."""

    id: str
    source: str
    title: str
    text: str
    pages: tuple[Page, ...] = ()
    headings: tuple[Heading, ...] = ()
    blocks: tuple[Block, ...] = ()
    metadata: dict[str, Any] = {}


class Chunk(Record, frozen=True, kw_only=True):
    """A passage-sized slice of a document: `text == document.text[start:end]`.

    `context` is indexed with the text but is no part of it, such as a table's header or the lead-in to a list or code.
    """

    text: str
    start: int
    end: int
    page: int | None = None
    headings: tuple[str, ...] = ()
    kind: Kind = "prose"
    context: str = ""
    table: Table | None = None


class Span(Record, frozen=True):
    """A sentence that answers, in the offsets of the hit's document (of its own text, for an outside hit)."""

    start: int
    end: int
    score: float = 0.0


class Via(Record, frozen=True):
    """How `follow` reached a hit: the id of the hit that led to it, and the name that they share."""

    hit: str
    name: str


# Hits hold no cycles and a flow copies many, so the garbage collector does not track them.
class Hit(Record, frozen=True, kw_only=True, gc=False):
    """A passage that a search found.

    `source` is an absolute path or a URL, and `start` and `end` place the text in its document. `context` is what was
    indexed with it, such as a table's header, and `table` is the grid of its rows.

    `score` orders the hits of one list and means nothing outside it. `signals` keeps the raw measures that do:
    `keyword` (BM25), `dense` (cosine) and `rank` (the ranker's estimate, from 0 to 1). `relevance` is the chance that
    the passage holds what the query asks for. A client's `search` sets it, and it compares across queries.

    A flow sets `node` to the node that gave the hit, `spans` to its sentences that answer, and `via` to the hit and the
    name that led to it.
    """

    id: str
    text: str
    score: float = 0.0
    document_id: str = ""
    collection: str = ""
    source: str = ""
    title: str = ""
    page: int | None = None
    headings: tuple[str, ...] = ()
    start: int | None = None
    end: int | None = None
    kind: Kind = "prose"
    context: str = ""
    table: Table | None = None
    spans: tuple[Span, ...] = ()
    node: str = ""
    via: Via | None = None
    relevance: float | None = None
    signals: dict[str, float] = {}
    metadata: dict[str, Any] = {}


class Collection(Record, frozen=True, kw_only=True):
    """A named set of documents that share an embedder. An `ad_hoc` one is searched only when it is named."""

    name: str
    description: str = ""
    documents: int = 0
    chunks: int = 0
    embedder: str
    ad_hoc: bool = False
    attached: str = ""
    """`CONNECTION/INDEX`, for an index that someone else built. Its counts are as they were when it was attached."""
    unembedded: int = 0
    """How many of the chunks still wait for their vectors, and until then are found by their words alone."""


def still_indexing(collections: Iterable[Collection]) -> list[str]:
    """A warning for each of these collections in which chunks wait for their vectors."""
    return [
        f"Results are partial: {each.name!r} is still being indexed, and {each.unembedded:,} of its {each.chunks:,} "
        "passages can only be found by their words so far. If `leadline add` was stopped, run it again."
        for each in collections
        if each.unembedded
    ]


class Phrase(Record, frozen=True):
    """Words that a passage must hold in this order, or must not. One word that is `stemmed` counts in any form."""

    text: str
    excluded: bool = False
    stemmed: bool = False


class Scope(Record, frozen=True):
    """What the caller allows a search to see: in these collections, the documents whose metadata matches `where`."""

    collections: tuple[str, ...] = ()
    where: dict[str, Any] = {}
    sources: tuple[str, ...] = ()
    """Each is a document's source, or a folder or URL that holds sources. With none, there is no such limit."""
    phrases: tuple[Phrase, ...] = ()
    """They limit what a search finds. The `chunks` of a document and their `vectors` are given whatever they say."""

    def allows(self, found: Hit | Document) -> bool:
        """Whether the source and the metadata are allowed, whatever the collection."""
        placed = not self.sources or under(self.sources)(found.source)
        return placed and all_hold(conditions(self.where), found.metadata)
