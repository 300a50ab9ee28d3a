"""Chunks as rows, and the conditions that select them.

Terms, subjects and metadata are stored as tokens of ASCII letters and digits. Every tokeniser leaves those as they
are, so Milvus matches exactly what `lexical` derived, in Chinese too.
"""

import hashlib
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, get_args

import msgspec
import numpy as np

from leadline.core import bm25
from leadline.core.records import Document, Hit, Kind, Record
from leadline.index.base import Entry, passage_id
from leadline.index.facets import facets
from leadline.index.milvus.filters import literal
from leadline.index.milvus.key_value import digest, encode
from leadline.index.milvus.tables import LONGEST, Layout, Row

GONE = "gone"
"""The kind of a row that hides a stale chunk until it is deleted."""
HIT = ("id", "hit", "source", "document", "version", "place")
SCORED = (*HIT, "terms", "length")
WHOLE = (*SCORED, "kind", "tags", "vector")
"""A flow wants the text, the terms and the vector of the same chunks in turn, so what finds a row reads it whole."""
_HELD_BYTES = 4000
"""What a row takes in memory, with its share of an index, that does not depend on its text."""
_PLAIN = re.compile("(?!0x)[a-z0-9]{1,24}")


class Text(Record, frozen=True):
    """One version of a document, with those of its hits that are too long for their own rows."""

    document: Document
    hits: dict[str, Hit]

    def bare(self) -> "Text":
        """With only what a search reads."""
        return self.replace(document=self.document.replace(blocks=(), metadata={}))

    @property
    def size(self) -> int:
        """About how many bytes a bare one takes in memory."""
        return _HELD_BYTES + sys.getsizeof(self.document.text) + LONGEST * len(self.hits)


def layout(dimensions: int) -> Layout:
    key = ("VARCHAR", {"max_length": 64})
    tokens = ("VARCHAR", {"max_length": LONGEST, "enable_analyzer": True, "enable_match": True})
    return Layout(
        fields={
            **dict.fromkeys(("source", "document", "version", "kind"), key),
            "place": ("INT64", {}),
            "length": ("INT32", {}),
            "hit": ("VARCHAR", {"max_length": LONGEST}),
            "terms": tokens,
            "tags": tokens,
            "vector": ("FLOAT_VECTOR", {"dim": dimensions}),
            "words": ("SPARSE_FLOAT_VECTOR", {}),
        },
        indexes={
            # Vectors are of unit length, or all zero, which has an inner product but no cosine.
            "vector": {"index_type": "AUTOINDEX", "metric_type": "IP"},
            "words": {
                "index_type": "SPARSE_INVERTED_INDEX",
                "metric_type": "BM25",
                "params": {"bm25_k1": bm25.K1, "bm25_b": bm25.B},
            },
            **{field: {"index_type": "INVERTED"} for field in ("source", "document", "kind")},
        },
        bm25=("terms", "words"),
    )


def token(term: str) -> str:
    return term if _PLAIN.fullmatch(term) else "0x" + hashlib.blake2b(ascii(term).encode(), digest_size=6).hexdigest()


def subject_tag(key: str) -> str:
    return f"s{digest(key)[:16]}"


def is_subject_tag(tag: str) -> bool:
    return tag.startswith("s")


def facet_tag(facet: bytes) -> str:
    return f"m{facet.hex()[:24]}"


def of(collection: str, entry: Entry, first_place: int) -> tuple[list[Row], Text, str]:
    """An entry's chunks, its text and the key of that."""
    document = entry.document.replace(metadata=msgspec.json.decode(encode(entry.document.metadata)))
    keys = {"source": digest(document.source), "document": digest(document.source, document.id)}
    whose: dict[str, Any] = {"document_id": document.id, "source": document.source, "title": document.title}
    labels = list(map(facet_tag, facets(document.metadata)))
    words = entry.words()
    rows: list[Row] = []
    long_hits = {}
    for chunk, vector, (terms, about) in zip(entry.chunks, np.asarray(entry.vectors, np.float32), words, strict=True):
        name = passage_id(collection, document, chunk)
        hit = Hit(id=name, collection=collection, metadata=document.metadata, **whose, **msgspec.structs.asdict(chunk))
        if len(body := encode(hit)) > LONGEST:
            long_hits[name], body = hit, b""
        rows.append(
            {
                "id": name,
                "kind": chunk.kind,
                "place": first_place + len(rows),
                "length": len(terms),
                "hit": body.decode(),
                "terms": _spaced(map(token, terms)),
                "tags": _spaced([*sorted(map(subject_tag, about)), *labels]),
                "vector": vector,
            }
        )
    text = Text(document, long_hits)
    version = hashlib.blake2b(encode(text), digest_size=16).hexdigest()
    return [row | keys | {"version": version} for row in rows], text, version


def tombstone(stale: Row, dimensions: int) -> Row:
    blank = dict.fromkeys(("source", "version", "hit"), "") | dict.fromkeys(("terms", "tags"), _spaced([]))
    numbers = {"place": 0, "length": 0, "vector": np.zeros(dimensions, np.float32)}
    return {"id": stale["id"], "document": stale["document"], "kind": GONE, **blank, **numbers}


def size(row: Row) -> int:
    """About how many bytes a row takes in a request."""
    return 256 + int(row["vector"].nbytes) + len(row["hit"].encode()) + len(row["terms"]) + len(row["tags"])


def compact(row: Row) -> Row:
    """A whole row, to be kept in memory."""
    return {**row, "vector": np.array(row["vector"], np.float32)}


def held_size(row: Row) -> int:
    """About how many bytes a compact row takes in memory."""
    return _HELD_BYTES + size(row) + 2 * len(row["hit"])


class Conditions:
    """Filters on tokens. Milvus has an index for `TEXT_MATCH`; Lite has none, and scans far faster for `like`."""

    def __init__(self, scanning: bool) -> None:
        self._scanning = scanning

    def any_of(self, field: str, tokens: Sequence[str]) -> str:
        if self._scanning:
            return "(" + " or ".join(f"{field} like {literal(f'% {each} %')}" for each in tokens) + ")"
        return f"TEXT_MATCH({field}, {literal(' '.join(tokens))})"

    def all_of(self, field: str, tokens: Iterable[str]) -> Iterator[str]:
        return (self.any_of(field, [each]) for each in tokens)


def of_kinds(without: Sequence[Kind]) -> str:
    return f"kind in {literal([kind for kind in get_args(Kind) if kind not in without] or [''])}"


def _spaced(tokens: Iterable[str]) -> str:
    """As many as fit, with a space on both sides of each. No term has the token that stands for none."""
    return f" {' '.join(tokens) or '0x'} "[:LONGEST].rpartition(" ")[0] + " "
