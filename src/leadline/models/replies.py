"""A language model's reply, and how to read one whatever the model wrapped around it."""

import ast
import json
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from contextvars import ContextVar
from itertools import islice
from typing import Any

from pydantic_core import from_json

from leadline.core.records import Record

_TAG = "(?:think|thinking|reasoning)"
_UNQUOTED = "(?<![`\"'“])"  # A report may be about these very tags.
_UP_TO_CLOSE = re.compile(rf"\A.*</{_TAG}>(?![`\"'”])", re.DOTALL | re.IGNORECASE)
_FROM_OPEN = re.compile(rf"(?<![^\n])[ ]*<{_TAG}>.*", re.DOTALL | re.IGNORECASE)
_BLOCK = re.compile(rf"{_UNQUOTED}<{_TAG}>.*?</{_TAG}>", re.DOTALL | re.IGNORECASE)
_LIST_ITEM = re.compile(r"^[ \t]*(?:\(?\d{1,2}[.)、）:]|[-*•])[ \t]*(\S.*)$", re.MULTILINE)
_MOST_OPENINGS = 50


class Reply(Record, frozen=True):
    """`text` holds no reasoning. `cost` is in US dollars, if known."""

    text: str
    input_tokens: int
    output_tokens: int
    cost: float | None = None
    cut: bool = False
    """Whether it ended before the model had finished."""
    broken_off: str = ""
    """The provider's reason for that, unless it was the output limit."""

    @property
    def why_cut(self) -> str:
        return f"by the provider ({self.broken_off})" if self.broken_off else "at the model's output limit"


meter: ContextVar[Callable[[Reply], None] | None] = ContextVar("meter", default=None)
"""Is told of every reply in its context. A run sets it, and so also counts the calls that its flows make."""


def without_reasoning(text: str) -> str:
    """What follows a model's thoughts. Some chat templates hold the opening tag, and a cut reply lacks the closing."""
    text = _UP_TO_CLOSE.sub("", _BLOCK.sub("", text))
    return _FROM_OPEN.sub("", text).strip()


def json_values(text: str) -> Iterator[Any]:
    """Each object or array in a reply, outermost first: in a fence or in prose, in Python's quotes, or cut short."""
    end = 0
    for opening in islice(re.finditer(r"[\[{]", text), _MOST_OPENINGS):
        if opening.start() >= end and (found := _value(text[opening.start() :])):
            end = opening.start() + found[1]
            yield found[0]


def _value(text: str) -> tuple[Any, int] | None:
    with suppress(ValueError, RecursionError):
        return json.JSONDecoder(strict=False).raw_decode(text)
    closed = text[: text.rfind("]" if text[0] == "[" else "}") + 1]
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return ast.literal_eval(closed), len(closed)
    with suppress(ValueError):
        if start := from_json(text, allow_partial=True):
            return start, len(text)
    return None


def list_items(text: str) -> list[str]:
    """The items of a numbered or bulleted list."""
    return [item.strip(" *\"'“”") for item in _LIST_ITEM.findall(text)]
