"""A collection's sources, each with its size and its first chunk, which has the labels that a question names it by."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from leadline.core.records import Hit
from leadline.index.milvus import rows
from leadline.index.milvus.catalogue import Manifest
from leadline.index.milvus.tables import NARROW_PAGE, PAGE, Row, Table

MOST_SOURCES = 10_000
"""A collection with more has an empty outline."""


class Source(NamedTuple):
    chunks: int
    first: Row
    hit: Hit
    """That of its first row."""

    @property
    def size(self) -> int:
        """About how many bytes all its rows take in a reply."""
        return self.chunks * rows.size(self.first)


class Outline:
    def __init__(self, sources: Iterable[Source] = ()) -> None:
        self.sources = {each.first["source"]: each for each in sorted(sources, key=lambda each: each.first["place"])}
        self.tagged: dict[str, list[Source]] = defaultdict(list)
        for each in self.sources.values():
            for tag in filter(rows.is_subject_tag, each.first["tags"].split()):
                self.tagged[tag].append(each)


def requests(manifest: Manifest) -> int:
    """About how many it takes to load."""
    return 2 + manifest.collection.chunks // NARROW_PAGE + min(manifest.collection.documents, MOST_SOURCES) // PAGE


def load(table: Table, hits: Callable[[Sequence[Row]], list[Hit]]) -> tuple[Outline, int]:
    """A table's outline, and the bytes that it takes."""
    chunks, firsts = Counter[str](), dict[str, Row]()
    for row in table.every(rows.of_kinds(()), ("id", "source", "place"), NARROW_PAGE):
        chunks[source := row["source"]] += 1
        firsts[source] = min(firsts.get(source, row), row, key=lambda each: each["place"])
        if len(chunks) > MOST_SOURCES:
            return Outline(), 0
    found = list(map(rows.compact, table.get((row["id"] for row in firsts.values()), rows.WHOLE, rows.of_kinds(()))))
    sources = [Source(chunks[row["source"]], row, hit) for row in found for hit in hits([row])]
    return Outline(sources if len(sources) == len(chunks) else ()), sum(map(rows.held_size, found))
