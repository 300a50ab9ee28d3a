"""The extractive report: the answer, the sentences that hold it, and the chain of evidence that led to them.

A fact gets its short answer, the sentence that holds it, and the chain of sentences that led there. A "how" or "why"
gets the sentences that explain. A yes-or-no question about one thing gets quotations and no short answer. Footnote
marks are dropped from a quoted sentence, and one that starts with a pronoun comes with the sentence or the heading
before it. Each citation's `quote` is the unchanged text.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby

from leadline.core.answers import SURE, Answer
from leadline.core.text.names import mentions, searchable_names
from leadline.research.citations.disagreement import disagreement, disputed
from leadline.research.plan import Step
from leadline.research.reasoners.base import Draft
from leadline.research.reasoners.extractive.comparing import write_comparison
from leadline.research.reasoners.extractive.comparison import comparison
from leadline.research.reasoners.extractive.contents import branch
from leadline.research.reasoners.extractive.cues import shows
from leadline.research.reasoners.extractive.findings import GIVEN, Finding, findings, is_about
from leadline.research.reasoners.extractive.hops import either_way, through_hops
from leadline.research.reasoners.extractive.kinds.lists import introduced_by
from leadline.research.reasoners.extractive.other_editions import (
    editions_of,
    is_for_one_year,
    of_one_edition,
    write_differences,
)
from leadline.research.reasoners.extractive.page import Page
from leadline.research.reasoners.extractive.planning import Plan
from leadline.research.reasoners.extractive.question import as_asked, parts
from leadline.research.reasoners.extractive.request import request
from leadline.research.reasoners.extractive.subject import Subject
from leadline.research.reasoners.extractive.survey import Survey
from leadline.research.reasoners.extractive.tables import is_tabular, write_tables
from leadline.research.state import ResearchState
from leadline.retrieval.answering.quotations import Quotation

_EXPLANATION_WORDS = 170
_BRANCH_WORDS = 450
_FACT_WORDS = 70
_INTRODUCED_WORDS = 200
# A sentence is quoted beside its passage's likeliest if its chance is at least this share of that one's.
_EXPLAINS = 0.5
_MAY_ANSWER = 0.2
_OTHERS = 2


def write(state: ResearchState, plan: Plan) -> Draft:
    page, question = Page(state.question), state.question
    asked: defaultdict[str | None, list[Step]] = defaultdict(list)
    for step in state.steps:
        asked[plan.questions.get(step.id)].append(step)
    if any(each.rows for each in state.evidence.answers(0)[:1]):  # A table has answered all of it.
        _write_answer(page, state, [])
    elif (compared := comparison(question)) and write_comparison(page, state, compared, asked):
        pass
    elif separate := parts(question):
        _write_parts(page, state, {part: asked[part] for part in separate})
    elif not (request(question).is_broad and Survey(Subject(state), state.evidence.best_first()).write(page)):
        _write_answer(page, state, [step for step in asked[question] if step.after])
    if not page.quoted:
        _write_hops(page, state, [step for step in asked[None] if step.after])
    return page.draft()


def _write_hops(page: Page, state: ResearchState, steps: Sequence[Step]) -> None:
    """What a language model's chained steps found. Each is under its own question, which may not be the user's."""
    for step in steps:
        if found := through_hops(state, step):
            page.heading(step.question)
            _write_findings(page, state, found[:1], step.question)


def _write_answer(page: Page, state: ResearchState, hopped: Sequence[Step]) -> None:
    if found := either_way(state, hopped):
        editions = editions_of(state, found[0])
        found = of_one_edition(found, editions)
        if disagreeing := [] if found[0].chain or editions else disagreement(state):
            page.remark("disagree")
            page.bullets([(label, [side]) for label, side in disagreeing], echo=True)
        _write_findings(page, state, found, state.question)
        write_differences(page, state, found[0], editions)
        # Of two things, a reader answers for whichever its passage is about.
        candidate = None if comparison(state.question) or is_for_one_year(state, found) else found[0].candidate
        if candidate and candidate.confidence >= GIVEN:
            chain = (each.hit.id for each in found[0].chain)
            page.answer = Answer.of(candidate, page.numbers(candidate.hit, *candidate.others, *chain))
            page.answer = disputed(page.answer) if disagreeing else page.answer
    if shows("choice", state.question) and len(named := searchable_names(state.question)) > 1:
        # What is said of each side is as near as a quotation gets to a choice between them.
        each_side = _on_each(state, named)
        if found or len({each.best.hit.document_id for each in each_side.values()}) > 1:
            _list(page, "related" if found else "sides", [each.best for each in each_side.values()])


def _write_findings(page: Page, state: ResearchState, found: Sequence[Finding], question: str) -> None:
    first, *others = found
    shares = {each: chance / (max(first.sentences.values()) or 1) for each, chance in first.sentences.items()}
    explains = request(question).kind != "fact"
    outlined = (branch(state.corpus, first.best.hit, name) for name in first.best.outline if mentions(question, name))
    if is_tabular(first):
        write_tables(page, found)
        others = [each for each in others if not is_tabular(each)]
    elif explains and (items := min(outlined, key=len, default=[])):
        page.passage(items, _BRANCH_WORDS)
    elif explains:
        likely = [each for each, share in shares.items() if share >= _EXPLAINS or each is first.best]
        if request(question).kind == "definition":  # What leads up to a definition only delays it.
            likely = [each for each in likely if each.start >= first.best.start]
        # An explanation runs on, in its own order, to the end of its paragraph or of the list items under it.
        for each in first.quotations:
            if each not in likely and (each.before in likely or any(one.text in each.outline for one in likely)):
                likely.append(each)
        _explain(page, [first.best, *likely])
    else:
        label, run = page.standing_alone(first.best)
        likely = [each for each in sorted(shares, key=lambda each: -shares[each]) if shares[each] >= _MAY_ANSWER]
        more = [] if first.confidence >= SURE else likely
        more = [each for each in (*first.completing, *more) if each.form == "sentence"]
        page.paragraph(_within(_FACT_WORDS, [*run, *more]), label)
    page.passage(introduced_by(state.corpus, page.quoted[-1]) if page.quoted else [], _INTRODUCED_WORDS)
    _list(page, "chain", first.chain)
    _list(page, "related", [each.best for each in others if not _agree(each, first)][:_OTHERS])


def _write_parts(page: Page, state: ResearchState, steps: dict[str, list[Step]]) -> None:
    remarks = []
    for part, own in steps.items():
        wording = as_asked(part)
        # A part has no step of its own if there was no round to spare, or if it repeats the whole question.
        searched = own or [state.steps[0].replace(question=part)]
        found = [each for step in searched for each in findings(state, step, read=bool(own))]
        best = max(found, key=lambda each: each.confidence, default=None)
        if best and not page.has(best.best):
            page.heading(wording[0].upper() + wording[1:])
            _write_findings(page, state, [best], part)
        else:
            remarks.append(("answered_above" if best else "unanswered", wording))
    for key, wording in remarks if page.quoted else ():
        page.remark(key, text=wording)


def _on_each(state: ResearchState, names: Sequence[str]) -> dict[str, Finding]:
    """For each name, the best passage that is about it."""
    found = [each for step in state.steps for each in findings(state, step, floor=0.0)]
    about = {name: [each for each in found if is_about(each.best.hit, name)] for name in names}
    openings = {name: sorted(some, key=lambda each: each.best.position)[:1] for name, some in about.items()}
    return {name: first for name, some in openings.items() for first in some}


def _agree(one: Finding, other: Finding) -> bool:
    return bool(other.candidate and mentions(one.best.text, other.candidate.text))


def _within(words: int, quotations: Sequence[Quotation]) -> list[Quotation]:
    """The first quotation and as many of the others as fit, each with what it leans on, in the order given."""
    kept: list[Quotation] = []
    for quotation in quotations:
        run = [each for each in (kept and quotation.with_lead_in()) or [quotation] if each not in kept]
        if not kept or quotation.before is kept[-1] is quotations[0] or sum(q.words for q in (*kept, *run)) <= words:
            kept += run
    return kept


def _explain(page: Page, quotations: Sequence[Quotation]) -> None:
    first = quotations[0]
    contrasted = [first.before] if first.before and first.alone != first.text else []  # "However, …"
    chosen = _within(_EXPLANATION_WORDS, [*(first.with_lead_in() or ()), *contrasted, *quotations])
    chosen.sort(key=lambda each: each.position)
    for listed, group in groupby(chosen, key=lambda each: each.form != "sentence" or bool(each.outline)):
        run = list(group)
        if listed:
            page.outline(run)
        else:
            page.paragraph(run, run[0].topic if run[0].leans else "")


def _list(page: Page, title: str, quotations: Sequence[Quotation]) -> None:
    if new := [quotation for quotation in dict.fromkeys(quotations) if not page.has(quotation)]:
        if title:
            page.remark(title)
        page.bullets([page.standing_alone(quotation) for quotation in new])
