"""Scoring retrieval and research on labelled questions."""

from leadline.evaluation.dataset import Dataset, load_dataset
from leadline.evaluation.results import Evaluation
from leadline.evaluation.running import evaluate
from leadline.evaluation.systems import System, researcher, searcher

__all__ = ["Dataset", "Evaluation", "System", "evaluate", "load_dataset", "researcher", "searcher"]
