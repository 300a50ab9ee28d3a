"""Telling a line that was wrapped from a line that was ended, and joining the former to the next."""

import re
from collections.abc import Sequence

from leadline.core.text.language import HAN

_WIDE = re.compile(f"[{HAN}\u3000-\u30ff\uff00-\uffef]")
_UNSPACED = re.compile(f"[{HAN}\u3000-\u30ff\uff00-\uffef“”‘’…—]")
_SENTENCE_END = re.compile(r"""[.!?:。！？：；…]["'”’)）」』\s⁰¹²³⁴-⁹]*(\[[^\]]{1,20}\]\s*)*$""")
BULLETS = "•◦▪▫■□●○‣⁃·◆◇►▶➢✓✔☐☑\ue000-\uf8ff"
_ITEM = re.compile(
    rf"\s*([{BULLETS}]|[-–*+^↑]\s|\[[\d xX]{{1,3}}\]|(\d{{1,3}}|[a-z]|[ivx]{{1,4}})[.)]\s"
    r"|\((\d{1,3}|[a-z]|[ivx]+)\)\s|\[[A-Z][A-Za-z+]{1,6}\d\d[a-z]?\]"
    rf"|\d{{1,3}}([、．）]|\.(?=[{HAN}]))|[（(][\d一二三四五六七八九十]+[)）](?!\w*[,.;])"
    "|[一二三四五六七八九十]+、|[①-⑳])"
)
# How the lines of a log, a form or a transcript open.
_ENTRY = re.compile(
    r"\s*(\W?\d{1,4}[-/.]\d\d?[-/.]\d|\W?\d\d?:\d\d|[A-Z][a-z]{2} [ \d]\d \d\d:|\d+(\.\d+){3}\s"
    r"|\W?(INFO|WARN|ERROR|DEBUG|TODO)|[A-Z][\w-]*( [\w-]+)?: |\w{1,5}：|[\w.-]+ ?= ?\S)"
)
_REFERS = re.compile(r"\b([Ss]ection|[Cc]lause|[Pp]aragraph|[Aa]rticle)s?$")
"""A number that follows these is a reference, and opens no item."""
_COLUMNS = re.compile(r"\S(\t| {4,}| \| )\s*\S")
_NARROWEST, _WIDEST = 38, 135
"""The columns at which text is wrapped. Shorter lines are lists or verse, and longer ones are whole paragraphs."""


def ends_sentence(line: str) -> bool:
    """Whether a line ends with a stop or a colon, perhaps inside quotes or before footnote marks."""
    return bool(_SENTENCE_END.search(line[-80:]))


def is_item(line: str) -> bool:
    """Whether a line opens with a bullet or a list number."""
    return bool(_ITEM.match(line))


def is_wide(character: str) -> bool:
    """Whether a character is Chinese or Japanese, and so has no spaces around it."""
    return bool(_WIDE.match(character))


def width(line: str) -> int:
    """The columns that a line takes."""
    return len(line) if line.isascii() else len(line) + len(_WIDE.findall(line))


def seam(left: str, right: str) -> str:
    """What stood between two lines before they were wrapped: a space, or nothing within Chinese or after a hyphen."""
    last, first = left[-1:], right[:1]
    if (is_wide(last) and _UNSPACED.match(first)) or (is_wide(first) and _UNSPACED.match(last)):
        return ""
    attached = last in ("-", "–", "—") and left[-2:-1].strip() and not right.startswith(("and ", "or "))
    return "" if attached or left.endswith("://") else " "


def join(lines: Sequence[str]) -> str:
    """Wrapped lines as one."""
    bare = [line for line in map(str.strip, lines) if line]
    return "".join(seam(bare[n - 1], line) + line if n else line for n, line in enumerate(bare))


def unwrap(lines: Sequence[str], marked_up: bool = False) -> list[str]:
    """The paragraphs and list items in a run of lines with no blank one among them.

    In `marked_up` text a line's length says little, as links have been taken out, and lists have their own syntax.
    """
    if len(lines) < 2:
        return list(lines)
    widths = [width(line) for line in lines]
    margin = max((w for w in widths if w <= _WIDEST), default=0)
    full = [
        margin >= _NARROWEST and w <= _WIDEST and w + _first_word(after) >= margin * 0.85 and not _COLUMNS.search(line)
        for line, after, w in zip(lines, lines[1:], widths, strict=False)
    ]
    # A list has a few lines that happen to be long; prose has little else, and comes to an end.
    sentences = any(ends_sentence(line) for line in lines) or sum(full) >= max(4, len(full) * 0.9)
    prose = sentences and sum(f or ends_sentence(line) for f, line in zip(full, lines, strict=False)) >= len(full) * 0.7
    closed = sum(map(ends_sentence, lines)) == len(lines)

    groups = [[lines[0]]]
    opens = [is_item(line) or bool(_ENTRY.match(line)) for line in lines]
    # Prose can wrap just before a date, a number or a dash, but not again and again.
    by_chance = prose and not opens[0] and sum(opens) <= 1 + len(lines) // 10
    for line, after, is_full, opening in zip(lines, lines[1:], full, opens[1:], strict=False):
        if opening and is_full and _REFERS.search(line[-12:]):
            wrapped = True
        elif closed or opening:
            wrapped = by_chance and is_full and not ends_sentence(line) and not line.endswith(";")
        elif is_item(groups[-1][0]) and _indent(after) > _indent(groups[-1][0]):
            wrapped = True
        elif ends_sentence(line):
            wrapped = is_full and prose and _indent(after) <= _indent(line) and not line.endswith((":", "："))
        else:
            runs_on = after.lstrip()[:1].islower() or line.endswith((",", "，", "、"))
            wrapped = (is_full and prose) or (sentences and runs_on and (marked_up or is_full))
        if wrapped:
            groups[-1].append(after)
        else:
            groups.append([after])
    return [group[0][: _indent(group[0])] + join(group) if len(group) > 1 else group[0] for group in groups]


def _first_word(line: str) -> int:
    bare = line.lstrip()
    return 2 if is_wide(bare[:1]) else len(bare.partition(" ")[0][:30]) + 1


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
