"""A document as a reader sees it: sections of paragraphs, lists and code, whatever chunks they were cut into."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from pathlib import PurePath

from leadline.core.records import Hit
from leadline.core.text.names import name_key
from leadline.core.text.outline import Paragraph, paragraphs
from leadline.retrieval.answering.quotations import Quotation, quotations_in
from leadline.retrieval.corpus import Corpus

DocumentKey = tuple[str, str, str]


@dataclass(eq=False)
class Block:
    """A paragraph, a list's item, a table's row, or `code`, which has a quotation for each of its chunks."""

    quotations: list[Quotation] = field(default_factory=list)
    marker: str = ""
    parent: "Block | None" = None
    code: str = ""

    @property
    def hit(self) -> Hit:
        return self.quotations[0].hit

    @property
    def text(self) -> str:
        return self.code or " ".join(each.text for each in self.quotations)

    @property
    def words(self) -> int:
        return sum(each.words for each in self.quotations)

    def is_under(self, other: "Block") -> bool:
        parent = self.parent
        while parent and parent is not other:
            parent = parent.parent
        return parent is other


def document_of(hit: Hit) -> DocumentKey:
    return hit.collection, hit.source, hit.document_id


def one_of_each(hits: Iterable[Hit]) -> list[Hit]:
    """The first hit of each document."""
    firsts: dict[DocumentKey, Hit] = {}
    for hit in hits:
        firsts.setdefault(document_of(hit), hit)
    return list(firsts.values())


def names_of(hits: Iterable[Hit]) -> dict[DocumentKey, str]:
    """What to call each document: its title, and its file's name too if the title does not tell it from the others."""
    documents = one_of_each(hits)
    titles = [hit.title for hit in documents]
    names = {}
    for hit in documents:
        file = _file_name(hit, documents)
        names[document_of(hit)] = (
            f"{hit.title} ({file})" if hit.title and titles.count(hit.title) > 1 else hit.title or file
        )
    return names


def _file_name(hit: Hit, others: Sequence[Hit]) -> str:
    """With a record's id, and with the folder only if it has a namesake: a report must not give away whole paths."""
    path = PurePath(hit.source)
    has_namesake = any(each.source != hit.source and PurePath(each.source).name == path.name for each in others)
    name = "/".join(path.parts[-2:]) if has_namesake else path.name
    return f"{name} {hit.document_id.removeprefix(hit.source)}".strip()


def headings_of(hit: Hit) -> tuple[str, ...]:
    return tuple(heading for heading in hit.headings if heading != hit.title)


def chunks(corpus: Corpus, hit: Hit) -> list[Hit]:
    """All of a hit's document but its boilerplate. For a hit from outside the library, that is the hit itself."""
    return [each for each in corpus.chunks(*document_of(hit)) if each.kind not in ("references", "debris")] or [hit]


def sections(hits: Iterable[Hit], depth: int | None = None) -> list[list[Hit]]:
    """A document's chunks by section. With a `depth`, deeper sections are part of those above them."""
    return [list(run) for _, run in groupby(hits, key=lambda hit: headings_of(hit)[:depth])]


def section_around(corpus: Corpus, hit: Hit) -> list[Hit]:
    holding = (each for each in sections(chunks(corpus, hit)) if any(one.id == hit.id for one in each))
    return next(holding, [hit])


def blocks(corpus: Corpus, hits: Sequence[Hit]) -> list[Block]:
    """The blocks of chunks that follow one another in one document."""
    text = (hits and corpus.text(hits[0])) or ""
    found: list[Block] = []
    for (kind, _), group in groupby(hits, key=lambda hit: (hit.kind, hit.headings)):
        run = list(group)
        # A document may be from outside the library, or have been edited since it was found.
        in_place = all(text[hit.start : hit.end] == hit.text for hit in run)
        if kind == "code":
            whole = all(not text[one.end : other.start].strip() for one, other in pairwise(run))
            code = text[run[0].start : run[-1].end] if in_place and whole else "\n".join(hit.text for hit in run)
            quoted = [Quotation(hit, 0, len(hit.text), hit.text, "fragment") for hit in run]
            found.append(
                Block(quoted, parent=found[-1] if found and found[-1].hit.kind == "prose" else None, code=code)
            )
        elif kind == "prose" and in_place:
            found += _prose(text, run)
        else:
            found += [Block([each]) for hit in run for each in corpus.quotations(hit)]
    return found


def with_items(parent: Block, found: Iterable[Block]) -> list[Block]:
    """A block, and all that stands under it."""
    return [each for each in found if each is parent or each.is_under(parent)]


def branch(corpus: Corpus, hit: Hit, name: str) -> list[Block]:
    """In an outline, the item that is just this name, with all under it. It serves for a section."""
    if not any(name_key(each) == name_key(name) for q in corpus.quotations(hit) for each in q.outline):
        return []
    found = blocks(corpus, section_around(corpus, hit))
    named = (with_items(each, found) for each in found if each.marker and name_key(each.text) == name_key(name))
    return max(named, key=len, default=[])


def _prose(text: str, hits: Sequence[Hit]) -> Iterator[Block]:
    margin = text.rfind("\n", 0, hits[0].start) + 1
    found = list(paragraphs(text, margin, hits[-1].end))
    made: dict[Paragraph | None, Block] = {}
    for quotation in (each for hit in hits for each in quotations_in(text, hit, margin)):
        end = (quotation.hit.start or 0) + quotation.end
        paragraph = found[max(bisect_left(found, end, key=lambda each: each.start) - 1, 0)]
        if paragraph not in made:
            made[paragraph] = Block(marker=paragraph.marker.strip(), parent=made.get(paragraph.parent))
        made[paragraph].quotations.append(quotation)
    return iter(made.values())
