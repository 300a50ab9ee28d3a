"""Fit the weights with which `answer` tells an answer from a near miss, and say how they do on unseen questions.

    python benchmarks/fit_answer.py DATA_FOLDER INDEXES_FOLDER [--leave-out]

Each question is asked twice: as it is, and with every passage that holds its answer taken away, which leaves its near
misses. The weights see half of the questions of `FITTED`. With `--leave-out`, each set is scored by weights that saw
none of it, and nothing is saved.
"""

import argparse
import asyncio
import json
import re
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
from answer_sets import load
from scipy.optimize import minimize
from scipy.special import expit

from leadline import Flow
from leadline.core.text.language import language
from leadline.models.base import MULTILINGUAL_RANKER
from leadline.research.reasoners.extractive.findings import ANSWERS, GIVEN
from leadline.retrieval import PRESETS
from leadline.retrieval.answer import WEIGHTS, Answer
from leadline.retrieval.answering.cues import shows
from leadline.retrieval.answering.features import FEATURES, Asked, InPassage, rows
from leadline.retrieval.answering.judging import judge
from leadline.retrieval.answering.question import analyse
from leadline.retrieval.answering.rewording import reworded
from leadline.retrieval.corpus import Corpus
from leadline.retrieval.network import Network
from leadline.retrieval.rank import as_named

FITTED = {
    "searches": 400,
    "tables": 800,
    "musique-steps": 300,
    "hotpotqa": 500,
    "articles": 200,
    "debian": 400,
    "chinese": 220,
    "xquad-zh-en": 200,
}
"""The most questions that are taken from each set."""
HEADS = ("passage", "sentence", "span")
SHARES = {"read": {"searches": 6, "debian": 3, "hotpotqa": 2}, "unread": {"searches": 4, "chinese": 6}}
"""`searches` and `debian` have questions with no answer, only `hotpotqa` needs two passages at once, and Chinese is
what the weights for no reader are for."""
ABLATED = (0.3, 0.4, 0.1)
"""For each head, what a reading with its answer taken away counts for. Most questions that people ask have one."""
UNREAD = 0.35
_MISLEADING = {"follow", "absent", "asked_coverage", "rarest_lacking", "foreign"}
PLAIN = sorted({*Asked._fields, *InPassage._fields, "own_coverage", "sentence_rank", "word_pairs"} - _MISLEADING)
"""With no reader, a passage is weighed by a plain sum of these. The Chinese questions copy their passages' words, and
a richer model learns to refuse every paraphrase. With `foreign` it learns to accept any passage in another language."""
UNITS, MEMBERS, DECAY = 4, 10, 3e-4


@dataclass
class Case:
    """One reading of some hits: a row for each sentence, and for each head 1, 0, or -1 where nothing is known."""

    example: object
    source: str
    ablated: bool
    read: bool
    rows: np.ndarray
    labels: np.ndarray
    texts: list
    question: object
    judged: list


def case(example, source, hits, services, ablated, read):
    corpus = Corpus(services, example.scope)
    question = analyse(reworded(example.question, hits[: Answer().top], corpus), corpus)
    ranker = services.models.ranker(None if question.language == "en" else MULTILINGUAL_RANKER)
    judged = judge(question, hits, Answer().top, corpus, ranker, services.models.reader() if read else None)
    labels, texts = [], []
    for each in judged:
        holds = example.is_in_hit(each.reading.hit)
        for quotation in each.sentences:
            found = each.spans[quotation][0].text if quotation in each.spans else ""
            right = example.is_answered_by(found)
            span = -1 if not found or (example.sentences and holds) else right
            unknown = example.kind == "computed"
            sentence = -1 if example.documents and holds else right or example.is_in(quotation.text)
            labels.append((-1, -1, span) if unknown else (holds, sentence, span))
            texts.append((each.reading.hit.id, quotation.text, found))
    table = np.array(rows(question, judged), np.float32).reshape(-1, len(FEATURES))
    return Case(example, source, ablated, read, table, np.array(labels, int).reshape(-1, 3), texts, question, judged)


async def cases(name, data, indexes, most):
    services, examples = load(name, data, indexes)
    flow, found = Flow.load(PRESETS / "deep.json"), []
    for number, example in enumerate(examples[:most]):
        if (example.kind == "computed" and number % 4) or example.kind in ("derived", "2 hop"):
            continue
        if shows("yes_or_no", example.question) and not example.sentences:
            continue
        options = {"k": 12, "scope": example.scope, "services": services, "variables": {"answer": False}}
        result = await flow.run(example.question, **options)
        hits = [as_named(hit, result.variables) for hit in result.hits]
        misses = [hit for hit in hits if not example.is_in_hit(hit)]
        for given in (hits, misses) if misses != hits and not example.sentences else (hits,):
            for read in (True, False) if language(example.question) == "en" else (False,):
                found.append(case(example, name, given, services, given is not hits, read))
    return [each for each in found if len(each.rows)]


def _worth(case, head):
    """With no reader, near misses are harder to tell, and counting them in full would refuse too many paraphrases."""
    return ABLATED[head] * (1 if case.read or head else UNREAD) if case.ablated else 1


def fit(seen, head, units=UNITS, decay=DECAY, members=MEMBERS, used=FEATURES):
    """Logistic loss by L-BFGS, in which a large set counts for no more than a small one."""
    counts = SHARES["read" if seen[0].read else "unread"]
    sizes = {name: sum(each.source == name for each in seen) / counts.get(name, 1) for name in FITTED}
    table, labels = (
        np.concatenate([each.rows for each in seen]),
        np.concatenate([each.labels for each in seen])[:, head],
    )
    shares = np.concatenate([np.full(len(each.rows), _worth(each, head) / sizes[each.source]) for each in seen])
    table = np.column_stack([table * np.isin(FEATURES, used), np.ones(len(table))])[labels >= 0]
    shares, labels = shares[labels >= 0] / shares[labels >= 0].sum(), labels[labels >= 0]
    shape, signs = (len(FEATURES) + 1, units + 1), np.resize([1.0, -1.0], units)

    def loss(flat):
        sums = table @ (inputs := flat.reshape(shape))
        odds = sums[:, 0] + np.maximum(sums[:, 1:], 0) @ signs
        slopes = (expit(odds) - labels) * shares
        gradient = table.T @ np.column_stack([slopes, slopes[:, None] * signs * (sums[:, 1:] > 0)])
        gradient[:-1] += decay * inputs[:-1]
        return shares @ (np.logaddexp(0, odds) - labels * odds) + decay / 2 * (inputs[:-1] ** 2).sum(), gradient.ravel()

    starts = np.random.default_rng(0).normal(0, 0.1, (members, *shape))
    starts = (starts * np.isin([*FEATURES, "bias"], [*used, "bias"])[:, None]).reshape(members, -1)
    fits = [minimize(loss, x, jac=True, method="L-BFGS-B", options={"maxiter": 120}).x.reshape(shape) for x in starts]
    # The mean of several networks' log-odds is one network, and it depends far less on where the search began.
    best = np.column_stack([np.mean(fits, axis=0)[:, 0], *(each[:, 1:] for each in fits)]).round(2).tolist()
    outputs = np.tile(signs / members, members).tolist()
    return {"bias": best[-1], "units": outputs, "features": dict(zip(FEATURES, best[:-1], strict=True))}


def fit_all(seen):
    read, unread = ([each for each in seen if each.read == was] for was in (True, False))
    return {name: fit(read, head) for head, name in enumerate(HEADS)} | {
        f"unread {name}": fit(unread, head, units=0, members=1, used=FEATURES if head else PLAIN)
        for head, name in enumerate(HEADS)
    }


def outcome(case, weights):
    """The chance of the passage that would lead a report, whether it is right, and the same of its short answer."""
    networks = (Network(weights[f"{'' if case.read else 'unread '}{name}"], FEATURES) for name in HEADS)
    passage, sentence, span = (network.chances(case.rows) for network in networks)
    hits = np.array([hit for hit, _, _ in case.texts])
    passage = np.array([passage[hits == hit].max() for hit in hits])
    span = np.minimum(span, passage) * [bool(found) for _, _, found in case.texts]
    best = np.argmax((passage >= ANSWERS) + passage + span * (span >= GIVEN) + sentence / 100)
    return passage[best], case.labels[best, 0] == 1, span[best], case.labels[best, 2]


def show(name, unseen, weights):
    print(f"| {name} |", end="")
    natural = [each for each in unseen if not each.ablated]
    answerable = [outcome(each, weights) for each in natural if each.example.kind not in ("unanswerable", "computed")]
    none = [outcome(each, weights) for each in natural if each.example.kind == "unanswerable"]
    ablated = [outcome(each, weights) for each in unseen if each.ablated]
    for shares in (
        [chance >= ANSWERS and holds for chance, holds, _, _ in answerable],
        [chance >= ANSWERS and not holds for chance, holds, _, _ in answerable],
        [chance >= ANSWERS and sure >= GIVEN and right == 1 for chance, _, sure, right in answerable if right >= 0],
        [chance < ANSWERS for chance, *_ in none],
        [chance < ANSWERS for chance, *_ in ablated],
    ):
        print(f" {100 * np.mean(shares):.0f} of {len(shares)} |" if shares else " |", end="")
    print()
    return [(sure, right) for chance, _, sure, right in (*answerable, *none) if chance >= ANSWERS and right >= 0]


def report(every, leave_out=False):
    seen = [each for each in every if each.source in FITTED and not each.example.held_out]
    weights, given = None if leave_out else fit_all(seen), []
    print("| Set | Right passage | Wrong passage | Right answer | None, refused | Near misses, refused |")
    for name in dict.fromkeys(each.source for each in every):
        own = [each for each in every if each.source == name and (each.read or language(each.example.question) != "en")]
        unseen = own if leave_out or name not in FITTED else [each for each in own if each.example.held_out]
        given += show(name, unseen, weights or fit_all([each for each in seen if each.source != name]))
    for low, high in pairwise((GIVEN, 0.5, 0.7, 0.9, 1.01)):
        if some := [(sure, right) for sure, right in given if low <= sure < high]:
            sure, right = np.mean(some, axis=0)
            print(f"{len(some)} answers at a mean confidence of {sure:.2f}: {100 * right:.0f}% right")
    return weights


def save(weights):
    text = json.dumps(weights, indent=1)
    WEIGHTS.write_text(re.sub(r"\[[^]]*\]", lambda row: json.dumps(json.loads(row[0])), text) + "\n", encoding="utf-8")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("indexes", type=Path)
    parser.add_argument("--leave-out", action="store_true")
    arguments = parser.parse_args()
    sets = FITTED.items()
    every = [each for name, most in sets for each in asyncio.run(cases(name, arguments.data, arguments.indexes, most))]
    if weights := report(every, arguments.leave_out):
        save(json.loads(WEIGHTS.read_bytes()) | weights)


if __name__ == "__main__":
    main()
