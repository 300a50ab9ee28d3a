"""What the client's methods take, and the checks that they make before any work."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from leadline.core.errors import LimitError, UsageError
from leadline.core.settings import Limits
from leadline.core.where import conditions

Source = str | os.PathLike[str]
Sources = Source | Iterable[Source]
Names = str | Iterable[str] | None
History = Sequence[Mapping[str, str | None]]


def listed(items: Sources | None) -> list[str]:
    return [os.fspath(items)] if isinstance(items, str | os.PathLike) else [os.fspath(item) for item in items or ()]


def places(items: Sources | None) -> list[Source]:
    """Names of documents or folders. A path object stays one, since only that is looked for on disk."""
    given = [items] if isinstance(items, str | os.PathLike) else list(items or ())
    if not all(isinstance(each, str | os.PathLike) for each in given):
        raise UsageError("`within` takes the name or the path of a document or a folder, or a list of them.")
    return given


def filter_of(where: Mapping[str, Any] | None) -> dict[str, Any]:
    if not isinstance(where or {}, Mapping):
        raise UsageError(f'`where` takes a mapping such as {{"year": {{"$gte": 2024}}}}, not {where!r:.60}.')
    conditions(where or {})
    return dict(where or {})


def absolute(sources: Sources | None) -> tuple[str, ...]:
    """Sources as they go into a saved run and a collection's name: the same from any folder and in any order."""
    given = listed(sources)
    if not all(source.strip() for source in given):  # An unset shell variable must not stand for the working folder.
        raise UsageError("A source is empty. Name a file, a folder or a URL.")
    if any(re.match(r"\w+://[^/?#]*@", source) for source in given):
        raise UsageError("A source's URL may hold no user name or password.")
    return tuple(sorted({source if "://" in source else str(Path(source).expanduser().resolve()) for source in given}))


def turns(history: History | None, limits: Limits) -> tuple[dict[str, str], ...]:
    """A history's questions and answers. Of a long answer, only the opening says what it is about."""
    example = '[{"question": "Who built it?", "answer": "Brandvold"}]'
    if isinstance(history, str) or not isinstance(history, Sequence | None):
        raise UsageError(f"history is a list of earlier turns, oldest first, such as {example}.")
    kept = []
    for number, turn in enumerate(history or (), 1):
        question, answer = (turn.get("question"), turn.get("answer") or "") if isinstance(turn, Mapping) else (0, 0)
        if not (isinstance(question, str) and isinstance(answer, str)):
            raise UsageError(f"Turn {number} of history needs a question and an answer as text, as in {example}.")
        check_question(question, limits, f"question of turn {number} of history")
        if answer := answer.strip()[: limits.question_chars]:
            check_question(answer, limits, f"answer of turn {number} of history")
        kept.append({"question": question.strip(), "answer": answer})
    return tuple(kept)


def check_count(name: str, number: int | None) -> None:
    if number is not None and number < 0:
        raise UsageError(f"{name} must be 0 or more, not {number}.")


def check_question(text: str, limits: Limits, noun: str = "question") -> None:
    most = limits.question_chars
    if len(text) > most:
        raise LimitError(
            f"The {noun} has {len(text):,} characters; limits.question_chars allows {most:,}.", code="too_long"
        )
    if not text.strip():
        raise UsageError(f"The {noun} is empty.")
    if re.search("[\ud800-\udfff]", text):
        raise UsageError(f"The {noun} is not valid Unicode. Check the terminal's encoding.")
