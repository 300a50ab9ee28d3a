"""Judging a draft's statements, and what becomes of one that its own sources contradict.

An entailment model reads each claim beside the few sentences of its passages that hold its words. Numbers are compared
by value, so "1.5 million" matches "150万", and a claim with one that its evidence lacks is never supported. The writer
gets one more call to correct the claims that are contradicted. A correction that is supported stands, and otherwise the
source's own words replace the claim.

A claim that adds a detail of its own may pass, and so may a figure from the wrong column of a table. A rounded figure
is marked weak, and a true claim that needs reasoning may be replaced by a quotation.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from leadline.core.text.markdown import escape
from leadline.research.citations.recomputing import Recomputed, figure_pattern, recompute
from leadline.research.citations.statements import Statement, Statements, read_draft, with_marks
from leadline.research.citations.support import Scorer, Sentence, Support, backing
from leadline.research.reasoners.base import Draft
from leadline.research.state import ResearchState

_QUOTED = Support(1.0, False, verdict="supported")
_RECOMPUTED = 0.95


@dataclass(frozen=True)
class Judged:
    """`grounds` are the sentences that the verdict rests on, each with the draft's number for its passage."""

    statement: Statement
    result: Support
    grounds: Sequence[tuple[int, Sentence]]
    quoted: bool = False
    recomputed: Sequence[Recomputed] = ()


def quotation(n: int, sentence: Sentence, markdown: str) -> Judged:
    """A source's own words, which need no check."""
    return Judged(Statement(f"{markdown} [{n}]", sentence.text, [n]), _QUOTED, [(n, sentence)], quoted=True)


class Judge:
    """Serves one draft. Its methods block."""

    def __init__(self, draft: Draft, state: ResearchState) -> None:
        self.read: Statements = read_draft(draft, state.question)
        self.scorer, self._state = Scorer(state.services), state
        self._rewritten = list(read_draft(draft.replace(text=draft.mended), state.question).claims())

    def contradicted(self) -> list[Judged]:
        return [each for each in map(self.judge, self.read.claims()) if each.result.verdict == "contradicted"]

    def judge(self, statement: Statement) -> Judged:
        passages = {n: self.read.passages[n - 1] for n in statement.cited}
        numbers = {sentence: n for n, passage in passages.items() for sentence in passage.sentences}
        label = " ".join(dict.fromkeys(passage.label for passage in passages.values())).strip()
        result, grounds = self.scorer.judge(statement.words, list(numbers), label)
        judged = Judged(statement, result, [(numbers[sentence], sentence) for sentence in grounds])
        cited = [passage.hit for passage in passages.values()]
        if result.missing and cited and (figures := recompute(statement.words, cited, self._state)):
            return self._with_figures(judged, figures)
        return judged

    def _with_figures(self, judged: Judged, figures: Sequence[Recomputed]) -> Judged:
        """A claim with its derived figures put right. Its words are judged too, unless they chose the cells."""
        statement, result = judged.statement, Support(_RECOMPUTED, False, verdict="supported")
        markdown = statement.markdown
        for each in figures:
            if each.correction and not (parts := figure_pattern(each.wrote).split(markdown))[2:] and parts[1:]:
                markdown = escape(each.correction).join(parts)
            elif each.correction:
                return judged
        if not all(each.by_labels for each in figures):
            passages = [self.read.passages[n - 1] for n in statement.cited]
            said = Sentence.of("; ".join(f"{each.working} = {each.wrote}" for each in figures))
            evidence = [*(sentence for passage in passages for sentence in passage.sentences), said]
            result, _ = self.scorer.judge(statement.words, evidence, " ".join(each.label for each in passages))
        return Judged(replace(statement, markdown=markdown), result, judged.grounds, recomputed=figures)

    def replacements(self, wrong: Judged) -> Iterator[Judged]:
        """The writer's own correction if that is supported, and otherwise the words that contradict it."""
        statement = wrong.statement
        space = statement.markdown[: len(statement.markdown) - len(statement.markdown.lstrip())]
        offered = {Sentence.of(each.words): each for each in self._rewritten}
        for closest in backing(statement.words, list(offered))[:1]:
            mended = self.judge(with_marks(offered[closest], statement.cited, space))
            if mended.result.verdict == "supported":
                yield mended
                return
        for n, sentence in wrong.grounds:
            yield quotation(n, sentence, f"{space}“{escape(sentence.text)}”")
            space = " "
