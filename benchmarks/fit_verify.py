"""Fit the weights of the second opinion that `answer` takes before it refuses, and say what it changes.

    python benchmarks/fit_verify.py DATA_FOLDER INDEXES_FOLDER

It sees the readings that the weights of `fit_answer.py` refuse, so run it after that. The table is of held-out
questions, and counts before the rules against near misses, which refuse some more.
"""

import argparse
import asyncio
import json
from pathlib import Path
from typing import NamedTuple

import numpy as np
from fit_answer import FITTED, Case, cases, outcome, save
from scipy.optimize import minimize

from leadline.models.base import ENGLISH_ENTAILER
from leadline.models.entailment import LocalEntailer
from leadline.research.reasoners.extractive.findings import ANSWERS
from leadline.retrieval.answer import WEIGHTS
from leadline.retrieval.answering.verifying import VERIFIED, Signs, best_guess
from leadline.retrieval.network import Network

SETS = {name: most for name, most in FITTED.items() if name not in ("chinese", "xquad-zh-en")} | {"folders": 700}
ABLATED = 0.3
DECAY = 2e-4


class Doubt(NamedTuple):
    case: Case
    signs: Signs
    right: bool


def doubts(every, weights, entailer):
    for case in every:
        if not case.read or case.example.kind == "computed" or outcome(case, weights)[0] >= ANSWERS:
            continue
        if (guess := best_guess(case.question, case.judged)) and guess.can_be_verified:
            sentences = [sentence for each in case.judged for sentence in each.sentences]
            _, sentence, span = case.labels[sentences.index(guess.sentence)]
            right = not case.ablated and (span if sentence < 0 else sentence) == 1
            yield Doubt(case, guess.signs(entailer.infer(guess.premise, guess.claim).entailment), right)


def fit(seen):
    table = np.array([(*each.signs, 1) for each in seen], float)
    right = np.array([each.right for each in seen])
    shares = np.array([ABLATED if each.case.ablated else 1 for each in seen])

    def loss(weights):
        odds = table @ weights
        return np.average(np.logaddexp(0, odds) - right * odds, weights=shares) + DECAY * (weights[:-1] ** 2).sum()

    *weights, bias = minimize(loss, np.zeros(table.shape[1])).x.round(2).tolist()
    features = {name: [weight] for name, weight in zip(Signs._fields, weights, strict=True)}
    return {"bias": [bias], "units": [], "features": features}


def report(unseen, fitted):
    chances = Network(fitted, Signs._fields).chances(np.array([each.signs for each in unseen], np.float32))
    taken = [each for each, chance in zip(unseen, chances, strict=True) if chance >= VERIFIED]
    print("| Set | Refusals looked at | Now right | Now wrong |\n|---|---|---|---|")
    for name in SETS:
        looked, own = ([each for each in some if each.case.source == name] for some in (unseen, taken))
        print(f"| {name} | {len(looked)} | {sum(each.right for each in own)} | {sum(not each.right for each in own)} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("indexes", type=Path)
    arguments = parser.parse_args()
    weights = json.loads(WEIGHTS.read_bytes())
    every = (each for name in SETS for each in asyncio.run(cases(name, arguments.data, arguments.indexes, SETS[name])))
    found = list(doubts(every, weights, LocalEntailer(ENGLISH_ENTAILER)))
    weights["verified"] = fit([each for each in found if not each.case.example.held_out])
    report([each for each in found if each.case.example.held_out and not each.case.ablated], weights["verified"])
    save(weights)


if __name__ == "__main__":
    main()
