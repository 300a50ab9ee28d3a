"""Search speed, recall and memory in a large library, beside LanceDB's hybrid search on the same chunks and vectors.

    python benchmarks/search.py SETS_FOLDER INDEXES_FOLDER --peer PYTHON_WITH_LANCEDB

The first run makes the libraries (see `blending.py`) and LanceDB's table in INDEXES_FOLDER, and later runs reuse them.
The queries are the sets' real questions. Each engine has a process of its own, they take turns, and each meets a query
once. Each of LanceDB's indexes gets the cheapest settings here whose recall is at least 0.98, and its times include
Leadline's for embedding the query.
"""

import argparse
import json
import os
import random
import sqlite3
import subprocess
import sys
import time
from contextlib import ExitStack, closing, contextmanager
from functools import cached_property
from itertools import islice
from pathlib import Path
from statistics import mean, median, quantiles
from tempfile import TemporaryDirectory

import numpy as np

os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1", LANCEDB_LOG="error")
SMALL = 1000
QUERIES = 150
WARMING = 50
"""More queries, which fill the engines' caches and are not timed."""
TURN = 10
RECALL = 0.98
FILTERS = {"none": None, "a tenth": "team 3"}
TWO_RECALLS = {
    "name": "two-recalls",
    "nodes": [{"name": name, "processor": name} for name in ("keyword", "dense", "fuse")],
    "edges": [{"source": name, "target": "fuse"} for name in ("keyword", "dense")],
}
"""What LanceDB's hybrid search does. Leadline's also searches the files that a query names."""
PEER_SETTINGS = {
    "IvfRq": [{"nprobes": n, "refine_factor": 2} for n in (32, 48, 64, 80, 96, 128, 192)],
    "IvfSq": [{"nprobes": n, "refine_factor": 2} for n in (8, 16, 24, 32, 48, 64)],
    "HnswSq": [{"ef": ef, "refine_factor": 2} for ef in (32, 64, 96, 128, 192, 256, 512)],
}


# Building


def build(blender, size, folder):
    from leadline.core.records import Collection
    from leadline.index.sqlite import SQLiteStore
    from leadline.models.base import ENGLISH_EMBEDDER

    entries = blender.entries(size)
    with closing(SQLiteStore(folder / "library.db")) as store, store.syncing("default"):
        store.save_collection(Collection(name="default", embedder=ENGLISH_EMBEDDER))
        while batch := list(islice(entries, 1000)):
            store.write("default", batch)


def stored(folder, columns="NULL"):
    """The library's chunks in batches: their ids, teams, vectors and some other column."""
    with closing(sqlite3.connect(folder / "library.db", check_same_thread=False)) as db:
        found = db.execute(
            f"SELECT passage, json_extract(CAST(metadata AS TEXT), '$.team'), vector, {columns} FROM chunks "
            "CROSS JOIN documents ON documents.id = document CROSS JOIN vectors ON chunk = chunks.id"
        )
        while batch := found.fetchmany(20_000):
            ids, teams, blobs, others = zip(*batch, strict=True)
            yield ids, teams, np.frombuffer(b"".join(blobs), "<f4").reshape(len(ids), -1), others


def ask_exactly(texts, embedder, folder):
    """Each query with its vector, and its 50 nearest chunks under each filter, by a scan of every vector."""
    vectors = np.stack([embedder.embed_query(text) for text in texts])
    nearest = [{name: [] for name in FILTERS} for _ in texts]
    for ids, teams, matrix, _ in stored(folder):
        cosines = vectors @ matrix.T
        for name, team in FILTERS.items():
            allowed = np.flatnonzero([team in (None, each) for each in teams])
            for found, row in zip(nearest, cosines, strict=True):
                best = allowed[np.argpartition(-row[allowed], min(50, len(allowed) - 1))[:50]]
                found[name] = sorted([*found[name], *((float(row[at]), ids[at]) for at in best)], reverse=True)[:50]
    each = zip(texts, vectors.tolist(), nearest, strict=True)
    queries = [{"text": text, "vector": vector, "nearest": found} for text, vector, found in each]
    (folder / "queries.json").write_text(json.dumps(queries))


# The engines, each in a process of its own


class Product:
    def __init__(self, folder):
        from leadline import Leadline

        self._client = Leadline(home=folder)

    @cached_property
    def _two_recalls(self):
        return self._client.flows.get(TWO_RECALLS)

    def search(self, query, team=None, flow="hybrid"):
        flow = self._two_recalls if flow == TWO_RECALLS["name"] else flow
        return [hit.id for hit in self._client.search(query["text"], flow=flow, where=team and {"team": team}).hits]


class Peer:
    """The table has a column of the same vectors for each kind of index."""

    def __init__(self, folder):
        import lancedb

        self._folder, self._db = folder, lancedb.connect(folder / "lancedb")

    @cached_property
    def _table(self):
        return self._db.open_table("chunks") if (self._folder / "lancedb" / "table").exists() else self._create()

    def _create(self):
        import pyarrow as pa
        from lancedb.index import FTS, Bitmap

        def batch(ids, teams, matrix, texts):
            vectors = pa.FixedSizeListArray.from_arrays(matrix.ravel(), matrix.shape[1])
            return pa.record_batch({"id": ids, "team": teams, "text": texts} | dict.fromkeys(PEER_SETTINGS, vectors))

        schema = batch(*next(stored(self._folder, "title"))).schema
        batches = (batch(*each) for each in stored(self._folder, "title || char(10) || text"))
        table = self._db.create_table("chunks", batches, schema=schema, mode="overwrite")
        table.create_index("text", config=FTS())
        table.create_index("team", config=Bitmap())
        (self._folder / "lancedb" / "table").touch()
        return table

    def index(self, kind):
        from lancedb import index

        if not any(kind in each.columns for each in self._table.list_indices()):
            cheaper = {"ef_construction": 100} if kind == "HnswSq" else {}
            self._table.create_index(kind, config=getattr(index, kind)(distance_type="dot", **cheaper))

    def search(self, query, team, kind, settings, hybrid=True):
        if hybrid:
            search = self._table.search(query_type="hybrid", vector_column_name=kind)
            search = search.vector(query["vector"]).text(query["text"])
        else:
            search = self._table.search(query["vector"], vector_column_name=kind)
        for name, value in settings.items():
            search = getattr(search, name)(value)
        search = search.where(f"team = '{team}'", prefilter=True) if team else search
        return search.distance_type("dot").select(["id", "text"]).limit(10).to_arrow()["id"].to_pylist()


def timed(call, *arguments):
    wall, cpu = time.perf_counter(), time.process_time()
    found = call(*arguments)
    return {"found": found, "wall": 1000 * (time.perf_counter() - wall), "cpu": 1000 * (time.process_time() - cpu)}


def serve(name, folder):
    engine, status = {"Product": Product, "Peer": Peer}[name](Path(folder)), Path("/proc/self/status")
    for method, *arguments in map(json.loads, sys.stdin):
        reply = timed(getattr(engine, method), *arguments)
        # `getrusage` would report the parent's peak.
        peak = int(status.read_text().split("VmHWM:")[1].split()[0]) / 1024 if status.exists() else 0
        print(json.dumps(reply | {"peak": peak}), flush=True)


@contextmanager
def started(python, name, folder):
    """A function that has the engine call one of its methods, and gives the result and its cost."""
    command = [python, __file__, "--serve", name, folder]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:

        def call(*request):
            print(json.dumps(request), file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        yield call


# Measuring


def read_through(folder):
    """Have the system cache both engines' files, so that no search waits for the disk."""
    for file in filter(Path.is_file, folder.rglob("*")):
        with file.open("rb") as opened:
            while opened.read(2**22):
                pass


def recall(found, exact):
    return mean(len(set(ours[:10]) & set(all_[:10])) / 10 for ours, all_ in zip(found, exact, strict=True))


def exact_ids(queries, name):
    return [[passage for _, passage in query["nearest"][name]] for query in queries]


def tuned(peers, queries, name, folder):
    """Each index, with the first settings that reach the recall, or else the last, and their recall."""
    reaching = []
    for kind, peer in peers.items():
        peer("index", kind)
        if not (file := folder / "lancedb" / f"{kind}, filter {name}.json").exists():
            for settings in PEER_SETTINGS[kind]:
                found = [peer("search", query, FILTERS[name], kind, settings, False)["found"] for query in queries]
                if (reached := recall(found, exact_ids(queries, name))) >= RECALL:
                    break
            file.write_text(json.dumps([kind, settings, reached]))
        reaching.append(json.loads(file.read_bytes()))
    return reaching


def own_recalls(folder, queries, name):
    """That of `dense` against a scan, and that of `hybrid` against a `hybrid` which has the scan's hits."""
    from unittest.mock import patch

    from leadline import Leadline
    from leadline.core.records import Scope
    from leadline.index.sqlite import SQLiteStore

    where, dense, found = FILTERS[name] and {"team": FILTERS[name]}, SQLiteStore.dense, {}

    def watched(store, vector, scope, *rest):
        hits = dense(store, vector, scope, *rest)
        if scope.sources:  # the few chunks of the files that the query names
            return hits
        found[query["text"]] = [hit.id for hit in hits]
        cosines = {passage: cosine for cosine, passage in query["nearest"][name]}
        return [hit.replace(score=cosines[hit.id]) for hit in store.passages(cosines, Scope(scope.collections))]

    exact = []
    with Leadline(home=folder) as client, patch.object(SQLiteStore, "dense", watched):
        for query in queries:
            exact.append([hit.id for hit in client.search(query["text"], where=where).hits])
    return recall(found.values(), exact_ids(queries, name)), exact


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*cells):
    print()
    row(*cells)
    print("|---" * len(cells) + "|")


def costs(replies):
    walls = [each["wall"] for each in replies]
    figures = median(walls), quantiles(walls, n=20)[-1], median(each["cpu"] for each in replies)
    return [f"{figure:.1f}" for figure in figures]


def compare(product, plain, small, peers, embedder, folder, queries):
    header("Filter", "`hybrid`", "Recall@10", "Median ms", "p95 ms", "CPU ms")
    for name, team in FILTERS.items():
        warming, asked = queries[name][:WARMING], queries[name][WARMING:]
        rivals = tuned(peers, asked, name, folder)
        read_through(folder)
        # Or it would find in the CPU's cache the pages that the other process has just read.
        later = dict(zip((each["text"] for each in asked), asked[QUERIES // 2 :] + asked[: QUERIES // 2], strict=True))
        engines = [
            lambda query: timed(embedder.embed_query, query["text"]),
            lambda query, team=team: product("search", query, team),
            lambda query, team=team, later=later: plain(
                "search", later.get(query["text"], query), team, TWO_RECALLS["name"]
            ),
            lambda query, team=team: small("search", query, team),
            *(lambda query, rest=(team, *rival[:2]): peers[rest[1]]("search", query, *rest) for rival in rivals),
        ]
        replies = [[] for _ in engines]
        for turn in [warming, *(asked[at : at + TURN] for at in range(0, len(asked), TURN))]:
            for engine, own in zip(engines, replies, strict=True):
                own += map(engine, turn)
        embedding, ours, unselected, floor, *theirs = (each[WARMING:] for each in replies)
        of_dense, exact = own_recalls(folder, asked, name)
        of_hybrid = recall([each["found"] for each in ours], exact)
        row(name, "Leadline", f"{of_dense:.3f}, and {of_hybrid:.3f} when fused", *costs(ours))
        row(name, "Leadline, without `select`", f"{of_dense:.3f}", *costs(unselected))
        row(name, f"Leadline, with only {SMALL:,} chunks", "", *costs(floor))
        for (kind, settings, reached), own in zip(rivals, theirs, strict=True):
            whole = [{key: a[key] + b[key] for key in ("wall", "cpu")} for a, b in zip(own, embedding, strict=True)]
            told = ", ".join(f"{key} {value}" for key, value in settings.items())
            row(name, f"LanceDB {kind}, {told}", f"{reached:.3f}", *costs(whole))
        row(name, "Of each, embedding the query", "", *costs(embedding))


def first_searches(folders, queries):
    header("First search of a process", "Chunks", "Median ms", "p95 ms", "CPU ms")
    for flow in ("hybrid", "standard"):
        replies = {size: [] for size in folders}
        for query in queries[:5]:
            for size, folder in folders.items():
                with started(sys.executable, "Product", folder) as product:
                    replies[size].append(product("search", query, None, flow))
        for size, own in replies.items():
            row(f"`{flow}`", f"{size:,}", *costs(own))


def after_adding(product, folder, queries):
    """Another process adds the files, which are pages of Python's manual. They stay, and answer no query."""
    from pydoc_data.topics import topics

    from leadline import Leadline

    header("Search", "Median ms", "p95 ms", "CPU ms", "Peak MB so far")
    fresh, warm = [], []
    with Leadline(home=folder) as client, TemporaryDirectory() as scratch:
        for name, first, second in zip(sorted(topics), queries[:30:2], queries[1:30:2], strict=False):
            (file := Path(scratch) / f"{name}.txt").write_text(topics[name][:4000], encoding="utf-8")
            client.add(file)
            fresh.append(product("search", first))
            warm.append(product("search", second))
    row("`hybrid`, the first after a file is added", *costs(fresh), "")
    row("`hybrid`, the next", *costs(warm), f"{warm[-1]['peak']:.0f}")
    for flow in ("standard", "deep"):
        replies = [product("search", query, None, flow) for query in queries[30:41]][1:]
        row(f"`{flow}`", *costs(replies), f"{replies[-1]['peak']:.0f}")


def main():
    from blending import Blender

    from leadline.models.base import ENGLISH_EMBEDDER
    from leadline.models.local import LocalEmbedder

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sets", type=Path)
    parser.add_argument("indexes", type=Path)
    parser.add_argument("--peer", required=True, help="the Python of an environment that has lancedb")
    parser.add_argument("--size", type=int, default=1_000_000)
    parser.add_argument("--kinds", nargs="*", choices=PEER_SETTINGS, default=PEER_SETTINGS, help="LanceDB's indexes")
    arguments = parser.parse_args()
    folders = {size: arguments.indexes / f"search-{size}" for size in (SMALL, arguments.size)}
    embedder, folder = LocalEmbedder(ENGLISH_EMBEDDER), folders[arguments.size]
    for size, each in folders.items():
        if not (each / "queries.json").exists():
            blender = Blender(arguments.sets, arguments.indexes)
            build(blender, size, each)
            ask_exactly(random.Random(0).sample(blender.questions, 2 * (WARMING + QUERIES) + 50), embedder, each)
    queries = iter(json.loads((folder / "queries.json").read_bytes()))
    by_filter, others = {name: list(islice(queries, WARMING + QUERIES)) for name in FILTERS}, list(queries)
    with started(sys.executable, "Product", folder) as product:
        with ExitStack() as stack:
            plain = stack.enter_context(started(sys.executable, "Product", folder))
            small = stack.enter_context(started(sys.executable, "Product", folders[SMALL]))
            peers = {kind: stack.enter_context(started(arguments.peer, "Peer", folder)) for kind in arguments.kinds}
            compare(product, plain, small, peers, embedder, folder, by_filter)
        after_adding(product, folder, others)
    first_searches(folders, others)


if __name__ == "__main__":
    serve(*sys.argv[2:]) if sys.argv[1:2] == ["--serve"] else main()
