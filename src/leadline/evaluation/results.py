"""What an evaluation found: each question's outcomes, and each system's summary of them."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np

from leadline.core.records import Record
from leadline.evaluation.answers import OPENING_WORDS
from leadline.evaluation.metrics import NDCG
from leadline.evaluation.uncertainty import Difference, Estimate, difference, estimate

ANSWERED = f"answer@{OPENING_WORDS}"
NO_EVIDENCE = "no_evidence"
EXACT, F1, WRONG, RIGHTLY_REFUSED = "exact_match", "f1", "wrong_answer", "rightly_refused"
LOWER_IS_BETTER = (WRONG, NO_EVIDENCE)
_HEADINGS = {NDCG: NDCG.replace("ndcg", "nDCG"), "mrr": "MRR", F1: "F1"}


class Outcome(Record, frozen=True, kw_only=True):
    """One system on one question. `scores` run from 0 to 1, and lack the measures that do not apply."""

    ranking: list[str]
    scores: dict[str, float]
    ms: float
    llm_calls: int
    tokens: int
    status: str | None
    opening: str | None
    answer: str | None
    warnings: Sequence[str]
    error: str | None


class Case(Record, frozen=True, kw_only=True):
    """A question, the grade of each labelled document, and each system's outcome."""

    id: str
    question: str
    grades: dict[str, int]
    answers: list[str]
    answerable: bool
    outcomes: dict[str, Outcome]

    def merit(self) -> float:
        """The mean of every system's scores for ranking, answering and refusing; 1 if there is none."""
        scores = [each.scores for each in self.outcomes.values()]
        merits = [each[name] for each in scores for name in (NDCG, ANSWERED, RIGHTLY_REFUSED) if name in each]
        return fmean(merits + [1 - each[WRONG] for each in scores if WRONG in each] or [1])


class Latency(Record, frozen=True):
    median: float
    p95: float


class Summary(Record, frozen=True, kw_only=True):
    """One system on all questions. `llm_calls` and `tokens` are means for a question."""

    name: str
    metrics: dict[str, Estimate]
    latency_ms: Latency
    llm_calls: float
    tokens: float
    failed: int


class Comparison(Record, frozen=True):
    system: str
    baseline: str
    metric: str
    difference: Difference


class UnknownLabel(Record, frozen=True):
    question_id: str
    document: str
    place: str


class Evaluation(Record, frozen=True, kw_only=True):
    """What `evaluate` found, and what `eval --json` prints. Scores run from 0 to 1.

    `worst` has the ids of the questions that fell short, worst first. `titles` has the title of each labelled document.
    """

    dataset: str
    documents: int
    hits: int
    interrupted: bool
    systems: list[Summary]
    comparisons: list[Comparison]
    worst: list[str]
    unknown_labels: list[UnknownLabel]
    warnings: list[str]
    titles: dict[str, str]
    questions: list[Case]

    def metrics(self) -> list[str]:
        """The measures that some system has."""
        return list(dict.fromkeys(name for system in self.systems for name in system.metrics))


def heading(metric: str) -> str:
    return _HEADINGS.get(metric, metric.replace("_", " "))


def duration(ms: float) -> str:
    return f"{ms / 1000:,.1f} s" if ms >= 999.5 else f"{ms:.{0 if ms >= 9.95 else 1}f} ms"


def summarise(name: str, cases: Sequence[Case], order: Sequence[str]) -> Summary:
    outcomes = [case.outcomes[name] for case in cases]
    scores = {metric: _scores(cases, name, metric) for metric in order}
    times = [each.ms for each in outcomes if not each.error] or [each.ms for each in outcomes]
    # The first question also loads the models.
    median, p95 = np.percentile(times[1:] or times, [50, 95]).tolist()
    return Summary(
        name=name,
        metrics={metric: estimate(values) for metric, values in scores.items() if values},
        latency_ms=Latency(median, p95),
        llm_calls=fmean(each.llm_calls for each in outcomes),
        tokens=fmean(each.tokens for each in outcomes),
        failed=sum(bool(each.error) for each in outcomes),
    )


def compare(systems: Sequence[Summary], cases: Sequence[Case]) -> list[Comparison]:
    """Each system against the first that has the same measure."""
    comparisons = []
    for system in systems:
        for metric in system.metrics:
            baseline = next(each.name for each in systems if metric in each.metrics)
            if baseline != system.name:
                gap = difference(_scores(cases, system.name, metric), _scores(cases, baseline, metric))
                comparisons.append(Comparison(system.name, baseline, metric, gap))
    return comparisons


def _scores(cases: Sequence[Case], system: str, metric: str) -> list[float]:
    return [scores[metric] for case in cases if metric in (scores := case.outcomes[system].scores)]
