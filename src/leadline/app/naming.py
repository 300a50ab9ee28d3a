"""Which document or folder a person means by a name. The functions block.

A name is tried as a whole path, URL or id, as the end of a path, as that without its extension, as the words of a
file's name or title, and as some of those words in order. The first way that fits anything decides. A name that fits
several documents is an error that lists them.
"""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple, TypeVar

from leadline.app.client.arguments import Source
from leadline.core.errors import NotFoundError, SourceError, UsageError, did_you_mean
from leadline.core.records import Collection, Document, Scope
from leadline.core.sources import MEMORY, beginnings, is_record, memory_source, path_words, under
from leadline.core.text.words import fold, spelling
from leadline.index.base import Browsable, Store
from leadline.index.listing import Selection

T = TypeVar("T")

_MOST_SHOWN = 8
_WHOLE = re.compile(r"[/\\]|\w+:[/\\]")
_PART = re.compile(r"[^/\\]+")


class Held(NamedTuple):
    """A document without its text, and the name of its collection."""

    collection: str
    document: Document


def place(store: Browsable, collections: Sequence[Collection], name: Source) -> str:
    """The source, or the folder or URL that holds sources, that a name stands for."""
    for whole in _spellings(name):
        if any(_holds(store, each, whole) for each in collections):
            return whole
    typed = os.fspath(name)
    for held in _listings(store, collections, typed):
        titles = {each.source: "" if is_record(each.source, each.id) else each.title for _, each in held}
        labels = {folder: "" for source in titles for folder in _folders(source)} | titles
        if found := _best(typed, labels, lambda source: (source, labels[source])):  # noqa: B023 - called at once
            if len(found) > 1:
                raise _ambiguous(typed, found)
            return found[0]
    raise _unknown("document or folder", typed, collections, labels)


def holding(store: Browsable, collections: Sequence[Collection], places: Sequence[str]) -> list[Collection]:
    """The collections that have anything at one of these places."""
    return [each for each in collections if any(_holds(store, each, place) for place in places)]


def document(store: Browsable, collections: Sequence[Collection], name: Source) -> Held:
    """The one document that a name stands for. A file's record is named by its id or its title."""
    typed, spellings = os.fspath(name), _spellings(name)
    for held in _listings(store, collections, typed):
        exact = [each for each in held if each.document.source in spellings or each.document.id == typed]
        if found := exact or _best(typed, held, lambda each: (each.document.source, each.document.title)):
            if len({(each.document.source, each.document.id) for each in found}) > 1:
                raise _ambiguous(typed, [_described(each.document) for each in found])
            return found[0]
    raise _unknown("document", typed, collections, (each.document.source for each in held))


def sought(store: Store, collections: Sequence[Collection], name: str) -> str:
    """What a flow's `explain` takes for a name: a source, `SOURCE#ID`, or else the name, which may be a hit's id."""
    if name.strip() and store.passages([name], Scope(tuple(each.name for each in collections))):
        return name
    try:
        found = document(store, collections, name).document
    except (NotFoundError, SourceError):  # A hit from the web or from a pin is in no listing.
        return name
    except UsageError:
        with suppress(NotFoundError):
            return place(store, collections, name)  # It may be a whole file of records.
        raise
    return found.source if found.id == found.source else f"{found.source}#{found.id}"


def _spellings(name: Source) -> list[str]:
    """The whole sources that a name may be. Only a path object is looked for on disk, and no request brings one."""
    from leadline.ingest.upkeep import check_text, spellings

    typed = os.fspath(name)
    if not typed.strip():
        raise UsageError("The name of a document or a folder is empty.")
    if not isinstance(name, str):
        return spellings(typed)
    check_text(typed, "The name of a document or a folder")
    is_path = typed.startswith(("~", "./", "../")) or typed in (".", "..")
    return [os.path.abspath(os.path.expanduser(typed)) if is_path else typed, memory_source(typed)]  # noqa: PTH100, PTH111


def _holds(store: Browsable, collection: Collection, whole: str) -> bool:
    """Sources are listed in order, so the first few from a place on tell whether anything lies there."""
    pages = (Selection(after=(start, ""), limit=_MOST_SHOWN) for start in (whole, *beginnings([whole])))
    try:
        sources = (each.source for page in pages for each in store.listing(collection.name, page).documents)
        return any(map(under([whole]), sources))
    except SourceError:  # An attached index that is too large to list is taken at the caller's word.
        return bool(_WHOLE.match(whole)) and not whole.startswith(MEMORY)


def _listings(store: Browsable, collections: Sequence[Collection], typed: str) -> Iterator[list[Held]]:
    """The few documents that may have the name as it was typed, and only then all of them.

    An attached index that cannot be listed matters only if the name is nowhere else.
    """
    faults: dict[str, SourceError] = {}
    for contains in ("".join(_PART.findall(typed)[-1:]), ""):
        held: list[Held] = []
        for name in (each.name for each in collections if each.name not in faults):
            try:
                held += (Held(name, each) for each in store.listing(name, Selection(contains=contains)).documents)
            except SourceError as error:
                faults[name] = error
        yield held
    for name, fault in faults.items():
        raise SourceError(f"Cannot look for {typed!r} in the collection {name!r}. {fault} Give its whole source.")


def _best(typed: str, candidates: Iterable[T], named: Callable[[T], tuple[str, str]]) -> list[T]:
    """The candidates that fit the name in the strictest way in which any does. Each has a path and a title."""
    parts, words = _PART.findall(fold(typed)), _words(path_words(f"{typed}.x")[0])

    def strictness(path: str, title: str) -> int:
        tail = _PART.findall(fold(path))[-len(parts) :]
        if not parts or not tail:
            return 0
        names = _words(path_words(path)[0]), _words(title)
        ways = [
            len(parts) == 1 and words.strip() and any(words in name for name in names),
            (len(parts) == 1 and words.strip() and words in names) or fold(title) == fold(typed),
            [*tail[:-1], tail[-1].rpartition(".")[0]] == parts,
            tail == parts,
        ]
        return max(rank * bool(fits) for rank, fits in enumerate(ways, 1))

    ranked = [(strictness(*named(each)), each) for each in candidates]
    best = max((rank for rank, _ in ranked), default=0)
    return [each for rank, each in ranked if rank == best > 0]


def _words(text: str) -> str:
    return f" {' '.join(spelling(text))} "


def _folders(source: str) -> Iterator[str]:
    host = source.find("://") + len("://") if "://" in source else 0
    return (source[: part.end()] for part in list(_PART.finditer(source, host))[:-1])


def _described(found: Document) -> str:
    return f"{found.id} (a record of {found.source})" if is_record(found.source, found.id) else found.source


def _ambiguous(typed: str, found: Sequence[str]) -> UsageError:
    more = [f"and {len(found) - _MOST_SHOWN:,} more"] * (len(found) > _MOST_SHOWN)
    lines = "".join(f"\n  {each}" for each in (*sorted(found)[:_MOST_SHOWN], *more))
    return UsageError(f"{typed!r} could be any of these. Give more of its name or its path.{lines}", code="ambiguous")


def _unknown(what: str, typed: str, collections: Sequence[Collection], paths: Iterable[str]) -> NotFoundError:
    where = f"the collection {collections[0].name!r}" if len(collections) == 1 else "the library"
    names = [name for path in paths for name in _PART.findall(path)[-1:]]
    near = did_you_mean("".join(_PART.findall(typed)[-1:]), [*names, *(name.rpartition(".")[0] for name in names)])
    cure = near or " `leadline documents` lists what it holds."
    return NotFoundError(f"No {what} in {where} is called {typed!r}.{cure}", code="no_document")
