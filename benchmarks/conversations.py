"""What a history gives a follow-up, and what an unrelated one costs a question that stands alone.

    python benchmarks/conversations.py DATA_FOLDER INDEXES_FOLDER

A question is asked a second time, without its history, only if the history changed it.
"""

import argparse
import json
import random
from pathlib import Path
from statistics import mean

from leadline import Leadline


def questions(client, folder):
    client.add(folder / "documents")
    return [json.loads(line) for line in (folder / "questions.jsonl").read_text("utf-8").splitlines()]


def recall(row, report):
    wanted = set(row["documents"])
    return len({hit.document_id for hit in report.evidence[:5]} & wanted) / min(5, len(wanted))


def follow_ups(client, folder):
    scores = []
    for row in questions(client, folder):
        report = client.ask(row["question"], history=row["history"])
        alone = client.ask(row["question"]) if report.resolved_question != report.question else report
        scores.append((recall(row, alone), recall(row, report)))
    for name, some in ("even rows", scores[::2]), ("odd rows", scores[1::2]), ("all", scores):
        alone, told = map(mean, zip(*some, strict=True))
        print(f"Follow-ups, {name} ({len(some)}): recall@5 {alone:.1%} alone, {told:.1%} with the history")


def outcome(row, report):
    if report.status == "no_evidence":
        return "refused"
    return "right" if any(each[:40] in report.markdown for each in row.get("sentences", ())) else "wrong"


def standalone(client, folder):
    """Each question follows two others of its set, drawn at random, with their labelled answers."""
    rows, chance, changed = questions(client, folder), random.Random(1), 0
    for row in rows:
        others = chance.sample([other for other in rows if other is not row], 2)
        history = [{"question": each["question"], "answer": " ".join(each.get("sentences", ()))} for each in others]
        quick = client.ask(row["question"], history=history, flow="keyword", max_rounds=1)
        if quick.resolved_question != quick.question:
            changed += 1
            before, after = (outcome(row, client.ask(row["question"], history=each)) for each in (None, history))
            print(f"  {row['kind']}, {before} -> {after}: {quick.resolved_question}")
    print(f"Standalone questions that an unrelated history changed: {changed} of {len(rows)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("indexes", type=Path)
    arguments = parser.parse_args()
    for name, measure in ("conversations", follow_ups), ("searches", standalone):
        with Leadline(arguments.indexes / f"questions-{name}", save_runs=False) as client:
            measure(client, arguments.data / "questions" / name)


if __name__ == "__main__":
    main()
