"""What `leadline tune` does to a preset, to a badly weighted flow, and under a latency limit.

    python benchmarks/tuning.py SETS_FOLDER INDEXES_FOLDER [SET ...]

Every figure is nDCG@10 on the half of the questions that the tuning did not see. Time is the process's CPU time, so
that a busy machine gives the same result.
"""

import argparse
import json
import statistics
import time
from pathlib import Path

from labelled import indexed

from leadline import Flow, Leadline
from leadline.evaluation import load_dataset
from leadline.evaluation.running import HITS
from leadline.evaluation.tuning.tuner import Tuner
from leadline.retrieval import PRESETS

SETS = ("hotpotqa", "musique", "xquad-zh-en")
CLAIMS = ("preset", "weights", "latency")


def points(each):
    return f"{100 * each.mean:+.1f} ({100 * each.low:+.1f} to {100 * each.high:+.1f})"


def badly_weighted(quiet):
    """`hybrid`, in which one recall counts for next to nothing."""
    data = json.loads((PRESETS / "hybrid.json").read_text(encoding="utf-8"))
    next(node for node in data["nodes"] if node["name"] == "fuse")["processor_conf"] = {"weights": {quiet: 0.01}}
    return Flow.load(data)


def measure(name, client, dataset, claims, budget):
    def search(text, flow):
        return client.search(text, flow=flow, k=HITS)

    def tuned(claim, flow, max_ms=None):
        began = time.process_time()
        tuning = Tuner(flow, dataset, documents, search, clock=time.process_time).tune(budget, max_ms)
        before, after = tuning.before, tuning.after
        changes = ", ".join(f"{change.setting} = {change.after}" for change in tuning.changes)
        print(
            f"| {name} | {claim} | {100 * before.score.mean:.1f} | {100 * after.score.mean:.1f} "
            f"| {points(tuning.difference)} | {before.ms:.0f} | {after.ms:.0f} | {tuning.verdict} | {tuning.trials} "
            f"| {time.process_time() - began:.0f} | {changes} |",
            flush=True,
        )

    def milliseconds(text, flow):
        began = time.process_time()
        search(text, flow)
        return 1000 * (time.process_time() - began)

    documents = client.documents()
    if "preset" in claims:
        tuned("hybrid", client.flows.get("hybrid"))
    if "weights" in claims:
        # Whichever recall is the more useful is the one to silence.
        quiet = "dense" if name in ("musique", "xquad-zh-en") else "keyword"
        tuned(f"hybrid, {quiet} × 0.01", badly_weighted(quiet))
    if "latency" in claims:
        standard = client.flows.get("standard")
        usual = statistics.median(milliseconds(each.text, standard) for each in dataset.questions[:21])
        tuned(f"standard, at most {usual / 2:.0f} ms", standard, usual / 2)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sets", type=Path)
    parser.add_argument("indexes", type=Path)
    parser.add_argument("names", nargs="*", default=SETS)
    parser.add_argument("--claims", nargs="+", choices=CLAIMS, default=CLAIMS)
    parser.add_argument("--budget", type=float, default=300, help="seconds for each tuning")
    parser.add_argument("--limit", type=int, default=200, help="questions from each set")
    arguments = parser.parse_args()
    columns = (
        "Set",
        "Flow",
        "Before",
        "After",
        "Change",
        "ms before",
        "ms after",
        "Verdict",
        "Trials",
        "Seconds",
        "Values",
    )
    print(f"| {' | '.join(columns)} |\n{'|---' * len(columns)}|")
    for name in arguments.names:
        indexed(arguments.sets / name, arguments.indexes).close()
        with Leadline(arguments.indexes / name) as client:
            measure(
                name,
                client,
                load_dataset(arguments.sets / name, limit=arguments.limit),
                arguments.claims,
                arguments.budget,
            )


if __name__ == "__main__":
    main()
