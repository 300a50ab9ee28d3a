"""What a request sets side by side, and on which aspect."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from leadline.research.reasoners.extractive.cues import cue
from leadline.research.reasoners.extractive.request import BLANK, Request, Word

_MOST = 6
_NUMBER = re.compile(r"v?\d[\d.]*")


class Sides(NamedTuple):
    names: list[str]
    aspect: str


def sides(asked: Request) -> Sides:
    """The sides are the phrases that words such as "and" join, and any other phrase is the aspect."""
    chains = _chains(asked)
    joined = [chain for chain in chains if 1 < len(chain) <= _MOST]
    if not joined:
        return Sides([], "")
    chosen = max(joined[::-1], key=lambda chain: sum(any(map(_is_name, each)) for each in chain))
    rest = [each for chain in chains if chain is not chosen for each in chain]
    *firsts, last = chosen
    # In "the Apache and Mozilla patent terms", the last words belong to both.
    if _is_name(firsts[0][-1]) and (end := max((at + 1 for at, word in enumerate(last) if _is_name(word)), default=0)):
        rest.append(last[end:])
        last = last[:end]
    first, *others = (asked.text(each) for each in (*firsts, last))
    # In "GPL version 2 and 3", the first words do.
    shared = _NUMBER.split(first)[0] if _NUMBER.search(first) else ""
    others = [shared + each.split()[-1] if cue("bare_edition").fullmatch(each) and shared else each for each in others]
    return Sides([first, *others], " ".join(filter(None, map(asked.text, rest))))


def _chains(asked: Request) -> list[list[list[Word]]]:
    chains: list[list[list[Word]]] = []
    between: Sequence[Word] = ()
    for framing, run in asked.runs:
        if framing:
            between = run
        elif chains and _is_one_name(asked, chains[-1][-1][-1], run[0]):
            chains[-1][-1] += [*between, *run]
        elif chains and cue("joiner").search(" ".join(word.key for word in between)):
            chains[-1].append(run)
        else:
            chains.append([run])
    return chains


def _is_one_name(asked: Request, before: Word, after: Word) -> bool:
    """As "Bank of Hesk" is."""
    return before.key == after.key == BLANK and asked.question[before.end : after.start] == " of "


def _is_name(word: Word) -> bool:
    return word.key == BLANK or any(map(str.isdigit, word.key))
