"""What kind of report a question asks for, and about what.

A question's kind lies in its frame, and not in its subject. So every word that no example has is blanked, and a ridge
regression on what is left, fitted to `examples.toml` on first use, names the kind. It needs no encoder, so it
works alike with any flow and any collection.
"""

import re
import tomllib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.resources import files
from itertools import groupby, pairwise
from typing import Any, Literal, NamedTuple

import numpy as np

from leadline.core.bm25 import idf
from leadline.core.text.language import HAN, language
from leadline.core.text.wordlists import word_list
from leadline.core.text.words import content_terms
from leadline.retrieval.relevance import coverage

Kind = Literal[
    "fact", "explanation", "definition", "list", "howto", "section", "documents",
    "comparison", "changes", "summary", "timeline", "history", "survey",
]  # fmt: skip

BLANK = "_"
_TOKEN = re.compile(
    rf"""(?P<quoted>"[^"]+"|“[^”]+”|`[^`]+`|《[^》]+》)|(?P<han>[{HAN}]+)|['’]s\b|[,，、§]"""
    rf"|-{{0,2}}[^\W{HAN}]+(?:[-./;][^\W{HAN}]+)*(?:\(\))?"
)
_ORDINAL = re.compile(r"(第)([\d零一二三四五六七八九十百]+)([条章节款]?)")
_PLURAL = re.compile(r"(?!does)[a-z]{2,}[^isu]s")
_ARTICLES = ("the", "a", "an")
# The three below were set on the questions of the benchmarks, few of which should be taken for anything but facts.
_RIDGE = 0.3
_OF_AN_EXAMPLE = 0.8
_PLAIN_LEAD = 0.1
"""Another kind must beat a plain fact by this much."""


class Word(NamedTuple):
    """`key` is the word in lower case, or a blank if it can only be of the subject, as a name is."""

    key: str
    start: int
    end: int


@dataclass(frozen=True)
class Request:
    question: str
    kind: Kind
    words: tuple[Word, ...]
    examples: Sequence[Sequence[str]]
    """Those of its kind."""

    @property
    def subject(self) -> str:
        """The question without the words at either end that only frame it. It may be empty."""
        keys = [word.key for word in self.words]
        first = _framing(keys, self.examples)
        last = len(keys) - _framing(keys[first:][::-1], [each[::-1] for each in self.examples])
        return self.text(self.words[first:last])

    @property
    def terms(self) -> list[str]:
        """The subject's, without the words that frame it from within, as "define" does in "How does X define Y?"."""
        inner = {
            key for each in self.examples for between in " ".join(each).split(BLANK)[1:-1] for key in between.split()
        }
        framing = content_terms(" ".join(self.text([word]) for word in self.words if word.key in inner))
        return [term for term in content_terms(self.subject) if term not in framing]

    @property
    def runs(self) -> list[tuple[bool, list[Word]]]:
        """The question's words in runs, each with whether it is of the frame. An edition is part of a name."""
        frame = {key for example in self.examples for key in example} - {BLANK, "version", "edition", "版"}
        return [(framing, list(run)) for framing, run in groupby(self.words, key=lambda word: word.key in frame)]

    @property
    def is_broad(self) -> bool:
        """Whether it wants a report in sections, and no short answer."""
        return self.kind in ("summary", "timeline", "history", "survey")

    @property
    def slots(self) -> list[list[Word]]:
        """The runs that are not of the frame."""
        return [run for framing, run in self.runs if not framing]

    def text(self, words: Sequence[Word]) -> str:
        return self.question[words[0].start : words[-1].end] if words else ""


@lru_cache(maxsize=256)
def request(question: str) -> Request:
    model, words = _model("zh" if language(question) == "zh" else "en"), tuple(_words(question))
    kind = model.kind([word.key for word in words])
    return Request(question, kind, words, model.examples[kind])


class _Model:
    def __init__(self, examples: dict[Kind, str]) -> None:
        self.examples = {
            kind: [[word.key for word in _words(each)] for each in re.split(r" / |\n", text.strip())]
            for kind, text in examples.items()
        }
        self._frames = {kind: list(map(_pluralised, some)) for kind, some in self.examples.items()}
        frames = [frame for some in self._frames.values() for frame in some]
        holders = Counter(key for frame in frames for key in set(frame))
        self._idf = {key: idf(count, len(frames)) for key, count in holders.items() if key != BLANK}
        self._columns = {gram: at for at, gram in enumerate(dict.fromkeys(g for f in frames for g in _grams(f)))}
        rows = np.array([self._row(frame) for frame in frames])
        labels = np.repeat(np.eye(len(examples)), [len(some) for some in self.examples.values()], axis=0)
        kernel = rows @ rows.T + _RIDGE * np.eye(len(rows), dtype=np.float32)
        self._weights = rows.T @ np.linalg.solve(kernel, labels.astype(np.float32))

    def kind(self, keys: Sequence[str]) -> Kind:
        frame = [key for key, _ in groupby(key if key in self._idf else BLANK for key in _pluralised(keys))]
        scores: dict[Kind, float] = dict(zip(self.examples, self._row(frame) @ self._weights, strict=True))
        scores["fact"] += _PLAIN_LEAD
        ranked = sorted(scores, key=lambda kind: -scores[kind])
        return next(kind for kind in ranked if any(self._has(frame, example) for example in self._frames[kind]))

    def _has(self, frame: Sequence[str], example: Sequence[str]) -> bool:
        """Whether a question has most of an example's words. A long one has a few of every kind's by chance."""
        weights = {key: self._idf[key] for key in example if key != BLANK}
        return not weights or coverage(weights, frame) >= _OF_AN_EXAMPLE

    def _row(self, frame: Sequence[str]) -> np.ndarray:
        """Pairs that no example has count towards its length, so an unfamiliar question scores low for every kind."""
        row, grams = np.zeros(len(self._columns), np.float32), _grams(frame)
        row[[self._columns[gram] for gram in grams if gram in self._columns]] = len(grams) ** -0.5
        return row


@cache
def _model(spoken: str) -> _Model:
    return _Model(_data()[spoken])


@cache
def _alike() -> dict[str, str]:
    return {word: key for key, words in _data()["alike"].items() for word in words.split()}


@cache
def _data() -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath("examples.toml").read_text("utf-8"))


def _pluralised(keys: Sequence[str]) -> Sequence[str]:
    """A question that opens as "Which ships" does wants several things, whatever they are."""
    if len(keys) > 1 and keys[0] in ("which", "what") and keys[1] != "documents" and _PLURAL.fullmatch(keys[1]):
        return [keys[0], "things", *keys[2:]]
    return keys


def _grams(frame: Sequence[str]) -> list[tuple[str, ...]]:
    """A frame's words, its pairs of words, its opening, its end and the whole."""
    padded = ("^", *frame, "$")
    return list(dict.fromkeys([*zip(frame), *pairwise(padded), padded[:3], padded[:4], padded[-3:], padded]))


def _words(text: str) -> Iterator[Word]:
    return (word._replace(key=_alike().get(word.key, word.key)) for word in _written_words(text))


def _written_words(text: str) -> Iterator[Word]:
    # Capitals mark a name only where most words have none.
    cased = 2 * len(re.findall(r"\b[a-z]", text)) >= len(re.findall(r"\b[A-Z]", text)) - 1
    for at, token in enumerate(_TOKEN.finditer(text)):
        key = token[0].lower().replace("’", "'")
        if token["han"]:
            yield from _chinese_words(token[0], token.start())
        elif key not in _ARTICLES or (at and token[0] == "A"):
            numbered = re.match(r" (\d|[IVX]+\b|[A-Z]\b)", text[token.end() : token.end() + 6])  # As in "Section 8".
            named = cased and at and token[0][0].isupper() and key != "i" and not numbered
            yield Word(BLANK if named or token["quoted"] or key == "a" else key, *token.span())


def _chinese_words(text: str, start: int) -> Iterator[Word]:
    import rjieba  # loads its dictionary

    for at, part in enumerate(_ORDINAL.split(text)):
        for word in filter(None, [part] if at % (_ORDINAL.groups + 1) else rjieba.cut(part)):
            yield Word(word, start, start := start + len(word))


def _framing(keys: Sequence[str], examples: Sequence[Sequence[str]]) -> int:
    """How many words open a question as the examples open. That ends with a word past which no example goes."""
    stop_words = word_list("stop-words") | {"'s", ",", "，"}
    openings = [each[: each.index(BLANK)] if BLANK in each else each for each in examples]
    known = {key for each in openings for key in each}
    goes_on = {key for each in openings for key, following in pairwise(each) if following not in stop_words}
    last = {each[len(opening) - 1] for each, opening in zip(examples, openings, strict=True) if BLANK in each}
    for at, key in enumerate(keys):
        if key not in stop_words and (key not in known or (at and keys[at - 1] in last - goes_on)):
            return at
    return len(keys)
