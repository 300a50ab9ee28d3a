"""Whether a filter can be meant, given the metadata that the documents have. A mistake must not pass for "no hits"."""

import json
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from leadline.core.errors import SourceError, UsageError, did_you_mean
from leadline.core.records import Collection, Document, Scope
from leadline.core.where import RANGES, Condition, comparable, conditions, with_members
from leadline.index.base import Store
from leadline.index.listing import Selection

_ATTACHED_ROWS = 1000
"""A key that this many rows of an attached index lack may still be in the rest, so nothing is then said."""
_MOST_SHOWN = 12


def check_filter(store: Store, collections: Sequence[Collection], where: dict[str, Any]) -> None:
    """Raise `UsageError` for a key that no document has, or for a value unlike any that its key has. It blocks."""
    doubts = conditions(where)
    own = Scope(tuple(each.name for each in collections if not each.attached), where)
    if not doubts or not any(each.documents for each in collections):
        return
    if store.frequencies([], own)[1]:  # Some match, and only a test of what they are not can still be idle.
        doubts = [each for each in doubts if each.operator == "$nin"]
    examples: dict[str, Any] = {}
    try:
        for document in _documents(store, collections) if doubts else ():
            examples = document.metadata | examples
            if not (doubts := [each for each in doubts if not _applies(each, document)]):
                return
    except SourceError:  # The search itself will report it.
        return
    if doubts and not any(each.attached and each.documents > _ATTACHED_ROWS for each in collections):
        raise UsageError(_fault(doubts[0], examples), code="bad_filter")


def _documents(store: Store, collections: Sequence[Collection]) -> Iterator[Document]:
    for each in collections:
        if each.attached:
            yield from (document for document, _ in islice(store.documents(each.name), _ATTACHED_ROWS))
        else:
            yield from store.listing(each.name, Selection(limit=_MOST_SHOWN)).documents
            yield from store.listing(each.name, Selection(offset=_MOST_SHOWN)).documents


def _applies(condition: Condition, document: Document) -> bool:
    """Whether the document has a value for which it could hold or fail."""
    key, operator, wanted = condition
    if key not in document.metadata:
        # An attached index also takes a field's path.
        return "." in key and (key.partition(".")[0] in document.metadata or key.partition(".")[2] in document.metadata)
    stored = document.metadata[key]
    if operator in RANGES:
        return comparable(stored, wanted) is not None
    return not wanted or None in wanted or not set(map(_sort, wanted)).isdisjoint(map(_sort, with_members(stored)))


def _sort(value: Any) -> type:
    return float if type(value) is int else type(value)


def _fault(condition: Condition, examples: dict[str, Any]) -> str:
    key, operator, wanted = condition
    if key not in examples:
        keys = ", ".join(sorted(examples)[:_MOST_SHOWN]) + ", …" * (len(examples) > _MOST_SHOWN)
        known = f" Their keys are: {keys}." if keys else " They have none. `leadline add --meta KEY=VALUE` gives some."
        return f"No document that is searched has the metadata {key!r}.{did_you_mean(key, examples) or known}"
    given = wanted if operator in RANGES else wanted[0]
    if isinstance(given, list):
        cure = f' For one of several values, write {{"$in": {_shown(given)}}}.'
    elif isinstance(given, dict) or (isinstance(given, str) and given.startswith(("<", ">"))):
        cure = ' A range is written as {"$gte": 2024}, or on the command line as year>=2024.'
    else:
        cure = ""
    return f"The metadata {key!r} has values such as {_shown(examples[key])}, which {_shown(given)} cannot match.{cure}"


def _shown(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)[:80]
