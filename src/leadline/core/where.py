"""Filters on a document's metadata. What each means is said here once, and a store only finds the matches sooner."""

import math
import operator
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import msgspec

from leadline.core.errors import UsageError, did_you_mean

RANGES = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}
_OPERATORS = ("$eq", "$ne", "$in", "$nin", *RANGES)
_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")
_DATE = re.compile(r"[0-9]{4}-[0-9]{2}(-[0-9]{2})?")


class Condition(NamedTuple):
    """One test of one key. `$in` and `$nin` have a list of values, and each of `RANGES` has a number or a text."""

    key: str
    operator: str
    value: Any

    def holds(self, metadata: Mapping[str, Any]) -> bool:
        return self.accepts(metadata[self.key]) if self.key in metadata else self.operator == "$nin"

    def accepts(self, stored: Any) -> bool:
        if compare := RANGES.get(self.operator):
            pair = comparable(stored, self.value)
            return pair is not None and compare(*pair)
        found = any(_equal(held, wanted) for held in with_members(stored) for wanted in self.value)
        return found == (self.operator == "$in")


def conditions(where: Mapping[str, Any]) -> list[Condition]:
    """A filter as tests that must all hold. Raises `UsageError` for one that cannot be meant."""
    return [each for key, wanted in where.items() for each in _conditions(key, wanted)]


def all_hold(tests: Iterable[Condition], metadata: Mapping[str, Any]) -> bool:
    return all(test.holds(metadata) for test in tests)


def with_members(stored: Any) -> list[Any]:
    """What a stored value is found by: itself, and each of its members if it is a list."""
    return [stored, *stored] if isinstance(stored, list) else [stored]


def is_date(text: str) -> bool:
    """Whether it is a year, a month or a day, written from the year down."""
    return bool(re.fullmatch(f"[0-9]{{4}}|{_DATE.pattern}", text))


def comparable(stored: Any, bound: str | float) -> tuple[Any, Any] | None:
    """A value and a range's bound in a form that has an order, if they have one.

    Files often give a number as text, and "10" is not less than "9". A date is cut to the length of its bound, so
    that all of 31 March is at most "2024-03-31", and at most 2024.
    """
    if isinstance(stored, str) and _DATE.match(stored) and is_date(str(bound)):
        return stored[: len(str(bound))], str(bound)
    numbers = _number(stored), _number(bound)
    if None not in numbers:
        return numbers
    return (stored, bound) if isinstance(stored, str) and isinstance(bound, str) else None


def _conditions(key: str, wanted: Any) -> Iterator[Condition]:
    if not isinstance(key, str):
        raise UsageError(f"A filter's keys are text, and {key!r} is not.")
    if key in ("$and", "$or", "$not", *_OPERATORS):
        raise UsageError(
            f"A filter cannot begin with {key}. Give keys of the metadata, which must all match, as in "
            '{"year": {"$gte": 2024}, "team": {"$in": ["port", "fleet"]}}.'
        )
    wanted = _plain(key, wanted)
    if not (isinstance(wanted, dict) and any(name.startswith("$") for name in wanted)):
        wanted = {"$eq": wanted}
    for name, value in wanted.items():
        if name not in _OPERATORS:
            cure = did_you_mean(name, _OPERATORS) or f" The operators are {', '.join(_OPERATORS)}."
            raise UsageError(f"The filter on {key!r} has no operator {name!r}.{cure}")
        if name in ("$in", "$nin") and not isinstance(value, list):
            raise UsageError(f"In the filter on {key!r}, {name} takes a list, not {value!r:.60}.")
        if name in RANGES and not isinstance(value, str) and _number(value) is None:
            raise UsageError(f"In the filter on {key!r}, {name} takes a number, a date or text, not {value!r:.60}.")
        listed = {"$eq": "$in", "$ne": "$nin"}.get(name)
        yield Condition(key, listed, [value]) if listed else Condition(key, name, value)


def _plain(key: str, value: Any) -> Any:
    """A value as the stores would hold it: a date as its text, and a tuple or a set as a list."""
    try:
        return msgspec.json.decode(msgspec.json.encode(value, enc_hook=str))
    except (UnicodeEncodeError, TypeError, msgspec.MsgspecError) as error:
        raise UsageError(f"The filter on {key!r} has a value that no document can hold: {value!a:.60}.") from error


def _equal(held: Any, wanted: Any) -> bool:
    return bool(held == wanted) and isinstance(held, bool) == isinstance(wanted, bool)


def _number(value: Any) -> float | None:
    if isinstance(value, str):
        return float(value) if _NUMBER.fullmatch(value) else None
    return value if type(value) is int or (type(value) is float and math.isfinite(value)) else None
