"""A run of a collection's chunks as columns and postings: from their own rows, or from the segments of a pack.

BM25 is worked out from these. FTS5's own `bm25()` reads a row for each match, knows nothing of a filter or of other
collections, and gives nearly nothing for a term that half of a small collection holds.
"""

import sqlite3
from array import array
from collections import defaultdict
from itertools import count
from typing import Any, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from leadline.core.records import Kind
from leadline.index.sqlite import rows
from leadline.index.sqlite.formats import DamageError
from leadline.index.sqlite.rows import CollectionRow, Ids

Places = NDArray[np.int32]
"""All have this one type, since numpy copies a whole array to look for a number of a wider one in it."""
KINDS: tuple[Kind, ...] = get_args(Kind)

_SEGMENT_CHUNKS = 2**16
_MOST_COUNTED = 2**16 - 1
_KIND_NUMBER = "CASE kind " + " ".join(f"WHEN '{kind}' THEN {number}" for number, kind in enumerate(KINDS)) + " END"
_PAIR = np.dtype("<2u2")
_TYPES = ("<i8", "<i8", "<f4", "i1")


class Columns(NamedTuple):
    """Each has a place for each chunk, in the order of their ids."""

    ids: Ids
    documents: Ids
    lengths: NDArray[np.float32]
    kinds: NDArray[np.int8]


class Postings(NamedTuple):
    """The places of the chunks that hold a term, in order, and how often each does."""

    places: Places
    counts: NDArray[np.uint16]

    def at(self, places: Places) -> NDArray[np.uint16]:
        """How often each of these chunks holds it."""
        if not len(self.places):
            return np.zeros(len(places), np.uint16)
        found, held = rows.located(self.places, places)
        return self.counts[found] * held


def as_counts(counts: NDArray[Any]) -> NDArray[np.uint16]:
    """Counts of terms, in two bytes each."""
    return counts.clip(max=_MOST_COUNTED).astype(np.uint16)


class Unpacked:
    """The chunks after the id `after`, as their own rows and FTS5 have them."""

    def __init__(self, db: sqlite3.Connection, collection: CollectionRow, after: int) -> None:
        self._words, self._after = collection.words, after
        self.columns = _columns(db, collection, after + 1, rows.LARGEST)

    def postings(self, db: sqlite3.Connection, term: str) -> Postings:
        ids, counts = self._in_recent_rows(db, term) if self._after else self._in_index(db, term)
        if len(ids) and ids[-1] > self.columns.ids[-1]:
            raise DamageError("a word leads to no passage")
        places = self.columns.ids.searchsorted(ids)
        return Postings(places.astype(np.int32), as_counts(counts))

    def _in_index(self, db: sqlite3.Connection, term: str) -> tuple[Ids, NDArray[np.intp]]:
        return np.unique(
            rows.ids(db, f"SELECT doc FROM {self._words}_postings WHERE term = ?", term), return_counts=True
        )

    def _in_recent_rows(self, db: sqlite3.Connection, term: str) -> tuple[Ids, NDArray[np.intp]]:
        """Only a match can skip the earlier chunks, and it does not tell how often each has the term."""
        (found,) = db.execute(
            f"SELECT json_group_object(CAST(rowid AS TEXT), terms) FROM {self._words}(?) WHERE rowid > ?",
            ('"' + term.replace('"', '""') + '"', self._after),
        ).fetchone()
        holders = sorted(rows.decode(found, dict[int, str]).items())
        counts = np.array([terms.split(" ").count(term) for _, terms in holders], np.intp)
        return np.array([chunk for chunk, _ in holders], np.int64)[counts > 0], counts[counts > 0]


class Segments:
    """The chunks of a pack, with those that have been removed since."""

    def __init__(self, db: sqlite3.Connection, collection: CollectionRow) -> None:
        self._collection = collection.id
        stored = db.execute(
            "SELECT first, size, ids, documents, lengths, kinds FROM segments WHERE collection = ? ORDER BY first",
            (collection.id,),
        ).fetchall()
        if not stored:
            raise DamageError("a pack is empty")
        firsts, sizes, *columns = zip(*stored, strict=True)
        self._starts = dict(zip(firsts, np.cumsum([0, *sizes]).tolist(), strict=False))
        self.columns = Columns(
            *(rows.unpacked(blobs, dtype, sum(sizes)) for blobs, dtype in zip(columns, _TYPES, strict=True))
        )

    def postings(self, db: sqlite3.Connection, term: str) -> Postings:
        found = db.execute(
            "SELECT first, pairs FROM segments CROSS JOIN postings ON segment = first AND term = ? "
            "WHERE collection = ? ORDER BY first",
            (term, self._collection),
        ).fetchall()
        pairs = rows.unpacked([blob for _, blob in found], _PAIR)
        starts = np.array([self._starts[first] for first, _ in found], np.int32)
        places = starts.repeat([len(blob) // 4 for _, blob in found])
        places += pairs[:, 0]
        if places.max(initial=0) >= len(self.columns.ids):
            raise DamageError("a word leads to no passage")
        return Postings(places, pairs[:, 1])


def update(db: sqlite3.Connection, collection: CollectionRow, last: int, removed: Ids) -> int:
    """Write the segments of removed chunks again, and add the chunks after `last`. Returns the new last id."""
    sql = "SELECT first, last, size FROM segments WHERE collection = ? ORDER BY first"
    stored = db.execute(sql, (collection.id,)).fetchall()
    recent = _columns(db, collection, last + 1, rows.LARGEST).ids
    start, size = last + 1, len(recent)
    # Small segments join those of about their size, so that there are few and each chunk is written few times.
    while stored and stored[-1][2] < 2 * size and stored[-1][2] + size <= _SEGMENT_CHUNKS:
        start, _, joining = stored.pop()
        size += joining
    for first, end, _ in stored:
        if np.any((first <= removed) & (removed <= end)):
            _rewrite(db, collection, first, end)
    _rewrite(db, collection, start, rows.LARGEST)
    return int(recent.max(initial=last))


def agree(db: sqlite3.Connection, collection: CollectionRow, last: int, removed: Ids) -> bool:
    """Whether the columns are those of the chunks, and each chunk's counts add up to its length."""
    packed = Segments(db, collection).columns
    present, counted = ~np.isin(packed.ids, removed), []
    sql = "SELECT first, size FROM segments WHERE collection = ? ORDER BY first"
    for first, size in db.execute(sql, (collection.id,)).fetchall():
        blobs = db.execute("SELECT pairs FROM postings WHERE segment = ?", (first,))
        pairs = rows.unpacked([blob for (blob,) in blobs], _PAIR)
        counted.append(np.bincount(pairs[:, 0], pairs[:, 1], size))
    stored = _columns(db, collection, 0, last)
    same = (np.array_equal(getattr(packed, name)[present], getattr(stored, name)) for name in Columns._fields)
    return all(same) and np.array_equal(np.concatenate(counted), packed.lengths)


def _rewrite(db: sqlite3.Connection, collection: CollectionRow, first: int, last: int) -> None:
    db.execute("DELETE FROM segments WHERE collection = ? AND first BETWEEN ? AND ?", (collection.id, first, last))
    whole = _columns(db, collection, first, last)
    for start in range(0, len(whole.ids), _SEGMENT_CHUNKS):
        columns = [column[start : start + _SEGMENT_CHUNKS] for column in whole]
        first, last = columns[0][[0, -1]].tolist()
        db.execute(
            "INSERT INTO segments VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            (first, collection.id, last, len(columns[0]), *(column.tobytes() for column in columns)),
        )
        texts = db.execute(
            f"SELECT terms FROM {collection.words} WHERE rowid BETWEEN ? AND ?", (first, last)
        ).fetchall()
        if len(texts) != len(columns[0]):
            raise DamageError("a passage has lost its words")
        inverted = _inverted([text for (text,) in texts])
        db.executemany(f"INSERT INTO postings VALUES ({first}, ?, ?)", sorted(inverted.items()))


def _inverted(texts: list[str]) -> dict[str, bytes]:
    """Each term's pairs of a place and a count."""
    numbers: defaultdict[str, int] = defaultdict(count().__next__)
    occurrences, lengths = array("q"), []
    for text in texts:
        terms = text.split(" ") if text else []
        occurrences.extend(map(numbers.__getitem__, terms))
        lengths.append(len(terms))
    keys = np.asarray(occurrences) * len(texts) + np.repeat(np.arange(len(texts)), lengths)
    distinct, counts = np.unique(keys, return_counts=True)
    pairs = np.stack([distinct % len(texts), as_counts(counts)], axis=1).astype("<u2").tobytes()
    bounds = (4 * np.searchsorted(distinct, np.arange(len(numbers) + 1) * len(texts))).tolist()
    return {term: pairs[bounds[number] : bounds[number + 1]] for term, number in numbers.items()}


def _columns(db: sqlite3.Connection, collection: CollectionRow, first: int, last: int) -> Columns:
    joined = db.execute(
        f"SELECT group_concat(id), group_concat(document), group_concat(terms), group_concat({_KIND_NUMBER}) "
        "FROM chunks WHERE collection = ? AND id BETWEEN ? AND ?",
        (collection.id, first, last),
    ).fetchone()
    columns = list(map(rows.integers, joined))
    order = np.argsort(columns[0], kind="stable")
    return Columns(*(column[order].astype(dtype) for column, dtype in zip(columns, _TYPES, strict=True)))
