"""The tables to put a question to: those that a search found, and those with a cell that says just what is asked."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from leadline.core.records import Hit
from leadline.core.sources import path_words
from leadline.core.text.editions import Edition, version, years
from leadline.core.text.periods import undated
from leadline.core.text.words import fold, spelling
from leadline.index.outside.words import root
from leadline.retrieval.corpus import Corpus
from leadline.retrieval.selecting.labels import Labelled
from leadline.retrieval.selecting.synonyms import rewordings
from leadline.retrieval.tables.grid import Grid, tables_in
from leadline.retrieval.tables.labels import TOTAL, label, terms
from leadline.retrieval.tables.operands import Context
from leadline.retrieval.tables.prose import grids_in
from leadline.retrieval.tables.request import Request, read_request
from leadline.retrieval.tables.selection import TAKEN_AS_READ, subject

_MOST_UNFOUND = 12
_LABEL_CHARS = 120
_LONG_PAGES = 10
_NUMBERED = re.compile(r"([a-z]+) (\d+\.\d+)\b")

_Tables = Sequence[tuple[list[Hit], str]]


def of_the_edition_asked(request: Request, hits: Sequence[Hit], corpus: Corpus) -> Sequence[Hit]:
    """Without the hits from other editions than the latest or the version that is asked for, even if that is absent."""
    files = [Labelled(hit, corpus) for hit in hits]
    names = {word for file in files if file.stated.versions for word in spelling(file.path[0])}
    bare = (version(number) for word, number in _NUMBERED.findall(fold(request.question)) if word in names)
    versions = Edition.named_in(request.question).versions.union(bare)

    def is_of_another(file: Labelled) -> bool:
        editions = (each.edition for each in files if file.is_edition_of(each))
        if not versions:
            return request.is_latest and any(each.order > file.edition.order for each in editions)
        if file.edition.is_of(versions):
            return False
        is_silent = file.edition.versions and versions.isdisjoint(spelling(file.hit.text))
        return bool(is_silent) or any(each.is_of(versions) for each in editions)

    return [each.hit for each in files if not is_of_another(each)]


def grids(request: Request, hits: Sequence[Hit], corpus: Corpus) -> Iterator[tuple[Grid, Context]]:
    """The whole of each table that a hit is part of or introduces, in the order of the hits, with its context."""
    tables: dict[tuple[str, str, str], _Tables] = {}
    seen = set[str]()
    for hit in hits:
        if hit.kind == "prose" and request.kinds and len(request.periods) > 1:
            yield from ((grid, _context(request, grid, (), corpus)) for grid in grids_in(hit) if grid.rows)
        if not (hit.table or hit.text.endswith((":", "："))) or hit.start is None:
            continue
        if (document := (hit.collection, hit.source, hit.document_id)) not in tables:
            tables[document] = list(tables_in(corpus.chunks(*document) or [hit]))
        for chunks, caption in tables[document]:
            start, end = chunks[0].start or 0, chunks[-1].end or 0
            if start - len("\n\n") <= hit.start + len(hit.text) and hit.start < end and chunks[0].id not in seen:
                seen.add(chunks[0].id)
                if (grid := Grid(chunks, caption)).rows:
                    yield grid, _context(request, grid, tables[document], corpus)


def unfound_grids(request: Request, hit: Hit, found: Sequence[Grid], corpus: Corpus) -> Iterator[tuple[Grid, Context]]:
    """The other tables of a hit's document that have a cell with half of the question's words, and no others.

    A ranker likes a page of prose on goodwill better than the one line of a balance sheet that gives its amount.
    """
    passages = [] if hit.start is None else corpus.chunks(hit.collection, hit.source, hit.document_id)
    everywhere = " ".join(name for name in request.names if _runs_through(name, passages))
    unasked = request.filler | subject(request, hit) | {TOTAL, *terms(everywhere)}
    wordings = [_saying(each, unasked) for each in (request, *map(read_request, rewordings(request.question)))]
    seen, tables = {grid.chunks[0].id for grid in found}, list(tables_in(passages))
    naming = (
        Grid(chunks, caption)
        for chunks, caption in tables
        if chunks[0].id not in seen and any(says_it(text) for text in _cells(chunks) for says_it in wordings)
    )
    for grid in islice(naming, _MOST_UNFOUND):
        if grid.rows:
            yield grid, _context(request, grid, tables, corpus, everywhere)


def _saying(request: Request, unasked: frozenset[str]) -> Callable[[str], bool]:
    asked, said = set(terms(request.words)) - unasked, {*terms(request.text), *TAKEN_AS_READ}
    roots = re.compile("|".join(re.escape(root(term)) for term in asked) or "(?!)")

    def says_it(text: str) -> bool:
        if len(text) > _LABEL_CHARS or not roots.search(fold(text).replace("-", "")):  # Stemming all would be slow.
            return False
        needed = label(text).needed
        return needed <= said and 2 * len(needed & asked) >= len(asked)

    return says_it


def _runs_through(name: str, passages: Sequence[Hit]) -> bool:
    """Whether it heads most pages of a long document, which is then its own, whatever the file is called."""
    pages = {each.page for each in passages}
    headed = {each.page for each in passages if name in each.headings}
    return len(pages) >= _LONG_PAGES and 2 * len(headed) > len(pages)


def _cells(chunks: Sequence[Hit]) -> Iterator[str]:
    for chunk in chunks:
        origin, rows = chunk.start or 0, chunk.table.rows if chunk.table else ()
        yield from (chunk.text[cell.start - origin : cell.end - origin] for row in rows for cell in row)


def _context(request: Request, grid: Grid, tables: _Tables, corpus: Corpus, name: str = "") -> Context:
    """`tables` are all of the document's, and `name` is what the question calls that."""
    hit, asked = grid.chunks[0], set(terms(request.text))
    own = " ".join((name, path_words(hit.source)[0], hit.title, *hit.headings, grid.caption))
    opening = corpus.opening(hit, tables[0][0][0].start if tables else None)
    titles = (label(title).needed for title in {each for chunks, _ in tables for each in chunks[0].headings[-1:]})
    named = frozenset[str]().union(*(title for title in titles if 2 * len(title & asked) >= len(title)))
    # The opening of one year's report may speak of the year before, which does not date its tables.
    return Context(f"{undated(opening) if years(own) else opening} {own}", named.difference(terms(own)))
