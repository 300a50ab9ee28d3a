"""How well the support score separates claims that people labelled, such as those of WiCE (Kamoi et al.).

    python benchmarks/support.py wice.jsonl

Each line has a claim, its evidence, and a label: supported, partially_supported or not_supported.
"""

import argparse
import json
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np

from leadline import Leadline


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file", type=Path)
    by_label = defaultdict(list)
    with (
        parser.parse_args().file.open(encoding="utf-8") as lines,
        tempfile.TemporaryDirectory() as home,
        Leadline(home) as client,
    ):
        for row in map(json.loads, lines):
            by_label[row["label"]].append(client.check(row["claim"], row["evidence"]))
    scores = {label: np.array([each.support or 0 for each in results]) for label, results in by_label.items()}
    print("| Label | Claims | Marked weak | AUC against the supported |\n|---|---|---|---|")
    for label in ("supported", "partially_supported", "not_supported"):
        auc = (np.sign(scores["supported"][:, None] - scores[label]).mean() + 1) / 2
        weak = np.mean([each.weak for each in by_label[label]])
        print(f"| {label} | {len(scores[label])} | {weak:.0%} | {'' if label == 'supported' else f'{auc:.2f}'} |")


if __name__ == "__main__":
    main()
