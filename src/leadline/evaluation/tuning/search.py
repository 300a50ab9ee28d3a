"""Looking for the best values: Optuna's TPE proposes them, and what they gain by luck alone is then given up."""

import math
from collections.abc import Callable, Iterator
from statistics import fmean, stdev
from typing import NamedTuple

import optuna

from leadline.evaluation.tuning.settings import Choice, Setting
from leadline.evaluation.uncertainty import difference

_STAGES = 4
"""A trial is compared with the others this many times, and ends early if it is too slow or in the poorer half."""
_HEADROOM = 0.95
"""The share of a latency limit that a trial may use, since its time leaves out what happens between the nodes."""
_NEGLIGIBLE = 0.001

Attempt = Callable[[Choice], Iterator[tuple[float, float]]]
"""Gives the score and the milliseconds for each question in turn, or nothing if the values make no valid flow."""


class Trial(NamedTuple):
    choice: Choice
    scores: list[float]
    ms: float
    """Its median time on other such questions: at the most, or at the least if the trial is not yet finished."""


class Search:
    def __init__(self, settings: list[Setting], attempt: Attempt, questions: int, max_ms: float | None) -> None:
        self._settings, self._attempt, self._questions = settings, attempt, questions
        self._max_ms = max_ms * _HEADROOM if max_ms else math.inf
        self._finished: dict[Choice, Trial] = {}
        self.current: Choice = tuple(each.current for each in settings)
        self.defaults: Choice = tuple(each.default for each in settings)
        self._least: Choice = tuple(each.values[0] if each.counts_work else each.current for each in settings)
        self.tried: set[Choice] = set()
        self._planned: Iterator[Choice] = iter(())
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        sampler = optuna.samplers.TPESampler(seed=0)
        self._study = optuna.create_study(direction="maximize", sampler=sampler, pruner=optuna.pruners.MedianPruner())

    def start(self) -> Trial:
        """Measure the flow as it is."""
        self._try(self.current)
        return self._finished[self.current]

    def seed(self) -> None:
        """Try the defaults. If that is too slow, cut all kinds of work together, and plan to find a better cut."""
        self._try(self.defaults)
        if not self.fits(self.best()):
            self._planned = self._cuts()
        choice = self.current
        while not self.fits(self.best()) and choice != self._least:
            self._try(choice := self._with_less_work(choice))

    def step(self) -> None:
        """Try the next values that were planned, or else those that the sampler proposes."""
        if planned := next((choice for choice in self._planned if choice not in self.tried), None):
            self._try(planned)
        else:
            self._ask(may_prune=True)

    def fits(self, trial: Trial) -> bool:
        return trial.ms <= self._max_ms

    def tighten(self, ms: float) -> None:
        """From now on, only a trial that takes no longer than this is within the limit."""
        self._max_ms = min(self._max_ms, ms * _HEADROOM)

    def best(self) -> Trial:
        """The best values found. If none is within the limit, they are the fastest that were measured to the end."""
        return max(self._finished.values(), key=self._merit)

    def settled(self) -> Trial:
        """The best values, without the changes that the questions give too little reason for.

        The best of many trials owes some of its lead to luck, whereas the defaults were chosen on other data.
        """
        best = chosen = self.best()
        defaults = self._finished.get(self.defaults)
        if defaults and self._merit(defaults) > self._merit(self._finished[self.current]) and self.fits(defaults):
            best = chosen = best if difference(best.scores, defaults.scores).significant else defaults
        for at, setting in enumerate(self._settings):
            for value in setting.current, setting.default:
                if chosen.choice[at] == value:
                    break
                other = self._run(_with(chosen.choice, at, value), lambda so_far: False)
                if other and self.fits(other) and _is_as_good(other, best, leniently=value == setting.default):
                    chosen = other
                    break
        return chosen

    def _cuts(self) -> Iterator[Choice]:
        """Each kind of work cut alone, and then each setting of the best so far changed alone.

        The sampler would need far more trials to find these. The later nodes go first, since they are the costly ones.
        """
        settings = list(enumerate(self._settings))[::-1]
        for at, each in settings:
            if each.counts_work:
                yield from (_with(self.current, at, less) for less in each.values[: each.values.index(each.current)])
        for at, each in settings:
            yield from (_with(self.best().choice, at, value) for value in each.values)

    def _with_less_work(self, choice: Choice) -> Choice:
        return tuple(
            each.values[max(each.values.index(value) - 1, 0)] if each.counts_work else value
            for each, value in zip(self._settings, choice, strict=True)
        )

    def _try(self, choice: Choice) -> None:
        """These go through the study too, so that the sampler learns from them."""
        if choice not in self.tried:
            indexes = (each.values.index(value) for each, value in zip(self._settings, choice, strict=True))
            self._study.enqueue_trial({str(at): index for at, index in enumerate(indexes)})
            self._ask(may_prune=False)

    def _ask(self, may_prune: bool) -> None:
        asked = self._study.ask()
        choice = tuple(each.values[_index(asked, str(at), each)] for at, each in enumerate(self._settings))

        def is_poor(so_far: Trial) -> bool:
            asked.report(self._merit(so_far), len(so_far.scores))
            return may_prune and asked.should_prune()

        if trial := self._run(choice, is_poor):
            self._study.tell(asked, self._merit(trial))
        else:
            self._study.tell(asked, state=optuna.trial.TrialState.PRUNED)

    def _run(self, choice: Choice, is_poor: Callable[[Trial], bool]) -> Trial | None:
        if choice in self._finished:
            return self._finished[choice]
        self.tried.add(choice)
        # The one with the least work says how near a limit that cannot be met the flow can come.
        may_stop = choice not in (self.current, self._least)
        scores, times, stage = [], [], math.ceil(self._questions / _STAGES)
        for score, ms in self._attempt(choice):
            scores.append(score)
            times.append(ms)
            if len(scores) == self._questions:
                return self._finished.setdefault(choice, Trial(choice, scores, _median_range(times)[1]))
            if len(scores) % stage == 0:
                so_far = Trial(choice, scores, _median_range(times)[0])
                if (is_poor(so_far) or not self.fits(so_far)) and may_stop:
                    break
        return None

    def _merit(self, trial: Trial) -> float:
        """No score is negative, so whatever is too slow ranks below all that is not, the slower the lower."""
        return fmean(trial.scores) if self.fits(trial) else -trial.ms / self._max_ms


def _index(asked: optuna.Trial, name: str, setting: Setting) -> int:
    last = len(setting.values) - 1
    return asked.suggest_int(name, 0, last) if setting.is_ordered else asked.suggest_categorical(name, range(last + 1))


def _with(choice: Choice, at: int, value: object) -> Choice:
    return (*choice[:at], value, *choice[at + 1 :])


def _median_range(times: list[float]) -> tuple[float, float]:
    """Bounds on the true median, each right about 19 times in 20. Time varies widely where nodes stop early."""
    ordered, outside = sorted(times), max(0, round(len(times) / 2 - 0.82 * math.sqrt(len(times))) - 1)
    return ordered[outside], ordered[-1 - outside]


def _is_as_good(trial: Trial, best: Trial, leniently: bool) -> bool:
    """Leniently, it may trail by a standard error."""
    gaps = [theirs - ours for ours, theirs in zip(trial.scores, best.scores, strict=True)]
    return fmean(gaps) <= max(_NEGLIGIBLE, leniently * stdev(gaps) / math.sqrt(len(gaps)))
