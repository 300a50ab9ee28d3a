"""What an abbreviation stands for, which a document says once, as in "Harbour Safety Board (HSB)"."""

import re
from collections.abc import Sequence

from leadline.core.answers import Candidate
from leadline.core.records import Hit, Span
from leadline.retrieval.answering.cues import cue

_SURE = 0.9
"""Not fitted: Schwartz and Hearst (2003), whose method this is, report a precision of 96%."""


def spelled_out(question: str, hits: Sequence[Hit]) -> tuple[Hit, Candidate] | None:
    """The first hit that defines the abbreviation which a question asks about, with that as its answer."""
    if not (asked := cue("abbreviation").search(question)):
        return None
    short = asked[asked.lastindex or 0]
    for hit in hits:
        for found in re.finditer(rf" ?\({re.escape(short)}s?\)", hit.text):
            if (start := _long_form(short, hit.text[: found.start()])) is not None:
                text, origin = hit.text[start : found.start()], hit.start or 0
                span = Span(origin + start, origin + found.start(), _SURE)
                marked = hit.replace(spans=(span,), signals=hit.signals | {"answer": _SURE})
                return marked, Candidate(text=text, confidence=_SURE, hit=hit.id, start=span.start, end=span.end)
    return None


def _long_form(short: str, before: str) -> int | None:
    """Where the fewest last words begin that have the abbreviation's letters in order, and begin with its first."""
    letters = [re.escape(each) for each in short if each.isalnum()]
    in_order = re.compile("[^.;:()|]*?".join(letters), re.IGNORECASE)
    reach = max(len(before) - 30 * len(letters), 0)
    starts = [word.start() for word in re.compile(r"\b\w").finditer(before, reach)][-len(letters) - 5 :]
    initials = (at for at in reversed(starts) if in_order.match("".join(re.findall(r"\b\w", before[at:]))))
    return next(initials, next((at for at in reversed(starts) if in_order.match(before, at)), None))
