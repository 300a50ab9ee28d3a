"""The small network that turns a row of features into the chance of something."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray


class Network:
    """A weighted sum of the features, plus one layer of rectified units for the ways in which they combine."""

    def __init__(self, weights: Mapping[str, Any], features: Sequence[str]) -> None:
        # Each feature has its own weight first, then one for each unit. "bias" is a feature that is always 1.
        self._inputs = np.array([weights["features"][name] for name in features], np.float32)
        self._biases = np.array(weights["bias"], np.float32)
        self._units = np.array(weights["units"], np.float32)

    def chances(self, rows: NDArray[np.float32]) -> NDArray[np.float64]:
        sums = np.einsum("rf,fu->ru", rows, self._inputs) + self._biases  # not `@`, which would wake BLAS's threads
        odds = sums[:, 0] + (np.maximum(sums[:, 1:], 0) * self._units).sum(axis=1)
        chances: NDArray[np.float64] = np.exp(-np.logaddexp(0, -odds.astype(np.float64)))
        return chances
