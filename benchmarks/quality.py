"""What each stage of retrieval adds, on labelled sets in BEIR's layout.

    python benchmarks/quality.py SETS_FOLDER INDEXES_FOLDER [SET ...]

The first run indexes each set. The models' answers are kept beside the indexes, so later runs are quick; for latency,
see `search.py`. Multi-hop sets are scored by recall@5 and the others by nDCG@10, both over documents.
"""

import argparse
import asyncio
import statistics
from pathlib import Path

from labelled import SCOPE, SETS, SINGLE_HOP, indexed, measure, questions

from leadline.flow.flow import Flow
from leadline.retrieval import PRESETS

STAGES = {"keyword": "keyword", "dense": "dense", "hybrid": "fuse", "+ rank": "rank"}
"""The presets below `deep` are its first nodes, so one run scores them all."""


async def row(name, sets, indexes):
    services, deep = indexed(sets / name, indexes), Flow.load(PRESETS / "deep.json")
    scores = {column: [] for column in (*STAGES, "deep")}
    held_out = []
    for question in questions(sets / name):
        result = await deep.run(question.text, k=30, scope=SCOPE, services=services, variables={"answer": False})
        assert not result.degraded, result.warnings
        for column, values in scores.items():
            hits = result.stages[STAGES[column]][:30] if column in STAGES else result.hits
            values.append(100 * measure(name, hits, question.gold))
        if question.held_out:
            held_out.append(scores["deep"][-1])
    means = " | ".join(f"{statistics.mean(values):.1f}" for values in scores.values())
    margin = 1.96 * statistics.stdev(held_out) / len(held_out) ** 0.5
    metric = "nDCG@10" if name in SINGLE_HOP else "recall@5"
    return f"| {name} | {len(scores['deep'])} | {metric} | {means} | {statistics.mean(held_out):.1f} ± {margin:.1f} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sets", type=Path)
    parser.add_argument("indexes", type=Path)
    parser.add_argument("names", nargs="*", default=SETS)
    arguments = parser.parse_args()
    columns = ("Set", "Questions", "Metric", *STAGES, "deep", "deep, held-out half")
    print(f"| {' | '.join(columns)} |\n{'|---' * len(columns)}|")
    for name in arguments.names:
        print(asyncio.run(row(name, arguments.sets, arguments.indexes)), flush=True)


if __name__ == "__main__":
    main()
