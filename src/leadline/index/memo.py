"""What one search has read from a store. Its nodes share it, on whatever thread, and the next search reads afresh."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

T = TypeVar("T")

_memo: ContextVar[dict[object, tuple[threading.Lock, list[Any]]] | None] = ContextVar("memo", default=None)


@contextmanager
def one_search() -> Iterator[None]:
    """A search within another is part of it."""
    token = _memo.set(_memo.get() if in_search() else {})
    try:
        yield
    finally:
        _memo.reset(token)


def in_search() -> bool:
    return _memo.get() is not None


def once(key: object, read: Callable[[], T]) -> T:
    """What `read` gave when this search first asked for the key. Outside a search it is called every time."""
    if (memo := _memo.get()) is None:
        return read()
    reading, kept = memo.setdefault(key, (threading.Lock(), []))
    with reading:
        if not kept:
            kept.append(read())
    value: T = kept[0]
    return value
