"""The time and memory of a warm factual `ask`, beside another installation of Leadline.

python benchmarks/ask_speed.py ARTICLES_FOLDER INDEXES_FOLDER --peer PYTHON_WITH_ANOTHER_RELEASE
"""

import argparse
import json
import resource
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

from leadline import Leadline


def measure(name, articles, home):
    rows = list(map(json.loads, Path(__file__).with_name("articles.jsonl").read_text("utf-8").splitlines()))
    medians = []
    with Leadline(home) as client:
        client.add(articles)
        client.ask("Who voices Homer?")
        for hops in 1, 2:
            seconds = []
            for row in [row for row in rows if row["hops"] == hops and row["answer"]][::4]:
                start = time.perf_counter()
                client.ask(row["question"])
                seconds.append(time.perf_counter() - start)
            medians.append(f"{median(seconds):.2f}")
    print(f"| {name} | {' | '.join(medians)} | {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("articles", type=Path)
    parser.add_argument("indexes", type=Path)
    parser.add_argument("--peer")
    parser.add_argument("--child", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.child:
        return measure(arguments.child, arguments.articles, arguments.indexes / f"articles-{arguments.child}")
    print("| | One hop, seconds | Two hops, seconds | Peak MB |\n|---|---|---|---|", flush=True)
    for name, python in ("ours", sys.executable), ("peer", arguments.peer):
        if python:
            subprocess.run([python, __file__, arguments.articles, arguments.indexes, "--child", name], check=True)
    return None


if __name__ == "__main__":
    main()
