"""Lines with Arabic or Hebrew in them. Files draw these in any order, so only the places of the letters tell it."""

import re
import unicodedata

from leadline.parsers.characters import clean, one_line
from leadline.parsers.pdf.glyphs import RIGHT_TO_LEFT, Glyphs, is_bold, is_right_to_left
from leadline.parsers.pdf.lines import Line

_BACKWARD_RUN = re.compile(r"R([^L]*R)?")
_FORWARD_RUN = re.compile(r"L([LNs %$]*[LN])?%?|\$?N(s?N)*%?")
_SHAPED = re.compile("[\ufb1d-\ufdcf\ufdf0-\ufdff\ufe70-\ufefc]+")
_SIGNS = {"%": "%", **dict.fromkeys("$€£₪", "$"), **dict.fromkeys(".,:/-@_'٫٬", "s")}
_BRACKETS = (("(", ")"), ("[", "]"), ("{", "}"))
_SPACE, _CELL_GAP = 0.2, 0.65
"""In ems. A wider gap is a space, whether or not one is drawn, or the end of a cell."""


def in_reading_order(glyphs: Glyphs, indexes: range, turn: int) -> list[Line]:
    """The characters of one baseline as lines, parted at gaps of more than a space."""
    size, bold = glyphs.size(indexes[0]), is_bold(glyphs.font(indexes[0]))
    cells: list[list[Line]] = []
    for letter in sorted(_letters(glyphs, indexes, turn, size), key=lambda letter: letter.middle):
        gap = (letter.left - cells[-1][-1].right) / size if cells else _CELL_GAP
        if gap >= _CELL_GAP:
            cells.append([])
        elif gap > _SPACE:
            cells[-1].append(Line(" ", letter.left, letter.top, letter.left, letter.bottom, size))
        cells[-1].append(letter)
    lines = []
    for letters in cells:
        left, right = letters[0].left, letters[-1].right
        left, right = (-right, -left) if glyphs.mirrored else (left, right)
        text = _logical([letter.text for letter in letters], glyphs.mirrored)
        middle = letters[len(letters) // 2]
        lines.append(Line(text, left, middle.top, right, middle.bottom, size, bold))
    return sorted(lines, key=lambda line: line.left)


def _letters(glyphs: Glyphs, indexes: range, turn: int, size: float) -> list[Line]:
    """Each glyph with its place. A ligature is one, and a vowel's mark goes with the letter that it is nearest to."""
    letters: list[Line] = []
    marks = []
    for index in indexes:
        if (character := glyphs.text[index]).isspace():
            continue
        letter = Line(character, *glyphs.box(index, turn), size)
        if unicodedata.combining(character):
            # Where a letter and its marks are one glyph, they share its width between them.
            if letters and min(abs(letters[-1].left - letter.right), abs(letters[-1].right - letter.left)) < 0.01:
                letters[-1].take_in(letter, "")
            else:
                marks.append(letter)
        elif letters and (letters[-1].left, letters[-1].right) == (letter.left, letter.right):
            letters[-1].text += character
        else:
            letters.append(letter)
    for mark in marks if letters else ():
        base = min(letters, key=lambda letter: abs(letter.middle - mark.middle))
        base.take_in(mark, "")
    return letters


def _logical(seen: list[str], mirrored: bool) -> str:
    """Letters as they are seen from the left, in the order in which they are read."""
    backward = mirrored or is_right_to_left("".join(seen))
    kinds = "".join(map(_kind, seen))
    for run in (_FORWARD_RUN if backward else _BACKWARD_RUN).finditer(kinds):
        letters = seen[run.start() : run.end()]
        turned = letters[::-1] if backward else [_logical(letters, True)] + [""] * (len(letters) - 1)
        seen[run.start() : run.end()] = turned
    text = "".join(reversed(seen) if backward else seen)
    # Some files store the bracket that is meant, and some the one that is seen.
    for opening, closing in _BRACKETS:
        if re.search(rf"(^|\s)\{closing}\w|\w\{opening}(\W|$)", text):
            text = text.translate(str.maketrans(opening + closing, closing + opening))
    return one_line(clean(_SHAPED.sub(lambda shaped: unicodedata.normalize("NFKC", shaped[0]), text)))


def _kind(letter: str) -> str:
    """R or L for a letter by its direction, N for a digit, and a code for a sign that may belong to a number."""
    if RIGHT_TO_LEFT.match(first := letter[0]):
        return "R"
    return "N" if first.isdigit() else "L" if first.isalpha() else _SIGNS.get(first, " ")
