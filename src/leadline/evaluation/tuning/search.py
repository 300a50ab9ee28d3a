"""Looking for the best values: Optuna's TPE proposes them, and what they gain by luck alone is then given up."""

import math
from collections.abc import Callable, Iterator
from itertools import takewhile
from statistics import fmean, median, stdev
from typing import NamedTuple

import optuna

from leadline.evaluation.tuning.settings import Choice, Setting
from leadline.evaluation.uncertainty import difference

_STAGES = 4
"""A trial is compared with the others this many times, and ends early if it is too slow or in the poorer half."""
_HEADROOM = 0.92
"""The share of a latency limit that a trial may use, since its time is an estimate."""
_NEGLIGIBLE = 0.001

Attempt = Callable[[Choice], Iterator[tuple[float, float]]]
"""Gives the score and the milliseconds for each question in turn, or nothing if the values make no valid flow."""


class Trial(NamedTuple):
    choice: Choice
    scores: list[float]
    ms: float


class Search:
    def __init__(self, settings: list[Setting], attempt: Attempt, questions: int, max_ms: float | None) -> None:
        self._settings, self._attempt, self._questions = settings, attempt, questions
        self._max_ms = max_ms * _HEADROOM if max_ms else math.inf
        self._finished: dict[Choice, Trial] = {}
        self.current: Choice = tuple(each.current for each in settings)
        self.defaults: Choice = tuple(each.default for each in settings)
        self.tried: dict[Choice, float] = {}
        """The median milliseconds of each, as far as it was run."""
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        sampler = optuna.samplers.TPESampler(seed=0)
        self._study = optuna.create_study(direction="maximize", sampler=sampler, pruner=optuna.pruners.MedianPruner())

    def start(self) -> Trial:
        """Measure the flow as it is."""
        self._try(self.current)
        return self._finished[self.current]

    def seed(self, has_time: Callable[[], bool]) -> None:
        """Try the defaults. If that is too slow, cut all kinds of work together, and then each alone."""
        self._try(self.defaults)
        if not self._fits(self.best()):
            work = [at for at, each in enumerate(self._settings) if each.counts_work]
            self._cut_until_fast(set(work))
            for at in takewhile(lambda _: has_time(), reversed(work)):  # The later nodes are the costly ones.
                self._cut_until_fast({at})

    def step(self) -> None:
        """Try the values that the sampler proposes."""
        asked = self._study.ask()
        choice = tuple(each.values[_index(asked, str(at), each)] for at, each in enumerate(self._settings))

        def is_poor(so_far: Trial) -> bool:
            asked.report(self._merit(so_far), len(so_far.scores))
            return asked.should_prune()

        if trial := self._run(choice, is_poor):
            self._study.tell(asked, self._merit(trial))
        else:
            self._study.tell(asked, state=optuna.trial.TrialState.PRUNED)

    def best(self) -> Trial:
        """The best values found. If none is within the limit, they are the fastest that were measured to the end."""
        return max(self._finished.values(), key=self._merit)

    def settled(self) -> Trial:
        """The best values, without the changes that the questions give too little reason for.

        The best of many trials owes some of its lead to luck, whereas the defaults were chosen on other data.
        """
        best = chosen = self.best()
        defaults = self._finished.get(self.defaults)
        if defaults and self._merit(defaults) > self._merit(self._finished[self.current]) and self._fits(defaults):
            best = chosen = best if difference(best.scores, defaults.scores).significant else defaults
        for at, setting in enumerate(self._settings):
            for value in (setting.current, setting.default, *_more_work(setting, chosen.choice[at])):
                if chosen.choice[at] == value:
                    break
                other = self._run((*chosen.choice[:at], value, *chosen.choice[at + 1 :]), lambda so_far: False)
                leniently = value == setting.default or value != setting.current
                if other and self._fits(other) and _is_as_good(other, best, leniently):
                    chosen = other
                    break
        return chosen

    def _try(self, choice: Choice) -> None:
        """These go through the study too, so that the sampler learns from them."""
        if choice not in self.tried:
            indexes = (each.values.index(value) for each, value in zip(self._settings, choice, strict=True))
            self._study.enqueue_trial({str(at): index for at, index in enumerate(indexes)})
            self.step()

    def _with_less_work(self, choice: Choice, cut: set[int]) -> Choice:
        return tuple(
            each.values[max(each.values.index(value) - 1, 0)] if at in cut else value
            for at, (each, value) in enumerate(zip(self._settings, choice, strict=True))
        )

    def _cut_until_fast(self, cut: set[int]) -> None:
        choice = self.current
        while self.tried[choice] > self._max_ms and (less := self._with_less_work(choice, cut)) != choice:
            self._try(choice := less)

    def _run(self, choice: Choice, is_poor: Callable[[Trial], bool]) -> Trial | None:
        if choice in self._finished:
            return self._finished[choice]
        self.tried[choice] = math.inf
        scores, times, stage = [], [], math.ceil(self._questions / _STAGES)
        for score, ms in self._attempt(choice):
            scores.append(score)
            times.append(ms)
            self.tried[choice] = median(times)
            if len(scores) == self._questions:
                return self._finished.setdefault(choice, Trial(choice, scores, self.tried[choice]))
            if len(scores) % stage == 0:
                so_far = Trial(choice, scores, self.tried[choice])
                if (is_poor(so_far) or so_far.ms > self._max_ms / _HEADROOM) and choice != self.current:
                    break
        return None

    def _fits(self, trial: Trial) -> bool:
        return trial.ms <= self._max_ms

    def _merit(self, trial: Trial) -> float:
        """Scores run from 0 to 1, so whatever is too slow ranks below all that is not, the slower the lower."""
        return fmean(trial.scores) if self._fits(trial) else -trial.ms / self._max_ms


def _index(asked: optuna.Trial, name: str, setting: Setting) -> int:
    last = len(setting.values) - 1
    return asked.suggest_int(name, 0, last) if setting.is_ordered else asked.suggest_categorical(name, range(last + 1))


def _more_work(setting: Setting, value: object) -> tuple[object, ...]:
    """The values on the way back to the current one, the nearest to it first. Less work seldom truly scores better."""
    between = setting.values[setting.values.index(value) + 1 : setting.values.index(setting.current)]
    return between[::-1] if setting.counts_work else ()


def _is_as_good(trial: Trial, best: Trial, leniently: bool) -> bool:
    """Leniently, it may trail by a standard error."""
    gaps = [theirs - ours for ours, theirs in zip(trial.scores, best.scores, strict=True)]
    return fmean(gaps) <= max(_NEGLIGIBLE, leniently * stdev(gaps) / math.sqrt(len(gaps)))
