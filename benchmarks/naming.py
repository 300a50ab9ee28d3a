"""What `select` gains and costs in a folder of thousands of files, many of whose names share words with a question.

    python benchmarks/naming.py SETS_FOLDER INDEXES_FOLDER [--show]

Half of the passages of HotpotQA and 2Wiki become files that are named after their titles. The others are records, which
no question can name, so a file with a similar name often stands beside the passage that a question needs.
`--show` lists the questions of the first half whose first hit is a named file that they do not need.
"""

import argparse
import json
import random
from pathlib import Path
from statistics import mean

from labelled import questions
from search import TWO_RECALLS, header, row

from leadline import Leadline
from leadline.models.base import ENGLISH_EMBEDDER

SETS = ("hotpotqa", "2wiki")


def passages(folder):
    return [json.loads(line) for line in (folder / "corpus.jsonl").read_bytes().splitlines()]


def lay_out(sets, folder):
    folder.mkdir(parents=True)
    chooser, records = random.Random(0), []
    for each in {each["title"].lower(): each for name in SETS for each in passages(sets / name)}.values():
        if chooser.random() < 0.5 and not each["title"].startswith("."):
            file = folder / f"{each['title'].replace('/', ' ')}.md"
            file.write_text(f"# {each['title']}\n\n{each['text']}\n", encoding="utf-8")
        else:
            records.append(json.dumps(each | {"_id": len(records)}))
    (folder / "records.jsonl").write_text("\n".join(records), encoding="utf-8")


def asked(sets):
    """Each question, with the titles that it needs."""
    for name in SETS:
        titles = {each["_id"]: each["title"].lower() for each in passages(sets / name)}
        yield from ((each, {titles[id_] for id_ in each.gold}) for each in questions(sets / name))


def scores(hits, needed):
    """Whether the first hit is needed, whether it is a named file that is not, and recall@5."""
    is_needed = hits[0].title.lower() in needed
    found = needed & {hit.title.lower() for hit in hits[:5]}
    return is_needed, "named" in hits[0].signals and not is_needed, len(found) / len(needed)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sets", type=Path)
    parser.add_argument("indexes", type=Path)
    parser.add_argument("--show", action="store_true")
    arguments = parser.parse_args()
    if not (files := arguments.indexes / "naming" / "files").exists():
        lay_out(arguments.sets, files)
    results = {}
    with Leadline(files.with_name("home")) as client:
        client.add(files, embedder=ENGLISH_EMBEDDER)
        flows = {"`hybrid`": "hybrid", "Without `select`": client.flows.get(TWO_RECALLS)}
        for question, needed in asked(arguments.sets):
            for label, flow in flows.items():
                found = client.search(question.text, flow=flow)
                results.setdefault((question.held_out, label), []).append(own := scores(found.hits, needed))
                if arguments.show and own[1] and not question.held_out:
                    print(f"{question.text} | {found.variables['named'][found.hits[0].source]} | {found.hits[0].title}")
    header("Half", "Flow", "Questions", "First hit is needed, %", "It is a named file that is not, %", "Recall@5, %")
    for (held_out, label), own in sorted(results.items()):
        means = (f"{100 * mean(column):.1f}" for column in zip(*own, strict=True))
        row("held out" if held_out else "first", label, len(own), *means)


if __name__ == "__main__":
    main()
