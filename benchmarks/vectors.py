"""Leadline's vector index beside two of faiss's, on the library that `search.py` has made. It needs faiss-cpu.

    python benchmarks/vectors.py INDEXES_FOLDER/search-1000000

Each index names the 150 chunks whose vectors are then read and compared exactly, so a neighbour counts as found if it
is among them. Each of faiss's gets the fewest probes that find as many as Leadline's does. All run on one thread.
"""

import argparse
import json
import math
import sqlite3
from contextlib import closing
from pathlib import Path
from statistics import mean, median

import faiss
import numpy as np
from search import header, row, stored, timed

from leadline.index.sqlite import rows
from leadline.index.sqlite.cells import Cells

WANTED = 150
CODES = {"RaBitQfs": "one bit", "PQ192x4fsr": "two bits"}
PROBES = (120, 160, 200, 240, 280, 320, 360, 400, 480, 640)


def measured(search, queries):
    """Recall@10, and the median milliseconds."""
    replies = [timed(search, vector) for vector, _ in queries]
    found = (np.isin(nearest, reply["found"]).mean() for reply, (_, nearest) in zip(replies, queries, strict=True))
    return mean(found), median(reply["wall"] for reply in replies)


def built(code, quantiser, vectors, sample):
    index = faiss.index_factory(vectors.shape[1], f"IVF{quantiser.ntotal},{code}", faiss.METRIC_INNER_PRODUCT)
    index.quantizer.add(quantiser.reconstruct_n())
    index.train(sample)
    index.add(vectors)
    return index


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("library", type=Path)
    folder = parser.parse_args().library
    with closing(sqlite3.connect(folder / "library.db")) as db:
        cells = Cells(db, rows.required_collection(db, "default"))
    passages, _, matrices, chunks = zip(*stored(folder, "chunks.id"), strict=True)
    ids, vectors = np.concatenate(chunks), np.concatenate(matrices)
    by_passage = dict(zip((each for batch in passages for each in batch), ids.tolist(), strict=True))
    queries = [
        (np.array(each["vector"], np.float32), [by_passage[passage] for _, passage in each["nearest"]["none"][:10]])
        for each in json.loads((folder / "queries.json").read_bytes())
    ]
    count = 4 * math.isqrt(len(ids))
    sample = vectors[np.random.default_rng(0).permutation(len(ids))[: 32 * count]]
    means = faiss.Kmeans(vectors.shape[1], count, niter=5, spherical=True, min_points_per_centroid=1)
    means.train(sample)
    peers = {code: built(code, means.index, vectors, sample) for code in CODES}
    faiss.omp_set_num_threads(1)

    header("Index", "For each dimension", "Recall@10", "Median ms")
    every = cells.filed(ids)
    goal, ms = measured(lambda vector: cells.likeliest(vector, every, WANTED), queries)
    row("Leadline", "one bit", f"{goal:.3f}", f"{ms:.1f}")
    for code, index in peers.items():
        for index.nprobe in PROBES:
            recall, ms = measured(lambda vector, index=index: ids[index.search(vector[None], WANTED)[1][0]], queries)
            if recall >= goal:
                break
        row(f"faiss {faiss.__version__} {code}, {index.nprobe} probes", CODES[code], f"{recall:.3f}", f"{ms:.1f}")


if __name__ == "__main__":
    main()
