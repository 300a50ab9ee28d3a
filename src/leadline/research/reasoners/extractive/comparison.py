"""Comparing two things: each is asked about by itself, and the answers are compared in code. English only."""

import re
from dataclasses import dataclass
from typing import Literal

from leadline.core.text.words import content_terms, family
from leadline.research.reasoners.extractive.cues import cue, shows
from leadline.retrieval.answering.quotations import date_in, years_in


@dataclass(frozen=True)
class Comparison:
    """`questions` ask the same of each of the `options`, or if it `describes`, of someone related to each."""

    wanted: Literal["earlier", "later", "same"]
    options: tuple[str, ...]
    questions: tuple[str, ...]
    describes: bool

    def verdict(self, first: str, second: str) -> tuple[str, str] | None:
        """The answer and its working, given the answers to `questions`. None if those do not settle it."""
        if self.wanted == "same":
            ones, others = ({family(term) for term in content_terms(each)} for each in (first, second))
            if ones.isdisjoint(others):
                return "no", f"{first} ≠ {second}"
            return ("yes", f"{first} = {second}") if ones == others else None
        sign = " < " if self.wanted == "earlier" else " > "
        for one, other in zip(_date(first), _date(second), strict=False):
            if one != other:
                at = int((one < other) != (self.wanted == "earlier"))
                return self.options[at], sign.join((second, first) if at else (first, second))
        return None


def comparison(question: str) -> Comparison | None:
    text = question.strip(" ?.")
    if (found := cue("sharing").fullmatch(text)) and not re.search(" (and|who|that|have) ", found["a"] + found["b"]):
        options = found["a"], found["b"]
        asking = f"What {found['trait']} is {{}} {found['at']}?" if found["at"] else f"What {found['trait']} is {{}}?"
        return Comparison("same", options, tuple(map(asking.format, options)), describes=False)
    found = cue("earlier_or_later").fullmatch(text) or cue("earlier_or_later_inverted").fullmatch(text)
    if not found or " or " in found["a"] + found["b"] or found["a"] == found["b"]:
        return None
    role, event = cue("whose").search(found["stem"]), cue("event").search(found["stem"])
    if event:
        verb = event[0].replace("came out", "released")
        asking = "When did {} die?" if verb == "died" else f"When was {{}} {verb}?"
    elif shows("age", found["order"]):
        asking = "When was {} born?" if role or text.lower().startswith("who") else "When was {} born or founded?"
    else:
        return None
    options = found["a"], found["b"]
    questions = tuple(asking.format(f"the {role['role']} of {each}" if role else each) for each in options)
    return Comparison("earlier" if shows("early", found["order"]) else "later", options, questions, bool(role))


def _date(text: str) -> list[int]:
    """The year, month and day, as far as the text gives them. A range of years is no date."""
    return date_in(text) if len(years_in(text)) == 1 and not re.search(r"\bB\.?C", text) else []
