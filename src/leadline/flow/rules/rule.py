"""A condition in a subset of Go's expr, compiled once.

Rules are a subset of Go's expr, with its precedence, so `not a == b` means `(not a) == b`. Names, fields and types are
checked when the flow is loaded. On an edge, `Hits` is the output of its source, and in a node's settings it is the
node's input. `Lang` is `"en"`, `"zh"` or `"other"`.

- Values are numbers, strings, raw strings in backticks, `true`, `false`, `nil`, lists such as `[1, 2]` and ranges such
  as `1..5`.
- Reach into them with `Hits[0].Title`, `Hits[-1]`, `.Meta["a key"]` or `.Meta.owner?.name`. In a loop, `#` is the item
  and `.Field` is its field.
- Combine them with `!`, `not`, `&&`, `and`, `||`, `or`, `a ? b : c` and `a ?? b`. `matches` takes an RE2 pattern, and
  `/` always gives a float.
- Only `true` and `false` are conditions, so write `isSafe == 1` and not `isSafe`.
- A missing key of `Meta` or `Signals` is `nil`, which cannot be ordered. Give it a default, as in `(.Meta.year ?? 0) >=
  2020`.
- A rule that fails at run time makes its edge dead, and the result is `degraded`.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from leadline.core.errors import RuleError, did_you_mean
from leadline.core.records import Hit
from leadline.flow.rules.compiled import Compiled
from leadline.flow.rules.values import HIT_FIELDS, Budget, Frame

BUILT_IN_NAMES = ("Hits", "Query", "Lang")
FROM_OTHER_LANGUAGES = {"null": "nil", "none": "nil", "true": "true", "false": "false"}


class Rule:
    """Raises `RuleError` with a column. A rule over `each_hit` also sees one hit's fields, as `Score` or `.Score`."""

    def __init__(
        self,
        text: str,
        *,
        each_hit: bool = False,
        max_chars: int = 2000,
        max_depth: int = 32,
        shared: Compiled | None = None,
    ) -> None:
        from leadline.flow.rules.templates import compiled  # A flow without rules need not import lark.

        if len(text) > max_chars:
            raise RuleError(f"The rule is longer than {max_chars:,} characters (limits.rule_chars).", 1)
        try:
            self._template, self._literals = compiled(text, each_hit, max_depth, shared or Compiled())
        except (RecursionError, ValueError) as error:  # Python's own limits, if ours have been set higher.
            raise RuleError("The rule is too deep, or a number in it too long.", 1) from error
        self.text = text
        self.names: Collection[str] = self._template.names
        self._each_hit, self._max_depth = each_hit, max_depth

    def __repr__(self) -> str:
        return f"Rule({self.text!r})"

    def unknown_names(self, variables: Collection[str]) -> Iterator[tuple[str, int, str]]:
        """Each name that is neither built in nor one of `variables`, with its column and a suggestion."""
        if all(name in variables or name in BUILT_IN_NAMES for name in self.names):
            return
        from leadline.flow.rules.templates import as_written

        for name, column in as_written(self.text, self._each_hit, self._max_depth).names.items():
            if name not in variables and name not in BUILT_IN_NAMES:
                if name.casefold() in FROM_OTHER_LANGUAGES:
                    yield name, column, f" Write {FROM_OTHER_LANGUAGES[name.casefold()]!r}."
                else:
                    fields = HIT_FIELDS if self._each_hit else ()
                    yield name, column, did_you_mean(name, [*variables, *BUILT_IN_NAMES, *fields])

    def holds(
        self,
        variables: Mapping[str, Any],
        hits: Sequence[Hit] = (),
        hit: Hit | None = None,
        budget: Budget | None = None,
    ) -> bool:
        """Evaluate the rule, or raise `RuleError`. `variables` includes `Query` and `Lang`; a missing one is nil."""
        if "Hits" in self.names:
            variables = {**variables, "Hits": hits}
        try:
            return self._template.evaluate(Frame(variables, budget or Budget(), hit, hit, self._literals))
        except (OverflowError, RecursionError) as error:
            raise RuleError("A value in the rule is too large.") from error
        except (TypeError, ValueError) as error:  # A variable can hold any object.
            raise RuleError(f"A value is of no type that rules know: {error}") from error
