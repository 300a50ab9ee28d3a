"""A passage as the sentences, list items and table rows that a report could quote."""

import re
from calendar import month_name
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Literal

from leadline.core.records import Hit
from leadline.core.tables import Value, rows
from leadline.core.text.language import HAN, language
from leadline.core.text.names import names
from leadline.core.text.outline import paragraphs
from leadline.core.text.sentences import sentence_spans
from leadline.core.text.words import content_terms
from leadline.retrieval.answering.cues import cue, shows

Form = Literal["sentence", "item", "row", "fragment"]

_NOT_TEXT = re.compile(r"#{1,6} |```|~~~|[-=|:+_* ]+$")
_MARK = r"\[(?:\^?[1-9]\d{0,2}|[a-z]|(?:note|nb) \d+|[a-z ]+(?:needed|\?))\](?::\d+(?:–\d+)?)?"
# A bracket after a word may be the text's own, as in argv[1], unless there are sure footnote marks around it.
_SURE_FOOTNOTE = re.compile(rf"(?<=[.,;!?。，；])[\"”’)]?((?:{_MARK})+(?![A-Za-z0-9])|[⁰¹²³⁴-⁹]+)")
_LIKELY_FOOTNOTE = re.compile(rf"(?<=[\w\"”’):%])(?:{_MARK})+(?=[\s.,;:—–)。，；]|$)")
_FINISHED = re.compile(r"[.!?。！？…][\"'”’)）」』]*$")
_NAMED_VALUE = re.compile(r": \S|：\S")
_YEAR = re.compile(r"(?<![\w,.$£€#/-])(1\d{3}|20\d\d)(?![\d%]|[,.]\d|[a-rt-z])", re.ASCII)
_ASIDE = re.compile(r"\([^()]*\)|（[^（）]*）")
_WORD = re.compile(rf"[{HAN}]{{1,2}}|[^\s{HAN}]+")
_HAN_PAIR = re.compile(rf"(?=([{HAN}]{{2}}))")
# Sentences are joined until their quotes and brackets close, but a stray mark must not swallow a paragraph.
_LONGEST_JOIN = 600
# An item up to this long is quoted whole, since only its opening says what the rest of it is about.
_WHOLE_ITEM = 300
# How far to look for the list items that a passage is nested under, and for footnote marks.
_AROUND_CHARS = 6000
_LINE_WORDS = 12
_SENTENCE_WORDS = 6


@dataclass(eq=False)
class Quotation:
    """`text` is `hit.text[start:end]` without footnote marks. `before` precedes it in its paragraph."""

    hit: Hit
    start: int
    end: int
    text: str
    form: Form
    before: "Quotation | None" = None
    outline: tuple[str, ...] = ()
    """The list items that it is nested under."""
    values: tuple[Value, ...] = ()
    """A row's cells."""
    lines: "tuple[Quotation, ...]" = ()
    """For a line of a cover, a form or an address: itself, between the lines beside it, which say what it is."""

    @cached_property
    def terms(self) -> frozenset[str]:
        """Any two Chinese characters in a row count too, since a question may cut the same words differently."""
        return frozenset(content_terms(self.text)).union(_HAN_PAIR.findall(self.text))

    @cached_property
    def placed_terms(self) -> frozenset[str]:
        """Its terms, with those of the title, headings and list items above it, and of the lines beside it."""
        around = (self.hit.title, *self.hit.headings, *self.outline, *(each.text for each in self.lines))
        return self.terms.union(content_terms(" ".join(around)))

    @cached_property
    def words(self) -> int:
        return len(_WORD.findall(self.text))

    @cached_property
    def year(self) -> int | None:
        return next(iter(years_in(_ASIDE.sub("", self.text))), None)

    @cached_property
    def alone(self) -> str:
        """The text without an opening word that would tie it to a sentence which is not there."""
        rest = cue("connective").sub("", self.text)
        return rest[:1].upper() + rest[1:] if rest != self.text else rest

    @cached_property
    def leans(self) -> bool:
        """Whether a reader needs the sentence before it."""
        pronoun = cue("pronoun").search(self.alone)
        unnamed = bool(pronoun and not names(self.alone[: pronoun.start()]))
        return self.form == "sentence" and (unnamed or shows("leaning", self.alone))

    @property
    def position(self) -> tuple[str, str, int]:
        """Sorts quotations into reading order."""
        return self.hit.source, self.hit.document_id, (self.hit.start or 0) + self.start

    @property
    def topic(self) -> str:
        """The nearest thing above it that says what it is about."""
        return (self.hit.title, *self.hit.headings, *self.outline)[-1]

    def with_lead_in(self, most: int = 2) -> "list[Quotation] | None":
        """The shortest run of sentences that ends with this one and stands alone, if up to `most` more make one."""
        run = [self]
        while run[0].leans:
            if run[0].before is None or len(run) > most:
                return None
            run.insert(0, run[0].before)
        return run


def topics(hit: Hit) -> list[str]:
    """What a passage may be about: its nearest heading and its title, each without a closing remark in brackets."""
    labels = (re.sub(r"\s*[(（].*[)）]$", "", label) for label in (*hit.headings[-1:], hit.title))
    return [label for label in labels if content_terms(label)]


def is_in_words(found: Sequence[Quotation]) -> bool:
    """Whether they are prose, or rows that have mostly whole sentences beside their names."""
    cells = [len(_WORD.findall(value.text)) for each in found for value in each.values[1:]]
    return 2 * sum(size for size in cells if size >= _SENTENCE_WORDS) >= sum(cells)


def years_in(text: str) -> list[int]:
    return [int(year) for year in _YEAR.findall(text)]


def date_in(text: str) -> list[int]:
    """A text's first year, with the month and the day if they stand beside it."""
    if not (year := _YEAR.search(text)):
        return []
    around = text[max(year.start() - 20, 0) : year.end() + 7]
    if numbers := re.search(rf"{year[0]}[年-](\d\d?)[月-](\d\d?)?", around):
        return [int(year[0]), *map(int, filter(None, numbers.groups()))]
    months = [number for number, name in enumerate(month_name) if name and name in around]
    return [int(year[0]), *months[:1], *map(int, re.findall(r"\b\d\d?\b", around)[:1] if months else ())]


def may_have_footnotes(text: str) -> bool:
    """Whether a passage has brackets that only the rest of its document can show to be footnote marks."""
    return bool(_LIKELY_FOOTNOTE.search(text)) and not _SURE_FOOTNOTE.search(text)


def quotations_in(text: str, hit: Hit, since: int = 0) -> list[Quotation]:
    """`quotations`, in the light of the document's text around a hit, from no further back than `since`."""
    start, end = hit.start or 0, (hit.start or 0) + len(hit.text)
    before = text[max(start - _AROUND_CHARS, since) : start]
    before = before if start - since <= _AROUND_CHARS else before.partition("\n")[2]
    return quotations(hit, before, text[end : end + _AROUND_CHARS])


def quotations(hit: Hit, preceding: str = "", following: str = "") -> list[Quotation]:
    """What can be quoted from a hit. The text around it has its list items' parents, and may show it has footnotes."""
    if hit.kind == "table":
        return list(_rows(hit))
    found: list[Quotation] = []
    text, footnoted = preceding + hit.text, any(map(_SURE_FOOTNOTE.search, (preceding, hit.text, following)))
    for paragraph in paragraphs(text):
        start, end = max(paragraph.start - len(preceding), 0), paragraph.end - len(preceding)
        if end <= 0 or _NOT_TEXT.match(paragraph.words) or _clean(paragraph.words) in hit.headings:
            continue
        outline = tuple(_clean(each.words).rstrip(":：") for each in paragraph.above if each.is_label)
        whole = paragraph.marker and end - start <= _WHOLE_ITEM
        before = None
        for first, last in [(start, end)] if whole else _whole_sentences(hit.text, start, end):
            said = hit.text[first:last] if hit.kind == "code" else _clean(hit.text[first:last], footnoted)
            if said and not shows("pointer", said):
                form = "fragment" if hit.kind == "code" else _form(said, bool(paragraph.marker))
                before = Quotation(hit, first, last, said, form, before, outline)
                found.append(before)
    if hit.kind == "prose":
        _link_lines(found)
    return found


def _link_lines(found: list[Quotation]) -> None:
    for is_line, group in groupby(found, key=lambda each: each.form == "fragment" and each.words <= _LINE_WORDS):
        run = tuple(group)
        for at, line in enumerate(run if is_line and len(run) > 1 else ()):
            line.lines = run[max(at - 1, 0) : at + 2]


def _whole_sentences(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    spans = [(start + first, start + last) for first, last in sentence_spans(text[start:end])]
    at = 0
    while at < len(spans):
        first = spans[at][0]
        ends = (n for n in range(at, len(spans)) if spans[n][1] - first <= _LONGEST_JOIN)
        at = next((n for n in ends if _closed(text[first : spans[n][1]]) and not _runs_on(text, spans, n)), at)
        yield first, spans[at][1]
        at += 1


def _closed(text: str) -> bool:
    return not text.count('"') % 2 and all(text.count(a) == text.count(b) for a, b in ("()", "（）", "“”", "《》"))


def _runs_on(text: str, spans: list[tuple[int, int]], at: int) -> bool:
    """Whether the next span continues this one, as after `Yahoo!` or an abbreviation that the splitter lacks."""
    following = text[spans[at + 1][0] :][:1] if at + 1 < len(spans) else ""
    is_leader = text.endswith(("....", ". . ."), 0, spans[at][1]) and bool(following)  # The dots that lead to a value.
    return is_leader or (text[spans[at][1] - 1].isascii() and (following.islower() or following in tuple(",;:.")))


def _clean(text: str, footnoted: bool = False) -> str:
    text = _SURE_FOOTNOTE.sub(lambda found: found[0].removesuffix(found[1]), text)
    return " ".join((_LIKELY_FOOTNOTE.sub("", text) if footnoted else text).split())


def _form(text: str, listed: bool) -> Form:
    opens = not text[0].islower() or language(text) == "zh"
    if opens and _FINISHED.search(text) and _closed(text) and len(_WORD.findall(text)) >= 3:
        return "sentence"
    states = len(_WORD.findall(text)) >= 6 or _NAMED_VALUE.search(text)
    return "item" if listed and states and text[-1] not in ":：" else "fragment"


def _rows(hit: Hit) -> Iterator[Quotation]:
    """Each row, with its cells named by the header, since a row means nothing without it."""
    offset = hit.start or 0
    for row in rows(hit):
        named = ((_clean(value.name), _clean(value.text)) for value in row.values)
        said = "; ".join(f"{name}: {cell}" if name else cell for name, cell in named if cell)
        if said and not _NOT_TEXT.fullmatch(hit.text, row.start - offset, row.end - offset):
            yield Quotation(hit, row.start - offset, row.end - offset, said, "row", values=row.values)
