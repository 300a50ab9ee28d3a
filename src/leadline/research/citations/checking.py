"""Numbering a draft's citations, resolving them to quotes, and marking its claims with their verdicts."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from operator import attrgetter

from leadline.core.answers import Answer
from leadline.core.records import Hit, Span
from leadline.core.text.markdown import FENCED, escape
from leadline.research.citations.cleaning import MARK
from leadline.research.citations.cues import shows
from leadline.research.citations.disagreement import disagreement, disputed
from leadline.research.citations.recomputing import Recomputed
from leadline.research.citations.records import Citation, Claim
from leadline.research.citations.short_answer import short_answer
from leadline.research.citations.statements import Citable
from leadline.research.citations.support import Sentence, backing
from leadline.research.citations.verdicts import Judge, Judged, quotation
from leadline.research.phrases import headline, phrase
from leadline.research.reasoners.base import Draft
from leadline.research.state import ResearchState
from leadline.retrieval.answering.quotations import Quotation

_QUOTED_CLAIM = re.compile(rf"(?:- )?(?:\*\*.+?:\*\* )?(\S.*?(?:{MARK.pattern})+)")
_CODE_OR_MARK = re.compile(f"{FENCED.pattern}|{MARK.pattern}", FENCED.flags)
_HEADLINE_WORDS = 12
"""A longer answer is most of its sentence, and is not said twice."""


@dataclass(frozen=True)
class Checked:
    markdown: str
    citations: tuple[Citation, ...] = ()
    claims: tuple[Claim, ...] = ()
    answer: Answer | None = None


class _Numbers(dict[int, int]):
    """The report's number for each of the draft's, given out by first appearance."""

    def __missing__(self, given: int) -> int:
        self[given] = len(self) + 1
        return self[given]

    def apply(self, markdown: str) -> str:
        return _CODE_OR_MARK.sub(lambda found: found[0] if found[1] else f"[{self[int(found[2])]}]", markdown)


def check_citations(draft: Draft, state: ResearchState) -> Checked:
    """The report's Markdown, with its citations and claims. It blocks."""
    if not draft.passages:
        return _refusal(state, draft.text.strip())
    checked = _check_quoted(draft, state.question) if draft.quoted else _check_written(draft, state)
    return _with_true_offsets(checked) if checked.citations else _refusal(state)


def _refusal(state: ResearchState, reason: str = "") -> Checked:
    if state.still_indexing:
        return Checked(phrase("no_evidence_yet", state.question))
    return Checked(reason or phrase("no_evidence", state.question))


def _with_true_offsets(checked: Checked) -> Checked:
    """An answer that joins several cells has no one place in its document."""
    if (answer := checked.answer) and answer.start is not None and answer.end is not None:
        cited = checked.citations[answer.citations[0] - 1]
        origin = cited.start or 0
        placed = cited.text[answer.start - origin : answer.end - origin]
        if placed.split() != answer.text.split() and (answer.kind != "cell" or "; " in answer.text):
            return replace(checked, answer=answer.replace(start=None, end=None))
    return checked


def _check_quoted(draft: Draft, question: str) -> Checked:
    numbers = _Numbers()
    body = numbers.apply(draft.text).strip()
    answer = draft.answer and draft.answer.replace(citations=tuple(numbers[n] for n in draft.answer.citations))
    lead = f"{headline(answer, question)}\n\n" if answer and _is_short(answer) else ""
    claims = tuple(
        Claim(*claim.span(1), tuple(map(int, MARK.findall(claim[1]))), 1.0, False, verdict="supported")
        for claim in _QUOTED_CLAIM.finditer(lead + FENCED.sub(lambda code: "\n" * len(code[0]), body), len(lead))
    )
    citations = tuple(_cite(n, draft.passages[given - 1]) for given, n in numbers.items())
    return Checked(lead + body, citations, claims, answer)


def _check_written(draft: Draft, state: ResearchState) -> Checked:
    judge, body = Judge(draft, state), _Body(state.question, list(draft.passages))
    for line, statements in judge.read.lines:
        body.write(line.before if body.markdown else line.before.lstrip("\n"))
        for statement in statements:
            if statement.remark:
                body.write(statement.markdown)
            elif (judged := judge.judge(statement)).result.verdict != "contradicted" or line.row:
                body.claim(judged)
            else:
                body.replace(list(judge.replacements(judged)))
        body.write(line.after)
    answer = short_answer(body.markdown, body.claims, body.citations(), state)
    for each in body.recomputed.get(0, ()):
        if answer and not answer.working and (each.correction or each.wrote) in answer.text:
            answer = answer.replace(kind="computed", working=each.working)
    if sides := disagreement(state):
        body.give_sides(sides)
        answer = disputed(answer)
    _warn(state, body, judge)
    return Checked(body.markdown, body.citations(), tuple(body.claims), answer)


class _Body:
    """A model's report as it is set down, with its claims."""

    def __init__(self, question: str, passages: list[Hit]) -> None:
        self.markdown = ""
        self.claims: list[Claim] = []
        self.replaced = 0
        self.recomputed: dict[int, Sequence[Recomputed]] = {}
        """The derived figures of each claim, by its place among the claims."""
        self._question, self._passages = question, passages
        self._numbers = _Numbers()
        self._spans: defaultdict[int, set[Span]] = defaultdict(set)

    def write(self, markdown: str) -> None:
        if not self.markdown or self.markdown[-1] in " \n":
            markdown = markdown.lstrip(" ")
        # Emphasis cannot close between a bracket and a Chinese character.
        elif self.markdown.endswith(")*") and markdown[:1].strip():
            markdown = f" {markdown}"
        self.markdown += markdown

    def claim(self, judged: Judged) -> None:
        statement, result = judged.statement, judged.result
        text = self._numbers.apply(statement.markdown)
        self.write(text)
        cited = tuple(self._numbers[given] for given in statement.cited)
        start, end = len(self.markdown) - len(text.lstrip()), len(self.markdown)
        self.recomputed[len(self.claims)] = judged.recomputed
        self.claims.append(Claim(start, end, cited, result.support, result.weak, statement.inferred, result.verdict))
        for given in statement.cited:
            hit, grounds = self._passages[given - 1], [each for n, each in judged.grounds if n == given]
            backed = grounds if judged.quoted else backing(statement.words, Citable(hit).sentences) or grounds
            origin = hit.start or 0
            self._spans[given] |= {Span(origin + each.start, origin + each.end, 1.0) for each in backed}
        if result.verdict != "supported":
            kind = "uncited" if not cited else "weak" if result.verdict == "unsupported" else result.verdict
            self.write(f" *({phrase(kind, self._question)})*")

    def replace(self, replacements: Sequence[Judged]) -> None:
        """Put these in a contradicted claim's place. A bare yes or no that rested on it goes too."""
        if not self.claims and shows("verdict", self.markdown):
            self.markdown = ""
        self.replaced += replacements[0].quoted
        for each in replacements:
            self.claim(each)

    def give_sides(self, sides: Sequence[tuple[str, Quotation]]) -> None:
        self.write(f"\n\n*{phrase('disagree', self._question)}*\n")
        for label, side in sides:
            if side.hit.id not in (hit.id for hit in self._passages):
                self._passages.append(side.hit)
            n = [hit.id for hit in self._passages].index(side.hit.id) + 1
            self.write(f"\n- **{escape(label)}:** ")
            self.claim(quotation(n, Sentence.of(side.text, side.start, side.end), escape(side.text)))

    def citations(self) -> tuple[Citation, ...]:
        spans = {given: tuple(sorted(some, key=attrgetter("start"))) for given, some in self._spans.items()}
        numbered = self._numbers.items()
        return tuple(_cite(n, self._passages[given - 1].replace(spans=spans[given])) for given, n in numbered)


def _warn(state: ResearchState, body: _Body, judge: Judge) -> None:
    if invented := judge.read.invented:
        state.warn(f"The model cited passages that it was not given. Marks removed: {invented}.", "invented_citations")
    if body.replaced:
        message = f"Claims that their sources contradict were replaced by the sources' own words: {body.replaced}."
        state.warn(message, "contradicted_claims")
    for each in (each for figures in body.recomputed.values() for each in figures if each.correction):
        message = f"The model's figure {each.wrote} was corrected to {each.correction}, which is {each.working}."
        state.warn(message, "corrected_figures")
    if weak := sum(claim.weak for claim in body.claims):
        state.warn(f"Claims marked as uncited or weakly supported: {weak} of {len(body.claims)}.", "weak_claims")
    for fault in judge.scorer.faults.values():
        state.warn(fault.message, fault.code)


def _cite(n: int, hit: Hit) -> Citation:
    origin = hit.start or 0
    quote = hit.text
    if hit.spans:
        quote = quote[min(span.start for span in hit.spans) - origin : max(span.end for span in hit.spans) - origin]
    return Citation(n=n, quote=quote, **{field: getattr(hit, field) for field in Hit.__struct_fields__})


def _is_short(answer: Answer) -> bool:
    """Names from several rows of a table are worth saying together, however many they are."""
    parts = [answer.text] if answer.kind in ("span", "written") else answer.text.split("; ")
    return all(len(part.split()) <= _HEADLINE_WORDS for part in parts)
