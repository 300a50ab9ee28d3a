"""Two hops: one step finds the name that a description stands for, and the next asks the question of that name.

"Who founded the company that built the Marigold?" becomes "Which company built the Marigold?", and the answer to that
fills "Who founded #1?" If the likeliest name leads nowhere, the next two are tried. This works in English only.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from leadline.core.text.names import is_code, mentions, names
from leadline.core.text.words import content_terms
from leadline.research.plan import Step
from leadline.research.reasoners.extractive.description import Description, description
from leadline.research.reasoners.extractive.findings import ANSWERS, GIVEN, Finding, findings, is_about
from leadline.research.state import ResearchState
from leadline.retrieval.answering.quotations import Quotation, topics

LEAD = 0.15
"""The least chance at which a passage is worth a further search."""
_LONG_SHOT = 0.05
"""The least confidence in a name from such a passage."""
_MORE_THAN_A_NAME = r" and |, .*,| [a-z]{4}| (was|is|his|her) "
# The two below were set by reading reports.
_FROM_THE_TITLE = 0.4
_DOUBT = 0.4
"""That a name leads to an answer is some proof of the name, so its chance counts only to this power."""


@dataclass(frozen=True)
class Link:
    """A name that a description may stand for, the chance that it does, and the sentence that says so."""

    name: str
    chance: float
    bridge: Quotation


def links(state: ResearchState, step: Step) -> list[Link]:
    """The names that a step's description may stand for, the likeliest first.

    What a document's title names is seldom spelled out in its sentences, so a passage's title counts too.
    """
    votes = list[Link]()
    for found in findings(state, step, LEAD, _LONG_SHOT):
        hit = found.best.hit
        if found.candidate and (named := names(found.candidate.text)) and not _is_an_alias(found, step):
            whole = found.candidate.text[0].isupper() and not re.search(_MORE_THAN_A_NAME, found.candidate.text)
            given = [found.candidate.text] if whole else named
            votes += [Link(name, found.candidate.confidence / len(given), found.best) for name in given]
        for title in topics(hit)[-1:]:
            is_name = names(title) == [title] and not is_code(title)
            if is_name or (names(title) and set(content_terms(title)[:1]) <= set(content_terms(hit.text))):
                votes.append(Link(title, _FROM_THE_TITLE * hit.signals.get("answer", 0.0), found.best))
    best: list[Link] = []
    for vote in sorted(votes, key=lambda each: -each.chance):
        if not any(mentions(text, vote.name) for text in (step.question, *(each.name for each in best))):
            best.append(vote)
    return best


def _is_an_alias(found: Finding, step: Step) -> bool:
    """Whether it is another name of whom the question names, as in "Ada Quill (born Ada Marsh) is…"."""
    subject = re.split(r" (?:is|was) ", found.quotations[0].text)[0]
    is_theirs = not found.best.hit.start and any(mentions(step.question, each) for each in topics(found.best.hit))
    return bool(is_theirs and found.candidate and re.search(rf"\([^()]*{re.escape(found.candidate.text)}", subject))


def is_sure(state: ResearchState, step: Step) -> bool:
    return any(each.confidence >= ANSWERS for each in through_hops(state, step))


def is_settled(state: ResearchState, described: Description) -> bool:
    """Whether the question has been answered so surely that a further hop could do no better."""
    if len(state.rounds) > 1:
        return any(is_sure(state, step) for step in state.steps if step.after)
    if described.kin:
        return any(each.candidate for each in _of_kin(state, described))
    if described.has_a_name:  # One passage can hold all the words of such a question, and still be one step short.
        return False
    return any(each.candidate for each in findings(state, state.steps[0])[:1])


def through_hops(state: ResearchState, step: Step, floor: float = ANSWERS, given: float = GIVEN) -> list[Finding]:
    """A step's findings. If it asks of a name, each has the sentence that gave the name, and is less sure for it."""
    found = findings(state, step, floor, given)
    if not step.after:
        return found
    named = (each for each in links(state, state.step(step.after[0])) if each.name in step.question)
    link = max(named, key=lambda each: len(each.name), default=None)
    if not link:
        return found
    # Anyone has a father, so that one was found is no proof of the name.
    doubt = 1.0 if (described := description(state.question)) and described.kin else _DOUBT
    return [_after(link, each, link.chance**doubt) for each in _of_name(found, link)]


def either_way(state: ResearchState, hopped: Sequence[Step]) -> list[Finding]:
    """The findings on the user's question: its own search's, and those of the steps that asked it of a name."""
    found, described = findings(state, state.steps[0]), description(state.question)
    if described and described.kin:
        found = _of_kin(state, described)
    if not hopped:
        return found
    for link in links(state, state.step(hopped[0].after[0]))[:1]:
        if described and described.has_a_name and not described.kin and link.chance >= GIVEN:
            # A passage that was not reached through the name answers some other question.
            found = [each for each in _of_name(found, link) if each.chain]
    # A doubtful name makes another question of it, whose answer would be a near miss.
    chained = [each for step in hopped for each in through_hops(state, step) if each.confidence >= GIVEN]
    chained = [each for each in chained if not (each.candidate and mentions(state.question, each.candidate.text))]
    # The sentence that gives the name has most of the question's words, and a reader may take it for the answer.
    sure = [each for each in chained if each.confidence >= ANSWERS and described and described.has_a_name]
    return sorted([*chained, *found], key=lambda each: (each not in sure, -each.confidence))


def _of_kin(state: ResearchState, described: Description) -> list[Finding]:
    """The findings that state a kinship in one step. To a reader, a father is as good as a father-in-law."""
    word = "grand" if described.kin.startswith("grand") else "in-law" if "in-law" in described.kin else described.kin
    return [each for each in findings(state, state.steps[0]) if word in each.best.text.lower()]


def _after(link: Link, found: Finding, chance: float) -> Finding:
    candidate = found.candidate and found.candidate.replace(confidence=round(found.confidence * chance, 3))
    return replace(found, candidate=candidate, chain=(link.bridge, *found.chain))


def _of_name(found: Sequence[Finding], link: Link) -> list[Finding]:
    """The findings that tell something new of a name. A passage on someone else may well mention it in passing."""
    new = [each for each in found if not (each.candidate and mentions(link.name, each.candidate.text))]
    about = [each for each in new if is_about(each.best.hit, link.name)]
    return about or [each for each in new if mentions(each.best.text, link.name) and each.best.text != link.bridge.text]
