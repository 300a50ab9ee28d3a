"""Fit the confidence of answers from tables, and score them on the tables that it did not see. No model reads here.

    python benchmarks/fit_tables.py DATA_FOLDER INDEXES_FOLDER [--write]

Labelled questions nearly all have an answer. So each that is answered rightly is asked again without the rows that
answered it, where any other answer is a near miss.
"""

import argparse
import json
from collections import Counter, defaultdict
from itertools import pairwise
from pathlib import Path

import numpy as np
from answer_sets import load
from scipy.optimize import minimize
from scipy.special import expit

from leadline.retrieval.corpus import Corpus
from leadline.retrieval.tables.choosing import LIKELY
from leadline.retrieval.tables.confidence import WEIGHTS, Doubts, doubts
from leadline.retrieval.tables.cues import shows
from leadline.retrieval.tables.finding import grids
from leadline.retrieval.tables.operands import Operands
from leadline.retrieval.tables.request import read_request
from leadline.retrieval.tables.solution import DoubtError
from leadline.retrieval.tables.solving import solve

RIDGE = 0.1
NEAR_MISS_WEIGHT = 0.75
LEAST_DOUBT = 0.2
"""Some doubts are too rare among labelled questions to be weighed by them."""


def attempt(grid, request, context, prose):
    """A solution and its doubts, or None."""
    operands = Operands(grid, request, context)
    try:
        solution = solve(operands)
    except DoubtError:
        return None
    found = doubts(operands, solution, prose)
    return found and (solution, found)


def attempts(example, services):
    """For each table's answer, its doubts, whether it is right, and whether the table was whole."""
    [collection], request = example.scope.collections, read_request(example.question)
    corpus = Corpus(services, example.scope)
    [(document, _)] = services.store.documents(collection)
    hits = corpus.chunks(collection, document.source, document.id)
    prose = [hit.text for hit in hits if hit.kind == "prose"]
    wants_words = shows("explanation", request.question) or shows("reason", request.question)
    for grid, context in () if wants_words else grids(request, hits, corpus):
        if not (found := attempt(grid, request, context, prose)):
            continue
        yield found[1], (right := example.is_answered_by(found[0].text)), True
        grid.rows = [row for row in grid.rows if row not in {spot.row for spot in found[0].spots}]
        if right and grid.rows and (missed := attempt(grid, request, context, prose)):
            yield missed[1], example.is_answered_by(missed[0].text), False


def fit(rows):
    """Logistic regression, in which every doubt lowers the chance."""
    features = np.array([(1, *found) for found, _, _ in rows], float)
    right = np.array([each for _, each, _ in rows], float)
    weights = np.array([1 if whole else NEAR_MISS_WEIGHT for _, _, whole in rows])

    def loss(w):
        odds = features @ w
        return weights @ (np.logaddexp(0, odds) - right * odds) + RIDGE * w[1:] @ w[1:]

    bounds = [(None, None), *[(None, -LEAST_DOUBT)] * len(Doubts._fields)]
    return minimize(loss, -np.ones(len(bounds)), bounds=bounds).x


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("indexes", type=Path)
    parser.add_argument("--write", action="store_true", help="replace the shipped weights")
    arguments = parser.parse_args()
    services, examples = load("tables", arguments.data, arguments.indexes)
    tried = [(example, list(attempts(example, services))) for example in examples]
    weights = fit([row for example, rows in tried if not example.table_held_out for row in rows])
    counts, given = defaultdict(Counter), []
    for example, rows in (each for each in tried if each[0].table_held_out):
        chances = [(expit(weights @ (1, *found)), right, whole) for found, right, whole in rows]
        chance, right, _ = max((each for each in chances if each[2]), default=(0, False, True))
        counts[example.kind]["none" if chance < LIKELY else "right" if right else "wrong"] += 1
        given.append((chance, right))
        if right:
            missed = any(chance >= LIKELY and not right for chance, right, whole in chances if not whole)
            counts["its rows removed"]["wrong" if missed else "none"] += 1
    print("| Kind | Questions | Right | Wrong |\n|---|---|---|---|")
    for kind, own in counts.items():
        print(f"| {kind} | {own.total()} | {own['right'] / own.total():.0%} | {own['wrong'] / own.total():.0%} |")
    print("\n| Confidence | Answers | Right |\n|---|---|---|")
    for low, high in pairwise((LIKELY, 0.7, 0.9, 1.0)):
        if some := [right for chance, right in given if low <= chance < high]:
            print(f"| {low} to {high} | {len(some)} | {np.mean(some):.0%} |")
    if arguments.write:
        named = dict(zip(("bias", *Doubts._fields), weights.round(2).tolist(), strict=True))
        WEIGHTS.write_text(json.dumps(named, indent=2) + "\n")


if __name__ == "__main__":
    main()
