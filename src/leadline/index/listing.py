"""A collection's documents a page at a time, in the order of their sources whatever the case of the letters."""

from collections.abc import Iterable
from typing import Protocol, TypeVar

from leadline.core.records import Document, Record


class Named(Protocol):
    @property
    def source(self) -> str: ...
    @property
    def id(self) -> str: ...


N = TypeVar("N", bound=Named)


class Listing(Record, frozen=True):
    """A page of documents without their text, and how many there are on all the pages."""

    documents: list[Document]
    total: int


class Selection(Record, frozen=True, kw_only=True):
    """Which documents to list.

    `contains` is looked for in the title and the source, less the first `hidden` prefix that it has. The page
    begins `offset` documents past `after`, the source and id of a document that need no longer exist.
    """

    contains: str = ""
    hidden: tuple[str, ...] = ()
    after: tuple[str, str] | None = None
    offset: int = 0
    limit: int | None = None

    def matches(self, document: Document) -> bool:
        shown = document.title, shown_part(document.source, self.hidden)
        return any(self.contains.casefold() in each.casefold() for each in shown)

    def page(self, matching: Iterable[N]) -> list[N]:
        """For a store that cannot sort by itself."""
        ordered = sorted(matching, key=lambda each: sort_key(each.source, each.id))
        if self.after:
            ordered = [each for each in ordered if sort_key(each.source, each.id) > sort_key(*self.after)]
        return ordered[self.offset :][: self.limit]


def shown_part(source: str, hidden: Iterable[str]) -> str:
    return next((source.removeprefix(prefix) for prefix in hidden if source.startswith(prefix)), source)


def sort_key(source: str, document_id: str) -> tuple[str, str, str]:
    return source.casefold(), source, document_id


def without_text(document: Document) -> Document:
    return Document(id=document.id, source=document.source, title=document.title, text="", metadata=document.metadata)
