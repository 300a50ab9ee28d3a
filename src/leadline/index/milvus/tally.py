"""How many of a collection's chunks hold each term and each subject. Writers keep this, so searches need not count.

A tally is the sum of a few parts, which lie in the ledger and never change. A write adds a part with its own
difference, so a process that holds the others reads only that one. As in a log-structured merge tree, a part is merged
into the one before it until that is over twice its size. A sync that has removed words ends by merging all the parts,
since a word can be guessed from its hash.
"""

import hashlib
import secrets
import threading
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from leadline.core.records import Kind
from leadline.index.memo import once
from leadline.index.milvus import rows
from leadline.index.milvus.catalogue import Manifest
from leadline.index.milvus.key_value import Item, KeyValueTable
from leadline.index.milvus.tables import Row, Server

Field = Literal["terms", "tags"]
Sizes = Mapping[str, int]
"""How many keys each part has, by its name, the oldest first."""

FIELDS = ("kind", "terms", "tags")
"""What is tallied of a row."""
MOST_KEYS = 20_000_000
"""Terms and subjects of a collection whose counts a process holds, at 12 bytes each. Milvus counts for a larger one."""
_KEYS_PER_SEARCH = 500_000
"""About 8 MB, which one reply holds."""
_SMALL = 4000
"""A part with fewer keys fits in one row, and is always merged with the next."""
_SUBTRACTS = "minus-"
"""Begins the name of a part that has a negative count."""


class Part(NamedTuple):
    """Sorted hashes, each of a token in a field of a kind of chunk, and their counts, which may be negative."""

    keys: NDArray[np.uint64]
    counts: NDArray[np.int32]

    @classmethod
    def of(cls, chunks: Iterable[Row], sign: int = 1) -> "Part":
        held = defaultdict[str, Counter[str]](Counter)
        for row in chunks:
            held[f"terms {row['kind']}"].update(set(row["terms"].split()))
            held[f"tags {row['kind']}"].update(set(filter(rows.is_subject_tag, row["tags"].split())))
        return cls.sum(
            cls(_hashes(counts) ^ _hashes([where]), sign * np.array(list(counts.values()), np.int32))
            for where, counts in held.items()
        )

    @classmethod
    def sum(cls, parts: Iterable["Part"]) -> "Part":
        keys, counts = map(np.concatenate, zip(cls.decode(b""), *parts, strict=True))
        distinct, places = np.unique(keys, return_inverse=True)
        sums = np.bincount(places, counts, len(distinct)).astype(np.int32)
        return cls(distinct[sums != 0], sums[sums != 0])

    @classmethod
    def decode(cls, data: bytes) -> "Part":
        size = len(data) // 12
        return cls(np.frombuffer(data, "<u8", size), np.frombuffer(data, "<i4", size, 8 * size))

    def encode(self) -> bytes:
        return self.keys.astype("<u8").tobytes() + self.counts.astype("<i4").tobytes()

    def at(self, keys: NDArray[np.uint64]) -> NDArray[np.int32]:
        places = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
        return np.where(self.keys[places] == keys, self.counts[places], 0)


class Tally:
    def __init__(self, parts: Iterable[Part]) -> None:
        self._parts = list(parts)

    def holding(self, field: Field, tokens: Iterable[str], without: Sequence[Kind] = ()) -> dict[str, int]:
        """How many chunks have each token."""
        wanted = list(tokens)
        kinds = _hashes(f"{field} {kind}" for kind in get_args(Kind) if kind not in without)
        keys = _hashes(wanted)[:, None] ^ kinds
        counts = sum((part.at(keys) for part in self._parts), np.zeros(keys.shape, int))
        return dict(zip(wanted, counts.sum(axis=1).tolist(), strict=True))


def has_removed_words(sizes: Sizes | None) -> bool:
    return any(name.startswith(_SUBTRACTS) for name in sizes or ())


def added(records: KeyValueTable, sizes: Sizes, *changes: Part, merge_all: bool = False) -> dict[str, int] | None:
    """Save a change to a tally, and give its parts after that. None, if one of them has been lost."""
    kept, new = dict(sizes), Part.sum(changes)
    while kept and (kept[last := next(reversed(kept))] <= max(2 * len(new.keys), _SMALL) or merge_all):
        if not (found := _read(records, [last])):
            return None
        new = Part.sum([found[last], new])
        del kept[last]
    if len(new.keys):
        name = (_SUBTRACTS if new.counts.min() < 0 else "") + secrets.token_hex(8)
        kept[name] = len(new.keys)
        records.put([Item("tally", name, new.encode(), source=name)])
    if not sizes.keys() <= kept.keys():
        records.keep_only("tally", kept)
    return kept


class Tallies:
    """Those that a process holds.

    A large one is read only when several searches have gone without it, so a single command never waits for it.
    """

    def __init__(self, server: Server) -> None:
        self._server = server
        self._parts: dict[str, dict[str, Part]] = {}
        self._searches = Counter[str]()
        self._reading = defaultdict[str, threading.Lock](threading.Lock)

    def get(self, manifest: Manifest) -> Tally | None:
        """None, if Milvus has to count."""
        sizes = manifest.tally
        if sizes is None or manifest.unsettled or sum(sizes.values()) > MOST_KEYS:
            return None
        return once((self, *sizes), lambda: self._load(manifest, sizes))

    def _load(self, manifest: Manifest, sizes: Sizes) -> Tally | None:
        with self._reading[collection := manifest.collection.name]:
            parts = {name: part for name, part in self._parts.get(collection, {}).items() if name in sizes}
            if missing := sizes.keys() - parts.keys():
                self._searches[collection] += 1
                if sum(sizes[name] for name in missing) > self._searches[collection] * _KEYS_PER_SEARCH:
                    return None
                parts |= _read(manifest.records(self._server, exact=True), missing)
                del self._searches[collection]
            self._parts[collection] = parts
        # A writer may have merged some away since the manifest was read.
        return Tally(parts.values()) if len(parts) == len(sizes) else None


def _read(records: KeyValueTable, names: Iterable[str]) -> dict[str, Part]:
    return {name: Part.decode(data) for name, data in records.get("tally", names, bytes).items()}


def _hashes(tokens: Iterable[str]) -> NDArray[np.uint64]:
    return np.frombuffer(b"".join(hashlib.blake2b(each.encode(), digest_size=8).digest() for each in tokens), "<u8")
