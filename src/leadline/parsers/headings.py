"""Headings in text that does not mark them: by their numbers, their capitals and what follows them."""

import re
from collections.abc import Collection

from leadline.core.text.language import HAN
from leadline.parsers.draft import Part
from leadline.parsers.wrapping import ends_sentence, is_item, width

_COUNT = "[零〇一二三四五六七八九十百两\\d]+"
_WORD_COUNT = r"(\d+|[IVXLC]+|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve)\b"
_STYLES = {
    "part": rf"第\s*{_COUNT}\s*(部分|[编編篇卷部](?=\s|$))|(?i:(part|book) {_WORD_COUNT})",
    "chapter": rf"第\s*{_COUNT}\s*(章|回(?=\s|$))|(?i:chapter {_WORD_COUNT})",
    "appendix": r"(?i:(appendix|annex)( [A-Z\d]\b|:))|(Exhibit|EXHIBIT|Schedule|SCHEDULE) [A-Z]\b",
    "section": rf"第\s*{_COUNT}\s*[节節]|(?i:(section|article) {_WORD_COUNT})",
    "一、": "[一二三四五六七八九十]+[、．]",
    "（一）": "[（(][一二三四五六七八九十]+[)）]",
    "I.": r"[IVX]{1,5}\.(?=\s)",
    "A.": r"[A-H]\.(?=\s)",
    "1": rf"[1-9]\d?(\.\d\d?)*(\.?(?=\s+[^\Wa-z\d])|[.、．](?=\s*[^\W\d])|(?<=\.\d)(?=[{HAN}]))",
}
_NUMBER = re.compile("|".join(f"(?P<s{n}>{pattern})" for n, pattern in enumerate(_STYLES.values())))
_NAMED = {"part", "chapter", "section", "appendix"}
_NOT_A_TITLE = re.compile(
    r"[.,;:。，；：、!！]\W{0,2}$|[。；=\t|{}<>@]|://| {3}|\]$|^\W*$|^[\d\W]+$|^\(.*\)$|\d,\d{3}\.\d\d$|\. \. \."
)
CAPTION = re.compile(r"(?i:fig(ure|\.)?|table|chart|图|圖|表)(\s*([A-Z]\.?)?\d+([.-]\d+)*[a-z]?(?![a-z\d])| [IVX]+\b)")
_WORD = re.compile(r"[^\W\d_][\w'’-]*")
_LETTER = re.compile(r"[^\W\d_]")
_LONGEST = 90
_PARAGRAPH = 70
"""The columns of text that must follow a line before its shortness alone makes it a heading."""


def numbering(line: str) -> str:
    """The style of the number that a line opens with, such as `chapter` or `1.1`; empty if there is none."""
    if not (match := _NUMBER.match(line.strip())) or not match.lastgroup:
        return ""
    style = list(_STYLES)[int(match.lastgroup[1:])]
    return style + ".1" * match[0].rstrip(".").count(".") if style == "1" else style


def unnumbered(line: str) -> str:
    """A line without the number that it opens with."""
    match = _NUMBER.match(line)
    return line[match.end() :] if match else line


def could_be_heading(line: str) -> bool:
    """Whether a line is short, and neither a sentence nor data."""
    return len(line) <= _LONGEST and width(line) <= _LONGEST and not _NOT_A_TITLE.search(line)


def is_title_case(line: str) -> bool:
    """Whether a line is a few words, of which the last and most of the longer ones have capitals."""
    words = _WORD.findall(line[: _LONGEST * 2])
    lower = sum(word.islower() for word in words if len(word) > 4)
    return 0 < len(words) <= 12 and words[-1][0].isupper() and lower * 4 <= len(words)


def infer_headings(parts: list[Part], bold: Collection[int] = (), bare: bool = True) -> None:
    """Give a level to the parts that read as headings, and have none yet.

    `bold` holds the indexes of parts set wholly in bold, or centred. With `bare`, a short line before a paragraph is
    enough. Styles rank in the order in which they first appear, below any heading that was already known.
    """
    styles: dict[int, str] = {}
    for n in reversed(range(len(parts) - 1)):
        part, after = parts[n], parts[n + 1]
        line = part.text.strip()
        # Contracts and standards close a numbered heading with a stop, and capitalise it as a sentence is not.
        style = numbering(line)
        if style and part.glue == after.glue == "\n\n" and (line[:5].isupper() or is_title_case(unnumbered(line))):
            line = line.removesuffix(".")
        if part.level or part.kind != "prose" or not could_be_heading(line) or CAPTION.match(line):
            continue
        body = _body(parts, n)
        over_text = body.kind == "table" or (body.kind == "prose" and _is_paragraph(body.text))
        over_heading = bool(after.level) or n + 1 in styles
        alone = _stands_alone(parts, n)
        if style:
            in_list = numbering(after.text) == style or (n > 0 and not alone and numbering(parts[n - 1].text) == style)
            leads = over_text or over_heading or (ends_sentence(after.text) and not style.startswith(("1", "A")))
            if not in_list and (style in _NAMED or n in bold or leads or (style == "一、" and alone)):
                styles[n] = style
        elif n in bold:
            if over_text or over_heading or is_item(after.text) or ends_sentence(after.text):
                styles[n] = "bold"
        elif bare and (alone or _is_subheading(parts, n)) and not is_item(line) and _reads_as_title(line):
            if line.isupper() and len(line) > 3 and (over_text or ends_sentence(after.text)):
                styles[n] = "bold" if bold else "capitals"
            elif over_text or (n == 0 and over_heading):
                styles[n] = "bare"
            elif styles.get(n + 1) == "bare" and after.glue == "\n":
                styles[n] = "above bare"
    _rank(parts, styles)


def _stands_alone(parts: list[Part], n: int) -> bool:
    """Whether a line follows a gap, a heading or a finished paragraph, and so is not one of a list."""
    if n == 0 or parts[n].glue == "\n\n" or parts[n - 1].level:
        return True
    before = parts[n - 1].text
    return (_is_paragraph(before) or ends_sentence(before)) and not before.endswith((":", "："))


def _is_subheading(parts: list[Part], n: int) -> bool:
    before = parts[n - 1].text
    return could_be_heading(before) and _reads_as_title(before) and _stands_alone(parts, n - 1)


def _body(parts: list[Part], n: int) -> Part:
    """What a heading at `n` would stand over, past a caption or a link."""
    return next((part for part in parts[n + 1 : n + 4] if part.kind != "debris"), parts[n + 1])


def _is_paragraph(text: str) -> bool:
    columns = width(text[: _PARAGRAPH * 2])
    return columns >= _PARAGRAPH * 2 or (columns >= _PARAGRAPH and ends_sentence(text))


def _reads_as_title(line: str) -> bool:
    first = _LETTER.search(line)
    return first is not None and not line[0].islower() and len(line.split()) <= 10 and not re.search("[，：]|: ", line)


def _rank(parts: list[Part], styles: dict[int, str]) -> None:
    # The first line of a document is its title, whatever look it shares with the headings below.
    if styles.get(0) in ("bare", "above bare", "capitals", "bold"):
        styles[0] = "title"
    # An appendix comes last, and stands beside the main divisions.
    main = next((styles[n] for n in sorted(styles) if styles[n] != "title"), "")
    styles = {n: main if style == "appendix" else style for n, style in styles.items()}
    order = list(dict.fromkeys(styles[n] for n in sorted(styles)))
    if "above bare" in order and order.index("above bare") > (at := order.index("bare")):
        order.insert(at, order.pop(order.index("above bare")))
    # A known heading whose number has the same style settles the level.
    known = {style: part.level for part in parts if part.level and (style := numbering(part.text))}
    base = max((part.level for part in parts), default=0)
    for n, style in styles.items():
        parts[n].level = 1 if style == "title" else known.get(style) or min(6, base + 1 + order.index(style))
