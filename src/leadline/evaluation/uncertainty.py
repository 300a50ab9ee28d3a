"""How far a mean over some questions can be trusted. The draws are seeded, so the same scores give the same figures."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean

import numpy as np

from leadline.records import Record

ALPHA = 0.05
_DRAWS = 20_000


class Estimate(Record, frozen=True):
    """A mean over `n` questions, with its 95% confidence interval."""

    mean: float
    low: float
    high: float
    n: int


class Difference(Estimate, frozen=True):
    """A paired difference. It is `significant` if `p` is below 0.05 and the interval leaves out zero."""

    p: float
    higher: int
    lower: int
    significant: bool


def estimate(scores: Sequence[float], least: float = 0.0, most: float = 1.0) -> Estimate:
    """A Bayesian bootstrap with one more question, which scores `least` for the low end and `most` for the high.

    For scores of 0 or 1 that is the Clopper-Pearson interval. A plain bootstrap would call ten out of ten certain.
    """
    random = np.random.default_rng(0)
    extra = random.exponential(size=_DRAWS)
    total, weight = np.zeros(_DRAWS), extra.copy()
    for score, count in sorted(Counter(scores).items()):
        share = random.gamma(count, size=_DRAWS)
        total += score * share
        weight += share
    low = np.quantile((total + least * extra) / weight, ALPHA / 2)
    high = np.quantile((total + most * extra) / weight, 1 - ALPHA / 2)
    return Estimate(fmean(scores), float(low), float(high), len(scores))


def difference(scores: Sequence[float], baseline: Sequence[float]) -> Difference:
    """`p` is from a two-sided randomisation test: how often swapping the two at random gives so large a gap."""
    gaps = [round(score - other, 12) for score, other in zip(scores, baseline, strict=True)]
    random, sums = np.random.default_rng(0), np.zeros(_DRAWS)
    for size, count in sorted(Counter(map(abs, gaps)).items()):
        sums += size * (2 * random.binomial(count, 0.5, _DRAWS) - count)
    p = (int(np.sum(np.abs(sums) >= abs(sum(gaps)) - 1e-9)) + 1) / (_DRAWS + 1)
    gap = estimate(gaps, least=-1)
    higher, lower = sum(each > 0 for each in gaps), sum(each < 0 for each in gaps)
    return Difference(gap.mean, gap.low, gap.high, gap.n, p, higher, lower, p < ALPHA and gap.low * gap.high > 0)
