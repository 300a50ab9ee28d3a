"""Answers and refusals of `ask` with no language model, on questions that no weight was fitted to.

    python benchmarks/answers.py DATA_FOLDER INDEXES_FOLDER [SET...] [--most N] [--show]

The questions in `articles.jsonl`, `debian.jsonl` and `folders` are model-written and model-labelled, and so are the
documents of `folders`. The PDFs of `debian` are fetched with `apt-get download`.
"""

import argparse
import re
from collections import defaultdict
from itertools import pairwise
from pathlib import Path
from statistics import mean

from answer_sets import load

from leadline import Leadline

SETS = ("searches", "tables", "articles", "debian", "folders", "pdfs", "2wiki", "hotpotqa", "chinese")
COLUMNS = ("Right lead", "Wrong lead", "Refused", "Right short answer", "Exact match")
_WORD = re.compile(r"[\u3400-\u9fff]{1,2}\s*|[^\s\u3400-\u9fff]+\s*")


def normal(text):
    """As SQuAD compares answers."""
    return [word for word in re.sub(r"[^\w\s]", "", text.lower()).split() if word not in ("a", "an", "the")]


def marks(example, report):
    """A value for each of `COLUMNS`, or None where it does not apply."""
    refused, short = report.status == "no_evidence", report.answer.text if report.answer else ""
    if example.kind == "unanswerable":
        return None, not refused, refused, None, None
    if example.number is not None:  # A table with no figure over it is neither right nor wrong.
        right = example.is_answered_by(short)
        return right, bool(short) and not right, refused, right, None
    right = not refused and example.is_in("".join(_WORD.findall(re.sub(r"\[\d+\]", "", report.markdown))[:60]))
    exact = any(normal(short) == normal(" ".join(parts)) for parts in example.answers) if example.answers else None
    return right, not (right or refused), refused, None if example.sentences else example.is_answered_by(short), exact


def is_unseen(example, name):
    if name == "tables" and example.kind in ("cell", "computed"):
        return example.table_held_out
    return example.held_out or name == "pdfs"  # Its licence is for measuring only, so no weight saw any of it.


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("indexes", type=Path)
    parser.add_argument("sets", nargs="*", default=SETS)
    parser.add_argument("--most", type=int, help="ask no more than this many of each set")
    parser.add_argument("--show", action="store_true", help="print each report that leads with something wrong")
    arguments = parser.parse_args()
    groups, given = defaultdict(list), []
    for name in arguments.sets:
        services, examples = load(name, arguments.data, arguments.indexes)
        unseen = [each for each in examples if each.kind != "derived" and is_unseen(each, name)]
        with Leadline(services.settings.home, save_runs=0) as client:
            for example in unseen[: arguments.most]:
                report = client.ask(example.question, collections=example.scope.collections)
                groups[name, example.kind].append(marked := marks(example, report))
                if report.answer and not example.sentences:
                    given.append((report.answer.confidence, bool(marked[3])))
                if arguments.show and marked[1]:
                    print(f"## {example.question}\n{report.markdown}\n")
    print(f"| Set | Kind | Questions | {' | '.join(COLUMNS)} |\n{'|---' * (len(COLUMNS) + 3)}|")
    for (name, kind), rows in groups.items():
        shares = ("" if None in column else f"{100 * mean(column):.0f}" for column in zip(*rows, strict=True))
        print(f"| {name} | {kind} | {len(rows)} | {' | '.join(shares)} |")
    print("\n| Confidence | Answers | Mean confidence | Right |\n|---|---|---|---|")
    for low, high in pairwise((0.3, 0.5, 0.7, 1.0)):
        if some := [each for each in given if low <= each[0] < high]:
            sure, right = map(mean, zip(*some, strict=True))
            print(f"| {low} to {high} | {len(some)} | {sure:.2f} | {right:.2f} |")


if __name__ == "__main__":
    main()
