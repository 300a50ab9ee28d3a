"""How well verdicts match the labels that people gave claims, such as those of WiCE and SciFact.

    python benchmarks/support.py wice.jsonl

Each line has a claim, its evidence, and a label: supported, or any other.
"""

import argparse
import json
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np

from leadline import Leadline

VERDICTS = ("supported", "unsupported", "contradicted")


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
    print("| Label | Claims | Supported | Unsupported | Contradicted | AUC against the supported |")
    print("|---" * 6 + "|")
    for label, results in sorted(by_label.items(), key=lambda item: item[0] != "supported"):
        auc = (np.sign(scores["supported"][:, None] - scores[label]).mean() + 1) / 2
        shares = [np.mean([each.verdict == verdict for each in results]) for verdict in VERDICTS]
        cells = [*(f"{share:.0%}" for share in shares), "" if label == "supported" else f"{auc:.3f}"]
        print(f"| {label} | {len(results)} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
