"""A model's draft as sentences, each with the passages that it rests on."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from leadline.core.records import Hit
from leadline.core.text.markdown import plain
from leadline.core.text.sentences import sentence_spans
from leadline.core.text.words import content_terms, negations, spelling
from leadline.research.citations.cleaning import MARK, Line, clean
from leadline.research.citations.cues import shows
from leadline.research.citations.figures import missing_figures
from leadline.research.citations.support import Sentence, cover, sentences
from leadline.research.reasoners.base import Draft
from leadline.retrieval.answering.quotations import quotations
from leadline.retrieval.relevance import setting

# The share of its terms that an uncited sentence must have in a passage for code to cite it there: a passage that
# its own paragraph cites, or any other.
NEARBY_MATCH = 0.6
ANY_MATCH = 0.8
# A shorter sentence, such as "Not stated.", may well be meant twice.
_REPEAT_TERMS = 3
_LABEL_TERMS = 6

_SPACED_MARKS = re.compile(rf" ?(?:{MARK.pattern})+")
_ECHO = re.compile(r"^\[(\d{1,3})\] (.+)\n(.+)", re.MULTILINE)
_MARKS_FIRST = re.compile(r"\A((?:\[\d+\])+) (\w[^\[]*)\Z")
_ENDING = re.compile(r"[.。!！?？]*$")


class Citable:
    """A hit that the writer was given."""

    def __init__(self, hit: Hit) -> None:
        self.hit = hit
        self.label = setting(hit)

    @cached_property
    def sentences(self) -> list[Sentence]:
        if self.hit.kind == "table":  # A row's figures mean nothing without the names of their columns.
            return [Sentence.of(row.text, row.start, row.end) for row in quotations(self.hit)]
        return sentences(self.hit.text)


@dataclass
class Statement:
    """A sentence or a table's row. Its Markdown keeps the writer's own numbers, of which `cited` are all."""

    markdown: str
    words: str
    cited: list[int]
    remark: bool = False
    inferred: bool = False


@dataclass
class Statements:
    """`invented` counts the marks that stood for no passage, and were dropped."""

    passages: list[Citable]
    lines: list[tuple[Line, list[Statement]]] = field(default_factory=list)
    invented: int = 0

    def claims(self) -> Iterator[Statement]:
        return (statement for _, statements in self.lines for statement in statements if not statement.remark)


def read_draft(draft: Draft, question: str) -> Statements:
    """Clean a model's draft, drop its repeats and invented marks, and find the passages of sentences without marks."""
    read = Statements([Citable(hit) for hit in draft.passages])
    said: set[tuple[str, ...]] = set()
    written = _ECHO.sub(lambda echo: _cited_echo(echo, read.passages), draft.text)
    last: Statement | None = None
    for line in clean(written, lambda text: any(text in hit.text or text == hit.source for hit in draft.passages)):
        statements = []
        for markdown in [line.text] if line.row else _split(line.text):
            statement = _statement(markdown, read, question)
            if last and statement.cited and shows("pointer", statement.words):
                _cite(last, statement.cited)
                continue
            words = spelling(statement.words)
            key = (*words, *map(str, statement.cited))
            # Dropping a sentence in which emphasis opens or closes would leave the other end dangling.
            if words and (key not in said or len(words) < _REPEAT_TERMS or markdown.count("*") % 4):
                statements.append(last := statement)
            said.add(key)
        nearby = [n for statement in statements for n in statement.cited]
        for statement in statements:
            if not (statement.cited or statement.remark):
                _attribute(statement, nearby, read.passages)
        if statements or not line.text:
            read.lines.append((line, statements))
    while read.lines and read.lines[-1][0].heading:
        read.lines.pop()
    return read


def with_marks(statement: Statement, numbers: Sequence[int], space: str) -> Statement:
    """A statement with these marks in place of its own, and with this space before it."""
    marked = Statement(space + _SPACED_MARKS.sub("", statement.markdown).strip(), statement.words, [])
    _cite(marked, numbers)
    return marked


def _cited_echo(echo: re.Match[str], passages: Sequence[Citable]) -> str:
    """A small model may copy a passage as it was shown, under its number and label. That makes it a cited paragraph."""
    n, label, text = int(echo[1]), echo[2], echo[3]
    return f"{text} [{n}]" if 1 <= n <= len(passages) and label.split() == passages[n - 1].label.split() else echo[0]


def _split(text: str) -> Iterator[str]:
    """Sentences, each with the space before it. Marks belong to the sentence that they follow."""
    masked = re.sub(rf"{MARK.pattern}|[*\\]", lambda found: " " * len(found[0]), text)
    starts = [start for start, end in sentence_spans(masked) if re.search(r"\w", masked[start:end])]
    at = 0
    for start in starts[1:]:
        # What opens the next sentence, such as its emphasis, is masked too.
        start = len(text[:start].rstrip("\\*")) if text[:start].rstrip("\\*").endswith(" ") else start
        start = len(text[:start].rstrip(" \\"))
        yield text[at:start]
        at = start
    yield text[at:]


def _statement(markdown: str, read: Statements, question: str) -> Statement:
    cited: list[int] = []

    def keep(marks: re.Match[str]) -> str:
        given = list(dict.fromkeys(map(int, MARK.findall(marks[0]))))
        real = [n for n in given if 1 <= n <= len(read.passages)]
        read.invented += len(given) - len(real)
        cited.extend(n for n in real if n not in cited)
        return (" " if marks[0][0] == " " else "") + "".join(f"[{n}]" for n in real) if real else ""

    markdown = _SPACED_MARKS.sub(keep, _MARKS_FIRST.sub(r"\2 \1", markdown))
    bare = _SPACED_MARKS.sub("", markdown).strip()
    words = plain(bare)
    label = bool(re.fullmatch(r"\*\*[^*\d.。]+\*\*[.:：]?", bare)) and len(content_terms(words)) <= _LABEL_TERMS
    label = label and not shows("verb", words)
    remark = label or words.endswith((":", "：")) or shows("gap", words) or shows("verdict", words)
    # A figure that the question did not bring up is a claim, whatever the sentence looks like.
    remark = remark and not (re.search(r"\d", words) and missing_figures(words, question))
    return Statement(markdown, words, cited, remark=not cited and (remark or not content_terms(words)))


def _attribute(statement: Statement, nearby: Sequence[int], passages: Sequence[Citable]) -> None:
    """Models cite once for a whole paragraph, and small ones not at all."""
    matches = []
    for n, passage in enumerate(passages, 1):
        share, chosen = cover(statement.words, passage.sentences, passage.label)
        if chosen and share >= (NEARBY_MATCH if n in nearby else ANY_MATCH):
            matched = " ".join([passage.label, *(sentence.text for sentence in chosen)])
            agrees = bool(negations(statement.words)) == bool(negations(chosen[0].text))
            if agrees and not missing_figures(statement.words, matched):
                matches.append((share, -len(chosen), -n))
    if matches:
        _cite(statement, [-max(matches)[2]])
        statement.inferred = True


def _cite(statement: Statement, numbers: Sequence[int]) -> None:
    """Give these marks to a statement that has none."""
    if not (statement.cited or statement.remark):
        marks = (" " if statement.words[-1].isascii() else "") + "".join(f"[{n}]" for n in numbers)
        statement.markdown = _ENDING.sub(lambda end: marks + end[0], statement.markdown, count=1)
        statement.cited = list(numbers)
