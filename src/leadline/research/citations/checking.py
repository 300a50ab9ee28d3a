"""Numbering a draft's citations, resolving them to quotes, and scoring and marking its claims."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

from leadline.core.answers import SURE, Answer
from leadline.core.records import Hit, Span
from leadline.core.text.names import mentions
from leadline.core.text.words import content_terms
from leadline.research.citations.cleaning import MARK
from leadline.research.citations.records import Citation, Claim
from leadline.research.citations.statements import Citable, Statement, read_draft
from leadline.research.citations.support import Scorer, Support, cover
from leadline.research.phrases import headline, phrase
from leadline.research.reasoners.base import Draft
from leadline.research.state import ResearchState

_QUOTED_CLAIM = re.compile(rf"(?:- )?(?:\*\*.+?:\*\* )?(\S.*?(?:{MARK.pattern})+)")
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
        return MARK.sub(lambda mark: f"[{self[int(mark[1])]}]", markdown)


def check_citations(draft: Draft, state: ResearchState) -> Checked:
    """The report's Markdown, with its citations and claims. It blocks."""
    if not draft.passages:
        return Checked(draft.text.strip() or phrase("no_evidence", state.question))
    checked = _check_quoted(draft, state.question) if draft.quoted else _check_written(draft, state)
    return _with_true_offsets(checked) if checked.citations else Checked(phrase("no_evidence", state.question))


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
    lead = f"{headline(answer, question)}\n\n" if answer and len(answer.text.split()) <= _HEADLINE_WORDS else ""
    claims = tuple(
        Claim(*claim.span(1), tuple(map(int, MARK.findall(claim[1]))), support=1.0, weak=False)
        for claim in _QUOTED_CLAIM.finditer(lead + body, len(lead))
    )
    citations = tuple(_cite(n, draft.passages[given - 1]) for given, n in numbers.items())
    return Checked(lead + body, citations, claims, answer)


def _check_written(draft: Draft, state: ResearchState) -> Checked:
    read, numbers, scorer = read_draft(draft, state.question), _Numbers(), Scorer(state.services)
    spans: defaultdict[int, set[Span]] = defaultdict(set)
    markdown, claims = "", []
    for line, statements in read.lines:
        markdown += line.before if markdown else line.before.lstrip("\n")
        for at, statement in enumerate(statements):
            text = numbers.apply(statement.markdown if at else statement.markdown.lstrip())
            markdown += text
            if statement.remark:
                continue
            for given in statement.cited:
                spans[given] |= _backing(statement, read.passages[given - 1])
            verdict = _score(statement, [read.passages[given - 1] for given in statement.cited], scorer)
            cited = tuple(numbers[given] for given in statement.cited)
            start = len(markdown) - len(text.lstrip())
            claims.append(Claim(start, len(markdown), cited, verdict.support, verdict.weak, statement.inferred))
            if verdict.weak:
                markdown += f" {flag('weak' if cited else 'uncited', state.question)}"
                # Emphasis cannot close between a bracket and a Chinese character.
                markdown += "".join(" " for after in statements[at + 1 : at + 2] if after.markdown[0] != " ")
        markdown += line.after
    _warn(state, claims, read.invented, scorer.fault)
    citations = (
        _cite(n, draft.passages[given - 1].replace(spans=tuple(sorted(spans[given], key=lambda span: span.start))))
        for given, n in numbers.items()
    )
    return _with_agreed_answer(Checked(markdown, tuple(citations), tuple(claims)), state)


def _with_agreed_answer(checked: Checked, state: ResearchState) -> Checked:
    """A model's report has a short answer if its first claim says what the flow found, and cites where."""
    for claim, candidate in product(checked.claims[:1], state.evidence.answers(0)):
        cited = tuple(n for n in claim.citations if checked.citations[n - 1].id == candidate.hit)
        said = checked.markdown[claim.start : claim.end]
        if cited and not claim.weak and candidate.confidence >= SURE and mentions(said, candidate.text):
            return replace(checked, answer=Answer.of(candidate, cited))
    return checked


def flag(kind: str, question: str) -> str:
    """The Markdown that follows a claim that is `weak` or `uncited`."""
    return f"*({phrase(kind, question)})*"


def _score(statement: Statement, passages: Sequence[Citable], scorer: Scorer) -> Support:
    if not passages:
        return Support(0.0, weak=True)
    evidence = [sentence for passage in passages for sentence in passage.sentences]
    return scorer.score(statement.words, evidence, " ".join(dict.fromkeys(passage.label for passage in passages)))


def _backing(statement: Statement, passage: Citable) -> set[Span]:
    """The sentences of a passage that hold the statement's words. After the best, one word alone is chance."""
    origin = passage.hit.start or 0
    _, chosen = cover(statement.words, passage.sentences)
    left, spans = set(content_terms(statement.words)), set[Span]()
    for sentence in chosen:
        if not spans or len(sentence.terms & left) > 1:
            spans.add(Span(origin + sentence.start, origin + sentence.end, 1.0))
        left -= sentence.terms
    return spans


def _warn(state: ResearchState, claims: Sequence[Claim], invented: int, fault: str | None) -> None:
    if invented:
        state.warn(f"The model cited passages that it was not given. Marks removed: {invented}.", "invented_citations")
    if weak := sum(claim.weak for claim in claims):
        state.warn(f"Claims marked as uncited or weakly supported: {weak} of {len(claims)}.", "weak_claims")
    if fault:
        state.warn(fault)


def _cite(n: int, hit: Hit) -> Citation:
    origin = hit.start or 0
    quote = hit.text
    if hit.spans:
        quote = quote[min(span.start for span in hit.spans) - origin : max(span.end for span in hit.spans) - origin]
    return Citation(n=n, quote=quote, **{field: getattr(hit, field) for field in Hit.__struct_fields__})
