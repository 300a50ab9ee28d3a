"""Which languages a source needs its embedder to read."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from leadline.records import Document
from leadline.text.language import language
from leadline.text.wordlists import word_list

WINDOW = 1000
"""Characters judged at a time: about a chunk."""

REAL_SHARE = 0.2
"""Less of a text than this, in bytes, is names, quotations or stray records. Bytes weigh a Chinese character as three
letters, which is about what it says."""

_SENTENCE = re.compile(r"(?:[^.!?。！？\n]|(?<!\w\w\w)(?<![)\"])\.|\.(?=\S| \())+")
"""Rough, and generous: a full stop after an initial, or before a bracket, does not end one."""
_WORD = re.compile(r"[a-z]+")


def foreign_languages(documents: Iterable[Document]) -> set[str]:
    """The languages besides English in one source's documents, if together they make a real share of it."""
    sizes: Counter[str] = Counter()
    for document in documents:
        for window in _windows(document):
            sizes[_language(window)] += len(window.encode())
    return set(sizes) - {"en"} if sizes.total() - sizes["en"] >= REAL_SHARE * sizes.total() else set()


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


def _language(window: str) -> str:
    """An English sentence stays English however long the foreign names in it are."""
    if language(window) == "en":
        return "en"
    markers = word_list("english-markers")
    rest = " ".join(found for found in _SENTENCE.findall(window) if markers.isdisjoint(_WORD.findall(found)))
    return language(rest) if len(rest.encode()) >= REAL_SHARE * len(window.encode()) else "en"
