"""A contract says "the Customer" and a report "we", so their sentences lack the name by which a question chose them.

The models take such a sentence for a near miss. It is read again for the question as one would ask it of that file
alone: "What is the monthly fee?" for "What is the monthly fee for Acme?".
"""

import re
from collections.abc import Mapping, Sequence

from leadline.core.answers import Candidate
from leadline.core.records import Hit
from leadline.core.text.editions import years
from leadline.core.text.names import mentions
from leadline.core.text.outline import paragraphs
from leadline.core.text.words import content_terms
from leadline.retrieval.answering.cues import shows
from leadline.retrieval.corpus import Corpus
from leadline.retrieval.relevance import ANSWER_FLOOR
from leadline.retrieval.selecting.labels import Labelled

_BEHIND = 0.9
"""The share of such a file's confidence that another's answer may have."""
_INTRODUCTIONS = 2
_CHARS_PER_MENTION = 2000
"""Beyond its title and opening, a file that names its subject more often than this does not leave it implied."""
_FORMS = (
    (r"\b(?:the )?{name}['’]s ", "the "),
    (r" (?:for|of|in|at|from|under|with) (?:the |our )?{name}(?=[?.]?$| in \d)", ""),
    (r"(?<!of )\b(?:the|our) {name} (?=[a-z])", "the "),  # After "of", the next word may be the verb.
    (r"\b(does|did|will|must|can) {name} (?=[a-z])", r"\1 it "),
)


def implied(query: str, hits: Sequence[Hit], named: object, corpus: Corpus) -> tuple[str, list[Hit]]:
    """The query without the name of the first hit's file, and those of its hits that lack that name. Often none do."""
    if not hits or hits[0].signals.get("named") != 1 or not isinstance(named, Mapping):
        return query, []
    words, stated = named.get(hits[0].source, "").split(), Labelled(hits[0], corpus).stated.years
    name = " ".join(word for word in words if word not in stated)
    forms = (re.sub(form.replace("{name}", re.escape(name)), instead, query, count=1) for form, instead in _FORMS)
    if not name or not (bare := next((each for each in forms if each != query), "")):
        return query, []
    if any("named" not in hit.signals and mentions(hit.text, name) and shows("amends", hit.text) for hit in hits):
        return query, []  # It may overrule the file.
    text = corpus.text(hits[0]) or ""
    if text.lower().count(name.lower()) > _INTRODUCTIONS + len(text) / _CHARS_PER_MENTION:
        return query, []
    if len(stated) == 1:  # Its year is implied too, unless a passage has only others.
        bare = re.sub(rf" (?:in|for) {min(stated)}(?=[?.]?$)", "", bare)
    asked, terms = years(query), set(content_terms(name))
    prose = (hit for hit in hits if hit.source == hits[0].source and hit.kind == "prose")
    # The reader would take one item of a list for the answer.
    unlisted = (hit for hit in prose if not any(each.marker for each in paragraphs(hit.text)))
    own = (hit for hit in unlisted if terms.isdisjoint(content_terms(hit.text)))
    return bare, [hit for hit in own if not asked or not years(hit.text) or asked & years(hit.text)]


def leading(own: set[str], hits: list[Hit], candidates: list[Candidate]) -> tuple[list[Hit], list[Candidate]]:
    """If one of these hits answers, no file that is not named answers more surely for having the name in a sentence."""
    chance = max((hit.signals.get("answer", 0.0) for hit in hits if hit.id in own), default=0.0)
    if chance < ANSWER_FLOOR:
        return hits, candidates
    most = _BEHIND * max((each.confidence for each in candidates if each.hit in own), default=0.0)
    others = {hit.id for hit in hits if "answer" in hit.signals and "named" not in hit.signals}
    return [
        hit.replace(signals=hit.signals | {"answer": min(hit.signals["answer"], chance)}) if hit.id in others else hit
        for hit in hits
    ], [
        each.replace(confidence=min(each.confidence, round(most, 3))) if each.hit in others else each
        for each in candidates
    ]
