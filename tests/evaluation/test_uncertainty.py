import numpy as np
import pytest
from scipy import stats

from leadline.evaluation.uncertainty import difference, estimate


@pytest.mark.parametrize(("right", "n"), [(0, 5), (10, 10), (7, 20), (190, 200)])
def test_the_interval_of_a_share_is_clopper_and_pearsons(right, n):
    found, exact = estimate([1.0] * right + [0.0] * (n - right)), stats.binomtest(right, n).proportion_ci()
    assert (found.low, found.high) == pytest.approx((exact.low, exact.high), abs=0.01)


def test_the_interval_of_many_scores_is_close_to_students():
    scores = np.random.default_rng(1).integers(0, 5, 500) / 4
    found, expected = estimate(scores.tolist()), stats.ttest_1samp(scores, 0).confidence_interval()
    assert (found.low, found.high) == pytest.approx(tuple(expected), abs=0.003)


def test_p_is_that_of_an_exact_permutation_test():
    ours, theirs = [1, 0.5, 1, 0.63, 1, 0.2, 0.9, 1, 0.4], [0.5, 0.5, 0, 0.7, 0.63, 0, 1, 0.3, 0.1]
    exact = stats.permutation_test((ours, theirs), lambda a, b: np.mean(a - b), permutation_type="samples")
    found = difference(ours, theirs)
    assert found.p == pytest.approx(exact.pvalue, abs=0.005)
    assert (found.higher, found.lower) == (6, 2)


def test_pairing_shows_a_gain_that_the_separate_intervals_hide():
    before = [0.0, 0.9] * 40
    after = [score + 0.1 for score in before]
    assert estimate(after).low < estimate(before).high
    assert difference(after, before).significant


@pytest.mark.parametrize("up", range(12))
def test_the_interval_leaves_out_zero_just_when_the_test_does(up):
    found = difference([1.0] * up + [0.0] * (20 - up), [0.0] * 19 + [1.0])
    assert found.significant == (found.low > 0) == (stats.binomtest(up, up + 1).pvalue <= 0.05)


def test_equal_systems_and_tiny_sets_show_no_difference():
    assert difference([1.0, 0.0] * 50, [1.0, 0.0] * 50).p == 1
    assert not difference([1.0] * 3, [0.0] * 3).significant
