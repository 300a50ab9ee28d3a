"""Rules that differ only in their strings and numbers are compiled once. An editor's thousands have few such forms."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from leadline.core.errors import RuleError
from leadline.flow.rules.compiled import Compiled
from leadline.flow.rules.compiler import Compiler
from leadline.flow.rules.syntax import parse, unquote
from leadline.flow.rules.values import Frame

_LITERAL = re.compile(
    r"""("(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`[^`]*`|(?<![\w.])(?<![eE][+-])[0-9]{1,15}(?:\.[0-9]+)?(?![\w.]))"""
)


class Template(NamedTuple):
    evaluate: Callable[[Frame], bool]
    names: Mapping[str, int]
    patterns: Sequence[int]
    """Which of a rule's literals are patterns."""


def compiled(text: str, each_hit: bool, max_depth: int, shared: Compiled) -> tuple[Template, list[Any]]:
    """A rule's template, and the literals to evaluate it with. Raises `RuleError`."""
    pieces = _LITERAL.split(text)
    try:
        literals = [_value(written) for written in pieces[1::2]]
        form = tuple(pieces[::2]), tuple(map(type, literals)), each_hit, max_depth
        if not (template := shared.templates.get(form)):
            shared.chars += sum(map(len, form[0])) + 2 * len(literals)
            template = shared.templates[form] = _template(*form)
        for index in template.patterns:
            shared.check_pattern(literals[index])
    except RuleError:  # Only the rule as it was written gives the right column, and a template may be at fault alone.
        shared.chars += len(text)
        return as_written(text, each_hit, max_depth), []
    return template, literals


def as_written(text: str, each_hit: bool, max_depth: int, slots: Mapping[int, int] | None = None) -> Template:
    compiler = Compiler(each_hit, slots or {})
    return Template(compiler.condition(parse(text, max_depth)), compiler.names, compiler.patterns)


@lru_cache(maxsize=256)
def _template(between: tuple[str, ...], types: tuple[type, ...], each_hit: bool, max_depth: int) -> Template:
    text, slots = between[0], {}
    for index, (kind, after) in enumerate(zip(types, between[1:], strict=True)):
        slots[len(text)] = index
        text += repr(kind()) + after
    return as_written(text, each_hit, max_depth, slots)


def _value(written: str) -> Any:
    if written[0].isdigit():
        return float(written) if "." in written else int(written)
    return unquote(written, 1)
