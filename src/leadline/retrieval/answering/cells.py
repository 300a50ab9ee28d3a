"""The cells of a table's row that a question asks for. A reader that is given rows as text mixes them up."""

from leadline.core.tables import Value
from leadline.core.text.words import content_terms
from leadline.models.base import Extract
from leadline.retrieval.answering.question import Question
from leadline.retrieval.answering.quotations import Quotation
from leadline.retrieval.answering.reading import Found
from leadline.retrieval.relevance import coverage

_NAMED = 0.5
"""A cell names its row if the question has this share of its terms."""
_SURE_MARGIN = 12.0
"""A reader's margin when it is sure. Cells have it if their row and columns account for the whole question."""


def look_up(question: Question, row: Quotation) -> tuple[Found, Extract] | None:
    """If the question names a row, the cells under the columns that it names. `share` is how fully it names the row."""
    shares = {value: _share(question, value.text) for value in row.values}
    keys = [value for value in row.values if shares[value] >= _NAMED]
    others = [value for value in row.values if value not in keys and content_terms(value.text)]
    if not keys or not (chosen := others if len(others) == 1 else _in_named_columns(question, keys, others)):
        return None
    origin = row.hit.start or 0
    start, end = min(value.cell.start for value in chosen) - origin, max(value.cell.end for value in chosen) - origin
    share = max(shares[key] for key in keys)
    named = " ".join((row.hit.title, *(each.name for each in (*keys, *chosen)), *(key.text for key in keys)))
    margin = _SURE_MARGIN * (2 * coverage(question.weights, content_terms(named)) - 1)
    text = "; ".join(value.text for value in chosen)
    return Found(text, row, start, end, is_cell=True), Extract(start, end, margin, share)


def _in_named_columns(question: Question, keys: list[Value], others: list[Value]) -> list[Value]:
    """The cell whose column is named best, or one for each figure, as in "2018 and 2019". A tie gives none."""
    asked = question.weights.keys() - {term for key in keys for term in content_terms(key.text)}
    names = {value: asked & set(content_terms(value.name)) for value in others}
    shared = set.intersection(*names.values()) if names else set()
    best: dict[frozenset[str], list[Value]] = {}
    for value in sorted(others, key=lambda value: _fit(question, value, names[value]), reverse=True):
        if names[value] - shared:
            best.setdefault(frozenset(names[value] - shared) & question.figures, []).append(value)
    groups = [group for figures, group in best.items() if not any(figures < other for other in best)]
    if any(len({_fit(question, value, names[value]) for value in group[:2]}) < len(group[:2]) for group in groups):
        return []
    order = list(question.weights)
    return sorted((group[0] for group in groups), key=lambda value: min(map(order.index, names[value] - shared)))


def _fit(question: Question, value: Value, matched: set[str]) -> tuple[float, float]:
    return coverage(question.weights, matched), _share(question, value.name)


def _share(question: Question, text: str) -> float:
    terms = set(content_terms(text))
    return len(terms & question.weights.keys()) / len(terms) if terms else 0.0
