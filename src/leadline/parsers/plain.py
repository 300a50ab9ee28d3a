"""Plain text, whose structure has to be inferred from its layout.

A line is a heading if it is underlined, centred, marked with `#`, listed under "Contents" or "目录", or numbered like
`2.1`, `Chapter 3` or `第一章`. In a file with no such marks, a short line before a paragraph is one too.
"""

import re
from collections.abc import Iterator
from unicodedata import normalize

from leadline.parsers import scraped
from leadline.parsers.contents import mark_contents
from leadline.parsers.draft import Draft, File, Part
from leadline.parsers.grids import plain_grid
from leadline.parsers.headings import could_be_heading, infer_headings, is_title_case, numbering
from leadline.parsers.lists import nest
from leadline.parsers.tables import table
from leadline.parsers.titles import choose_title
from leadline.parsers.wrapping import ends_sentence, is_item, unwrap, width

_RULE = re.compile(r"\s*([-=~^*#_+─━═])\1{2,}\s*")
_FENCED_HEADING = re.compile(r"(#{1,6}) +(\S.*)|(={1,6}) *([^=]+?) *\3")
_BOX = re.compile(r"^ *([*#])\1{19,} *\n(?P<inside>(?: *\1(?!\1{19}).*\1 *\n)+) *\1{20,} *$", re.MULTILINE)
_OPENING = 5000
_GRID_LINE = re.compile(r"[\s|+:=-]*")


def read(file: File) -> Iterator[Draft]:
    parts = layout(text := file.text())
    # A short first line may be a greeting or a date, so only one that is set as a title beats the file's name.
    marked = parts and _is_marked(text, parts[0])
    yield Draft(parts, choose_title(parts) if marked else _displayed_title(_runs(text[:_OPENING])))


def read_code(file: File) -> Iterator[Draft]:
    """Source code and logs, in which every line stays as it is."""
    yield Draft([Part(file.text(), "code")], file.name.name)


def layout(text: str) -> list[Part]:
    """The paragraphs, headings, tables and boilerplate of a text."""
    runs = _runs(_BOX.sub(_unboxed, normalize("NFC", text)))
    if scraped.is_scraped(runs):
        return scraped.layout(runs)
    underlines: list[str] = []
    parts: list[Part] = []
    centred: set[int] = set()
    measure = _measure(runs)
    for _, lines in runs:
        if _is_centred(lines, measure):
            # Of several lines, a title's first is the title, and a later heading's first repeats it.
            centred.add(len(parts) + len(lines) - 1 if parts else 0)
            parts += (Part(line, glue="\n" if n else "\n\n") for n, line in enumerate(lines))
        else:
            parts += _run(lines, underlines)
    nest(((part, _margin(part.text)) for part in parts), step=2, leap=12)
    mark_contents(parts)
    infer_headings(parts, centred, bare=not any(part.level for part in parts))
    return parts


def _unboxed(box: re.Match[str]) -> str:
    return "\n".join(line.strip()[1:-1] for line in box["inside"].splitlines())


def _measure(runs: scraped.Runs) -> int:
    """The column at which a text is wrapped."""
    return max((width(line.expandtabs()) for _, lines in runs[:20] for line in lines[:-1]), default=0)


def _is_centred(lines: list[str], measure: int) -> bool:
    """Whether a few lines stand in the middle, give or take what typists do, and open with a title."""
    if len(lines) > 4 or not could_be_heading(first := lines[0].strip()) or not is_title_case(first):
        return False
    edges = [(len(line) - len(line.lstrip()), width(line)) for line in map(str.expandtabs, lines)]
    centred = all(
        left > 2 and abs(left - (measure - right)) <= max(left, 12 * first.isupper()) for left, right in edges
    )
    return centred and not is_item(first)


def _displayed_title(runs: scraped.Runs) -> str | None:
    """The opening lines if they are centred, such as a name over its version, or one line in capitals."""
    lines = runs[0][1] if runs else []
    if lines and _is_centred(lines, _measure(runs)):
        return ", ".join(line.strip() for line in lines if could_be_heading(line.strip()))
    line = lines[0].strip() if len(lines) == 1 else ""
    return choose_title([Part(line, level=1)]) if line.isupper() and " " in line and could_be_heading(line) else None


def _margin(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip())].expandtabs(4))


def _is_marked(text: str, first: Part) -> bool:
    return bool(first.level) and any(
        _RULE.fullmatch(line) or _FENCED_HEADING.fullmatch(line) for line in text.lstrip().split("\n", 2)[:2]
    )


def _runs(text: str) -> list[tuple[int, list[str]]]:
    """Each run of filled lines, with the number of blank lines before it."""
    runs: list[tuple[int, list[str]]] = []
    blanks = 0
    for line in map(str.rstrip, text.splitlines()):
        if not line:
            blanks += 1
            continue
        if blanks or not runs:
            runs.append((blanks, []))
        runs[-1][1].append(line)
        blanks = 0
    return runs


def _run(lines: list[str], underlines: list[str]) -> list[Part]:
    if rows := _rows(lines):
        return table(plain_grid(rows))
    parts: list[Part] = []
    pending: list[str] = []

    def flush() -> None:
        parts.extend(Part(line, glue="\n") for line in unwrap(pending))
        pending.clear()

    for n, line in enumerate(lines):
        if _RULE.fullmatch(line):
            title = pending[-1].strip() if pending else ""
            if could_be_heading(title) and (len(pending) == 1 or abs(width(title) - len(line)) <= 2):
                style = line.strip()[0] * (2 if n > 1 and lines[n - 2] == line else 1)
                underlines += [] if style in underlines else [style]
                pending.pop()
                flush()
                parts.append(Part(title, level=underlines.index(style) + 1, glue="\n"))
            flush()
        elif (fenced := _FENCED_HEADING.fullmatch(line[:200])) and _is_heading(fenced, lines, n):
            flush()
            parts.append(Part(fenced[2] or fenced[4], level=len(fenced[1] or fenced[3]), glue="\n"))
        elif _is_numbered_heading(line, pending) and not _RULE.fullmatch("".join(lines[n + 1 : n + 2])):
            flush()
            parts.append(Part(line, glue="\n"))
        else:
            pending.append(line)
    flush()
    if parts:
        parts[0].glue = "\n\n"
    return parts


def _is_heading(fenced: re.Match[str], lines: list[str], n: int) -> bool:
    """Several lines in a row that open with one `#` are a comment."""
    comment = sum(line.startswith("# ") for line in lines[max(0, n - 1) : n + 2]) > 1
    return not comment and could_be_heading(fenced[2] or fenced[4])


def _is_numbered_heading(line: str, before: list[str]) -> bool:
    """Such a line is kept apart from its neighbours, lest it be taken for a wrapped one."""
    return (
        width(line) < 38
        and (not before or ends_sentence(before[-1]))
        and bool(numbering(line))
        and could_be_heading(line)
    )


def _rows(lines: list[str]) -> list[list[str]]:
    """The cells of a table that is drawn with bars, or set out with tabs."""
    if len(lines) < 3:
        return []
    for separator in "|\t":
        if separator in lines[1] or separator in lines[0]:
            filled = [line.strip() for line in lines if not _GRID_LINE.fullmatch(line)]
            rows = [line.strip("|").split(separator) for line in filled]
            if len(rows) > 1 and len(rows[0]) > 1 and all(len(row) == len(rows[0]) for row in rows):
                return rows
    return []
