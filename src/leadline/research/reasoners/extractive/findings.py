"""What a step's search came to: a passage that answers, with the short answer if there is one, or nothing."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from leadline.core.answers import Candidate
from leadline.core.records import Hit
from leadline.core.text.language import language
from leadline.core.text.names import mentions, names
from leadline.core.text.words import content_terms
from leadline.research.plan import Step
from leadline.research.reasoners.extractive.description import Description
from leadline.research.state import ResearchState
from leadline.retrieval.answering.question import Question, analyse
from leadline.retrieval.answering.quotations import Quotation, topics
from leadline.retrieval.answering.reading import bridge
from leadline.retrieval.relevance import coverage, setting

ANSWERS = 0.5
"""A passage answers if that is likelier than not. Below this it is a near miss."""
GIVEN = 0.3
"""The least confidence at which a report gives a short answer as well as its sentence."""
LEAD = 0.15
"""The least confidence at which a name is worth a further search."""
_LARGE_PART = 0.4
_LONG_SHOT = 0.05
_FROM_THE_TITLE = 0.4
_SETTLED = 0.8
_QUOTABLE = 0.6
"""With no `answer` node to judge, a passage must have this share of the question's terms, by IDF."""
_FOREIGN_COSINE = 0.42
"""Or this likeness to it, if their languages differ."""


@dataclass(frozen=True)
class Link:
    """A name that a description may stand for, the chance that it does, and the sentence that says so."""

    name: str
    chance: float
    bridge: Quotation


@dataclass(frozen=True)
class Finding:
    """`sentences` are the passage's that answer, with their chances, and `chain` those that led to it, in order."""

    sentences: dict[Quotation, float]
    quotations: Sequence[Quotation]
    candidate: Candidate | None
    weights: dict[str, float]
    chain: tuple[Quotation, ...] = ()

    @property
    def best(self) -> Quotation:
        """The sentence that holds the short answer, or else the likeliest."""
        start = self.candidate.start if self.candidate else None
        holding = (each for each in self.sentences if start is not None and start < (each.hit.start or 0) + each.end)
        return next(holding, None) or max(self.sentences, key=self.sentences.__getitem__)

    @property
    def completing(self) -> list[Quotation]:
        """The sentence, if there is one, that has a large part of the question which the best and its chain lack."""
        held = self.best.placed_terms.union(*(each.terms for each in self.chain))
        adds = {each: coverage(self.weights, each.terms - held) for each in self.quotations}
        return [each for each in [max(adds, key=adds.__getitem__)] if adds[each] >= _LARGE_PART]

    @property
    def confidence(self) -> float:
        return self.candidate.confidence if self.candidate else 0.0

    def after(self, link: Link) -> "Finding":
        """That a name leads to an answer is some proof of the name, so its own doubt counts only in part."""
        confidence = round(self.confidence * link.chance**0.4, 3)
        candidate = self.candidate and self.candidate.replace(confidence=confidence)
        return replace(self, candidate=candidate, chain=(link.bridge, *self.chain))


def findings(state: ResearchState, step: Step, floor: float = ANSWERS, given: float = GIVEN) -> list[Finding]:
    """One for each of a step's hits that answers it, the surest first."""
    hits, question = state.evidence.of(step.id), analyse(step.question, state.corpus)
    judged = any("answer" in hit.signals for hit in hits)
    chances = {
        hit.id: hit.signals.get("pinned")
        or (hit.signals.get("answer", 0) if judged else _by_words(hit, hits, question))
        for hit in hits
    }
    candidates = {each.hit: each for each in reversed(state.evidence.answers(step.id)) if each.confidence >= given}
    found = []
    for hit in hits:
        if chances[hit.id] >= floor and (quotations := state.corpus.quotations(hit)):
            led = bridge(hit, hits, question, state.corpus)
            sentences = _marked(quotations, question)
            found.append(
                Finding(sentences, quotations, candidates.get(hit.id), question.weights, (led,) if led else ())
            )

    def sureness(finding: Finding) -> tuple[bool, float]:
        hit = finding.best.hit
        return "pinned" in hit.signals, chances[hit.id] + finding.confidence

    return sorted(found, key=sureness, reverse=True)


def links(state: ResearchState, step: Step) -> list[Link]:
    """The names that a step's description may stand for, the likeliest first.

    What a document's title names is seldom spelled out in its sentences, so a passage's title counts too.
    """
    votes = list[Link]()
    for found in findings(state, step, LEAD, _LONG_SHOT):
        hit = found.best.hit
        if found.candidate and (named := names(found.candidate.text)):
            whole = found.candidate.text[0].isupper() and not re.search(r" and |, .*,", found.candidate.text)
            given = [found.candidate.text] if whole else named
            votes += [Link(name, found.candidate.confidence / len(given), found.best) for name in given]
        for title in topics(hit)[-1:]:
            if names(title) and set(content_terms(title)[:1]) <= set(content_terms(hit.text)):
                votes.append(Link(title, _FROM_THE_TITLE * hit.signals.get("answer", 0.0), found.best))
    best: list[Link] = []
    for vote in sorted(votes, key=lambda each: -each.chance):
        if not any(mentions(text, vote.name) for text in (step.question, *(each.name for each in best))):
            best.append(vote)
    return best


def is_settled(state: ResearchState, described: Description) -> bool:
    """Whether the question has been answered so surely that a further hop could do no better."""
    if len(state.rounds) > 1:
        return any(each.confidence >= ANSWERS for step in state.steps[2:] for each in through_hops(state, step))
    # One passage can hold all the words of such a question, and still be one step short.
    found = findings(state, state.steps[0])[:1]
    return any(each.confidence >= _SETTLED and each.chain if described.has_a_name else each.candidate for each in found)


def through_hops(state: ResearchState, step: Step, floor: float = ANSWERS) -> list[Finding]:
    """A step's findings. If it asks of a name, each has the sentence that gave the name, and is less sure for it."""
    found = findings(state, step, floor)
    if not step.after:
        return found
    link = next((each for each in links(state, state.step(step.after[0])) if each.name in step.question), None)
    return [each.after(link) for each in of_name(found, link)] if link else []


def of_name(found: Sequence[Finding], link: Link) -> list[Finding]:
    """The findings that tell something new of a name. A passage on someone else may well mention it in passing."""
    new = [each for each in found if not (each.candidate and mentions(link.name, each.candidate.text))]
    about = [each for each in new if is_about(each.best.hit, link.name)]
    return about or [each for each in new if mentions(each.best.text, link.name) and each.best.text != link.bridge.text]


def is_about(hit: Hit, name: str) -> bool:
    opening = hit.text[: len(name) + 20]
    return mentions(opening, name) or any(mentions(each, name) or mentions(name, each) for each in topics(hit))


def _marked(quotations: Sequence[Quotation], question: Question) -> dict[Quotation, float]:
    """The chances that `answer` gave a passage's sentences, or else their shares of the question."""
    hit = quotations[0].hit
    chances = {span.start: span.score for span in hit.spans if "answer" in hit.signals}
    if marked := {each: chances[each.position[2]] for each in quotations if each.position[2] in chances}:
        return marked
    return {each: coverage(question.weights, each.terms) * (each.form != "fragment" or 0.8) for each in quotations}


def _by_words(hit: Hit, hits: Sequence[Hit], question: Question) -> float:
    """A stand-in for the signal `answer`, which is `ANSWERS` for a passage that has just enough of the question."""
    if language(hit.text) != question.language:
        return hit.signals.get("dense", 0.0) * ANSWERS / _FOREIGN_COSINE
    path = [hit, *(each for each in hits if hit.via and hit.via.hit == each.id)]
    text = " ".join(f"{setting(each)} {each.text}" for each in path)
    named = all(mentions(text, name) for name in question.names)
    return named * coverage(question.weights, content_terms(text)) * ANSWERS / _QUOTABLE
