"""A document as chunks that fit the embedder, each within one section, one block and one page.

A chunk is an exact slice of its document's text, and is embedded with the title and headings above it. Chunks are even
in size and do not overlap. Prose is cut between paragraphs or else between sentences, and code at blank lines. A
table's rows stay whole. A table's header, and the sentence that introduces a list or code, are searched with each chunk
as its `context`.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from leadline.core.records import Block, Chunk, Document, Heading
from leadline.core.tables import clip
from leadline.core.text.outline import Paragraph, lead_in, paragraphs
from leadline.ingest.cutting import CHARS_PER_TOKEN, CODE, PROSE, Cutter, Piece, lines, parts, sentences, trim
from leadline.models.base import Embedder

VERSION = 3
"""Raise it whenever the same document would get other chunks or other embedded text."""

MAX_TOKENS = 256
"""Tokens in a chunk, whatever the embedder reads. A longer one is no passage to cite, and overflows the ranker."""

LABEL_SHARE = 4
"""The title with the headings, and a table's header or code's lead-in, may each take one part in this many."""

NEAR_HEADINGS = 2
"""How many headings above a chunk are embedded with it. Those further up would crowd out the nearest."""

PARENTS_SHARE = 8
"""The same for what stands above a place in a list. All of it is set aside, as it depends on where cuts fall."""

NOT_EMBEDDED = ("references", "debris")
"""These are never evidence, and can be a third of a web page. Their words still find them."""

MAX_ROW_CHARS = 10_000
"""Characters of a table's row that stay whole in one chunk. A longer row is a page laid out as a table."""

_SENTENCE_REACH = 1000
_CAPTION_CHARS = 200
_WORTH_INDEXING = re.compile(r"[^\s\-=_*#|`~:.>+]")
_NUMBERED_TABLE = re.compile(r"\W{0,2}(?:Table|TABLE|表) ?[\dIVX]+[\d.-]*(?:[:：.]| +[^a-z ]|$)")
_POINTS_ON = re.compile(r"[^.。]$|\b(?:table|following|below)\b|下表|如下")
_TABLE_RULE = re.compile(r"[-|: ]+")


class Embeddable(NamedTuple):
    """A chunk, and the text that is embedded for it: its title, headings and context, then its own; or none."""

    chunk: Chunk
    text: str


class _Stretch(NamedTuple):
    """Text that no heading, block or page boundary divides."""

    start: int
    end: int
    page: int | None
    headings: tuple[str, ...]
    block: Block
    bare_headings: tuple[str, ...]
    """Nearby headings with no text of their own, such as a slide's that has only a title."""


def split(document: Document, embedder: Embedder) -> list[Embeddable]:
    """A document's chunks, in reading order. A heading is in its chunks' `headings`, and not in their text."""
    window = min(embedder.max_tokens, MAX_TOKENS)
    count = embedder.count_tokens

    @cache
    def line(label: str, share: int = LABEL_SHARE) -> str:
        """A label as a line to embed, cut to its share of the window."""
        room = window // share
        label = label[: room * CHARS_PER_TOKEN]
        if label and count(label) > room:
            label = label[: bisect_left(range(len(label)), True, key=lambda end: count(label[: end + 1]) > room)]
        return label and f"{label}\n"

    passages = []
    # A document that is all headings is an outline, and they are its text.
    stretches = _stretches(document) or _stretches(document.replace(headings=()))
    for before, stretch, after in zip([None, *stretches], stretches, [*stretches[1:], None], strict=False):
        path = line(" > ".join(dict.fromkeys(filter(None, (document.title, *stretch.headings[-NEAR_HEADINGS:])))))
        block = stretch.block
        caption = _caption(document.text, before, stretch, after)
        path += line(caption, PARENTS_SHARE if block.header else LABEL_SHARE)
        header, listed = line(block.header), _listed(document.text, stretch)
        budget = window - count(path + header) - (window // PARENTS_SHARE if listed else 0)
        for index, (start, end, _) in enumerate(_pieces(Cutter(document.text, count, budget), stretch)):
            text, parents = document.text[start:end], _parents(listed, start)
            context = (*(() if index else stretch.bare_headings), caption, block.header, parents)
            chunk = Chunk(
                text=text,
                start=start,
                end=end,
                page=stretch.page,
                headings=stretch.headings,
                kind=block.kind,
                context="\n".join(filter(None, context)),
                table=clip(block.table, start, end) if block.table else None,
            )
            labels = path + ("" if text.startswith(block.header) else header) + line(parents, PARENTS_SHARE)
            passages.append(Embeddable(chunk, "" if block.kind in NOT_EMBEDDED else labels + text))
    return passages


def _caption(text: str, before: _Stretch | None, stretch: _Stretch, after: _Stretch | None) -> str:
    """The words that introduce a block of code or a table. A table's may lie under it, or over a note of its unit."""

    def lines_of(other: _Stretch | None) -> list[str]:
        if not other or (other.block.kind, other.headings) != ("prose", stretch.headings):
            return []
        return [text[start:end] for start, end in parts(text, other.start, other.end, lines)]

    if stretch.block.kind == "code":
        return "".join(map(lead_in, lines_of(before)[-1:]))
    if stretch.block.kind != "table":
        return ""
    above, below = lines_of(before)[-2:], lines_of(after)[:1]
    if numbered := next(filter(_NUMBERED_TABLE.match, (*above[-1:], *below)), None):
        return numbered[:_CAPTION_CHARS]
    wanted = above if above and above[-1].startswith(("(", "（")) else above[-1:]
    return " ".join(filter(_POINTS_ON.search, map(lead_in, wanted)))


def _listed(text: str, stretch: _Stretch) -> list[Paragraph]:
    """A stretch's paragraphs that stand under another."""
    if stretch.block.kind != "prose":
        return []
    return [each for each in paragraphs(text, stretch.start, stretch.end) if each.parent]


def _parents(listed: list[Paragraph], offset: int) -> str:
    """What a place in a list stands under: the lead-in, and the items around it."""
    at = bisect_right(listed, offset, key=lambda each: each.end)
    if at == len(listed) or offset < listed[at].start - len(listed[at].marker):
        return ""
    return " > ".join(lead_in(" ".join(each.words.split())) for each in listed[at].above)


def _pieces(cutter: Cutter, stretch: _Stretch) -> list[Piece]:
    if (kind := stretch.block.kind) != "table":
        return cutter.cut(stretch.start, stretch.end, CODE if kind == "code" else PROSE)
    text, header = cutter.text, stretch.block.header.split("\n")
    rows = list(parts(text, stretch.start, stretch.end, lines))
    # The header and the rule under it say nothing without a row.
    for first, (start, end) in enumerate(rows[: len(header) + 2]):
        if text[start:end] not in header and not _TABLE_RULE.fullmatch(text, start, end):
            rows[: first + 1] = [(stretch.start, end)]
            break
    pieces = []
    for start, end in rows:
        pieces += cutter.cut(start, end, PROSE) if end - start > MAX_ROW_CHARS else [cutter.measure(start, end)]
    return cutter.pack(pieces)


def _stretches(document: Document) -> list[_Stretch]:
    page_starts = [_page_start(document.text, page.start) for page in document.pages]
    upcoming = sorted(document.headings, key=lambda heading: heading.start, reverse=True)
    stretches: list[_Stretch] = []
    path: list[Heading] = []
    unused: list[Heading] = []
    for start, end, block in _segments(document, page_starts):
        while upcoming and upcoming[-1].start <= start:
            heading = upcoming.pop()
            path = [*(above for above in path if above.level < heading.level), heading]
            unused.append(heading)
        if (path and start < path[-1].end) or not _WORTH_INDEXING.search(document.text, start, end):
            continue
        page = document.pages[max(0, bisect_right(page_starts, start) - 1)].page if page_starts else None
        titles = tuple(heading.title for heading in path)
        bare = tuple(heading.title for heading in unused if heading not in path)
        unused = []
        stretches.append(_Stretch(*trim(document.text, start, end), page, titles, block, bare))
    if stretches and unused:
        last = stretches[-1]
        stretches[-1] = last._replace(bare_headings=(*last.bare_headings, *(heading.title for heading in unused)))
    return stretches


def _page_start(text: str, start: int) -> int:
    """A sentence that runs over the end of a page stays whole, and counts as on the page where it begins."""
    left, right = max(0, start - _SENTENCE_REACH), min(len(text), start + _SENTENCE_REACH)
    left = text.rfind("\n", left, start) + 1 or left
    if not text[left:start].strip():
        return start
    line_end = text.find("\n", start, right)
    ends = [*sentences(text, left, line_end if line_end >= 0 else right)]
    ends.append(line_end if line_end >= 0 else right if right == len(text) else start)
    last_word = trim(text, left, start)[1]
    return max(start, next(end for end in ends if end >= last_word))


def _segments(document: Document, page_starts: list[int]) -> Iterator[tuple[int, int, Block]]:
    """The ranges between all boundaries, each with the innermost block that holds it."""
    size = len(document.text)
    marks: tuple[Heading | Block, ...] = (*document.headings, *document.blocks)
    edges = {0, size, *page_starts, *(at for m in marks for at in (m.start, m.end))}
    upcoming = sorted(document.blocks, key=lambda block: (-block.start, block.end))
    inside = [Block("prose", 0, size)]
    for start, end in pairwise(sorted(edge for edge in edges if edge <= size)):
        while upcoming and upcoming[-1].start <= start:
            inside.append(upcoming.pop())
        while inside[-1].end <= start:
            inside.pop()
        yield start, end, inside[-1]
