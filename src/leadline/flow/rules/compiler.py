"""From a rule's tree to closures.

Types are checked by example. Where the type of a part is known at load, the part carries a sample of that type, and
each operation is tried on its operands' samples, so a slip gets the message at load that it would get at run time.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from lark import Token, Tree

from leadline.core.errors import RuleError, did_you_mean
from leadline.core.records import Hit
from leadline.flow.rules import values
from leadline.flow.rules.syntax import column, unquote
from leadline.flow.rules.values import (
    FUNCTIONS,
    HIT_FIELDS,
    LOOPS,
    OPERATORS,
    ORDERINGS,
    Budget,
    Frame,
    boolean,
    kind,
    member,
)

SAMPLE_HIT = Hit(id="a", text="a", page=1)
SAMPLES = {"Hits": [SAMPLE_HIT], "Query": "a", "Lang": "a"}
CONSTANTS = {"true": True, "false": False, "nil": None}


class Part(NamedTuple):
    evaluate: Callable[[Frame], Any]
    sample: Any = None
    """A value of the type that it gives, or None if that is not known."""


class Compiler:
    """Each rule of the grammar has a method here, which takes the children of its node.

    A literal that starts at an offset in `slots` is only a sample: its value is that one of the frame's `literals`.
    """

    def __init__(self, each_hit: bool, slots: Mapping[int, int]) -> None:
        self.names: dict[str, int] = {}
        self.patterns: list[int] = []
        self._slots = slots
        self._each_hit = each_hit
        self._items: list[Any] = [SAMPLE_HIT] if each_hit else []

    def condition(self, tree: Tree[Token]) -> Callable[[Frame], bool]:
        evaluate, sample = self.part(tree)
        _try(tree, boolean, sample)
        return evaluate if sample is not None else lambda frame: boolean(evaluate(frame))

    def part(self, tree: Tree[Token]) -> Part:
        if tree.data in ("either", "both", "comparison", "span", "sum", "product"):
            first = tree.children[0]
            if isinstance(first, Tree) and first.data == "fallback":
                raise RuleError("Put '??' and its operands in parentheses: (a ?? b) == c.", column(first))
        part: Part = getattr(self, f"_{tree.data}")(*tree.children)
        return part

    def _literal(self, token: Token) -> Part:
        value = _value(token)
        if (slot := self._slots.get(column(token) - 1)) is not None:
            return Part(lambda frame: frame.literals[slot], _typical(value))
        return Part(lambda frame: value, _typical(value))

    def _name(self, token: Token) -> Part:
        name = str(token)
        if self._each_hit and name in HIT_FIELDS:
            attribute = HIT_FIELDS[name]
            return Part(lambda frame: getattr(frame.hit, attribute), _typical(member(SAMPLE_HIT, name)))
        self.names.setdefault(name, column(token))
        return Part(lambda frame: frame.names.get(name), SAMPLES.get(name))

    def _item(self, token: Token) -> Part:
        if not self._items:
            raise RuleError(f"{str(token)!r} needs a loop around it, as in any(Hits, .Score > 0.5).", column(token))
        if token == "#":
            return Part(lambda frame: frame.item, self._items[-1])
        key = token[1:]
        return Part(lambda frame: member(frame.item, key), _try(token, member, self._items[-1], key))

    def _list(self, *trees: Tree[Token]) -> Part:
        items = [self.part(tree).evaluate for tree in trees]
        return Part(lambda frame: [item(frame) for item in items], [None])

    def _group(self, tree: Tree[Token]) -> Part:
        return self.part(tree)

    def _path(self, head: Tree[Token], *trees: Tree[Any]) -> Part:
        start, sample = self.part(head)
        steps = []
        for step in trees:
            last = step.children[-1]
            if isinstance(last, Token):
                key = _constant(last.lstrip("?."))
            else:
                key = self.part(last)
                written = _value(last.children[0]) if last.data == "literal" else None
                key = key._replace(sample=0 if type(key.sample) is int else written)
            sample = _try(step, member, sample, key.sample)
            steps.append((key.evaluate, str(step.children[0]).startswith("?.")))

        def evaluate(frame: Frame) -> Any:
            value = start(frame)
            for key, safe in steps:
                if safe and value is None:
                    return None
                value = member(value, key(frame))
            return value

        return Part(evaluate, sample)

    def _prefix(self, sign: Token, tree: Tree[Token]) -> Part:
        apply, (operand, sample) = values.PREFIXES[sign], self.part(tree)
        return Part(lambda frame: apply(operand(frame)), _try(tree, apply, sample))

    def _fallback(self, *trees: Tree[Token]) -> Part:
        options = [self.part(tree).evaluate for tree in trees]
        return Part(lambda frame: next((value for option in options if (value := option(frame)) is not None), None))

    def _choice(self, test: Tree[Token], yes: Tree[Token], no: Tree[Token]) -> Part:
        holds, first, second = self.condition(test), self.part(yes).evaluate, self.part(no).evaluate
        return Part(lambda frame: first(frame) if holds(frame) else second(frame))

    def _otherwise(self, test: Tree[Token], no: Tree[Token]) -> Part:
        holds, second = self.condition(test), self.part(no).evaluate
        return Part(lambda frame: holds(frame) or second(frame))

    def _either(self, *children: Any) -> Part:
        tests = [self.condition(tree) for tree in children[::2]]
        return Part(lambda frame: any(test(frame) for test in tests), True)

    def _both(self, *children: Any) -> Part:
        tests = [self.condition(tree) for tree in children[::2]]
        return Part(lambda frame: all(test(frame) for test in tests), True)

    def _sum(self, head: Tree[Token], *rest: Any) -> Part:
        start, sample = self.part(head)
        steps = []
        for sign, tree in zip(rest[::2], rest[1::2], strict=True):
            operand = self.part(tree)
            sample = _try(sign, OPERATORS[sign], sample, operand.sample, Budget())
            steps.append((OPERATORS[sign], operand.evaluate))

        def evaluate(frame: Frame) -> Any:
            value = start(frame)
            for apply, operand in steps:
                value = apply(value, operand(frame), frame.budget)
            return value

        return Part(evaluate, sample)

    _product = _span = _sum

    def _comparison(self, head: Tree[Token], *rest: Tree[Any]) -> Part:
        start, sample = self.part(head)
        signs = [str(comparator.children[-1]) for comparator in rest[::2]]
        steps = []
        for index, (comparator, tree) in enumerate(zip(rest[::2], rest[1::2], strict=True)):
            sign, operand = signs[index], self.part(tree)
            _check_comparison(comparator, sign, sample, operand.sample)
            # `a < b < c` is `a < b && b < c`. Any other comparison takes the result so far as its left side.
            chains = sign in ORDERINGS and index + 1 < len(signs) and signs[index + 1] in ORDERINGS
            right = self._pattern(tree, operand) if sign == "matches" else operand.evaluate
            steps.append((OPERATORS[sign], right, len(comparator.children) == 2, chains))
            sample = operand.sample if chains else True

        def evaluate(frame: Frame) -> Any:
            left, holds = start(frame), True
            for apply, operand, negated, chains in steps:
                if holds:
                    right = operand(frame)
                    holds = apply(left, right, frame.budget) != negated
                left, holds = (right, holds) if chains else (holds, True)
            return left

        return Part(evaluate, True)

    def _call(self, name: Token, *trees: Tree[Token]) -> Part:
        if name in LOOPS:
            return self._loop(name, *trees)
        if name not in FUNCTIONS:
            known = sorted([*FUNCTIONS, *LOOPS])
            cure = did_you_mean(name, known) or f" The functions are {', '.join(known)}."
            raise RuleError(f"Unknown function {str(name)!r}.{cure}", column(name))
        function, most = FUNCTIONS[name]
        if not 1 <= len(trees) <= most:
            raise RuleError(f"{name}() cannot take {len(trees)} arguments.", column(name))
        parts = [self.part(tree) for tree in trees]
        arguments = [part.evaluate for part in parts]
        samples = [part.sample for part in parts]
        sample = None if [None] in samples else _try(name, function, Budget(), *samples)
        return Part(lambda frame: function(frame.budget, *[argument(frame) for argument in arguments]), sample)

    def _loop(self, name: Token, *trees: Tree[Token]) -> Part:
        if len(trees) != 2 and (len(trees) != 1 or name not in ("count", "sum")):
            raise RuleError(f"{name}() takes a list and what to do with each item: {name}(Hits, …).", column(name))
        loop, (source, sample) = LOOPS[name], self.part(trees[0])
        _try(trees[0], values.sequence, sample)
        self._items.append(sample[0] if sample else None)
        body, result = self.part(trees[-1]) if trees[1:] else Part(lambda frame: frame.item, self._items[-1])
        self._items.pop()
        _try(trees[-1], lambda value: loop([None], lambda item: value), result)
        cost = sum(1 for _ in trees[-1].iter_subtrees())

        def evaluate(frame: Frame) -> Any:
            items = values.sequence(source(frame))
            frame.budget.spend(len(items) * cost)
            inner = Frame(frame.names, frame.budget, frame.hit, literals=frame.literals)

            def each(item: Any) -> Any:
                inner.item = item
                return body(inner)

            return loop(items, each)

        return Part(evaluate, {"filter": sample, "map": [result], "count": 1, "sum": 1}.get(name, True))

    def _pattern(self, tree: Tree[Any], part: Part) -> Callable[[Frame], Any]:
        if tree.data == "literal":
            _try(tree, values.pattern, _value(tree.children[0]))
            if (slot := self._slots.get(column(tree) - 1)) is not None:
                self.patterns.append(slot)
            return part.evaluate

        def evaluate(frame: Frame) -> Any:
            frame.budget.spend(values.PATTERN_STEPS)
            return part.evaluate(frame)

        return evaluate


def _constant(value: Any) -> Part:
    return Part(lambda frame: value, value)


def _value(literal: Any) -> Any:
    if literal.type == "STRING":
        return unquote(literal, column(literal))
    if literal.type != "NUMBER":
        return CONSTANTS[literal]
    number = int(literal) if literal.replace("_", "").isdigit() else float(literal)
    _try(literal, values.number, number)
    return number


def _typical(value: Any) -> Any:
    """A value of the same type on which no operation fails for the value's own sake, as one by zero would."""
    if values.is_number(value):
        return type(value)(1)
    return "a" if isinstance(value, str) else value


def _try(where: Tree[Any] | Token, operation: Callable[..., Any], *samples: Any) -> Any:
    """A sample of what an operation gives, if there is one of each operand."""
    if any(sample is None for sample in samples):
        return None
    try:
        return _typical(operation(*samples))
    except RuleError as error:
        raise RuleError(str(error), column(where)) from None


def _check_comparison(where: Tree[Any], sign: str, left: Any, right: Any) -> None:
    if sign in ("==", "!=") and left is not None and right is not None and kind(left) != kind(right):
        raise RuleError(f"Cannot compare {kind(left)} with {kind(right)}: they are never equal.", column(where))
    _try(where, OPERATORS[sign], left, right, Budget())
