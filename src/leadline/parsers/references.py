"""Reference lists, which name a subject often and say nothing about it.

A list of citations is marked as the kind `references` if it stands under a heading that announces it, in English or
Chinese. Tables of contents, menus and cookie notices are marked as `debris`. Both can be found by keyword, but they are
not embedded, and a report never quotes them.
"""

import re
from itertools import groupby

from leadline.parsers.draft import Part
from leadline.parsers.headings import unnumbered

_LIST = re.compile(
    r"(notes and )?references( and notes| cited)?|(select(ed)? )?bibliography|(works|literature) cited"
    r"|further reading|(主要)?[参參]\s*考\s*(文\s*[献獻]|[资資]\s*料|[书書]目|[来來]源)|延伸[阅閱][读讀]",
    re.IGNORECASE,
)
# These also head a person's own notes, so their lines must be citations beyond doubt.
_MAYBE_LIST = re.compile(r"(foot|end)?notes|sources|citations|[注註脚][释釋注]", re.IGNORECASE)
_LINKS = re.compile(
    r"external links|see also|related (articles|pages|links)|外部[链連][接結]|[参參][见見]", re.IGNORECASE
)
_DATED = re.compile(r"\b(1[6-9]|20)\d\d[a-z]?\b|(19|20)\d\d年|https?://|www\.")
_ENTRY = re.compile(r"^\W*[A-Z][\w'-]+, [A-Z].{0,120}\(\d{4}[a-z]?\)|^(\d+\. |- )?[\^↑]|\bISBN")
_CITED = re.compile(
    r"\b(ISSN|doi|DOI|arXiv|et al|Retrieved|Accessed|Proceedings|Journal|Press|[Vv]ol\.|pp?\.\s?\d)"
    rf"|\[[JMCDN]\]|出版社|{_ENTRY.pattern}"
)
_MARKED = re.compile(r"(\d+\. |- )?[\^↑]\s|\[\d{1,3}\]")
_STRAY_CHARACTERS = 700
"""How much text without a date or a citation ends a list, where the next heading was not recognised."""


def mark_references(parts: list[Part]) -> None:
    """Mark the citations under a heading that announces them, and runs of them that have no heading."""
    for n, part in enumerate(parts):
        if len(part.text) > 40 or part.kind != "prose":
            continue
        name = unnumbered(part.text).strip(" .:：[]【】")
        if _LIST.fullmatch(name):
            _mark(_section(parts, n), sure=True)
        elif _MAYBE_LIST.fullmatch(name):
            _mark(_section(parts, n), sure=False)
        elif part.level and _LINKS.fullmatch(name):
            for link in _section(parts, n):
                if len(link.text) > 200:
                    break
                link.kind = "references"

    for marked, group in groupby(parts, lambda part: part.kind == "prose" and bool(_MARKED.match(part.text))):
        if marked and len(run := list(group)) >= 3 and sum(bool(_CITED.search(p.text)) for p in run) * 2 >= len(run):
            for part in run:
                part.kind = "references"
    _even_out(parts)


def _even_out(parts: list[Part]) -> None:
    """Make one kind of links and menus that take turns. A chunk never crosses a block, so each would be a chunk."""
    for apparatus, group in groupby(parts, lambda part: part.kind in ("references", "debris") and not part.level):
        if apparatus and len(run := list(group)) > 1:
            kinds = [kind for kind, _ in groupby(part.kind for part in run)]
            if len(kinds) > 2:
                cited = sum(len(part.text) * (1 if part.kind == "references" else -1) for part in run) > 0
                for part in run:
                    part.kind = "references" if cited else "debris"


def _section(parts: list[Part], n: int) -> list[Part]:
    section = []
    for part in map(parts.__getitem__, range(n + 1, len(parts))):
        if part.text == parts[n].text or 0 < part.level <= (parts[n].level or part.level):
            break
        if not part.level and part.kind in ("prose", "references"):
            section.append(part)
    return section


def _mark(section: list[Part], sure: bool) -> None:
    end = cited = stray = 0
    for n, part in enumerate(section):
        if _CITED.search(part.text) or (sure and _DATED.search(part.text) and len(part.text) < _STRAY_CHARACTERS):
            end, cited, stray = n + 1, cited + 1, 0
        elif (stray := stray + len(part.text)) > _STRAY_CHARACTERS:
            # A note may quote its source at length; the list goes on if more entries follow.
            if not any(_ENTRY.search(later.text) for later in section[n + 1 : n + 10]):
                break
            stray = 0
    if cited * 3 >= end if sure else cited * 2 >= len(section):
        for part in section[:end]:
            part.kind = "references"
