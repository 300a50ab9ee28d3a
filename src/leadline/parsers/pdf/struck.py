"""Text that a line is drawn through, which withdraws it."""

from bisect import bisect
from typing import Any

import numpy as np

from leadline.parsers.pdf.glyphs import Box, Glyphs, turned
from leadline.parsers.pdf.lines import STRUCK, Line
from leadline.parsers.pdf.rules import Rule

_CONTRAST = 40
"""Of 255. A line that differs less from the paper is part of some shading."""


def mask_struck(page: Any, glyphs: Glyphs, lines: list[Line], rules: list[Rule], strokes: list[Rule]) -> bool:
    """Put `STRUCK` in place of each character under a rule or an annotation's stroke. Returns whether there are any."""
    suspects = _through_text(lines, rules, glyphs.mirrored)
    if not suspects and not strokes:
        return False
    boxes = {n: glyphs.box(n, glyphs.main_turn) for n, character in enumerate(glyphs.text) if not character.isspace()}
    crossed = {rule: found for rule in (*suspects, *strokes) if (found := _crossed(rule, glyphs, boxes))}
    if not crossed:
        return False
    picture = page.render(scale=2, grayscale=True)
    shown = [rule for rule in crossed if rule in strokes or _shows(rule, picture, page, glyphs.main_turn)]
    struck = {n for rule in shown for n in crossed[rule]}
    glyphs.text = "".join(STRUCK if n in struck else character for n, character in enumerate(glyphs.text))
    return bool(struck)


def _through_text(lines: list[Line], rules: list[Rule], mirrored: bool) -> set[Rule]:
    suspects = set()
    for line in lines if rules else ():
        third = (line.bottom - line.top) / 3
        level = rules[bisect(rules, (line.top + third,)) : bisect(rules, (line.bottom - third * 0.75,))]
        if level and not line.aside:
            left, right = (-line.right, -line.left) if mirrored else (line.left, line.right)
            suspects |= {rule for rule in level if rule.start < right - 1 and left + 1 < rule.end}
    return suspects


def _crossed(rule: Rule, glyphs: Glyphs, boxes: dict[int, Box]) -> list[int]:
    """The characters that a rule strikes. A stroke ends with its words, where a border or a chart's line goes on."""
    crossed = [
        n
        for n, (left, top, right, bottom) in boxes.items()
        if top < rule.at < bottom and rule.start < (left + right) / 2 < rule.end
        if 0.15 < (glyphs.baseline(n, glyphs.main_turn) - rule.at) / glyphs.size(n) < 0.5
    ]
    if not any(glyphs.text[n].isalnum() for n in crossed):
        return []
    slack = glyphs.size(crossed[0]) * 0.8
    left, right = min(boxes[n][0] for n in crossed), max(boxes[n][2] for n in crossed)
    inked = sum(boxes[n][2] - boxes[n][0] for n in crossed)
    return crossed if left - rule.start < slack and rule.end - right < slack and inked > (right - left) * 0.4 else []


def _shows(rule: Rule, picture: Any, page: Any, turn: int) -> bool:
    """Whether a rule can be seen all along, and is neither painted over nor of the colour of what lies behind it."""
    left, top, right, bottom = turned(rule.start + 1, -rule.at - 5, rule.end - 1, -rule.at + 5, -turn % 4)
    corners = map(picture.get_posconv(page).to_bitmap, (left, right), (-top, -bottom))
    (x0, x1), (y0, y1) = (sorted(max(0, at) for at in pair) for pair in zip(*corners, strict=True))
    strip = picture.to_numpy()[y0:y1, x0:x1].astype(int)
    strip = strip.T if (turn + page.get_rotation() // 90) % 2 else strip
    if not strip.size:
        return False
    inked = abs(strip - np.bincount(strip.ravel()).argmax()) > _CONTRAST
    middle = len(strip) // 2
    return bool(inked[max(0, middle - 3) : middle + 3].mean(axis=1).max() > 0.95)
