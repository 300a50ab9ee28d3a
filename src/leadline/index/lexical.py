"""What a store indexes of a chunk's words and looks up of a query's, so that every store matches alike."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from leadline.core.bm25 import idf
from leadline.core.records import Chunk
from leadline.core.sources import path_words
from leadline.core.text.editions import cover, versions
from leadline.core.text.language import language
from leadline.core.text.names import names, subject_keys
from leadline.core.text.words import content_terms, fragments, options, spelling, terms

VERSION = 5
"""Raise it when chunks get other terms or subjects. `library.db` derives them again, and Milvus as files are read."""
_COVER_CHUNKS = 12
_FRAGMENT_WEIGHT = 0.5
"""A fragment repeats what the words around it say, so it counts for less."""
_OPTION_ENTRY = re.compile(r"(?m)^[ \t*|`-]*?(?:-\w`?, +`?)?(--[\w-]+)(?=.*\w+ \w+ \w)")
"""A line that opens with a program's option and goes on to explain it."""


class Indexed(NamedTuple):
    terms: list[str]
    subjects: set[str]


def indexed(source: str, document_id: str, title: str, chunks: Sequence[Chunk]) -> Iterator[Indexed]:
    """What each of a document's chunks is found by. A title or heading is a subject of its first chunk alone.

    A file's name counts as part of its title, and its first chunk has the `label_keys` by which a question names it.
    The records of a file have neither, since they all share its name.
    """
    is_file = document_id == source
    name = path_words(source)[0] if is_file else ""
    heads = f"{title}\n{name}" if set(terms(name)) - set(terms(title)) else title
    labels = label_keys(source, title, chunks) if is_file else set()
    above: tuple[str, ...] = ()
    for chunk in chunks:
        subjects, labels = labels, set()
        if chunk.kind not in ("references", "debris"):
            subjects |= subject_keys(title, [each for each in chunk.headings if each not in above], chunk.text)
            title, above = "", chunk.headings
        yield Indexed(chunk_terms(heads, chunk), subjects)


def chunk_terms(title: str, chunk: Chunk) -> list[str]:
    """The terms by which a chunk is found: those of its text, and of the title, headings and context above it."""
    headings = (heading for heading in chunk.headings if heading not in title.split("\n"))
    text = "\n".join((title, *headings, chunk.context, chunk.text))
    explained = "\n".join((*chunk.headings[-1:], *_OPTION_ENTRY.findall(chunk.text))) if "--" in text else ""
    return terms(text) + fragments(text) + _entry_terms(explained)


def label_keys(source: str, title: str, chunks: Sequence[Chunk]) -> set[str]:
    """The keys of the words in a file's name, folders and title, and of the names and versions on its cover."""
    lines = (line for chunk in chunks[:_COVER_CHUNKS] for line in (*chunk.headings, *chunk.text.splitlines()))
    on_cover = cover(dict.fromkeys(lines))
    labels = [*path_words(source), title]
    named = versions("\n".join((*labels, *on_cover)))
    if len(chunks) > _COVER_CHUNKS:  # The names in a short document are simply its text.
        labels += [name for line in on_cover for name in names(line)]
    runs = {run for label in labels for run in word_runs(label)}
    return set(map(label_key, runs)) | set(map(version_key, named))


def label_key(run: str) -> str:
    return f"@{run}"


def version_key(version: str) -> str:
    return f"@version {version}"


def word_runs(label: str) -> dict[str, set[str]]:
    """Each word and each two run together, with the words in each: "Foot Locker" is also written "Footlocker"."""
    words, runs = spelling(label), dict[str, set[str]]()
    for run in (*zip(words), *pairwise(words)):
        runs.setdefault("".join(run), set()).update(run)
    return runs


def query_terms(query: str) -> dict[str, float]:
    """Each term to look up, with its weight. Stop words count only in a query that has nothing else."""
    weights = dict.fromkeys(fragments(query), _FRAGMENT_WEIGHT) | dict.fromkeys(_entry_terms(query), 1.0)
    return weights | dict.fromkeys(content_terms(query) or terms(query), 1.0)


def query_idfs(query: str, holders: Mapping[str, int], chunks: int) -> dict[str, float]:
    """The IDF of each of a query's terms, times its weight. Their sum is the BM25 score of a full match."""
    return {term: weight * idf(holders.get(term, 0), chunks) for term, weight in query_terms(query).items()}


def _entry_terms(text: str) -> list[str]:
    """A manual mentions an option in many places. Only the entry that explains it has this term."""
    return [f"{option}." for option in options(text)]


def name_terms(name: str) -> list[str]:
    """The terms that every chunk which mentions a name has, wherever the segmenter cut it there."""
    if language(name) == "zh" and (pieces := fragments(name)):
        return pieces
    return content_terms(name) or terms(name)
