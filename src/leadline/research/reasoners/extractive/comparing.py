"""Writing a comparison of two things: what the documents say of each side, and the verdict."""

from collections.abc import Mapping, Sequence
from itertools import product
from math import prod

from leadline.core.answers import Answer
from leadline.core.text.names import mentions
from leadline.core.text.words import content_terms
from leadline.research.plan import Step
from leadline.research.reasoners.extractive.comparison import Comparison
from leadline.research.reasoners.extractive.findings import GIVEN, Finding, findings
from leadline.research.reasoners.extractive.hops import LEAD, through_hops
from leadline.research.reasoners.extractive.measures import decide, shared
from leadline.research.reasoners.extractive.page import Page
from leadline.research.reasoners.extractive.statements import affirms, speaks_of
from leadline.research.state import ResearchState
from leadline.retrieval.answering.quotations import Quotation, topics

_STATED = 0.8
"""The confidence in a yes, a no or a choice that the sides' own words give. It is not fitted."""


def write_comparison(
    page: Page, state: ResearchState, compared: Comparison, asked: Mapping[str | None, list[Step]]
) -> bool:
    """Whether both sides were found. They are only quoted unless what they say can be compared."""
    steps = [step for question in compared.questions for step in asked[question]]
    if len(steps) < len(compared.questions):
        return False
    if compared.measure == "statement":
        return (_write_choice if compared.wanted == "either" else _write_both)(page, state, compared, steps)
    if compared.wanted == "shared":
        return _write_shared(page, state, compared, steps)
    found = [each for step in steps for each in _of_a_side(state, step)]
    if len(found) < len(steps):
        return False
    _quote(page, [each for finding in found for each in (*finding.chain, finding.best)])
    given = [each.candidate.text for each in found if each.candidate]
    if len(given) == len(found) and (verdict := decide(compared, given)):
        # If either side is wrong, a choice of two is still right half of the time.
        _give(page, *verdict, (1 + prod(each.confidence for each in found)) / 2, [each.best for each in found])
    return True


def _of_a_side(state: ResearchState, step: Step) -> list[Finding]:
    """The best finding, if there is one. A document whose very title is asked about goes before a namesake's."""

    def fit(found: Finding) -> tuple[bool, bool]:
        return bool(found.candidate), any(mentions(step.question, each) for each in topics(found.best.hit))

    return sorted(through_hops(state, step, GIVEN, LEAD), key=fit, reverse=True)[:1]


def _write_shared(page: Page, state: ResearchState, compared: Comparison, steps: Sequence[Step]) -> bool:
    """Whether an answer for one side holds of the other. That they agree makes up for some doubt in each."""
    sides = (
        [each for each in findings(state, step, LEAD, LEAD) if speaks_of(each.best, name)]
        for name, step in zip(compared.options, steps, strict=True)
    )
    for pair in product(*sides):
        given, quotations = [each.candidate.text for each in pair if each.candidate], [each.best for each in pair]
        if text := shared(given, [each.text for each in quotations], state.question):
            _quote(page, quotations)
            confidence = min(max(GIVEN, *(each.confidence for each in pair)), _STATED)
            _give(page, text, "said of both {} and {}".format(*compared.options), confidence, quotations)
            return True
    return False


def _write_both(page: Page, state: ResearchState, compared: Comparison, steps: Sequence[Step]) -> bool:
    """Whether the documents say of each side that the statement holds, or that it does not."""
    sides = {}
    for name, step in zip(compared.options, steps, strict=True):
        said = {holds: q for q in _found_by(state, step) if (holds := affirms(q, name, compared.said)) is not None}
        if len(said) != 1:
            return False
        [sides[name]] = said.items()
    _quote(page, quotations := [each for _, each in sides.values()])
    working = "; ".join(f"{name}: {'yes' if holds else 'no'}" for name, (holds, _) in sides.items())
    _give(page, "yes" if all(holds for holds, _ in sides.values()) else "no", working, _STATED, quotations)
    return True


def _write_choice(page: Page, state: ResearchState, compared: Comparison, steps: Sequence[Step]) -> bool:
    """Whether the documents speak of both sides, and make the statement of only one."""
    affirmed, others = {}, {}
    for name, step in zip(compared.options, steps, strict=True):
        own = [each for each in _found_by(state, step) if speaks_of(each, name)]
        if said := [each for each in own if affirms(each, name, compared.said)]:
            affirmed[name] = said[0]
        elif own and not any(each.terms >= set(content_terms(compared.said)) for each in own):
            others[name] = own[0]
    if not len(affirmed) == len(others) == 1:
        return False
    [(name, chosen)], [(rival, other)] = affirmed.items(), others.items()
    _quote(page, [chosen, other])
    _give(page, name, f"said of {name}, and not of {rival}", _STATED, [chosen])
    return True


def _found_by(state: ResearchState, step: Step) -> list[Quotation]:
    return [each for hit in state.evidence.of(step.id) for each in state.corpus.quotations(hit)]


def _quote(page: Page, quotations: Sequence[Quotation]) -> None:
    page.bullets([page.standing_alone(each) for each in dict.fromkeys(quotations)], echo=True)


def _give(page: Page, text: str, working: str, confidence: float, grounds: Sequence[Quotation]) -> None:
    cited = page.numbers(*(each.hit.id for each in grounds))
    page.answer = Answer(text=text, kind="computed", confidence=round(confidence, 3), citations=cited, working=working)
