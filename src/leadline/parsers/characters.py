"""Characters that files hold and nobody types."""

import re
import unicodedata

# Fonts draw these radicals like the characters that they stand for, and PDF writers then store the radical.
# Unicode folds the Kangxi block (U+2F00) by itself, but not this one, and takes two to forms that are not in use.
_RADICALS = dict(
    zip(
        "⺁⺝⺟⺠⺰⻁⻄⻅⻆⻈⻉⻋⻐⻑⻓⻔⻗⻘⻙⻚⻛⻜⻝⻠⻢⻣⻤⻥⻦⻧⻨⻩⻪⻫⻬⻭⻮⻯⻰⻱⻲⻳⼾⾭",
        "厂月母民纟虎西见角讠贝车钅長长门雨青韦页风飞食饣马骨鬼鱼鸟卤麦黄黾斉齐歯齿竜龙龜亀龟户青",
        strict=True,
    )
)
_FOLDED = "\u2f00-\u2fd5\ufb00-\ufb06"
_SPACES = "\x0b\x0c\r\x85\xa0\u2000-\u200a\u2028\u2029\u202f"
_UNSEEN = "\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\xad\u200b\u2060\ufeff\ufffc\ufffe\uffff\ud800-\udfff"
_SUPERSCRIPTS = str.maketrans("0123456789-−–", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁻⁻")
FIGURES = r"(?:-|−|–)?[0-9]++(?:(?:[,.-]|–|, )[0-9]++)*+,?"
"""A power, or the numbers of some notes. No class holds a character outside ASCII, so it also works as UTF-8."""
_RAISED = re.compile(FIGURES)
_COLOUR = r"\x1b\[[0-9;]*m"
_ODD = re.compile(f"[{''.join(_RADICALS)}{_FOLDED}{_SPACES}{_UNSEEN}]")
_REPAIR = re.compile(f"([{''.join(_RADICALS)}{_FOLDED}])|([{_SPACES}])|{_COLOUR}|[{_UNSEEN}]")


def clean(text: str) -> str:
    """Text without control codes, half surrogates, ligatures or look-alike radicals, and with accents composed."""
    if _ODD.search(text):
        text = _REPAIR.sub(_repair, text)
    return unicodedata.normalize("NFC", text)


def one_line(text: str) -> str:
    """Text with a single space for every run of white space."""
    return " ".join(text.split())


def raised(text: str) -> str:
    """Text that is set above the line. On the line, a footnote's number or a power would change the figure before it.

    Only numbers are written as superscripts. The letters of "1st" read well as they are.
    """
    return text.translate(_SUPERSCRIPTS) if _RAISED.fullmatch(text.strip()) else text


def as_code(text: str) -> str:
    """Inline code between backticks, as Markdown writes it. The space around it stays outside."""
    if not (code := text.strip()):
        return text
    return text.replace(code, f"`` {code} ``" if "`" in code else f"`{code}`", 1)


def _repair(match: re.Match[str]) -> str:
    if match[1]:
        return _RADICALS.get(match[1]) or unicodedata.normalize("NFKC", match[1])
    return " " if match[2] else ""
