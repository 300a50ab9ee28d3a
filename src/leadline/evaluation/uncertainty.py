"""How far a mean over some questions can be trusted. The draws are seeded, so the same scores give the same figures.

A score's 95% interval is from a Bayesian bootstrap over the questions, so ten out of ten gives 69 to 100. A comparison
uses a paired, two-sided randomisation test, and says `better` or `worse` if p is at most 0.05, which takes six
questions or more. There is no correction for making several comparisons.
"""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean

import numpy as np

from leadline.core.records import Record

ALPHA = 0.05
_DRAWS = 20_000


class Estimate(Record, frozen=True):
    """A mean over `n` questions, with its 95% confidence interval."""

    mean: float
    low: float
    high: float
    n: int


class Difference(Estimate, frozen=True):
    """A paired difference. It is `significant` if `p` is at most 0.05, and then the interval leaves out zero."""

    p: float
    higher: int
    lower: int
    significant: bool


def estimate(scores: Sequence[float]) -> Estimate:
    """A Bayesian bootstrap with one more question, which scores 0 for the low end and 1 for the high.

    For scores of 0 or 1 that is the Clopper-Pearson interval. A plain bootstrap would call ten out of ten certain.
    """
    random = np.random.default_rng(0)
    extra = random.exponential(size=_DRAWS)
    total, weight = np.zeros(_DRAWS), extra.copy()
    for score, count in sorted(Counter(scores).items()):
        share = random.gamma(count, size=_DRAWS)
        total += score * share
        weight += share
    low = np.quantile(total / weight, ALPHA / 2)
    high = np.quantile((total + extra) / weight, 1 - ALPHA / 2)
    return Estimate(fmean(scores), float(low), float(high), len(scores))


def difference(scores: Sequence[float], baseline: Sequence[float]) -> Difference:
    """A two-sided randomisation test, and the interval of the shifts that it would not reject, so the two agree.

    Swapping the systems on a random half of the questions undoes a shift just when that half's mean gap equals it.
    """
    gaps = [round(score - other, 12) for score, other in zip(scores, baseline, strict=True)]
    random, total, size = np.random.default_rng(0), np.zeros(_DRAWS), np.zeros(_DRAWS)
    for gap, count in sorted(Counter(gaps).items()):
        swapped = random.binomial(count, 0.5, _DRAWS)
        total += gap * swapped
        size += swapped
    means = np.round(total / np.maximum(size, 1), 9)
    # Swapping nothing rules nothing out, which is why fewer than six questions can show no difference.
    lows, highs = np.sort(np.where(size, means, -1)), np.sort(np.where(size, means, 1))
    tail = int(_DRAWS * ALPHA / 2)
    p = min(1.0, 2 * (int(min(np.sum(lows <= 0), np.sum(highs >= 0))) + 1) / _DRAWS)
    higher, lower = sum(gap > 0 for gap in gaps), sum(gap < 0 for gap in gaps)
    return Difference(fmean(gaps), float(lows[tail - 1]), float(highs[-tail]), len(gaps), p, higher, lower, p <= ALPHA)
