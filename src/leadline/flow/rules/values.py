"""What operators and functions do to values. They follow Go's expr, and so are stricter than Python's."""

import math
import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from numbers import Real
from typing import Any

from leadline.core.errors import RuleError, did_you_mean
from leadline.core.records import Hit

STEPS = 1_000_000
"""Steps that all the rules of one run may take together, which is a few tenths of a second at worst."""
CHARS_A_STEP = 16
PATTERN_STEPS = 5000
"""The price of compiling a pattern that was not known at load."""

HIT_FIELDS = {
    "ID": "id",
    "Text": "text",
    "Title": "title",
    "Source": "source",
    "Score": "score",
    "Meta": "metadata",
    "Kind": "kind",
    "Page": "page",
    "Collection": "collection",
    "Signals": "signals",
}
LISTS = (list, tuple, range)


class Budget:
    """Counts the work that grows with the data. The rest is bounded by the length of a rule."""

    __slots__ = ("left",)

    def __init__(self, steps: int = STEPS) -> None:
        self.left = steps

    def spend(self, steps: int) -> None:
        # Work is paid for in advance, so a refusal costs nothing and leaves the rest to other rules.
        if steps > self.left:
            raise RuleError("The rule takes too many steps. Use fewer nested loops, or shorter lists.")
        self.left -= steps


@dataclass(slots=True)
class Frame:
    """What one evaluation sees. `hit` is the subject of a rule over each hit, and `item` is the current `#`."""

    names: Mapping[str, Any]
    budget: Budget
    hit: Hit | None = None
    item: Any = None
    literals: Sequence[Any] = ()
    """The strings and numbers that fill a template's slots."""


def is_number(value: Any) -> bool:
    # `Real` admits numpy's numbers, which scores often are.
    return isinstance(value, (int, float, Real)) and not isinstance(value, bool)


def kind(value: Any) -> str:
    """A value's type, in words."""
    if value is None:
        return "nil"
    names = (bool, "a boolean"), (Real, "a number"), (str, "a string"), (LISTS, "a list"), (Hit, "a hit")
    return next((name for types, name in (*names, (Mapping, "a map")) if isinstance(value, types)), "an object")


def boolean(value: Any) -> bool:
    if value is True or value is False:
        return value
    raise RuleError(f"Expected true or false, but this is {kind(value)}. Compare it with something.")


def sequence(value: Any) -> Any:
    if isinstance(value, LISTS):
        return value
    raise RuleError(f"Expected a list, but this is {kind(value)}.")


def number(value: Any) -> Any:
    if not is_number(value):
        raise RuleError(f"Expected a number, but this is {kind(value)}.")
    if isinstance(value, int) and value.bit_length() > 63:
        raise RuleError("The number is too large.")
    return value


def string(value: Any, budget: Budget) -> str:
    if not isinstance(value, str):
        raise RuleError(f"Expected a string, but this is {kind(value)}.")
    budget.spend(len(value) // CHARS_A_STEP)
    return value


def member(value: Any, key: Any) -> Any:
    if isinstance(value, Hit) and isinstance(key, str):
        if key not in HIT_FIELDS:
            cure = did_you_mean(key, HIT_FIELDS) or f" It has {', '.join(HIT_FIELDS)}."
            raise RuleError(f"A hit has no field {key!r}.{cure}")
        return getattr(value, HIT_FIELDS[key])
    if isinstance(value, Mapping) and isinstance(key, str):
        return value.get(key)
    if isinstance(value, LISTS) and type(key) is int:
        if not -len(value) <= key < len(value):
            raise RuleError(f"A list of {len(value)} has no item {key}. Check its len() first.")
        return value[key]
    cure = " Use '?.' where a value may be missing." if value is None else ""
    raise RuleError(f"Cannot take {repr(key) if isinstance(key, str) else kind(key)} from {kind(value)}.{cure}")


def equal(a: Any, b: Any, budget: Budget) -> bool:
    if isinstance(a, str):
        return isinstance(b, str) and string(a, budget) == b
    if isinstance(a, LISTS) and isinstance(b, LISTS):
        budget.spend(len(a))
        return len(a) == len(b) and all(equal(x, y, budget) for x, y in zip(a, b, strict=True))
    if isinstance(a, Mapping) and isinstance(b, Mapping):
        budget.spend(len(a))
        return a.keys() == b.keys() and all(equal(a[key], b[key], budget) for key in a)
    return isinstance(a, bool) == isinstance(b, bool) and bool(a == b)


def _within(item: Any, group: Any, budget: Budget) -> bool:
    if isinstance(group, range):
        return is_number(item) and group.start <= item < group.stop and item == int(item)
    if isinstance(group, LISTS):
        budget.spend(len(group))
        return any(equal(item, other, budget) for other in group)
    if isinstance(group, Mapping):
        return isinstance(item, str) and item in group
    if group is None:
        return False
    cure = " To look inside a string, write: text contains 'part'." if isinstance(group, str) else ""
    raise RuleError(f"'in' needs a list or a map on its right, not {kind(group)}.{cure}")


@lru_cache(maxsize=1024)
def pattern(source: str) -> Any:
    """A compiled RE2 pattern, which matches in time linear in the text."""
    import re2

    options = re2.Options()
    options.log_errors = False
    options.max_mem = 2 << 20
    try:
        return re2.compile(source, options)
    except (re2.error, UnicodeError) as error:
        reason = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else error
        raise RuleError(f"The pattern is not valid RE2: {reason}.") from None


def _matches(text: Any, source: Any, budget: Budget) -> bool:
    if text is None or source is None:
        return False
    compiled = pattern(string(source, budget))
    budget.spend(len(string(text, budget)) * compiled.programsize // 4096)
    return compiled.search(text.encode(errors="replace").decode()) is not None


Operator = Callable[[Any, Any, Budget], Any]


def _ordering(compare: Callable[[Any, Any], bool]) -> Operator:
    def apply(a: Any, b: Any, budget: Budget) -> bool:
        if is_number(a) and is_number(b):
            return bool(compare(a, b))
        if isinstance(a, str) and isinstance(b, str):
            return compare(string(a, budget), b)
        cure = " Give a default, as in (value ?? 0)." if a is None or b is None else ""
        raise RuleError(f"Cannot compare {kind(a)} with {kind(b)}.{cure}")

    return apply


def _textual(test: Callable[[str, str], bool]) -> Operator:
    return lambda a, b, budget: a is not None and b is not None and test(string(a, budget), string(b, budget))


def _add(a: Any, b: Any, budget: Budget) -> Any:
    return string(a, budget) + string(b, budget) if isinstance(a, str) else number(number(a) + number(b))


def _divide(a: Any, b: Any, budget: Budget) -> Any:
    return number(a) / b if number(b) else number(a) * math.inf


def _whole(value: Any) -> int:
    if not isinstance(number(value), int):
        raise RuleError("Expected a whole number.")
    return int(value)


def _remainder(a: Any, b: Any, budget: Budget) -> int:
    if not _whole(b):
        raise RuleError("Cannot take a remainder by zero.")
    return abs(_whole(a)) % abs(_whole(b)) * (-1 if a < 0 else 1)


ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
OPERATORS: dict[str, Operator] = {
    **{sign: _ordering(compare) for sign, compare in ORDERINGS.items()},
    "==": equal,
    "!=": lambda a, b, budget: not equal(a, b, budget),
    "in": _within,
    "contains": _textual(operator.contains),
    "startsWith": _textual(str.startswith),
    "endsWith": _textual(str.endswith),
    "matches": _matches,
    "..": lambda a, b, budget: range(_whole(a), _whole(b) + 1),
    "+": _add,
    "-": lambda a, b, budget: number(number(a) - number(b)),
    "*": lambda a, b, budget: number(number(a) * number(b)),
    "/": _divide,
    "%": _remainder,
}
PREFIXES: dict[str, Callable[[Any], Any]] = {
    "!": lambda value: not boolean(value),
    "not": lambda value: not boolean(value),
    "-": lambda value: -number(value),
    "+": number,
}


def _length(budget: Budget, value: Any) -> int:
    if not isinstance(value, (str, Mapping, *LISTS)):
        raise RuleError(f"Cannot take the length of {kind(value)}.")
    return len(value)


def _numbers(budget: Budget, *arguments: Any) -> list[Any]:
    groups = [argument if isinstance(argument, LISTS) else [argument] for argument in arguments]
    budget.spend(sum(map(len, groups)))
    return [number(value) for group in groups for value in group]


def _mean(budget: Budget, *arguments: Any) -> Any:
    numbers = _numbers(budget, *arguments)
    return sum(numbers) / len(numbers) if numbers else 0.0


def _trim(budget: Budget, text: Any, characters: Any = None) -> str:
    return string(text, budget).strip(None if characters is None else string(characters, budget))


FUNCTIONS: dict[str, tuple[Callable[..., Any], float]] = {
    "len": (_length, 1),
    "lower": (lambda budget, text: string(text, budget).lower(), 1),
    "upper": (lambda budget, text: string(text, budget).upper(), 1),
    "trim": (_trim, 2),
    "abs": (lambda budget, value: abs(number(value)), 1),
    "min": (lambda *arguments: min(_numbers(*arguments), default=None), math.inf),
    "max": (lambda *arguments: max(_numbers(*arguments), default=None), math.inf),
    "mean": (_mean, math.inf),
}
"""Each function, and the most arguments that it takes after the budget."""

LOOPS: dict[str, Callable[[Any, Callable[[Any], Any]], Any]] = {
    "any": lambda items, test: any(boolean(test(item)) for item in items),
    "all": lambda items, test: all(boolean(test(item)) for item in items),
    "none": lambda items, test: not any(boolean(test(item)) for item in items),
    "one": lambda items, test: sum(boolean(test(item)) for item in items) == 1,
    "count": lambda items, test: sum(boolean(test(item)) for item in items),
    "filter": lambda items, test: [item for item in items if boolean(test(item))],
    "map": lambda items, change: [change(item) for item in items],
    "sum": lambda items, change: sum(number(change(item)) for item in items),
}
"""Functions whose second argument is evaluated for each item of the first."""
