"""Setting quotations down as a draft, each with the mark of its passage."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from leadline.core.answers import Answer
from leadline.core.records import Hit, Span
from leadline.core.text.language import language
from leadline.core.text.markdown import escape, escape_around_code, fenced
from leadline.core.text.names import mentions, title_key
from leadline.core.text.words import content_terms, negations
from leadline.research.phrases import phrase
from leadline.research.reasoners.base import Draft
from leadline.research.reasoners.extractive.contents import Block, document_of, headings_of, names_of
from leadline.research.reasoners.extractive.cues import shows
from leadline.retrieval.answering.quotations import Quotation, topics

MOST_WORDS = 900
"""Of a section or a list that is quoted whole."""
_CODE_CHUNKS = 5
_LABEL_MARGIN = 10
"""A line names its document if it opens with that name, after no more than a bullet and an article."""
# Two sentences that share this much of the shorter one's terms, say the same thing.
_SAME_SENTENCE = 0.8


def likeness(one: frozenset[str], other: frozenset[str]) -> float:
    """The cosine of two sets of terms."""
    return len(one & other) / math.sqrt(len(one) * len(other) or 1)


def within(words: int, quotations: Iterable[Quotation]) -> list[Quotation]:
    """The first quotation, and those after it for as long as they fit."""
    kept: list[Quotation] = []
    for quotation in quotations:
        words -= quotation.words
        if kept and words < 0:
            break
        kept.append(quotation)
    return kept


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


def _title(text: str) -> str:
    return escape_around_code(text.rstrip(".。") or text, opens_line=False)


@dataclass
class _Line:
    """`hit` is the passage that it quotes, unless the heading above it stands for that document already."""

    markdown: str
    hit: Hit | None = None
    heading: str = ""


class Page:
    def __init__(self, question: str) -> None:
        self.question = question
        self.answer: Answer | None = None
        self._blocks: list[list[_Line]] = []
        self._passages: dict[str, tuple[int, Hit]] = {}
        self._heading = ""
        self._waiting = False
        self._names_source = False
        self.quoted: list[Quotation] = []

    def has(self, quotation: Quotation) -> bool:
        """Whether the page already says this."""
        return any(repeats(quotation, other) for other in self.quoted)

    def standing_alone(self, quotation: Quotation) -> tuple[str, list[Quotation]]:
        """A label and sentences that together let a reader tell whom or what a quotation speaks of."""
        earlier = quotation.hit.text[: quotation.start]
        labels = [*quotation.outline[-1:], *topics(quotation.hit), ""]
        topic = next((label for label in labels if quotation.leans and mentions(earlier, label)), labels[0])
        if quotation.form != "sentence":
            return topic, list(quotation.lines or [quotation])
        # A heading explains "she" or "the tower" only if the passage has been speaking of what the heading names.
        unnamed = (
            quotation.leans or shows("definite", quotation.text) or quotation.terms.isdisjoint(content_terms(topic))
        )
        # Under another heading, "it" is as likely to be what that section is about.
        doubtful = topic not in labels[:1] and quotation.alone.startswith(("It ", "They "))
        if topic and unnamed and not doubtful and not mentions(quotation.text, topic) and mentions(earlier, topic):
            return topic, [quotation]
        run = quotation.with_lead_in()
        return ("", run) if run and not any(self.has(each) for each in run[:-1]) else (topic, [quotation])

    def heading(self, title: str, names_source: bool = False) -> None:
        """Start a section. It appears only once there is something in it."""
        self._heading, self._waiting, self._names_source = title, bool(title), names_source

    def remark(self, key: str, **values: object) -> None:
        """A line in the writer's own words, from phrases.toml."""
        self._add([_Line(f"*{escape_around_code(phrase(key, self.question, **values), opens_line=False)}*")])

    def listed(self, names: Iterable[str], most: int = 20) -> str:
        """Names for a remark."""
        every = list(dict.fromkeys(name.rstrip(".") for name in names))
        shown = phrase("semicolon", self.question).join(every[:most])
        return phrase("and_more", self.question, names=shown, count=len(every) - most) if every[most:] else shown

    def paragraph(self, quotations: Sequence[Quotation], label: str = "") -> None:
        for _, run in groupby(quotations, key=lambda each: document_of(each.hit)):
            self._add(self._lines([(label, list(run))]))

    def bullets(self, items: Sequence[tuple[str, Sequence[Quotation]]], echo: bool = False) -> None:
        """A list of labels, which may be empty, and their sentences. With `echo`, two passages may say the same."""
        self._add(self._lines(items, "- ", echo))

    def passage(self, blocks: Sequence[Block], words: int = MOST_WORDS, under: tuple[str, ...] | None = None) -> None:
        """Blocks as their document has them, with any headings that lie `under` these. It says what it leaves out."""
        indents: dict[Block | None, str] = {}
        for at, block in enumerate(blocks):
            words -= block.words
            announced = blocks[at + 1 : at + 2] if block.text.endswith((":", "：")) else ()
            if at and not block.code and words < sum(each.words for each in announced):
                self.remark("goes_on", count=len(blocks) - at)
                break
            if under is not None and (headings := headings_of(block.hit)) != under:
                self._add([_Line(f"### {_title(headings[-1])}")])
                under = headings
            if block.code:
                self._code(block, introduced=block.parent in blocks or (not at and bool(self.quoted)))
                continue
            text = self._claims(block.quotations, goes_on=bool(at))
            if not (block.marker or block.hit.kind == "table"):
                self._add([self._line(text, block.hit)])
                continue
            numbered = re.fullmatch(r"\d+[.)]", block.marker)
            opening = indents.get(block.parent, "") + (f"{block.marker} " if numbered else "- ")
            label = f"{escape(block.marker)} " if re.search(r"\w", block.marker) and not numbered else ""
            line = self._line(opening + label + text, None if at else block.hit)
            if at and blocks[at - 1] in indents and blocks[at - 1].hit.headings == block.hit.headings:
                self._blocks[-1].append(line)
            else:
                self._add([line])
            indents[block] = " " * len(opening)

    def outline(self, quotations: Sequence[Quotation], under: str = "") -> None:
        """List items. Those with one parent item share a line that it labels, unless the heading above names it."""
        items: list[tuple[str, Sequence[Quotation]]] = []
        for parents, group in groupby(quotations, key=lambda each: each.outline):
            run = list(group)
            items += [(parents[-1], run)] if parents and parents[-1] != under else [("", [each]) for each in run]
        self.bullets(items)

    def contents(self, openings: Mapping[str, Quotation]) -> None:
        """Headings, each with the mark of the passage that opens its section."""
        self._add([_Line(f"- {_title(heading)} [{self.cite(first)}]") for heading, first in openings.items()])

    def table(self, lines: Sequence[str]) -> None:
        self._add(list(map(_Line, lines)))

    def numbers(self, *hits: str) -> tuple[int, ...]:
        """The marks of those of these hits that have been quoted."""
        return tuple(dict.fromkeys(self._passages[hit][0] for hit in hits if hit in self._passages))

    def draft(self) -> Draft:
        """Where it draws on several documents, each line says whose it is."""
        passages = [hit for _, hit in self._passages.values()]
        names = names_of(passages)

        def signed(line: _Line) -> str:
            name = names[document_of(line.hit)] if line.hit and len(names) > 1 else ""
            opening = f"{line.heading} {line.markdown[: len(name) + _LABEL_MARGIN]}"
            known = not name or mentions(opening, name if "." in name else title_key(name))
            return line.markdown if known else f"{line.markdown} — *{escape(name)}*"

        return Draft("\n\n".join("\n".join(map(signed, block)) for block in self._blocks), passages, True, self.answer)

    def _add(self, lines: list[_Line]) -> None:
        if lines:
            self._blocks += [[_Line(f"## {_title(self._heading)}")], lines] if self._waiting else [lines]
            self._waiting = False

    def _line(self, markdown: str, hit: Hit | None) -> _Line:
        return _Line(markdown, None if self._names_source else hit, self._heading)

    def _lines(
        self, items: Sequence[tuple[str, Sequence[Quotation]]], bullet: str = "", echo: bool = False
    ) -> list[_Line]:
        lines = []
        for label, quotations in items:
            claims: list[str] = []
            for quotation in quotations:
                said = (other for other in self.quoted if not echo or other.hit.id == quotation.hit.id)
                if not any(quotation.text == other.text for other in said):
                    claims.append(
                        self._claims([quotation], goes_on=bool(claims and quotation.before), closed=len(quotations) > 1)
                    )
            if line := " ".join(claims):
                form = "{1}" if not label else "**{}**：{}" if language(line) == "zh" else "**{}:** {}"
                lines.append(self._line(bullet + form.format(_title(label), line), quotations[0].hit))
        return lines

    def _claims(self, quotations: Sequence[Quotation], goes_on: bool = False, closed: bool = False) -> str:
        """Sentences, with a mark after those of each passage. If it must be `closed`, an item gets a full stop."""
        pieces: list[str] = []
        for _, run in groupby(quotations, key=lambda each: each.hit.id):
            for quotation in run:
                follows = (goes_on or bool(pieces)) and quotation.before in (None, self.quoted[-1])
                text = escape_around_code(quotation.text if follows else quotation.alone)
                space = "" if language(text) == "zh" else " "
                if closed and quotation.form == "item" and text[-1].isalnum():
                    text += "." if space else "。"
                pieces.append(text + space)
                number = self.cite(quotation)
            pieces.append(f"[{number}] ")
        return "".join(pieces).strip()

    def _code(self, block: Block, introduced: bool) -> None:
        """Code is verbatim, so its marks go on the line before it."""
        shown = block.quotations[:_CODE_CHUNKS]
        marks = "".join(f"[{self.cite(each)}]" for each in shown)
        if introduced and self._blocks[-1][-1].markdown.endswith("]"):
            self._blocks[-1][-1].markdown += marks
        else:
            self._add([self._line(f"{phrase('code', self.question)} {marks}", block.hit)])
        length = shown[-1].position[2] + shown[-1].end - shown[0].position[2]
        self._add([_Line(fenced(block.code if shown == block.quotations else block.code[:length]))])
        if shown != block.quotations:
            self.remark("code_goes_on")

    def cite(self, quotation: Quotation, cells: Sequence[Span] = ()) -> int:
        """The mark of a quotation's passage, which is cited for all of it or for some of its cells."""
        self.quoted.append(quotation)
        hit, origin = quotation.hit, quotation.hit.start or 0
        number, cited = self._passages.get(hit.id) or (len(self._passages) + 1, hit.replace(spans=()))
        spans = (*cited.spans, *(cells or [Span(origin + quotation.start, origin + quotation.end, 1.0)]))
        self._passages[hit.id] = number, cited.replace(spans=tuple(sorted(spans, key=lambda s: s.start)))
        return number
