"""What a question asks for, read from its grammar."""

import re
from typing import Literal

from leadline.core.text.names import names, searchable_names
from leadline.core.text.words import content_terms
from leadline.research.reasoners.extractive.cues import cue, shows
from leadline.retrieval.answering.question import asks

Shape = Literal["fact", "explanation", "survey"]
# A longer "what is ..." describes something in order to ask for its name.
_DEFINED_TERMS = 3
# Each part costs a search and a reading of its own. A text with more is taken as a whole.
_MOST_PARTS = 12


def shape(text: str) -> Shape:
    """Whether a sentence, a paragraph or a report in sections would answer."""
    rest = cue("definition").sub("", text)
    if shows("survey", text) and not shows("fact", text):
        return "survey"
    if rest != text and len(content_terms(rest)) <= _DEFINED_TERMS and _is_one_thing(rest):
        return "explanation"
    return "explanation" if shows("explanation", text) and not shows("fact", text) else "fact"


def parts(text: str) -> list[str]:
    """The separate questions in a text. One that leans on the first is given the first's names."""
    each = cue("of_each").search(text)
    if each and 1 < len(subjects := searchable_names(text[: each.start()])) <= _MOST_PARTS:
        return [f"{each['before']}{name}{each['after']}" for name in subjects]
    first, *rest = (part.strip() for part in cue("joint").sub("\n", text).split("\n"))
    subject = " ".join(names(first)) or " ".join(first.split()[1:]) or first
    later = [part if not _leans(part) else f"{part} ({subject.rstrip('?？')})" for part in rest]
    separate = 0 < len(rest) < _MOST_PARTS and all(asks(part) for part in (first, *rest))
    return [first, *later] if separate else []


def as_asked(part: str) -> str:
    """A part without the names that it was given."""
    return re.sub(r" \([^()]*\)$", "", part)


def _leans(part: str) -> bool:
    return shows("backward", part) or (part[:1].islower() and not names(part))


def sides(text: str) -> list[str]:
    """The things that a question asks to have compared."""
    found = searchable_names(subject_of(text)) if shows("comparison", text) and shape(text) != "fact" else []
    return found if 1 < len(found) <= _MOST_PARTS else []


def _is_one_thing(text: str) -> bool:
    return not re.search(r"\b(of|for|in|the \w+ \w+)\b|'s\b|的", text)


def subject_of(text: str) -> str:
    """A request for a report, without the words that only frame it."""
    subject = cue("survey_scaffold").sub(" ", text.replace("’", "'"))
    while (bare := cue("edge").sub("", subject.strip(" ?？.。,，!！"))) != subject:
        subject = bare
    return " ".join(subject.split()) if content_terms(subject) else text
