"""The measures of one ranking, as trec_eval defines them. A grade of 1 or more is relevant, and is its own gain.

Documents are ranked by their first appearance among the hits, or in a report's evidence. `recall@K` is the share of a
question's relevant documents among the first K. `ndcg@10` discounts each grade by log₂(rank + 1). `mrr` is one over the
rank of the first relevant document. A question with no relevant document is left out of all three.
"""

import math
from collections.abc import Iterable, Mapping, Sequence

NDCG_DEPTH = 10
NDCG = f"ndcg@{NDCG_DEPTH}"

Grades = Mapping[str, int]


def measure(ranking: Sequence[str], grades: Grades, cutoffs: Iterable[int]) -> dict[str, float]:
    """Every measure by name; none if no document is relevant."""
    if not any(grade > 0 for grade in grades.values()):
        return {}
    recalls = {f"recall@{k}": recall(ranking, grades, k) for k in cutoffs}
    return {**recalls, NDCG: ndcg(ranking, grades), "mrr": reciprocal_rank(ranking, grades)}


def recall(ranking: Sequence[str], grades: Grades, k: int) -> float:
    return sum(grades.get(name, 0) > 0 for name in ranking[:k]) / sum(grade > 0 for grade in grades.values())


def ndcg(ranking: Sequence[str], grades: Grades) -> float:
    return _gain([grades.get(name, 0) for name in ranking]) / _gain(sorted(grades.values(), reverse=True))


def reciprocal_rank(ranking: Sequence[str], grades: Grades) -> float:
    return next((1 / rank for rank, name in enumerate(ranking, 1) if grades.get(name, 0) > 0), 0.0)


def _gain(grades: Sequence[int]) -> float:
    return sum(max(grade, 0) / math.log2(rank + 1) for rank, grade in enumerate(grades[:NDCG_DEPTH], 1))
