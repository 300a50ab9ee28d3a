"""A contract says "the Customer" and a report "we", so their sentences lack the name by which a question chose them.

The models take such a sentence for a near miss. It is read again for the question as one would ask it of that file
alone: "What is the monthly fee?" for "What is the monthly fee for Acme?".
"""

import re
from collections.abc import Mapping, Sequence

from leadline.core.answers import Candidate
from leadline.core.records import Hit
from leadline.core.text.editions import years
from leadline.core.text.names import mentions, name_spans
from leadline.core.text.words import content_terms
from leadline.retrieval.answering.features import Judged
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
    (r"\b(?:the|our) {name} (?=[a-z])", "the "),
    (r"\b(does|did|will|must|can) {name} (?=[a-z])", r"\1 it "),
)


def implied(query: str, hits: Sequence[Hit], named: object, corpus: Corpus) -> tuple[str, list[Hit]]:
    """The query without the name of the first hit's file, and those of its hits that lack that name. Often none do."""
    if not hits or hits[0].signals.get("named") != 1 or not isinstance(named, Mapping):
        return query, []
    words, stated = named.get(hits[0].source, "").split(), Labelled(hits[0], corpus).stated.years
    name, text = " ".join(word for word in words if word not in stated), corpus.text(hits[0]) or ""
    if not name or text.lower().count(name.lower()) > _INTRODUCTIONS + len(text) / _CHARS_PER_MENTION:
        return query, []
    forms = (re.sub(form.replace("{name}", re.escape(name)), instead, query, count=1) for form, instead in _FORMS)
    if not (bare := next((each for each in forms if each != query), "")):
        return query, []
    if len(stated) == 1:  # Its year is implied too, unless a passage has only others.
        bare = re.sub(rf" (?:in|for) {min(stated)}(?=[?.]?$)", "", bare)
    asked, terms = years(query), set(content_terms(name))
    prose = (hit for hit in hits if hit.source == hits[0].source and hit.kind == "prose")
    own = (hit for hit in prose if terms.isdisjoint(content_terms(hit.text)))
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


def is_of_a_stranger(query: str, judged: Judged, corpus: Corpus) -> bool:
    """Whether its likeliest sentence names someone else before it comes to the answer. "The Customer" is no name."""
    sentence = judged.likeliest
    found = judged.spans.get(sentence)
    before = sentence.text.partition(found[0].text)[0] if found and found[0].text else sentence.text
    for start, end in name_spans(before):
        name = before[start:end]
        if mentions(f"{query} {judged.reading.label}", name) or re.search(r"(?i)\bthe $", before[:start]):
            continue
        within = re.compile(rf"[a-z,] {re.escape(name)}\b")  # Any word has a capital at the start of a sentence.
        if start or " " in name or any(within.search(hit.text) for hit in corpus.mentioning(name, name)):
            return True
    return False
