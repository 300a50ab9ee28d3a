"""Fits the weights with which the extractive reasoner picks the sentence that answers a factual question.

    python benchmarks/answer_weights.py DATA INDEXES

DATA holds the BEIR folders named below, and INDEXES a home folder for each, made by `leadline add corpus.jsonl`.
Only the last questions of each set are used, so the first ones are left for `leadline eval --limit`.
"""

import argparse
import asyncio
import json
import re
from pathlib import Path

import numpy as np

from leadline import AsyncLeadline
from leadline.core.records import Scope
from leadline.research.budget import Budget
from leadline.research.inquiry import Inquiry
from leadline.research.reasoners.extractive import answers
from leadline.research.reasoners.extractive.links import mentions
from leadline.research.reasoners.extractive.reading import Notes, Reader
from leadline.research.relevance import relevant

PENALTY = 0.2


def questions(data):
    """Two-hop questions, and the steps of MuSiQue's, which are single-hop."""
    for name in ("2wiki", "hotpotqa", "musique"):
        rows = [json.loads(line) for line in (data / name / "queries.jsonl").read_text("utf-8").splitlines()]
        if name == "musique":
            yield name, [step for row in rows for step in single_hops(row["metadata"]["steps"])]
        else:
            asked = [(row["text"], row["metadata"]["answers"]) for row in rows[-150:]]
            yield name, [(text, gold) for text, gold in asked if gold[0].lower() not in ("yes", "no")]


def single_hops(steps):
    for step in steps:
        if ">>" not in step["question"]:
            yield re.sub(r"#(\d)", lambda n: steps[int(n[1]) - 1]["answer"], step["question"]), [step["answer"]]


async def examples(home, asked):
    """For each question and each judge, the signs of every candidate sentence and whether it holds the answer."""
    found = {"ranker": [], "embedder": []}
    async with AsyncLeadline(home) as client:
        collections, services = await client.collections(), client._services
        scope = Scope(tuple(each.name for each in collections))
        for text, gold in asked:
            hits = relevant(text, (await client.search(text, flow="deep", k=12)).hits, services.store, scope)
            inquiry = Inquiry(
                run_id="",
                question=text,
                collections=collections,
                scope=scope,
                services=services,
                search=None,
                budget=Budget(1),
            )
            reader = Reader(inquiry, text, Notes())
            # Where the answer is one of two things that the question names, any sentence on it would count as right.
            if mentions(text, gold[0]):
                continue
            for judge, groups in found.items():
                rows = answers.candidates(hits, reader, ranked=judge == "ranker")
                groups.append([(row.signs, any(mentions(row.quotation.text, each) for each in gold)) for row in rows])
    return found


def fit(groups):
    """Softmax regression over each question's candidates, with a ridge penalty."""
    names = list(groups[0][0][0])
    lists = [(np.array([[s[n] for n in names] for s, _ in g], float), np.array([r for _, r in g])) for g in groups]
    weights = np.zeros(len(names))
    for _ in range(25):
        slope, curve = PENALTY * weights, PENALTY * np.eye(len(names))
        for signs, right in lists:
            chance = np.exp(signs @ weights - (signs @ weights).max())
            chance /= chance.sum()
            slope += signs.T @ (chance - chance * right / (chance @ right))
            centred = signs - chance @ signs
            curve += centred.T @ (centred * chance[:, None])
        weights -= np.linalg.solve(curve, slope)
    return dict(zip(names, weights.round(2).tolist(), strict=True))


def first_is_right(groups, weights):
    return np.mean([max(g, key=lambda row: sum(weights[n] * v for n, v in row[0].items()))[1] for g in groups])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("indexes", type=Path)
    arguments = parser.parse_args()
    sets = {name: asyncio.run(examples(arguments.indexes / name, asked)) for name, asked in questions(arguments.data)}
    fitted = {}
    for judge in ("ranker", "embedder"):
        usable = {name: [g for g in found[judge] if any(r for _, r in g)] for name, found in sets.items()}
        for name, groups in usable.items():
            others = fit([g for other, theirs in usable.items() if other != name for g in theirs])
            print(f"{judge}, fitted without {name}: first in {first_is_right(groups, others):.0%} of {len(groups)}")
        fitted[judge] = fit([g for groups in usable.values() for g in groups])
    Path(answers.__file__).with_name("weights.json").write_text(json.dumps(fitted, indent=2) + "\n")


if __name__ == "__main__":
    main()
