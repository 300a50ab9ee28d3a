"""How many requests a search sends to Milvus, counted on the client's gRPC channel.

    python -m benchmarks.milvus_requests DATA/2wiki [--questions 8] [--keep FOLDER]

The set is in BEIR's layout, and the server is Milvus Lite on loopback. A client has never seen a question
that is counted. "Not cached" is what a collection gets that is too large for the cache.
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
from tests.live.milvus import Milvus, requests_sent, wait_for_cache

WARM_UP = 8
"""Questions that are asked twice before those that are counted. That is enough to have 10,000 chunks cached."""


def measure(client, sent, flow, questions, label):
    for question in questions[:WARM_UP] * 2:
        client.search(question)
        wait_for_cache()
    client.search(questions[0], flow=flow)
    counts, seconds, found = [], [], []
    for question in questions[WARM_UP:]:
        sent.clear()
        start = time.perf_counter()
        result = client.search(question, flow=flow)
        seconds.append(time.perf_counter() - start)
        counts.append(len(sent))
        found.append([hit.id for hit in result.hits])
        assert not result.degraded, result.warnings
    print(f"| `{flow}` | {label} | {statistics.median(counts):g} | {max(counts)} | {statistics.median(seconds):.2f} |")
    return found


def run(data, folder, count):
    lines = (data / "queries.jsonl").read_text(encoding="utf-8").splitlines()
    questions = [json.loads(line)["text"] for line in lines[: WARM_UP + count]]
    with Milvus(folder / "milvus") as server, requests_sent() as sent:
        with Leadline(folder / "home", store=server.url) as client:
            client.add(data / "corpus.jsonl")
            print(f"{client.collections()[0].chunks:,} chunks, {count} questions\n")
        print("| Flow | Collection | Requests, median | Most | Seconds, median |\n|---|---|--:|--:|--:|")
        for flow in ("hybrid", "deep"):
            found = []
            for label, room in {"cached": cache.MOST_BYTES, "not cached": 0}.items():
                with patch.object(cache, "MOST_BYTES", room), Leadline(folder / "home", store=server.url) as client:
                    found.append(measure(client, sent, flow, questions, label))
            print(f"| `{flow}` | same hits in the same order | {sum(map(list.__eq__, *found))} of {count} | | |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--questions", type=int, default=8)
    parser.add_argument("--keep", type=Path, help="keep the index in this folder, for the next run")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        run(arguments.data, arguments.keep or Path(scratch), arguments.questions)
