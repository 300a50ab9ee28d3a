"""The parts of a document that a question points at: a page, a numbered table or section, or a heading."""

import re
from collections.abc import Iterator, Sequence

from leadline.core.records import Hit
from leadline.core.text.numerals import CARDINALS, ORDINALS
from leadline.core.text.periods import undated
from leadline.core.text.words import content_terms, fold
from leadline.retrieval.answering.cues import shows
from leadline.retrieval.corpus import Corpus
from leadline.retrieval.selecting.synonyms import synonyms
from leadline.retrieval.tables.grid import tables_in

_NUMBERS = CARDINALS | ORDINALS | {"cover": 1, "title": 1, "front": 1, "last": -1, "final": -1, "封面": 1, "首页": 1}
_WORD = "|".join(_NUMBERS)
_PAGE = re.compile(
    rf"\b(?:page|slide|p\.) ?(\d+|{_WORD})\b|第(\d+)页|(封面|首页)"
    rf"|\bthe (\d+(?=st|nd|rd|th)|{_WORD})\w* (?:cover )?(?:page|slide)\b"
)
_NUMBERED = re.compile(
    r"\b(table|figure|section|chapter|appendix|annex|article|clause|item|note|exhibit|part|schedule) "
    r"(\d+[a-z]?(?:\.\d+)*|[ivx]+|[b-z]|a(?! \w))\b(?!\.\d)|([表图]) ?(\d+)"
)
_SECTION = re.compile(r"""["“](.+?)["”]|\b[Tt]he ((?:[A-Z]\S* )+)(?:[Ss]ection|[Cc]hapter)""")
_AFTER_TITLE = re.compile(r"\b(?:as of|as at|at|for the|years? ended|in millions|in thousands)\b.*", re.IGNORECASE)
_IN_THE = re.compile(
    r"(?i)\b(?:in|within|from|on|of|per|using|and) the ((?:[^\W\d]+ ){1,4}?[^\W\d]+)(?=[,.:;?)]| and |$)"
)
_FRONT_PASSAGES = 4
"""A document's first passages say who made it, and when."""

Place = Sequence[Hit]


def pages(question: str, last: int) -> set[int]:
    """The pages that a question names, in a document whose last is `last`."""
    words = (found[found.lastindex or 0] for found in _PAGE.finditer(fold(question)))
    return {last if (page := _NUMBERS.get(word) or int(word)) == -1 else page for word in words}


def places(question: str, hit: Hit, corpus: Corpus) -> Iterator[Place]:
    """Those in a hit's document, each as its passages. A page or a number is more exact than a title's words."""
    folded = fold(question)
    of_itself = shows("of_the_document", question)
    if not (
        of_itself
        or _PAGE.search(folded)
        or _NUMBERED.search(folded)
        or _SECTION.search(question)
        or _table_names(question)
    ):
        return
    passages = [each for each in corpus.chunks(hit.collection, hit.source, hit.document_id) if each.kind != "debris"]
    exact = [*_on_pages(question, passages), *_numbered(question, passages)]
    front = [passages[:_FRONT_PASSAGES]] if of_itself and hit.page and passages else []
    yield from exact or (*front, *_sections(question, passages), *_tables(question, passages))


def _on_pages(question: str, passages: Sequence[Hit]) -> Iterator[Place]:
    for page in sorted(pages(question, max((each.page or 0 for each in passages), default=0))):
        if found := [each for each in passages if each.page == page]:
            yield found


def _numbered(question: str, passages: Sequence[Hit]) -> Iterator[Place]:
    """A section is known by its heading, which may have the number alone, and a table or a figure by its caption."""
    for found in _NUMBERED.finditer(fold(question)):
        word, number = map(re.escape, filter(None, found.groups()))
        label = rf"\W*{word} ?{number}\b(?!\.\d)"
        bare = rf"|{number}\.? " * (word in ("section", "chapter", "clause", "article"))
        heading, caption = re.compile(label + bare), re.compile(rf"(?m)^{label}(?:[:.]|$)")
        if place := [
            each
            for each in passages
            if any(heading.match(fold(line)) for line in (*each.headings, *each.context.split("\n")[:1]))
            or caption.search(fold(each.text))
        ]:
            yield place


def _sections(question: str, passages: Sequence[Hit]) -> Iterator[Place]:
    for found in _SECTION.finditer(question):
        name = content_terms(found[found.lastindex or 0])
        if place := [each for each in passages if name and any(_title_terms(line) == name for line in each.headings)]:
            yield place


def _tables(question: str, passages: Sequence[Hit]) -> Iterator[Place]:
    """For each name in the question, the fullest table whose title ends in it.

    A title ends in what the table is: a "Consolidated Balance Sheet" is one, and "Key Balance Sheet Data" is not.
    """
    names = _table_names(question)
    titled = [(table, list(map(_title_terms, _titles(table[0])))) for table, _ in tables_in(passages) if names]
    for terms in names:
        if ending := [table for table, titles in titled if any(sorted(it[-len(terms) :]) == terms for it in titles)]:
            yield max(ending, key=lambda table: sum(len(each.table.rows) for each in table if each.table))


def _table_names(question: str) -> list[list[str]]:
    """Each as its terms, sorted."""
    names = (sorted(content_terms(name)) for name in (*_IN_THE.findall(question), *synonyms(question)))
    return [terms for terms in names if len(terms) > 1]


def _titles(chunk: Hit) -> list[str]:
    """Where a table's title may stand: in a heading, its caption or the corner of its header."""
    return [*chunk.headings[-2:], *(line.partition("|")[0] for line in chunk.context.split("\n"))]


def _title_terms(title: str) -> list[str]:
    words = _AFTER_TITLE.sub("", undated(re.sub(r"\(.*?\)|（.*?）", "", title)))
    return [term for term in content_terms(words) if not term[0].isdigit()]
