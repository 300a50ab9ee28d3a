"""Search latency and memory at 10,000 and 100,000 chunks, beside LanceDB's hybrid search on the same data.

    python benchmarks/search.py SETS_FOLDER INDEXES_FOLDER --peer PYTHON_WITH_LANCEDB

The chunks are those of four English sets, indexed as for `quality.py`. They are fewer than 100,000, so they repeat, and
each repeat has its vector moved by a little noise. Each engine runs in a fresh process and meets each query once.
Leadline's times include embedding the query; LanceDB is handed the vector.
"""

import argparse
import json
import os
import random
import statistics
import subprocess
import sys
import time
from itertools import cycle, islice
from pathlib import Path

import numpy as np

os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1", LANCEDB_LOG="error")
SOURCES = ("2wiki", "hotpotqa", "musique", "scifact")
QUERIES = 100
NOISE = 0.015  # in each of 384 dimensions, which leaves a cosine of about 0.96 with the original


def build(sets, indexes, size, folder):
    """A library of `size` chunks, and the same texts and vectors in files for the peer."""
    from labelled import SCOPE, indexed, questions

    from leadline.core.records import Chunk, Collection, Document
    from leadline.index.base import Entry
    from leadline.index.sqlite import SQLiteStore
    from leadline.models.base import ENGLISH_EMBEDDER

    originals, asked = [], []
    for name in SOURCES:
        services = indexed(sets / name, indexes)
        hits = [hit for source in services.store.sources("default") for hit in services.store.chunks(source, SCOPE)]
        vectors = services.store.vectors([hit.id for hit in hits], SCOPE)
        originals += [(hit, vectors[hit.id]) for hit in hits]
        asked += [question.text for question in questions(sets / name)]
    shuffler = random.Random(0)
    shuffler.shuffle(originals)
    hits, rows = zip(*islice(cycle(originals), size), strict=True)
    vectors = np.stack(rows)
    repeats = vectors[len(originals) :]
    repeats += NOISE * np.random.default_rng(0).standard_normal(repeats.shape, np.float32)
    repeats /= np.linalg.norm(repeats, axis=1, keepdims=True)

    def entry(at):
        text = hits[at].text
        document = Document(id=str(at), source="generated", title=hits[at].title, text=text)
        return Entry(document, [Chunk(text=text, start=0, end=len(text))], vectors[at : at + 1], "")

    store = SQLiteStore(folder / "library.db")
    store.save_collection(Collection(name="default", embedder=ENGLISH_EMBEDDER))
    for start in range(0, size, 256):
        store.write("default", [entry(at) for at in range(start, min(start + 256, size))])
    store.close()
    np.save(folder / "vectors.npy", vectors)
    (folder / "texts.json").write_text(json.dumps([f"{hit.title}\n{hit.text}" for hit in hits]))
    embedder = services.models.embedder(ENGLISH_EMBEDDER)
    queries = [(text, embedder.embed_query(text).tolist()) for text in shuffler.sample(asked, QUERIES + 1)]
    (folder / "queries.json").write_text(json.dumps(queries))


def build_lancedb(folder):
    import lancedb
    import pyarrow as pa
    from lancedb.index import FTS, IvfSq

    vectors = np.load(folder / "vectors.npy")
    columns = {
        "text": json.loads((folder / "texts.json").read_bytes()),
        "vector": pa.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1]),
    }
    table = lancedb.connect(folder / "lancedb").create_table("chunks", pa.table(columns), mode="overwrite")
    table.create_index("text", config=FTS())
    table.create_index("vector", config=IvfSq(distance_type="dot"))
    (folder / "lancedb" / "complete").touch()


def searcher(engine, folder):
    """A function from a query and its vector to ten hits."""
    if engine.startswith("Leadline"):
        from leadline import Leadline

        client = Leadline(home=folder)
        unread = {"answer": False} if "deep" in engine else None
        return lambda text, vector: client.search(text, flow=engine.split()[1], variables=unread).hits
    import lancedb

    table = lancedb.connect(folder / "lancedb").open_table("chunks")

    def search(text, vector):
        query = table.search(query_type="hybrid").vector(vector).text(text).distance_type("dot").select(["text"])
        return (query.bypass_vector_index() if "exact" in engine else query).limit(10).to_arrow()

    return search


def measure(engine, folder):
    queries = json.loads((folder / "queries.json").read_bytes())
    search = searcher(engine, folder)
    times = []
    for text, vector in queries[: 41 if "deep" in engine else None]:
        start = time.perf_counter()
        assert len(search(text, vector)) == 10
        times.append(1000 * (time.perf_counter() - start))
    first, *rest = times
    status = Path("/proc/self/status")  # `getrusage` would report the parent's peak
    peak = f"{int(status.read_text().split('VmHWM:')[1].split()[0]) / 1024:.0f}" if status.exists() else "?"
    print(f"{statistics.median(rest):.0f} | {statistics.quantiles(rest, n=20)[-1]:.0f} | {first:.0f} | {peak} |")


def main():
    if sys.argv[1:2] == ["--child"]:
        job, folder = sys.argv[2], Path(sys.argv[3])
        return build_lancedb(folder) if job == "build" else measure(job, folder)
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sets", type=Path)
    parser.add_argument("indexes", type=Path)
    parser.add_argument("--peer", required=True, help="the Python of an environment that has lancedb")
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 100_000])
    parser.add_argument("--build-only", action="store_true", help="make the libraries, which later runs reuse")
    arguments = parser.parse_args()
    folders = {size: arguments.indexes / f"search-{size}" for size in arguments.sizes}
    for size, folder in folders.items():
        if not (folder / "queries.json").exists():
            build(arguments.sets, arguments.indexes, size, folder)
        if not (folder / "lancedb" / "complete").exists():
            subprocess.run([arguments.peer, __file__, "--child", "build", folder], check=True)
    if arguments.build_only:
        return None
    print("| Chunks | Search | Median ms | p95 ms | First query ms | Peak MB |\n|---|---|---|---|---|---|")
    for size, folder in folders.items():
        for engine in ("Leadline hybrid", "LanceDB hybrid, exact", "LanceDB hybrid, IVF index", "Leadline deep"):
            print(f"| {size:,} | {engine} | ", end="", flush=True)
            python = sys.executable if engine.startswith("Leadline") else arguments.peer
            subprocess.run([python, __file__, "--child", engine, folder], check=True)
    return None


if __name__ == "__main__":
    main()
