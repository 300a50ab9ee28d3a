"""How many requests a search sends to Milvus, counted on the client's gRPC channel.

    python -m benchmarks.milvus_requests SET [--questions 8] [--keep FOLDER]
    python -m benchmarks.milvus_requests FOLDER... --asking QUESTIONS.jsonl...

A set is in BEIR's layout. Folders go into one collection, and each line of the questions has a `question`. The filter
allows all but the last folder, or all of a single one. The server is Milvus Lite on loopback.

"Too large" is what a collection gets that does not fit in the cache. With "new files", no file's chunks or text are in
memory. For "recent files" the question is asked twice, and counted the second time. Otherwise it is new to the client.
A "first search" has a new client, as a command in a terminal does, and its count includes connecting.
"""

import argparse
import json
import statistics
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

from leadline import Leadline
from leadline.index.milvus import cache
from tests.live.milvus import Milvus, files_kept, requests_sent, wait_for_cache

FILTER = {"shelf": "open"}
WARM_UP = ["When did the harbour of New York open?"] * 8
"""Enough to have 10,000 chunks cached."""


def measure(search, sent, label, questions, before=lambda question: None, **options):
    counts, seconds, found = [], [], []
    for question in questions:
        before(question)
        sent.clear()
        start = time.perf_counter()
        result = search(question, **options)
        seconds.append(time.perf_counter() - start)
        wait_for_cache()
        counts.append(len(sent))
        found.append([hit.id for hit in result.hits])
        assert not result.degraded, result.warnings
    print(f"| {label} | {statistics.median(counts):g} | {max(counts)} | {statistics.median(seconds):.2f} |", flush=True)
    return found


def compare(connect, sent, questions, flow, where):
    def warm_up(client):
        for question in WARM_UP:
            client.search(question, flow="deep", where=where)
            wait_for_cache()

    def first_search(question, **options):
        with connect() as client:
            return client.search(question, **options)

    label, options = f"`{flow}` | {'yes' if where else 'no'} |", {"flow": flow, "where": where}
    found = [measure(first_search, sent, f"{label} first search", questions, **options)]
    with connect() as client:
        warm_up(client)
        found.append(measure(client.search, sent, f"{label} cached", questions, **options))
    with patch.object(cache, "MOST_BYTES", 0), files_kept() as forget_files, connect() as client:
        warm_up(client)
        for state, before in {
            "new files": lambda _: forget_files(),
            "recent files": lambda question: client.search(question, **options),
        }.items():
            found.append(measure(client.search, sent, f"{label} too large, {state}", questions, before, **options))
    same = sum(first == cached == new == recent for first, cached, new, recent in zip(*found, strict=True))
    print(f"| {label} same hits in the same order | {same} of {len(questions)} | | |")


def run(sources, questions, folder):
    def connect():
        return Leadline(folder / "home", store=server.url)

    with Milvus(folder / "milvus") as server, requests_sent() as sent:
        with connect() as client:
            for source in sources:
                client.add(source, metadata={"shelf": "closed"} if source in sources[1:][-1:] else FILTER)
            if len(sources) > 1:
                client.reindex("default")  # Lite ranks by the statistics of each add apart.
            print(f"{client.collections()[0].chunks:,} chunks, {len(questions)} questions\n")
        print("| Flow | Filter | Collection | Requests, median | Most | Seconds, median |\n|---|---|---|--:|--:|--:|")
        for flow in ("hybrid", "deep"):
            for where in (None, FILTER):
                compare(connect, sent, questions, flow, where)


def column(files, key):
    return [json.loads(line)[key] for file in files for line in file.read_text(encoding="utf-8").splitlines()]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, nargs="+")
    parser.add_argument("--asking", type=Path, nargs="+", help="questions for folders")
    parser.add_argument("--questions", type=int, help="how many to ask: 8 of a set's, or all that are given")
    parser.add_argument("--keep", type=Path, help="keep the index in this folder, for the next run")
    arguments = parser.parse_args()
    if arguments.asking:
        added, asked = arguments.data, column(arguments.asking, "question")[: arguments.questions]
    else:
        added = [each / "corpus.jsonl" for each in arguments.data]
        asked = column([arguments.data[0] / "queries.jsonl"], "text")[: arguments.questions or 8]
    with tempfile.TemporaryDirectory() as scratch:
        run(added, asked, arguments.keep or Path(scratch))
