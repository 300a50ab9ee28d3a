"""Tables of contents: boilerplate that tells which lines are headings, and of which level."""

import re
from bisect import bisect_right
from collections import defaultdict
from itertools import islice, pairwise

from leadline.parsers.draft import Part
from leadline.parsers.headings import numbering, unnumbered

_LABEL = re.compile(r"(table of )?contents:?|目\s*[录錄次]", re.IGNORECASE)
_LEADER = re.compile(r"(\. ?\. ?\. ?\.|……|····)[\s|]*(\d{1,4}|[ivx]{1,5})$")
_PAGE_NUMBER = re.compile(r"[\s.…·|]\d{1,4}$")
_DECIMAL = re.compile(r"\d{1,2}(\.\d{1,2})*(?=\.?\s)")
_NOT_WORD = re.compile(r"[\W_]+")
_MOST_TABLES = 3
_FEWEST = 3
_LONGEST = 160


def mark_contents(parts: list[Part]) -> None:
    """Mark runs of lines with dot leaders, and lists under "Contents" whose entries come again as lines."""
    labels = (n for n, part in enumerate(parts) if part.kind != "debris" and _LABEL.fullmatch(part.text.strip()))
    for label in islice(labels, _MOST_TABLES):
        _follow(parts, label)
    for before, part in pairwise(parts):
        if part.kind == "table" and _is_contents_table(part, before):
            part.kind = "debris"
    leaders = [part for part in parts if part.kind == "prose" and _LEADER.search(part.text[-40:])]
    if len(leaders) > _FEWEST and _pages_rise([part.text for part in leaders]):
        for part in leaders:
            part.kind, part.level = "debris", 0


def _pages_rise(lines: list[str]) -> bool:
    """A price list has leaders too, but its numbers do not rise."""
    numbers = [int(page[0]) for line in lines if (page := re.search(r"\d+$", line[-4:]))]
    return len(numbers) * 2 > len(lines) and sum(a <= b for a, b in pairwise(numbers)) >= (len(numbers) - 1) * 0.85


def _is_contents_table(part: Part, before: Part) -> bool:
    rows = part.text.split("\n", 200)[:200]
    led = sum(bool(_LEADER.search(row[-40:])) for row in rows) * 2 >= len(rows)
    return (led or bool(_LABEL.fullmatch(before.text))) and _pages_rise(rows)


def _follow(parts: list[Part], label: int) -> None:
    places = defaultdict(list)
    for n in range(label + 1, len(parts)):
        if len(parts[n].text) <= _LONGEST:
            places[_key(parts[n].text)].append(n)

    # The list ends where its first entry comes again, or at a paragraph, or after a few lines that lead nowhere.
    entries: dict[int, list[int]] = {}
    first_target, misses = len(parts), 0
    for n in range(label + 1, len(parts)):
        text = parts[n].text.strip()
        if n >= first_target or len(text) > _LONGEST or misses > _FEWEST:
            break
        keys = (_key(text), _key(_PAGE_NUMBER.sub("", text)))
        if later := next((found for key in keys if key and (found := [m for m in places[key] if m > n])), None):
            first_target = first_target if entries else later[0]
            entries[n], misses = later, 0
        else:
            misses += 1
    if len(entries) < _FEWEST:
        return
    at = max(entries)
    for part in parts[label : at + 1]:
        part.kind, part.level = "debris", 0

    styles = list(dict.fromkeys(style for n in entries if (style := numbering(parts[n].text))))
    targets = list(entries.values())
    for index, (n, later) in enumerate(entries.items()):
        ahead = later[bisect_right(later, at) :]
        # A word can also be a table's cell or a link. Of its places before the next entry's, take one beside text.
        limit = next(
            (m for following in targets[index + 1 : index + 2] for m in following if ahead and m > ahead[0]), None
        )
        near = [m for m in ahead if limit is None or m < limit]
        if not near:
            continue
        at = next((m for m in near if parts[m].level or _beside_text(parts, m)), near[0])
        if not parts[at].level and parts[at].kind == "prose":
            entry = parts[n].text.strip()
            decimal, style = _DECIMAL.match(entry), numbering(entry)
            parts[at].level = decimal[0].count(".") + 1 if decimal else styles.index(style) + 1 if style else 1


def _beside_text(parts: list[Part], n: int) -> bool:
    return any(len(part.text) > _LONGEST for part in parts[n - 1 : n + 3])


def _key(line: str) -> str:
    bare = line.strip().removeprefix("- ")
    number = _DECIMAL.match(bare)
    return _NOT_WORD.sub("", (bare[number.end() :] if number else unnumbered(bare)) or bare).casefold()
