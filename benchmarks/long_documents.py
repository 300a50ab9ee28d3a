"""Passages and extractive reports from long documents, where a label on a whole document would say nothing.

    python benchmarks/long_documents.py ARTICLES_FOLDER INDEXES_FOLDER [--show]

The questions in `articles.jsonl` are model-written and model-labelled, each with a pattern that its answer matches.
No weight is fitted to them. Those that are not `held_out` were read while the rules for reports were written.
"""

import argparse
import json
import re
from pathlib import Path
from statistics import mean

from leadline import Leadline

QUESTIONS = Path(__file__).with_name("articles.jsonl")


def outcome(client, row, show):
    def answers(texts):
        return any(re.search(row["answer"], text) for text in texts)

    found = {}
    for flow in ("standard", "deep"):
        texts = [hit.text for hit in client.search(row["question"], flow=flow, k=5).hits]
        found |= {f"{flow}, first {k}": answers(texts[:k]) for k in (1, 3, 5)}
    report = client.ask(row["question"])
    found["Report, first claim"] = answers(report.markdown[claim.start : claim.end] for claim in report.claims[:1])
    found["Report, 100 words"] = answers([" ".join(report.markdown.split()[:100])])
    if show and not found["Report, first claim"]:
        print(f"## {row['question']} ({row['answer']})\n{report.markdown or report.status}\n")
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("articles", type=Path)
    parser.add_argument("indexes", type=Path)
    parser.add_argument("--show", action="store_true", help="print each report that does not open with the answer")
    arguments = parser.parse_args()
    groups = {}
    with Leadline(home=arguments.indexes / "articles") as client:
        client.add(arguments.articles)
        for row in map(json.loads, QUESTIONS.read_text("utf-8").splitlines()):
            groups.setdefault((row["hops"], row["held_out"]), []).append(outcome(client, row, arguments.show))
    columns = list(groups[1, True][0])
    print(f"| Hops | Held out | Questions | {' | '.join(columns)} |\n{'|---' * (len(columns) + 3)}|")
    for (hops, held_out), found in sorted(groups.items()):
        shares = " | ".join(f"{100 * mean(each[column] for each in found):.0f}" for column in columns)
        print(f"| {hops} | {'yes' if held_out else 'no'} | {len(found)} | {shares} |")


if __name__ == "__main__":
    main()
