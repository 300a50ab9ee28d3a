"""A question in a table's own words: its jargon and abbreviations as the table has them, and its slips mended."""

import re

from leadline.core.text.words import mended, stem
from leadline.retrieval.selecting.synonyms import in_the_words_of
from leadline.retrieval.tables.cues import cue, shows
from leadline.retrieval.tables.grid import SAMPLE, Grid
from leadline.retrieval.tables.labels import terms

_WORD = re.compile(r"[A-Za-z]+")
_INITIALS = re.compile(r"\b[A-Z](?:&?[A-Z]){1,4}\b")
_GAP = ",? (?:(?:and|of|the|&) )?"


def in_its_words(question: str, grid: Grid) -> str:
    """With "cost of sales" for "COGS", if that is what the table calls it."""
    return in_the_words_of("; ".join(_names(grid)), question)


def with_what_is_counted(question: str, grid: Grid) -> str:
    """Where rows have a quantity, "how many kettles" asks for that, and "how many refunds" for the number of rows."""
    counted = cue("counted").search(question)
    quantities = [grid.columns[at].name for at in grid.measures if shows("quantity", grid.columns[at].name)]
    if not (counted and len(quantities) == 1 and grid.is_list):
        return question
    head, start = terms(counted[1]), counted[1][:3].lower()  # Stemming every cell would be slow.
    cells = {cell for row in grid.rows for cell in enumerate(row.texts)}
    holding = {at for at, text in cells if start in text.lower() and terms(text)[-1:] == head}
    goods = {at for at, column in enumerate(grid.columns) if shows("goods", column.name)}
    word = "rows" if goods and goods.isdisjoint(holding) else quantities[0]
    return f"{question[: counted.end()]} {word}{question[counted.end() :]}" if holding else question


def respelt(question: str, grid: Grid) -> str:
    names = _names(grid)
    words = {word.lower() for name in (*names, grid.caption) for word in _WORD.findall(name)}
    stems, held = set(map(stem, words)), " ".join(names)

    def written_out(short: re.Match[str]) -> str:
        found = {long[0].lower() for name in names for long in _spelling_out(short[0]).finditer(name)}
        return found.pop() if len(found) == 1 and short[0] not in held else short[0]

    def spelt(word: re.Match[str]) -> str:
        is_known = len(word[0]) < 6 or not word[0].islower() or stem(word[0]) in stems
        return word[0] if is_known else mended(word[0], words)

    question = _WORD.sub(spelt, _INITIALS.sub(written_out, question))
    for short in dict.fromkeys(_INITIALS.findall(held)):
        long = _spelling_out(short)
        if "&" in short and not long.search(held):
            question = long.sub(short, question)
    return question


def _names(grid: Grid) -> list[str]:
    stubs = [row.texts[0] for row in grid.rows] if len(grid.rows) <= SAMPLE else []
    return [*(column.name for column in grid.columns), *stubs]


def _spelling_out(short: str) -> re.Pattern[str]:
    """Two letters are the initials of too much, unless an ampersand joins them."""
    words = _GAP.join(f"{letter}[a-z]+" for letter in short.replace("&", "") if len(short) > 2)
    return re.compile(rf"\b{words}\b" if words else r"(?!)", re.IGNORECASE)
