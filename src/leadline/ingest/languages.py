"""Which languages a source needs its embedder to read.

A source counts as not English when a fifth or more of its prose and tables is in other languages, so names and
quotations do not count. If any source of a new collection is not English, the collection gets the multilingual
embedder. If a later source needs it, `add` warns and prints the `reindex` command. A collection that `ask --from` made
changes its embedder by itself.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from leadline.core.records import Document
from leadline.core.text.language import language
from leadline.core.text.wordlists import word_list

WINDOW = 1000
"""Characters judged at a time: about a chunk."""

REAL_SHARE = 0.2
"""Less of a text than this, in bytes, is names, quotations or stray records. Bytes weigh a Chinese character as three
letters, which is about what it says."""

SECTION_BYTES = 1200
"""This much in a row, about 400 Chinese characters or 200 words, is a section and no quotation."""

_SENTENCE = re.compile(r"(?:[^.!?。！？\n]|(?<!\w\w\w)(?<![)\"])\.|\.(?=\S| \())+")
"""Rough, and generous: a full stop after an initial, or before a bracket, does not end one."""
_WORD = re.compile(r"[a-z]+")


class Foreign(NamedTuple):
    """The languages besides English in one source."""

    languages: frozenset[str] = frozenset()
    """Those that a reader would miss: together they make a real share of the source, or each has a section of it."""
    decisive: bool = False
    """Whether they make a real share. One section is not worth a weaker English embedder for the whole collection."""


def foreign_languages(documents: Iterable[Document]) -> Foreign:
    """What one source's documents hold besides English."""
    sizes: Counter[str] = Counter()
    sections = set()
    for document in documents:
        in_a_row = 0
        for window in _windows(document):
            name, size = _language(window)
            sizes[name] += len(window.encode())
            in_a_row = 0 if name == "en" else in_a_row + size
            if in_a_row >= SECTION_BYTES:
                sections.add(name)
    if (others := frozenset(sizes) - {"en"}) and sizes.total() - sizes["en"] >= REAL_SHARE * sizes.total():
        return Foreign(others, decisive=True)
    return Foreign(frozenset(sections))


def _windows(document: Document) -> Iterator[str]:
    """Even parts of the prose and the tables."""
    kept, at = [], 0
    for block in document.blocks:
        if block.kind != "table":
            kept.append(document.text[at : block.start])
            at = block.end
    text = "".join((*kept, document.text[at:]))
    step = len(text) // (len(text) // WINDOW + 1) + 1
    return (text[at : at + step] for at in range(0, len(text), step))


def _language(window: str) -> tuple[str, int]:
    """The language, and the bytes that are not English. An English sentence stays so, whatever names it holds."""
    if language(window) == "en":
        return "en", 0
    markers = word_list("english-markers")
    rest = " ".join(found for found in _SENTENCE.findall(window) if markers.isdisjoint(_WORD.findall(found)))
    size = len(rest.encode())
    return (language(rest), size) if size >= REAL_SHARE * len(window.encode()) else ("en", 0)
