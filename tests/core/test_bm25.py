import math

import numpy as np
import pytest

from leadline.core.bm25 import K1, bm25, idf, saturated_tf


def test_idf_falls_with_the_holders_and_stays_positive():
    assert idf(1, 3) == pytest.approx(math.log(4 / 1.5))
    assert idf(0, 3) > idf(1, 3) > idf(3, 3) > idf(9, 3) > 0


def test_a_count_saturates_and_a_long_text_needs_more_of_it():
    once, often, diluted = saturated_tf(np.array([1, 1000, 1]), np.array([10, 10, 30]), 10)
    assert (once, diluted) == pytest.approx((1, 0.55))
    assert K1 < often < K1 + 1


def test_a_score_is_the_sum_over_the_terms_that_query_and_text_share():
    assert bm25({"tide": 2, "quay": 3, "gull": 5}, {"tide": 1, "quay": 2, "mole": 7}, 10, 10) == pytest.approx(6.125)
