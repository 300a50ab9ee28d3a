"""What a question says: its terms, its names and figures, and the type of answer that it wants."""

import re
from dataclasses import dataclass
from functools import cached_property

from leadline.core.text.language import language
from leadline.core.text.names import mentions, names, searchable_names
from leadline.core.text.words import content_terms
from leadline.retrieval.answering.cues import cue, shows
from leadline.retrieval.corpus import Corpus
from leadline.retrieval.selecting.instructions import without_instructions

PATTERNED = ("email", "date", "number")
"""The types of answer that can be told by their spelling."""
_TWO_STEP_TERMS = 3
_FISCAL_YEAR = re.compile(r"\bFY ?'?(?:20)?(\d\d)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Question:
    """`weights` has the IDF of each term that is more than a way of asking. No passage has those that are `absent`."""

    text: str
    language: str
    wants: str | None
    names: tuple[str, ...]
    figures: frozenset[str]
    weights: dict[str, float]
    absent: frozenset[str]

    @cached_property
    def asked(self) -> dict[str, float]:
        """The weights of what is asked about the names."""
        named = frozenset(content_terms(" ".join(self.names)))
        return {term: weight for term, weight in self.weights.items() if term not in named}

    @cached_property
    def has_two_steps(self) -> bool:
        """Whether it has room for them. "How many cars does the Petrel carry?" is of the Petrel and no other ship."""
        return len(self.asked) >= _TWO_STEP_TERMS or shows("relative", self.text)

    @cached_property
    def is_factual(self) -> bool:
        """Whether it wants a value. Any sentence on its subject may bear on a "why", or on a yes or a no."""
        return self.wants != "reason" and not shows("yes_or_no", self.text)

    def is_met_by(self, text: str, kind: str | None) -> bool:
        """Whether a text has a date, a number or a name that the question lacks, if `kind` is one of those."""
        if kind in PATTERNED:
            return any(not mentions(self.text, found[0]) for found in cue(kind).finditer(text))
        return kind != "name" or any(not mentions(self.text, name) for name in names(text))

    @cached_property
    def focus(self) -> frozenset[str]:
        """The term next to the asking word, as "died" is in "Who died at sea?" and 去世 in "他去世于哪一年？"."""
        if not (asking := cue("asking").search(self.text)):
            return frozenset()
        after, before = content_terms(self.text[asking.end() :]), content_terms(self.text[: asking.start()])[::-1]
        nearest = (*before, *after) if self.language == "zh" else (*after, *before)
        return frozenset([term for term in nearest if term in self.asked][:1])


def asks(text: str) -> bool:
    return shows("asking", text)


def asked_terms(text: str) -> list[str]:
    """A question's terms, without those that only say what sort of answer it wants."""
    return content_terms(cue("scaffold").sub(" ", text))


def analyse(query: str, corpus: Corpus) -> Question:
    text = cue("on_a_page").sub("", without_instructions(query.replace("’", "'")))
    text = _FISCAL_YEAR.sub(lambda year: f"20{year[1]}" if corpus.lacks(year[0]) else year[0], text)
    if event := cue("birth_or_death").fullmatch(text):  # Documents say "born" and "died", and the models know those.
        asking = "Where" if event["what"].lower() == "place" else "When"
        text = f"{asking} was {event['who']} born?" if event["born"] else f"{asking} did {event['who']} die?"
    terms = asked_terms(text) or content_terms(text)
    weights, absent = corpus.weights(terms)
    return Question(
        text=text,
        language=language(text),
        wants=next((kind for kind in (*PATTERNED, "name", "reason") if shows(f"wants_{kind}", text)), None),
        names=_names(text),
        figures=frozenset(term for term in terms if re.search(r"\d", term)),
        weights=weights,
        absent=absent,
    )


def _names(text: str) -> tuple[str, ...]:
    """A role and its firm, as in "CEO of Acme", are two names. A Chinese noun that follows "which" is none."""
    found = (part for name in searchable_names(text) for part in re.split(r"(?<=\b[A-Z]{3}) of ", name))
    asked = set(asked_terms(text))
    own = (name for name in found if not (name.isascii() and asked.isdisjoint(content_terms(name))))
    return tuple(name for name in own if not re.search(f"哪.?{re.escape(name)}", text))
