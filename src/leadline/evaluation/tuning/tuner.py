"""Tuning from start to end: split the questions, search on one half, and judge the outcome on the other.

Optuna's TPE sampler proposes values, starting from the flow's own, and a poor trial ends early. Afterwards, each change
that the questions give too little reason for is taken back. Tuning neither scores short answers nor adds or removes
nodes.

If the flow is slower than `--max-latency`, it first cuts each kind of work in turn, and prefers values that keep the
flow's own best hits in their order. If the result is still too slow on the held-out questions, it takes a faster trial
and checks again. Their scores never affect the choice.

The verdict is `better` if the gain is beyond noise, or `faster` if the flow is now within `--max-latency`. The flow is
then written as JSON, without its comments. With `no_gain` or `too_slow` nothing is written, and `too_slow` exits with
1.
"""

import hashlib
import math
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from statistics import median
from typing import Any, Literal

from leadline.core.errors import FlowError, SearchError, UsageError
from leadline.core.records import Document, Record
from leadline.core.settings import Limits
from leadline.evaluation.dataset import Dataset, Question
from leadline.evaluation.metrics import NDCG, NDCG_DEPTH, measure, ndcg
from leadline.evaluation.names import Names
from leadline.evaluation.running import judgements
from leadline.evaluation.tuning.replay import Clock, Memory, Replayed
from leadline.evaluation.tuning.search import Search
from leadline.evaluation.tuning.settings import Choice, definition, loaded, tunable_settings
from leadline.evaluation.uncertainty import Difference, Estimate, difference, estimate
from leadline.flow.flow import Flow
from leadline.flow.result import SearchResult

FEWEST_QUESTIONS = 20
"""The fewest questions with a relevant document that tuning needs."""
_MOST_STEPS = 150
"""The most trials of one tuning."""
_SEARCH_SHARE = 0.8
"""Of the time for trials. The rest is for taking back the changes that do not matter."""
_AGREEMENT = 0.3
"""What keeping a slow flow's ranking is worth, beside the score. A cut in work harms a few questions greatly, and a
hundred labels often miss them, whereas every question shows whether the ranking moved. On four labelled sets, less lost
quality where one passage answers, and more gave up gains where several do."""
_MOST_CHECKS = 3

Verdict = Literal["better", "faster", "no_gain", "too_slow"]


class Change(Record, frozen=True):
    setting: str
    before: Any
    after: Any


class Measured(Record, frozen=True):
    """A flow on the held-out questions. `ms` is its median time."""

    score: Estimate
    ms: float


class Tuning(Record, frozen=True, kw_only=True):
    """`flow` is the tuned definition, if the verdict is that it is `better`, or `faster` and now within the limit."""

    metric: str
    tuned_on: int
    held_out: int
    trials: int
    changes: list[Change]
    before: Measured
    after: Measured
    difference: Difference
    verdict: Verdict
    flow: dict[str, Any] | None
    warnings: list[str]


class Tuner:
    """`search` runs a flow for a question, and blocks. Labels are looked up in `documents`."""

    def __init__(
        self,
        flow: Flow,
        dataset: Dataset,
        documents: Iterable[Document],
        search: Callable[[str, Flow], SearchResult],
        *,
        metric: str = NDCG,
        limits: Limits | None = None,
        clock: Clock = time.perf_counter,
    ) -> None:
        self._flow, self._search, self._metric, self._limits = flow, search, metric, limits or Limits()
        self._settings = tunable_settings(flow.plan)
        if not self._settings:
            raise UsageError(f"No node of the flow {flow.name!r} has a setting that can be tuned.")
        self._names = Names(documents, dataset.folder)
        self._grades, _, warnings = judgements(dataset.questions, self._names)
        self._warnings = dict.fromkeys([*dataset.warnings, *warnings])
        labelled = [each for each in dataset.questions if any(grade > 0 for grade in self._grades[each.id].values())]
        if len(labelled) < FEWEST_QUESTIONS:
            raise UsageError(
                f"Tuning needs {FEWEST_QUESTIONS} questions that have a relevant document, and there are "
                f"{len(labelled)}. With fewer than a hundred, only a large gain can be told from noise."
            )
        # By a hash, so that a file which is sorted by topic is still split evenly, and in the same way each time.
        labelled.sort(key=lambda each: hashlib.sha256(each.text.encode()).digest())
        self.training, self.held_out = labelled[: len(labelled) // 2], labelled[len(labelled) // 2 :]
        self._clock, self._memory = clock, Memory(clock)
        self._own: dict[str, tuple[float, dict[str, int]]] = {}
        """By question, the score of the flow as it is, and its hits as grades that halve with each place."""

    def tune(
        self, seconds: float, max_ms: float | None = None, progress: Callable[[str], object] = lambda _: None
    ) -> Tuning:
        """`seconds` is for all of it, but the flow is always measured on both halves. Ctrl-C ends the trials early."""
        self._search(self.training[0].text, self._flow)  # It loads the models.
        ends, search = self._clock() + seconds, Search(self._settings, self._attempt, len(self.training), max_ms)
        progress("Measuring the flow as it is")
        own = search.start()
        if search.fits(own):
            self._own.clear()  # The aim is then a better ranking, and not the same one sooner.
        checking = len(self.held_out) * (own.ms + min(own.ms, max_ms or math.inf)) / 1000
        self._memory.skip_idle_nodes(self._flow.plan, {each.node for each in self._settings})
        ends = self._clock() + _SEARCH_SHARE * (ends - checking - self._clock())
        choices = math.prod(len(each.values) for each in self._settings)
        with suppress(KeyboardInterrupt):
            search.seed()
            for _ in range(_MOST_STEPS):
                if len(search.tried) == choices:
                    break
                if self._clock() >= ends:
                    self._warnings["The time ran out before the search was done. Raise --budget to try more."] = None
                    break
                progress(f"Trial {len(search.tried) + 1}")
                search.step()
        return self._checked(search, max_ms, progress)

    def _checked(self, search: Search, max_ms: float | None, progress: Callable[[str], object]) -> Tuning:
        for _ in range(_MOST_CHECKS):
            progress("Taking back the changes that do not matter")
            chosen = search.settled()
            progress("Checking on the questions that were held out")
            tuning = self._judged(chosen.choice, len(search.tried), max_ms)
            if not max_ms or tuning.verdict != "too_slow":
                break
            search.tighten(chosen.ms * max_ms / tuning.after.ms)
            if not search.fits(search.best()):
                break
        if max_ms and tuning.before.ms <= max_ms < tuning.after.ms:  # Only the changes break the limit.
            return self._judged(search.current, len(search.tried), max_ms)
        return tuning

    def _attempt(self, choice: Choice) -> Iterator[tuple[float, float]]:
        is_own = choice == tuple(each.current for each in self._settings)
        try:
            flow = Replayed(self._variant(choice).plan, self._memory)
            for question in self.training:
                score, hits = self._scored(question, flow)
                if is_own:
                    self._own[question.id] = score, {hit: 2**at for at, hit in enumerate(hits[:NDCG_DEPTH][::-1])}
                elif (own := self._own.get(question.id)) and own[0]:
                    score += _AGREEMENT * own[0] * ndcg(hits, own[1])
                yield score, 1000 * flow.seconds
        except (FlowError, SearchError):  # A processor may refuse some values together, or fail with them.
            if is_own:
                raise

    def _variant(self, choice: Choice) -> Flow:
        return loaded(self._flow.plan, definition(self._flow.plan, self._settings, choice), self._limits)

    def _scored(self, question: Question, flow: Flow) -> tuple[float, list[str]]:
        """The score, and the ids of the hits."""
        result, grades = self._search(question.text, flow), self._grades[question.id]
        if result.recalls_failed and not result.hits:
            raise SearchError(f"Every recall failed. {' '.join(result.warnings)}")
        if result.degraded:
            self._warnings[f"Some searches were degraded, which lowers their scores. {result.warnings[0]}"] = None
        cutoffs = [int(self._metric.partition("@")[2] or 1)]
        score = measure(self._names.ranking(result.hits, grades), grades, cutoffs)[self._metric]
        return score, [hit.id for hit in result.hits]

    def _judged(self, choice: Choice, trials: int, max_ms: float | None) -> Tuning:
        pairs = zip(self._settings, choice, strict=True)
        changes = [Change(each.name, each.current, value) for each, value in pairs if value != each.current]
        measured = self._measured([self._flow, self._variant(choice)] if changes else [self._flow])
        (old_scores, before), (new_scores, after) = measured[0], measured[-1]
        gap = difference(new_scores, old_scores)
        verdict: Verdict
        if max_ms and after.ms > max_ms:
            verdict = "too_slow"
        elif gap.significant and gap.mean > 0:
            verdict = "better"
        else:
            verdict = "faster" if max_ms and before.ms > max_ms else "no_gain"
        return Tuning(
            metric=self._metric,
            tuned_on=len(self.training),
            held_out=len(self.held_out),
            trials=trials,
            changes=changes,
            before=before,
            after=after,
            difference=gap,
            verdict=verdict,
            flow=definition(self._flow.plan, self._settings, choice) if verdict in ("better", "faster") else None,
            warnings=list(self._warnings),
        )

    def _measured(self, flows: Sequence[Flow]) -> list[tuple[list[float], Measured]]:
        """Nothing is remembered here. The flows take turns at going first, since the second finds the caches warm."""
        runs = [(flow, list[float](), list[float]()) for flow in flows]
        for at, question in enumerate(self.held_out):
            for flow, scores, times in runs[:: -1 if at % 2 else 1]:
                began = self._clock()
                scores.append(self._scored(question, flow)[0])
                times.append(1000 * (self._clock() - began))
        return [(scores, Measured(estimate(scores), median(times))) for _, scores, times in runs]
