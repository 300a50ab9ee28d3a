"""A flow's data together with where each part of it was written, so that a fault can point there."""

import json
import re
from bisect import bisect_right
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike, fspath
from typing import Any, NoReturn

from leadline.core.settings import Limits
from leadline.flow.faults import Fault, InvalidFlowError, excerpt

Address = tuple[str | int, ...]
"""The keys and indexes that lead to a value."""

_NESTS = (Mapping, list, tuple)
_WRITTEN_CHARACTER = re.compile(r"\\u[dD][89abAB]..\\u....|\\u....|\\.|.", re.DOTALL)


@dataclass
class Source:
    """`keys` and `values` hold ranges of `text`. A flow that came as a dict has none of the three."""

    limits: Limits
    file: str | None = None
    text: str | None = None
    data: Any = None
    keys: dict[Address, tuple[int, int]] = field(default_factory=dict)
    values: dict[Address, tuple[int, int]] = field(default_factory=dict)
    faults: list[Fault] = field(default_factory=list)
    locate: Callable[["Source"], None] | None = None
    """Fills in `keys` and `values`, if that was put off until a fault needs them."""

    @classmethod
    def from_data(cls, data: Mapping[str, Any], limits: Limits) -> "Source":
        source = cls(limits)
        source.check_nesting(data)
        try:
            encoded = json.dumps(data, ensure_ascii=False, allow_nan=False, default=_plain).encode()
        except (TypeError, ValueError) as error:
            source.give_up(f"A flow holds only what JSON can: {error}.")
        source.check_limits(len(encoded))
        source.data = json.loads(encoded)
        return source

    def check_nesting(self, data: Any) -> None:
        level, depth, size = [data], 0, 0
        while level := [value for value in level if not isinstance(value, str) and isinstance(value, _NESTS)]:
            depth, size = depth + 1, size + sum(map(len, level))
            self.check_limits(size, depth)
            level = [child for value in level for child in (value.values() if isinstance(value, Mapping) else value)]

    def check_limits(self, size: int = 0, depth: int = 0, offset: int | None = None) -> None:
        if size > self.limits.flow_mb * 2**20:
            self.give_up(f"The flow is larger than {self.limits.flow_mb:g} MB (limits.flow_mb).", code="flow_too_large")
        if depth > self.limits.json_depth:
            self.give_up(
                f"The flow nests more than {self.limits.json_depth} deep (limits.json_depth).",
                offset,
                code="flow_too_large",
            )

    def give_up(self, message: str, offset: int | None = None, length: int = 1, *, code: str = "syntax") -> NoReturn:
        """Report a fault past which nothing can be checked, with all those before it."""
        if offset is None:
            self.faults.append(Fault(message=message, file=self.file, code=code))
        else:
            self.fault_at(offset, length, message, code=code)
        raise InvalidFlowError(self.faults) from None

    def fault(
        self, address: Address, message: str, *, key: bool = False, column: int | None = None, code: str = ""
    ) -> None:
        """Record a fault in a value, in its `key`, or at a `column` of the rule that it is."""
        path = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in address).lstrip(".")
        value = self.get(address)
        word = re.match(r"\??\.?\w+|[^\w\s]{,1}", value[column - 1 :]) if column and isinstance(value, str) else None
        if self.text is None:
            shown = excerpt(value, column - 1, len(word[0])) if word and column else ""
            self.faults.append(Fault(message=message, path=path, excerpt=shown, code=code))
            return
        if self.locate and not self.values:
            self.locate(self)
        while address and address not in self.values:
            address = address[:-1]
        start, end = (key and self.keys.get(address)) or self.values.get(address, (0, 0))
        if word and column:
            start += _offset_in(self.text[start:end], value, column - 1)
            end = start + len(word[0])
        self.fault_at(start, end - start, message, path, code=code)

    def fault_at(self, offset: int, length: int, message: str, path: str = "", *, code: str = "syntax") -> None:
        number = bisect_right(self._line_starts, offset)
        start = self._line_starts[number - 1]
        shown = excerpt(self._lines[number - 1], offset - start, length, number)
        place = {"line": number, "column": offset - start + 1, "code": code}
        self.faults.append(Fault(message=message, file=self.file, path=path, excerpt=shown).replace(**place))

    def get(self, address: Address) -> Any:
        """The value at an address, or None."""
        value = self.data
        for part in address:
            try:
                value = value[part]
            except (LookupError, TypeError):
                return None
        return value

    @cached_property
    def _lines(self) -> list[str]:
        return (self.text or "").split("\n")

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self.text or ""))]


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, PathLike):
        return fspath(value)
    raise TypeError(f"it cannot hold a {type(value).__name__}")


def _offset_in(written: str, value: str, index: int) -> int:
    """Where a string's character lies in the string as written, with its quotes, escapes and folded lines."""
    if written.startswith('"') and "\n" not in written:
        return 1 + sum(map(len, _WRITTEN_CHARACTER.findall(written, 1)[:index]))
    offset = int(written.startswith(("'", '"', "|", ">")))
    for char in "".join(value[:index].split()):
        offset = max(offset, written.find(char, offset) + 1)
    return max(offset, written.find(value[index : index + 1], offset))
