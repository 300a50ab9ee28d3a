"""Vectors as one bit for each dimension, around the nearest of some centroids: an inverted file with RaBitQ's estimate.

A vector is its projection on its centroid plus a residual, of which only the signs and a scale are kept.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

BLOCK = 32
"""In memory, codes fill a whole number of blocks of so many."""
_ITERATIONS = 5
_PER_PRODUCT = 1024
_QUERY_BITS = 3
"""With fewer, rounding the query adds to the error. More cost time and gain nothing."""
_KEPT_PER_WANTED = 12


class Codes(NamedTuple):
    """Each has a column for each vector, so that numpy's inner loops are long."""

    signs: NDArray[np.uint64]
    factors: Floats
    """Two rows: what multiplies a query's product with the centroid, and what its product with the signs."""

    def at(self, columns: NDArray[np.int32]) -> "Codes":
        return Codes(self.signs.take(columns, axis=1), self.factors.take(columns, axis=1))


class Blocks(NamedTuple):
    """Some columns of codes, as runs of one width. Runs are copied in half the time that single columns take."""

    numbers: NDArray[np.intp]
    width: int

    def of(self, row: NDArray[Any]) -> NDArray[Any]:
        # Any other mode checks each index, which takes longer than the copying.
        return row.reshape(-1, self.width).take(self.numbers, axis=0, mode="clip").ravel()

    def columns(self, places: NDArray[np.intp]) -> NDArray[np.intp]:
        """Which columns these places of what `of` gives came from."""
        return self.numbers[places // self.width] * self.width + places % self.width

    def before(self, columns: NDArray[np.intp]) -> NDArray[np.intp]:
        """How many of these lie before each of some columns."""
        whole, part = np.divmod(columns, self.width)
        at = np.searchsorted(self.numbers, whole)
        return at * self.width + np.where(self.numbers.take(at, mode="clip") == whole, part, 0)


def train(sample: Floats, count: int) -> Floats:
    """At most `count` centroids of unit length, by spherical k-means. The sample must be in random order."""
    centroids = sample[:count]
    for _ in range(_ITERATIONS):
        centroids = np.stack([centroid(sample[members]) for members in grouped(nearest(sample, centroids)).values()])
    return centroids


def centroid(vectors: Floats) -> Floats:
    total = vectors.sum(axis=0)
    return np.asarray(total / (np.linalg.norm(total) or 1), np.float32)


def nearest(vectors: Floats, centroids: Floats) -> NDArray[np.intp]:
    batches = (vectors[start : start + _PER_PRODUCT] for start in range(0, len(vectors), _PER_PRODUCT))
    return np.concatenate([(batch @ centroids.T).argmax(axis=1) for batch in batches])


def grouped(labels: NDArray[np.intp]) -> dict[int, NDArray[np.intp]]:
    """Where each label occurs."""
    order = np.argsort(labels, kind="stable")
    distinct, starts = np.unique(labels[order], return_index=True)
    return dict(zip(distinct.tolist(), np.split(order, starts[1:]), strict=False))


def encode(vectors: Floats, centre: Floats) -> Codes:
    along = np.vecdot(vectors, centre)
    residuals = vectors - along[:, None] * centre
    scales = np.vecdot(residuals, residuals) / np.maximum(np.abs(residuals).sum(axis=1), 1e-12)
    # The residual has nothing along the centroid, so what its signs have there is known to be error.
    along -= scales * np.vecdot(np.where(residuals > 0, np.float32(1), np.float32(-1)), centre)
    return Codes(_words(residuals > 0).T, np.stack([along, scales]))


def likeliest(codes: Codes, among: Blocks, query: Floats, with_centroids: Floats, wanted: int) -> NDArray[np.intp]:
    """The columns that seem nearest, given the query's product with each one's centroid. A rough look comes first."""
    kept = np.sort(highest(_estimates(codes, among, query, with_centroids, 1), _KEPT_PER_WANTED * wanted))
    few = Blocks(among.columns(kept), 1)
    return few.numbers[highest(_estimates(codes, few, query, with_centroids[kept], _QUERY_BITS), wanted)]


def highest(scores: Floats, k: int) -> NDArray[np.intp]:
    """Where the `k` highest scores are, in no order."""
    return np.argpartition(scores, -k)[-k:] if 0 < k < len(scores) else np.arange(len(scores))


def _estimates(codes: Codes, among: Blocks, query: Floats, with_centroids: Floats, bits: int) -> Floats:
    """The query is rounded to a sum of vectors of signs, whose products with the codes are counts of bits."""
    sizes, signs, rest = np.empty(bits, np.float32), np.empty((bits, len(query)), np.bool_), query
    for bit in range(bits):
        sizes[bit], signs[bit] = np.abs(rest).mean(), rest > 0
        rest = rest - np.where(signs[bit], sizes[bit], -sizes[bit])
    sizes *= np.vecdot(query, query) / (np.vecdot(query, query - rest) or 1)  # Rounding has shortened it.
    differing = np.zeros((bits, count := len(with_centroids)), np.uint16)  # The last block may not be full.
    for words, own in zip(codes.signs, _words(signs).T, strict=True):  # One row at a time stays in the CPU's cache.
        differing += np.bitwise_count(among.of(words)[:count] ^ own[:, None])
    estimates: Floats = np.einsum("b,bc->c", -2 * sizes, differing.astype(np.float32))
    estimates += sizes.sum() * len(query)
    estimates *= among.of(codes.factors[1])[:count]
    estimates += among.of(codes.factors[0])[:count] * with_centroids
    return estimates


def words_for(dimensions: int) -> int:
    return -(-dimensions // 64)


def _words(bits: NDArray[np.bool_]) -> NDArray[np.uint64]:
    padded = np.zeros((*bits.shape[:-1], 64 * words_for(bits.shape[-1])), np.bool_)
    padded[..., : bits.shape[-1]] = bits
    return np.packbits(padded, axis=-1).view("<u8")
