"""The numbered clauses of contracts, licences and rules, whose headings run into their text or are a number alone.

In every format, a numbered clause such as `3. Grant of Patent License. Subject to…` gets a heading, so that it is cited
under its own. One line cannot tell a clause from an item of a list, so each run of consecutive numbers is judged as a
whole.
"""

import re
from collections import defaultdict
from dataclasses import dataclass
from itertools import accumulate
from statistics import mode

from leadline.core.text.language import HAN
from leadline.parsers.draft import Part
from leadline.parsers.headings import could_be_heading, is_title_case
from leadline.parsers.wrapping import width

_DIGITS = "零一二三四五六七八九"
_COUNT = rf"[{_DIGITS}十百]+"
_NUMBER = re.compile(
    r"(?P<named>(?i:section|article|clause|§) ?)?(?P<decimal>\d{1,3}(\.\d{1,2})*)"
    rf"((?(named)[.:]?|(?:\.|(?<=\.\d)|(?<=\.\d\d)))\s+|[.、．](?=[{HAN}]))"
    rf"|第(?P<article>{_COUNT}|\d+)条\s*|(?P<chinese>{_COUNT})、\s*|[（(](?P<bracketed>{_COUNT})[)）]\s*"
)
_RUN_IN = re.compile(
    r"""[A-Z][^.:!?]{1,90}?(?<=[\w)"”]{3})(?P<stop>[.:]| [-–—])\s+(?=[A-Z("“\d])"""
    rf"|[{HAN}][{HAN}、]{{1,19}}(?P<wide>[。：]|\s)\s*(?=\S)|[【（][{HAN}、]{{2,20}}[】）]\s*(?=\S)"
)
_PREAMBLE = re.compile(r"preamble|recitals|whereas|witnesseth|background|parties|序\s*言|前\s*言|鉴于", re.IGNORECASE)

_SHORT_PHRASE = 6
"""The words of a title that is capitalised like a sentence. It counts only beside titles that are beyond doubt."""
_SOME, _TITLED, _UNTITLED = 20, 70, 400
"""The columns of text that clauses have on average: any, with titles, and without. The items of a list have fewer."""
_SHARE, _PAGE = 0.4, 3000
"""Clauses make up this share of their document, or a page of it at least."""


@dataclass
class _Clause:
    at: int
    part: Part
    style: str
    number: tuple[int, ...]
    end: int
    """Where its heading would end in its text."""
    titled: bool = False
    sure: bool = False
    """Whether its title cannot be a short first sentence."""


def with_clauses(parts: list[Part]) -> list[Part]:
    """The parts, with a heading for each clause."""
    clauses = [clause for at, part in enumerate(parts) if (clause := _clause(at, part))]
    if not clauses:
        return parts
    offsets = [0, *accumulate(width(part.text) if part.kind == "prose" else 0 for part in parts)]
    bodies: dict[int, Part] = {}
    headed = {(clause.style, clause.number) for clause in clauses if clause.part.level}
    for run in sorted(_runs(clauses), key=lambda run: (len(run[0].number), run[0].at)):
        if not _are_clauses(run, parts, offsets):
            continue
        level = _level(run, parts)
        for clause in run:
            part = clause.part
            # A line that only happens to open with the next number must not take the place of its heading.
            if not part.level and (clause.titled or (clause.style, clause.number) not in headed):
                bodies[clause.at] = Part(part.text[clause.end :], page=part.page, glue="\n")
                part.text, part.level, part.glue = part.text[: clause.end].rstrip(" -–—"), level, "\n\n"
    return [each for at, part in enumerate(parts) for each in (part, bodies.get(at)) if each and each.text]


def _clause(at: int, part: Part) -> _Clause | None:
    if part.kind != "prose" or "\n" not in part.glue or not (found := _NUMBER.match(part.text)):
        return None
    style = next(name for name in ("named", "decimal", "article", "chinese", "bracketed") if found[name])
    number = tuple(map(count_of, (found["decimal"] or found[style]).split(".")))
    rest = part.text[found.end() :]
    if lead := _RUN_IN.match(rest):
        if lead["stop"]:
            title = rest[: lead.start("stop")]
            sure = is_title_case(title) and (lead["stop"] == "." or title.isupper())
            titled = sure or len(title.split()) <= _SHORT_PHRASE
        else:
            titled, sure = True, style != "decimal" and lead["wide"] != "："
        if titled and not part.level:
            return _Clause(at, part, style, number, found.end() + lead.end(), titled, sure)
    if part.level or could_be_heading(rest.removesuffix(".")):
        sure = bool(part.level) or is_title_case(rest)
        if sure or not rest.endswith("."):
            return _Clause(at, part, style, number, len(part.text), titled=True, sure=sure)
    return _Clause(at, part, style, number, found.end())


def count_of(count: str) -> int:
    """A number in figures, or in Chinese characters."""
    if count.isdecimal():
        return int(count)
    total = digit = 0
    for character in count:
        if unit := {"十": 10, "百": 100}.get(character):
            total, digit = total + (digit or 1) * unit, 0
        else:
            digit = _DIGITS.index(character)
    return total + digit


def _runs(clauses: list[_Clause]) -> list[list[_Clause]]:
    """A list within a clause counts alongside the clauses, so a number goes on the run that looks most like it."""
    runs: list[list[_Clause]] = []
    awaiting: dict[tuple[str | int, ...], list[list[_Clause]]] = defaultdict(list)
    for clause in clauses:
        *parent, last = clause.number
        if rivals := awaiting[clause.style, *clause.number]:
            run = rivals.pop(max(range(len(rivals))[-3:], key=lambda n: (_likeness(rivals[n][-1], clause), n)))
        else:
            runs.append(run := [])
        run.append(clause)
        awaiting[clause.style, *parent, last + 1].append(run)
    return runs


def _likeness(one: _Clause, other: _Clause) -> int:
    return (one.part.level == other.part.level) + (one.titled == other.titled) + (one.part.depth == other.part.depth)


def _are_clauses(run: list[_Clause], parts: list[Part], offsets: list[int]) -> bool:
    first, count = run[0], len(run)
    if sum(bool(clause.part.level) for clause in run) * 2 >= count:
        return True
    ends = [*(clause.at for clause in run[1:]), run[-1].at + 1]
    size = sum(
        offsets[next((n for n in range(clause.at + 1, end) if parts[n].level), end)] - offsets[clause.at] - clause.end
        for clause, end in zip(run, ends, strict=True)
    )
    fills = size >= min(offsets[-1] * _SHARE, _PAGE)
    if sum(clause.sure for clause in run) * 3 >= count and sum(clause.titled for clause in run) * 3 >= count * 2:
        if first.style != "decimal" or len(first.number) > 1:  # Lists are not numbered so, though outlines are.
            return size >= count * _SOME
        return fills and count > 1 and size >= count * _TITLED
    introduced = first.at > 0 and parts[first.at - 1].text.endswith((":", "："))
    return fills and count >= 5 and size >= count * _UNTITLED and len(first.number) == 1 and not introduced


def _level(run: list[_Clause], parts: list[Part]) -> int:
    """That of the run's own headings, else one below the heading that it stands under."""
    if known := [clause.part.level for clause in run if clause.part.level]:
        return mode(known)
    first = run[0]
    for at in reversed(range(first.at)):
        if level := parts[at].level:
            above = _clause(at, parts[at])
            if above and above.style == first.style and len(above.number) >= len(first.number):
                return max(1, level - len(above.number) + len(first.number))
            return level if _PREAMBLE.fullmatch(parts[at].text.strip(":：")) else min(6, level + 1)
    return 1
