"""Setting quotations down as a draft, each with the mark of its passage."""

import re
from collections.abc import Sequence
from itertools import groupby

from leadline.core.answers import Answer
from leadline.core.records import Hit, Span
from leadline.core.text.language import language
from leadline.core.text.markdown import escape
from leadline.core.text.words import negations
from leadline.research.reasoners.base import Draft
from leadline.retrieval.answering.quotations import Quotation

# Two sentences that share this much of the shorter one's terms, say the same thing.
_SAME_SENTENCE = 0.8


def repeats(one: Quotation, other: Quotation) -> bool:
    small, large = sorted((one.terms, other.terms), key=len)
    if one.form == "row" or len(small) < 4:
        return one.text == other.text
    return len(small & large) >= _SAME_SENTENCE * len(small) and not differ(one, other)


def differ(one: Quotation, other: Quotation) -> bool:
    """Whether two sentences, however alike, state different things: one denies, or each has a figure of its own."""
    figures = [{term for term in each.terms if re.search(r"\d", term)} for each in (one, other)]
    conflict = bool(figures[0] - figures[1] and figures[1] - figures[0])
    return conflict or bool(negations(one.text)) != bool(negations(other.text))


class Page:
    def __init__(self, question: str) -> None:
        self.question = question
        self.answer: Answer | None = None
        self._blocks: list[str] = []
        self._passages: dict[str, tuple[int, Hit]] = {}
        self._heading: list[str] = []
        self.quoted: list[Quotation] = []

    def has(self, quotation: Quotation) -> bool:
        """Whether the page already says this."""
        return any(repeats(quotation, other) for other in self.quoted)

    def heading(self, title: str) -> None:
        """Start a section. It appears only once something is quoted in it."""
        self._heading = [f"## {escape(title)}"]

    def remark(self, text: str) -> None:
        """A line in the writer's own words."""
        self._blocks.append(f"*{escape(text)}*")

    def paragraph(self, quotations: Sequence[Quotation], label: str = "") -> None:
        if line := self._line(quotations, label):
            self._add(line)

    def bullets(self, items: Sequence[tuple[str, Sequence[Quotation]]], echo: bool = False) -> None:
        """A list of labels, which may be empty, and their sentences. With `echo`, two passages may say the same."""
        if lines := [f"- {line}" for label, run in items if (line := self._line(run, label, echo))]:
            self._add("\n".join(lines))

    def outline(self, quotations: Sequence[Quotation], under: str = "") -> None:
        """List items. Those with one parent item share a line that it labels, unless the heading above names it."""
        items: list[tuple[str, Sequence[Quotation]]] = []
        for parents, group in groupby(quotations, key=lambda each: each.outline):
            run = list(group)
            items += [(parents[-1], run)] if parents and parents[-1] != under else [("", [each]) for each in run]
        self.bullets(items)

    def table(self, lines: Sequence[str]) -> None:
        self._add("\n".join(lines))

    def numbers(self, *hits: str) -> tuple[int, ...]:
        """The marks of those of these hits that have been quoted."""
        return tuple(dict.fromkeys(self._passages[hit][0] for hit in hits if hit in self._passages))

    def draft(self) -> Draft:
        return Draft("\n\n".join(self._blocks), [hit for _, hit in self._passages.values()], True, self.answer)

    def _add(self, block: str) -> None:
        self._blocks += [*self._heading, block]
        self._heading = []

    def _line(self, quotations: Sequence[Quotation], label: str, echo: bool = False) -> str:
        claims: list[str] = []
        for quotation in quotations:
            said = (other for other in self.quoted if not echo or other.hit.id == quotation.hit.id)
            if not any(quotation.text == other.text for other in said):
                follows = bool(claims) and self.quoted[-1] is quotation.before
                text = escape(quotation.text if follows else quotation.alone)
                space = "" if language(text) == "zh" else " "
                if quotation.form == "item" and len(quotations) > 1 and text[-1].isalnum():
                    text += "." if space else "。"
                claims.append(f"{text}{space}[{self.cite(quotation)}]")
        line = " ".join(claims)
        if not (label and line):
            return line
        return f"**{escape(label)}**：{line}" if language(line) == "zh" else f"**{escape(label)}:** {line}"

    def cite(self, quotation: Quotation, cells: Sequence[Span] = ()) -> int:
        """The mark of a quotation's passage, which is cited for all of it or for some of its cells."""
        self.quoted.append(quotation)
        hit, origin = quotation.hit, quotation.hit.start or 0
        number, cited = self._passages.get(hit.id) or (len(self._passages) + 1, hit.replace(spans=()))
        spans = (*cited.spans, *(cells or [Span(origin + quotation.start, origin + quotation.end, 1.0)]))
        self._passages[hit.id] = number, cited.replace(spans=tuple(sorted(spans, key=lambda s: s.start)))
        return number
