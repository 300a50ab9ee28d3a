"""A document's outline, and the part of its text that a section or a page takes up."""

import re
from collections.abc import Sequence

from leadline.core.errors import NotFoundError, UsageError, did_you_mean
from leadline.core.records import Document, Record
from leadline.core.text.words import spelling

_NUMBERED = re.compile(
    r"\W*(?:(?:section|clause|article|chapter|part|item|note|appendix) |§ ?|第 ?)?"
    r"(\d+[a-z]?(?:\.\d+)*|[一二三四五六七八九十百]+(?=[条章节、])|(?<= )(?:[ivxl]+|[a-z])\b)"
    r"[条章节]?(?![a-z0-9])\W*(.*)",
    re.IGNORECASE,
)
_PATH = re.compile(" [>›] ")
_MOST_SHOWN = 8


class Section(Record, frozen=True, kw_only=True):
    """A heading with all that stands under it. `position` counts a document's headings from 1."""

    position: int
    level: int
    title: str
    page: int | None
    start: int
    end: int


class Outline(Record, frozen=True, kw_only=True):
    """A document's sections, in order. `pages` is the number of its last page, or 0 if it has no pages."""

    collection: str
    source: str
    document_id: str
    title: str
    pages: int
    characters: int
    sections: tuple[Section, ...]


class Excerpt(Record, frozen=True, kw_only=True):
    """A stretch of a document: `text == document.text[start:end]`. `page` and `headings` are those at its start."""

    collection: str
    source: str
    document_id: str
    title: str
    page: int | None
    headings: tuple[str, ...]
    start: int
    end: int
    text: str


def outline(collection: str, document: Document) -> Outline:
    return Outline(
        collection=collection,
        source=document.source,
        document_id=document.id,
        title=document.title,
        pages=max((each.page for each in document.pages), default=0),
        characters=len(document.text),
        sections=tuple(sections(document)),
    )


def excerpt(collection: str, document: Document, section: str | None, page: int | None) -> Excerpt:
    """The section or the page, or with neither the whole text."""
    if section is not None and page is not None:
        raise UsageError("Give a section or a page, not both.")
    known, start, end = sections(document), 0, len(document.text)
    if section is not None:
        start, end = (found := _named(section, known, document)).start, found.end
    elif page is not None:
        start, end = _page_range(page, document)
    return Excerpt(
        collection=collection,
        source=document.source,
        document_id=document.id,
        title=document.title,
        page=page or _page_at(start, document),
        headings=tuple(each.title for each in _around(start, known)),
        start=start,
        end=end,
        text=document.text[start:end],
    )


def sections(document: Document) -> list[Section]:
    found: list[Section] = []
    ends: dict[int, int] = {}
    for position, heading in reversed(list(enumerate(document.headings, 1))):
        end = min((start for level, start in ends.items() if level <= heading.level), default=len(document.text))
        while end > heading.end and document.text[end - 1].isspace():
            end -= 1
        start = ends[heading.level] = heading.start
        page = _page_at(start, document)
        found.append(
            Section(position=position, level=heading.level, title=heading.title, page=page, start=start, end=end)
        )
    return found[::-1]


def _named(name: str, known: Sequence[Section], document: Document) -> Section:
    """A section is named by its heading, its number, a path such as "Fares > Cars", or its position, as in "#12"."""
    whose = repr(document.title or document.source)
    if not known:
        raise NotFoundError(f"{whose} has no headings. Ask for a page, or for all of its text.")
    found: Sequence[Section] = []
    for depth, part in enumerate(_PATH.split(name) if name not in (each.title for each in known) else [name]):
        inside = [each for each in known if not depth or any(it.start < each.start < it.end for it in found)]
        fits = [_fit(part.strip(), each) for each in inside]
        found = [each for each, fit in zip(inside, fits, strict=True) if fit == max(fits) > 0]
    if not found:
        cure = did_you_mean(name, (each.title for each in known)) or " Its outline lists them."
        raise NotFoundError(f"{whose} has no section {name!r}.{cure}")
    if found[-1].start >= found[0].end:  # Else the first holds the others.
        paths = (f"\n  #{it.position} {' > '.join(each.title for each in _around(it.start, known))}" for it in found)
        listed = "".join(list(paths)[:_MOST_SHOWN]) + "\n  …" * (len(found) > _MOST_SHOWN)
        raise UsageError(
            f"{len(found)} sections of {whose} are called {name!r}. Name one by its # and position.{listed}",
            code="ambiguous",
        )
    return found[0]


def _fit(name: str, section: Section) -> int:
    """How strictly a name fits a heading, or 0."""
    words, own = spelling(name), spelling(section.title)
    asked, numbered = _NUMBERED.fullmatch(name), _NUMBERED.fullmatch(section.title)
    if re.fullmatch(r"#\d+", name):
        return name == f"#{section.position}"
    if section.title.replace("`", "").casefold() == name.replace("`", "").casefold():
        return 4
    if words and words in (own, numbered and spelling(numbered[2])):
        return 3
    if asked and not asked[2]:
        return 2 * bool(numbered and numbered[1].lower() == asked[1].lower())
    return bool(words) and f" {' '.join(words)} " in f" {' '.join(own)} "


def _page_range(page: int, document: Document) -> tuple[int, int]:
    whose, last = repr(document.title or document.source), max((each.page for each in document.pages), default=0)
    if not last:
        raise NotFoundError(f"{whose} has no pages. Ask for a section, or for all of its text.")
    if not (parts := [each for each in document.pages if each.page == page]):
        why = "has no text" if 1 <= page < last else f"is not there: its text ends on page {last}"
        raise NotFoundError(f"Page {page} of {whose} {why}.")
    return parts[0].start, parts[-1].end


def _page_at(offset: int, document: Document) -> int | None:
    return next((each.page for each in document.pages if offset < each.end), None)


def _around(offset: int, known: Sequence[Section]) -> list[Section]:
    return [each for each in known if each.start <= offset < each.end]
