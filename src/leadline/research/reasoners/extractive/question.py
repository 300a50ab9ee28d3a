"""A text as the separate questions that it holds."""

import re

from leadline.core.text.editions import VERSION
from leadline.core.text.names import names, searchable_names
from leadline.research.reasoners.extractive.cues import cue, shows
from leadline.retrieval.answering.question import asks

# Each part costs a search and a reading of its own. A text with more is taken as a whole.
_MOST_PARTS = 12


def parts(text: str) -> list[str]:
    """The separate questions in a text. One that leans on the first is given the first's names."""
    each = cue("of_each").search(text)
    if each and 1 < len(subjects := searchable_names(text[: each.start()])) <= _MOST_PARTS:
        return [f"{each['before']}{name}{each['after']}" for name in subjects]
    if asks(text) and (by_version := _by_version(text)):
        return by_version
    first, *rest = (part.strip() for part in cue("joint").sub("\n", text).split("\n"))
    subject = " ".join(names(first)) or " ".join(first.split()[1:]) or first
    later = [part if not _leans(part) else f"{part} ({subject.rstrip('?？')})" for part in rest]
    separate = 0 < len(rest) < _MOST_PARTS and all(asks(part) for part in (first, *rest))
    return [first, *later] if separate else []


def as_asked(part: str) -> str:
    """A part without the names that it was given."""
    return re.sub(r" \([^()]*\)$", "", part)


def _by_version(text: str) -> list[str]:
    """A question that ends "in revision A and in revision B", put to each."""
    named = list(VERSION.finditer(text))
    if len(named) != 2:
        return []
    before, joint, after = text[: named[0].start()], text[named[0].end() : named[1].start()], text[named[1].end() :]
    is_of_each = before.endswith(" in ") and joint in (" and ", " and in ") and after in ("", "?")
    return [before + each[0] + after for each in named] if is_of_each else []


def _leans(part: str) -> bool:
    return shows("backward", part) or (part[:1].islower() and not names(part))
