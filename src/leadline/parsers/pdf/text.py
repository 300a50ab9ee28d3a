"""The text of a PDF page as lines, in the order in which the page draws them."""

import re
from collections.abc import Iterator
from itertools import groupby
from statistics import median

from leadline.parsers.characters import clean, raised
from leadline.parsers.pdf.bidi import in_reading_order
from leadline.parsers.pdf.glyphs import RIGHT_TO_LEFT, Glyphs, is_bold, is_italic
from leadline.parsers.pdf.lines import CURRENCY, FIGURE, HYPHEN, SPACE, Gap, Line
from leadline.parsers.wrapping import BULLETS, is_item

_RUN = re.compile("[^\n\ufffe\x02]+[\ufffe\x02]?")
_WORD = re.compile(r"\S+")
_SECTION_NUMBER = re.compile(r"(\w+ )?(\d\d?[A-Z]?(\.\d\d?)*\.?|[A-Z](\.\d)*)")
_MARK = re.compile(r"(\(\w\w?\),? ?)+|\d\d?|[*†‡®™]+")
_CELL_GAP = 0.9
"""The gap, in ems, that parts two cells. Justified text seldom stretches a space so far."""
_BULLET = re.compile(f"[{BULLETS}]")


def page_lines(glyphs: Glyphs) -> list[Line]:
    """The lines of a page, measured as if its main text ran from left to right."""
    lines: list[Line] = []
    for line in _from_the_right(_pieces(glyphs)) if glyphs.mirrored else _pieces(glyphs):
        # Raised and lowered characters are given lines of their own.
        last = lines[-1] if lines and lines[-1].aside == line.aside else None
        if last and -0.3 < (gap := (line.left - last.right) / last.size) < _CELL_GAP and last.level_with(line):
            if line.text.isdigit() and line.size < last.size * 0.85 and line.bottom < last.bottom - 1:
                line.text = raised(line.text)
            last.take_in(line, " " if gap > 0.15 else "")
        elif line.text and not any(line.text in other.text and _overprints(line, other) for other in lines[-4:]):
            lines.append(line)
    return _with_bullets(_with_marks(lines))


def _pieces(glyphs: Glyphs) -> Iterator[Line]:
    for run in _RUN.finditer(glyphs.text):
        if not (words := list(_WORD.finditer(glyphs.text, *run.span()))):
            continue
        turn = glyphs.turn(words[0].start())
        # A stamp may follow the text with no break between them.
        mixed = len(words) > 1 and glyphs.turn(words[-1].start()) != turn
        for each, group in groupby(words, lambda word: glyphs.turn(word.start())) if mixed else [(turn, words)]:
            for line in _lines(glyphs, list(group), each):
                line.aside = each != glyphs.main_turn
                yield line


def _from_the_right(pieces: Iterator[Line]) -> Iterator[Line]:
    """Text that is read from the right is often drawn from the left, piece by piece."""
    level: list[Line] = []
    for piece in pieces:
        if level and not piece.level_with(level[-1]):
            yield from sorted(level, key=lambda line: line.left)
            level = []
        level.append(piece)
    yield from sorted(level, key=lambda line: line.left)


def _lines(glyphs: Glyphs, words: list[re.Match[str]], turn: int | None) -> list[Line]:
    start, end = words[0].start(), words[-1].end()
    if turn is None:
        # Slanted text has no columns, and the single letters of a curved stamp say nothing.
        text = clean(" ".join(word[0] for word in words))
        return [Line(text, *glyphs.box(start, 0), glyphs.size(start))] if len(text) > 1 else []
    if glyphs.mirrored or RIGHT_TO_LEFT.search(glyphs.text, start, end):
        return in_reading_order(glyphs, range(start, end), turn)
    return _split(glyphs, words, turn)


def _with_bullets(lines: list[Line]) -> list[Line]:
    """Put each bullet that is drawn apart from its item before that item."""
    placed = set()
    for bullet in (line for line in lines if len(line.text) == 1 and _BULLET.match(line.text)):
        beside = (line for line in lines if 0 < line.left - bullet.right < line.size * 5 and line.level_with(bullet))
        if (item := next(beside, None)) and len(item.text) > 3:
            item.text, item.left, item.gaps = f"{bullet.text} {item.text}", bullet.left, ()
            placed.add(id(bullet))
    return [line for line in lines if id(line) not in placed]


def _with_marks(lines: list[Line]) -> list[Line]:
    """Put each raised mark beside the text that it stands by. Browsers draw them after the rest of the page."""
    usual = median(line.size for line in lines) if lines else 0
    placed = set()
    for mark in (line for line in lines if line.size < usual * 0.85 and _MARK.fullmatch(line.text)):
        for host in lines:
            if not (host.top - mark.size < mark.top and host.top < mark.bottom < host.bottom - 1):
                continue
            if mark.size > host.size * 0.85 or mark.left > host.right + mark.size or mark.right < host.left - mark.size:
                continue
            words = host.text.split(" ")
            if mark.left < host.left:
                words.insert(0, raised(mark.text))
                host.left, host.gaps = mark.left, ()
            else:
                at = next((gap.words for gap in host.gaps if gap.left - 1 < mark.middle < gap.right + 1), len(words))
                words[min(at, len(words)) - 1] += raised(mark.text)
                host.right = max(host.right, mark.right)
            host.text = " ".join(words)
            placed.add(id(mark))
            break
    return [line for line in lines if id(line) not in placed]


def _split(glyphs: Glyphs, words: list[re.Match[str]], turn: int) -> list[Line]:
    """The words of one line, parted at wide gaps."""
    size = max(glyphs.size(words[len(words) // 2].start()), glyphs.size(words[-1].start()))
    lines: list[Line] = []
    spans: list[list[int]] = []
    line = None
    for word in words:
        text, start, last = word[0], word.start(), word.end() - 1
        left, top, right, bottom = glyphs.box(start, turn)
        if last > start:
            right = max(left, glyphs.box(last, turn)[2])
            text = _with_superscript(glyphs, word, turn) if text[-1].isdigit() else text
        gap = (left - line.right) / size if line else 0
        # Bold type is sometimes faked by printing the same words again.
        if line and gap < -0.6 and line.left - size <= left and right < line.right + size * 0.3 and text in line.text:
            continue
        if line and (-3 < gap < _CELL_GAP or (gap > 0 and len(lines) == 1 and _is_list_mark(line.text, text))):
            if gap > SPACE or (text == "$" and line.text[-1] in "%)"):
                line.gaps += (Gap(line.text.count(" ") + 1, line.right, left),)
            line.text += f" {text}"
            line.right = max(line.right, right)
            spans[-1][1] = last
        else:
            lines.append(line := Line(text, left, top, right, bottom, size))
            spans.append([start, last])
    for line, (start, last) in zip(lines, spans, strict=True):
        # The first character may be a bullet or a footnote's number, so the height is taken further in.
        middle = (start + last) // 2
        while glyphs.text[middle].isspace():
            middle += 1
        _, line.top, _, line.bottom = glyphs.box(middle, turn)
        line.top = min(line.top, line.bottom - size * 0.8)
        if line.text.isdigit():  # It may be a footnote's mark, which ends the cell before it.
            line.size = glyphs.size(start)
        font = glyphs.font(middle)
        if is_bold(font) or is_italic(font):
            fonts = font, glyphs.font(start), glyphs.font(last - (last > start and not glyphs.text[last].isalnum()))
            line.bold, line.italic = all(map(is_bold, fonts)), all(map(is_italic, fonts))
        if line.text[-1] in "\ufffe\x02":
            line.text = line.text[:-1] + HYPHEN
        if not (line.text.isascii() and line.text.isprintable()):
            line.text = clean(line.text.encode("utf-16", "surrogatepass").decode("utf-16", "ignore")).strip()
    if len(lines) == 2 and lines[1].bold and _SECTION_NUMBER.fullmatch(lines[0].text) and lines[1].text[:2].isalpha():
        lines[0].take_in(lines.pop(), " ")
    return lines


def _is_list_mark(text: str, following: str) -> bool:
    """A bullet, a number or a citation's label, which is no cell however far off its text starts."""
    short = len(text) < 6 or (len(text) < 12 and text.endswith("]"))
    amounts = text[-1] in ")-–" and (FIGURE.fullmatch(following) or CURRENCY.fullmatch(following))
    return short and not amounts and is_item(f"{text} ")


def _with_superscript(glyphs: Glyphs, word: re.Match[str], turn: int) -> str:
    """A word whose last digits are raised, if they are drawn so."""
    size, floor = glyphs.size(word.start()), glyphs.box(word.start(), turn)[3]
    at = word.end()
    while (
        glyphs.text[at - 1] in "0123456789,"
        and glyphs.size(at - 1) < size * 0.85
        and glyphs.box(at - 1, turn)[3] < floor - 1
    ):
        at -= 1
    return word[0] if at == word.end() else glyphs.text[word.start() : at] + raised(glyphs.text[at : word.end()])


def _overprints(line: Line, earlier: Line) -> bool:
    within = earlier.left - line.size / 2 <= line.left and line.right <= earlier.right + line.size / 2
    return within and abs(line.bottom - earlier.bottom) < line.size / 4
