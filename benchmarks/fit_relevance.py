"""Fit the weights of a hit's `relevance`, and say how well it is calibrated on sets that they never saw.

    python benchmarks/fit_relevance.py DATA_FOLDER INDEXES_FOLDER [--save]

A hit counts as relevant if it holds its question's labelled answer. A quarter as many questions again are borrowed from
another set, so that the library has nothing on them.
"""

import argparse
import asyncio
import json
import random
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from answer_sets import Example, load
from scipy.optimize import minimize
from scipy.special import expit
from scipy.stats import rankdata

from leadline import Flow
from leadline.retrieval import PRESETS
from leadline.retrieval.calibration import EMBEDDERS, WEIGHTS, chance, measures, model_for
from leadline.retrieval.rank import judged

FITTED = {
    "searches": "tables",
    "musique-steps": "tables",
    "tables": "searches",
    "chinese": "tables",
    "xquad-zh-en": "chinese",
    "articles": "tables",
}
CHECKED = {"pdfs": "searches", "hotpotqa": "tables"}
"""Each set, with the one that it borrows questions from. Half of each fitted set is held out too."""
QUESTIONS, HITS, RANKED_QUESTIONS, DECAY = 120, 6, 50, 1e-5
EDGES = (0.05, 0.2, 0.4, 0.6, 0.8)


@dataclass(frozen=True)
class Case:
    source: str
    example: Example
    place: int
    score: float
    measured: dict
    relevant: bool


async def cases(name, lender, loaded, pages):
    services, examples = loaded[name]
    own = [each for each in examples if each.kind != "computed"]
    own = random.Random(0).sample(own, min(QUESTIONS, len(own)))
    lent = random.Random(0).sample(loaded[lender][1], len(own) // 4)
    asked = own + [Example(each.question, "borrowed", scope=host.scope) for each, host in zip(lent, own, strict=False)]
    random.Random(0).shuffle(asked)
    flow, found = Flow.load(PRESETS / "hybrid.json"), []
    for number, example in enumerate(asked):
        hits = (await flow.run(example.question, k=HITS, scope=example.scope, services=services)).hits
        if number < RANKED_QUESTIONS:
            hits = judged(services.models.ranker(), example.question, hits)
        measured = zip(hits, measures(example.question, hits, example.scope, services), strict=True)
        found += [
            Case(name, example, at, hit.score, each, is_relevant(hit, example, pages))
            for at, (hit, each) in enumerate(measured)
        ]
    return found


def is_relevant(hit, example, pages):
    """An answer such as "2" is in many passages of a long PDF, so there it must be on a labelled page too."""
    return example.is_in_hit(hit) and hit.page in pages.get(example.question, [hit.page])


def variants(case):
    """The hit as each flow would have measured it: ranked, hybrid, by words and ranked, and by words alone."""
    meaning = {*EMBEDDERS.values(), "multilingual bias", "foreign"}
    for without in (set(), {"rank"}, meaning, meaning | {"rank"}):
        measured = {name: value for name, value in case.measured.items() if name not in without}
        # A search by words finds nothing in another language.
        yield None if without >= meaning and case.measured.get("foreign") else replace(case, measured=measured)


def fit(seen):
    """Logistic loss by L-BFGS, for each model on the hits that have its measures."""
    by_model = {}
    for case in seen:
        for model, each in {model_for(each.measured): each for each in variants(case) if each}.items():
            by_model.setdefault(model, []).append(each)
    weights = {}
    for model, own in sorted(by_model.items()):
        names = sorted({name for case in own for name in case.measured})
        table = np.array([[case.measured.get(name, 0.0) for name in names] for case in own])
        labels = np.array([case.relevant for case in own], float)

        def loss(w, table=table, labels=labels):
            odds = table @ w
            slope = table.T @ (expit(odds) - labels) / len(labels) + DECAY * w
            return np.mean(np.logaddexp(0, odds) - labels * odds) + DECAY / 2 * w @ w, slope

        # More of a match is never worse.
        bounds = [(None if name.endswith("bias") else 0, None) for name in names]
        found = minimize(loss, np.zeros(len(names)), jac=True, method="L-BFGS-B", bounds=bounds).x
        weights[model] = dict(zip(names, found.round(3).tolist(), strict=True))
    return weights


def auc(scores, labels):
    good = labels.sum()
    return (rankdata(scores)[labels].sum() - good * (good + 1) / 2) / good / (len(labels) - good)


def show(name, unseen, weights):
    chances = np.array([chance(case.measured, weights) for case in unseen])
    labels, bins = np.array([case.relevant for case in unseen]), np.digitize(chances, EDGES)
    error = sum(abs((chances - labels)[bins == each].sum()) for each in set(bins)) / len(labels)
    shares = [f"{100 * labels[bins == at].mean():.0f} ({(bins == at).sum()})" if at in bins else "" for at in range(6)]
    borrowed = [
        each for each, case in zip(chances, unseen, strict=True) if case.example.kind == "borrowed" and not case.place
    ]
    figures = auc(np.array([case.score for case in unseen]), labels), auc(chances, labels), error, np.median(borrowed)
    print(f"| {name} | {' | '.join([*(f'{each:.2f}' for each in figures), *shares])} |")


async def main(data, indexes, save):
    loaded = {name: await asyncio.to_thread(load, name, data, indexes) for name in FITTED | CHECKED}
    rows = map(json.loads, (data / "questions/pdfs/questions.jsonl").read_text("utf-8").splitlines())
    pages = {row["question"]: row["pages"] for row in rows if "pages" in row}
    found = [case for name, lender in (FITTED | CHECKED).items() for case in await cases(name, lender, loaded, pages)]
    weights = fit([case for case in found if case.source in FITTED and not case.example.held_out])
    print(f"| Hits | AUC of score | AUC | Calibration error | Best hit, off topic | % relevant, by bins at {EDGES} |")
    for flow, variant in {"hybrid": 1, "keyword": 3, "ranked": 0}.items():
        unseen = [list(variants(case))[variant] for case in found if case.source in CHECKED or case.example.held_out]
        unseen = [case for case in unseen if case and (variant or "rank" in case.measured)]
        for name in FITTED | CHECKED if flow == "hybrid" else ():
            show(name, [case for case in unseen if case.source == name], weights)
        show(f"{flow}, held-out halves", [case for case in unseen if case.source in FITTED], weights)
        show(f"{flow}, other sets", [case for case in unseen if case.source in CHECKED], weights)
    if save:
        WEIGHTS.write_text(json.dumps(weights, indent=2) + "\n", "utf-8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("indexes", type=Path)
    parser.add_argument("--save", action="store_true")
    asyncio.run(main(**vars(parser.parse_args())))
