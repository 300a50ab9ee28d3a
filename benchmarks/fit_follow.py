"""Fits the weights of `follow`, on the half of each set's questions that `quality.py` does not hold out.

    python benchmarks/fit_follow.py SETS_FOLDER INDEXES_FOLDER

It runs `follow` with the weights so far, notes every choice that it faced, and fits new weights to those. A new feature
starts at zero; after a large change, run it twice.
Each question is seen with the ranker and without, since the ranker cannot read every language and a flow may omit it.
"""

import argparse
import asyncio
import json
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from labelled import SCOPE, SETS, indexed, questions

from leadline.flow.flow import Flow
from leadline.flow.processor import QUERY, Context, Request
from leadline.retrieval import PRESETS
from leadline.retrieval.follow import WEIGHTS, Follow
from leadline.retrieval.following.features import FEATURES
from leadline.retrieval.following.trail import Trail
from leadline.retrieval.network import Network

UNITS = 6
"""Of 0, 6, 12 and 24, the fewest that did as well as any on training questions that were set aside."""
DECAY = 1e-3
EPOCHS = 30
HARD, EASY = 10, 6
"""Of the documents that a question does not need, a step keeps the likeliest and a sample of the rest."""


@dataclass
class Case:
    question: object
    ctx: Context
    hits: list


@dataclass
class Step:
    """The documents on offer at one step. Each has `sizes` rows, and counts by its best."""

    rows: np.ndarray
    sizes: np.ndarray
    needed: np.ndarray
    weights: np.ndarray


async def cases(services, asked):
    standard = Flow.load(PRESETS / "standard.json")
    found = []
    for number, question in enumerate(asked):
        stages = (await standard.run(question.text, scope=SCOPE, services=services)).stages
        # Some people type no capitals. That changes neither recall, only the names that the question seems to hold.
        for stage, query in (("rank", question.text), ("fuse", question.text.lower() if number % 2 else question.text)):
            ctx = Context(Request(scope=SCOPE, services=services), {QUERY: query})
            found.append(Case(question, ctx, list(stages[stage])))
    return found


def steps(case, network, random):
    settings = Follow()
    trail = Trail(case.ctx, case.hits, settings.without, settings.hops)
    for _ in range(settings.seeds + 1):
        ways, rows = trail.options()
        chances = network.chances(rows)
        documents = [passage.hit.document_id for passage in trail.pool.passages]
        taken = {documents[place] for place in trail.chosen}
        groups = {}
        for row in np.argsort(-chances, kind="stable"):
            # Labels are given to documents, so they say nothing about a second passage from one.
            if (document := documents[ways[row].place]) not in taken:
                groups.setdefault(document, []).append(row)
        others = [document for document in groups if document not in case.question.gold]
        easy = random.permutation(others[HARD:])[:EASY].tolist()
        kept = dict.fromkeys([*sorted(case.question.gold & groups.keys()), *others[:HARD]], 1.0)
        kept |= {document: len(others[HARD:]) / len(easy) for document in easy}
        if not kept:
            return
        yield Step(
            rows[np.concatenate([groups[document] for document in kept])],
            np.array([len(groups[document]) for document in kept]),
            np.array([document in case.question.gold for document in kept]),
            np.array(list(kept.values())),
        )
        if len(trail.chosen) < settings.seeds:
            trail.choose(trail.ranking(network)[0])


def fit(seen, random, units=UNITS, decay=DECAY, epochs=EPOCHS):
    """Logistic loss on each document's best row, by Adam."""
    batches = []
    for some in np.array_split(random.permutation(len(seen)), max(1, len(seen) // 96)):
        rows, sizes, needed, weights = (np.concatenate([vars(seen[at])[f] for at in some]) for f in vars(seen[0]))
        rows = np.column_stack([rows, np.ones(len(rows), np.float32)])
        batches.append((rows, np.cumsum(sizes) - sizes, sizes, needed, weights / len(some)))
    inputs = random.normal(0, 0.15, (len(FEATURES) + 1, units + 1)).astype(np.float32)
    inputs[-1, 0] = -5
    outputs = np.resize(np.float32([0.5, -0.5]), units)
    moments = [(np.zeros_like(part), np.zeros_like(part)) for part in (inputs, outputs)]
    total = epochs * len(batches)
    for done in range(total):
        rows, starts, sizes, needed, weights = batches[done % len(batches)]
        sums = rows @ inputs
        hidden = np.maximum(sums[:, 1:], 0)
        odds = sums[:, 0] + hidden @ outputs
        best = np.maximum.reduceat(odds, starts)
        # A soft maximum at first, so that a way which starts out behind can still learn.
        shares = np.exp((odds - best.repeat(sizes)) / max(0.05, 1 - 2 * done / total))
        slopes = (np.exp(-np.logaddexp(0, -best)) - needed) * weights / np.add.reduceat(shares, starts)
        slopes = (slopes.repeat(sizes) * shares).astype(np.float32)
        back = np.column_stack([slopes, slopes[:, None] * outputs * (hidden > 0)])
        gradients = rows.T @ back, hidden.T @ slopes
        for part, gradient, (mean, square) in zip((inputs, outputs), gradients, moments, strict=True):
            gradient += decay * part
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            part -= 0.02 * (1 - done / total) * mean / (np.sqrt(square) + 1e-8)
    table = inputs.astype(float).round(3).tolist()
    features = dict(zip(FEATURES, table[:-1], strict=True))
    return {"bias": table[-1], "units": outputs.astype(float).round(3).tolist(), "features": features}


def explore(name, sets, indexes):
    """Every step that the present weights take on a set's training questions."""
    weights = json.loads(WEIGHTS.read_bytes())
    weights["features"] = {feature: [0] * len(weights["bias"]) for feature in FEATURES} | weights["features"]
    network, random = Network(weights, FEATURES), np.random.default_rng(0)
    asked = [question for question in questions(sets / name) if not question.held_out]
    training = asyncio.run(cases(indexed(sets / name, indexes), asked))
    return [step for case in training for step in steps(case, network, random)]


def save(weights):
    lines = ",\n".join(f"    {json.dumps(name)}: {json.dumps(row)}" for name, row in weights["features"].items())
    head = "".join(f'  "{key}": {json.dumps(weights[key])},\n' for key in ("bias", "units"))
    WEIGHTS.write_text(f'{{\n{head}  "features": {{\n{lines}\n  }}\n}}\n', encoding="utf-8")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sets", type=Path)
    parser.add_argument("indexes", type=Path)
    arguments = parser.parse_args()
    with ProcessPoolExecutor() as processes:
        by_set = processes.map(partial(explore, sets=arguments.sets, indexes=arguments.indexes), SETS)
        seen = [step for some in by_set for step in some]
    save(fit(seen, np.random.default_rng(0)))
    print(f"Fitted {WEIGHTS} to {len(seen)} steps.")


if __name__ == "__main__":
    main()
