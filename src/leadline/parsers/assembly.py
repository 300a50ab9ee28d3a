"""Lays a draft out as a document: one text, and where its pages, headings and blocks lie."""

from leadline.core.records import Block, Document, Heading, Page
from leadline.parsers.characters import clean, one_line
from leadline.parsers.clauses import with_clauses
from leadline.parsers.contents import mark_contents
from leadline.parsers.draft import Draft, File, Part
from leadline.parsers.grids import lay_out
from leadline.parsers.references import mark_references
from leadline.parsers.titles import from_name


def assemble(draft: Draft, file: File) -> Document:
    """The document of a draft, with clean text, and with its contents, reference lists and clauses marked."""
    parts = [part for part in map(_tidy, draft.parts) if part.text]
    if len(parts) > 2:
        mark_contents(parts)
        mark_references(parts)
    parts = with_clauses(parts)

    pieces: list[str] = []
    pages: list[Page] = []
    headings: list[Heading] = []
    blocks: list[Block] = []
    end = 0
    for part in parts:
        glue = part.glue if pieces else ""
        glue += "  " * part.depth if "\n" in glue and not part.level else ""
        before, start = end, end + len(glue)
        if part.kind == "table":
            part.text, block = lay_out(part, start)
            blocks.append(block)
        end = start + len(part.text)
        pieces += glue, part.text
        if part.page is not None:
            goes_on = pages and pages[-1].page == part.page
            pages.append(Page(part.page, pages.pop().start if goes_on else start, end))
        if part.level:
            headings.append(Heading(part.level, part.text, start, end))
        elif part.kind not in ("prose", "table"):
            adjoins = blocks and (blocks[-1].kind, blocks[-1].end) == (part.kind, before)
            blocks.append(Block(part.kind, blocks.pop().start if adjoins else start, end))
    return Document(
        id=draft.id or file.source,
        source=file.source,
        title=one_line(clean(from_name(file) if draft.title is None else draft.title)).replace("`", ""),
        text="".join(pieces),
        pages=tuple(pages),
        headings=tuple(headings),
        blocks=tuple(blocks),
        metadata=draft.metadata,
    )


def _tidy(part: Part) -> Part:
    text = clean(part.text)
    if part.level:
        part.text = one_line(text)
    else:
        part.text = text.rstrip().lstrip("\n") if part.kind == "code" else text.strip()
    return part
