"""What a question asks for, read from its grammar."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from leadline.core.records import Scope
from leadline.core.text.language import language
from leadline.core.text.names import names, searchable_names
from leadline.core.text.words import content_terms
from leadline.index.base import Store
from leadline.research.reasoners.extractive.cues import cue, shows
from leadline.research.relevance import rarity

Shape = Literal["fact", "explanation", "survey"]
ANSWER_TYPES = ("date", "number", "place", "person")
# A longer "what is ..." describes something in order to ask for its name.
_DEFINED_TERMS = 3
# Each part costs a search and a reading of its own. A text with more is taken as a whole.
_MOST_PARTS = 12


@dataclass(frozen=True)
class Question:
    """`subject` is the text without the words that only frame it, and `weights` the rarity of each of its terms."""

    text: str
    language: str
    shape: Shape
    temporal: bool
    wants: str | None
    subject: str
    names: tuple[str, ...]
    weights: dict[str, float]
    absent: frozenset[str]

    @cached_property
    def asked(self) -> dict[str, float]:
        """The weights of what is asked about the names. A lone Chinese character is too often part of another word."""
        proper = " ".join(self.names)
        named = frozenset(content_terms(proper))
        return {
            term: weight
            for term, weight in self.weights.items()
            if term not in named and (term.isascii() or (len(term) > 1 and term not in proper))
        }


def analyse(text: str, store: Store, scope: Scope) -> Question:
    text = " ".join(text.replace("’", "'").split())
    kind = shape(text)
    subject = _subject(text, kind)
    terms = list(dict.fromkeys(content_terms(subject) or content_terms(text)))
    counts, total = store.frequencies(terms, scope)
    return Question(
        text=text,
        language=language(text),
        shape=kind,
        temporal=kind == "survey" and shows("temporal", text),
        wants=next((wanted for wanted in ANSWER_TYPES if shows(f"wants_{wanted}", text)), None),
        subject=subject,
        names=tuple(searchable_names(subject)),
        weights=rarity(terms, counts, total),
        absent=frozenset(term for term in terms if not counts.get(term)),
    )


def shape(text: str) -> Shape:
    """Whether a sentence, a paragraph or a report in sections would answer."""
    rest = cue("definition").sub("", text)
    if shows("survey", text) and not shows("fact", text):
        return "survey"
    if rest != text and len(content_terms(rest)) <= _DEFINED_TERMS and _is_one_thing(rest):
        return "explanation"
    # A reason that lies two passages away needs the chain that only a factual report follows.
    chained = text.lower().startswith("why") and shows("indirect", text) and len(names(text)) > 0
    return "explanation" if shows("explanation", text) and not (shows("fact", text) or chained) else "fact"


def parts(text: str) -> list[str]:
    """The separate questions in a text. One that leans on the first is given the first's names."""
    each = cue("of_each").search(text)
    if each and 1 < len(subjects := searchable_names(text[: each.start()])) <= _MOST_PARTS:
        return [f"{each['before']}{name}{each['after']}" for name in subjects]
    first, *rest = (part.strip() for part in cue("joint").sub("\n", text).split("\n"))
    subject = " ".join(names(first)) or " ".join(first.split()[1:]) or first
    later = [part if not _leans(part) else f"{part} ({subject.rstrip('?？')})" for part in rest]
    separate = 0 < len(rest) < _MOST_PARTS and all(shows("asking", part) for part in (first, *rest))
    return [first, *later] if separate else []


def as_asked(part: str) -> str:
    """A part without the names that it was given."""
    return re.sub(r" \([^()]*\)$", "", part)


def _leans(part: str) -> bool:
    return shows("backward", part) or (part[:1].islower() and not names(part))


def sides(question: Question) -> tuple[str, ...]:
    """The things that a question asks to have compared."""
    return question.names if 1 < len(question.names) <= _MOST_PARTS and shows("comparison", question.text) else ()


def _is_one_thing(text: str) -> bool:
    return not re.search(r"\b(of|for|in|the \w+ \w+)\b|'s\b|的", text)


def _subject(text: str, kind: Shape) -> str:
    subject = cue("survey_scaffold" if kind == "survey" else "scaffold").sub(" ", text)
    while kind == "survey" and (bare := cue("edge").sub("", subject.strip(" ?？.。,，!！"))) != subject:
        subject = bare
    return " ".join(subject.split()) if content_terms(subject) else text
