"""Marking hits and answers as right or wrong, and turning the marks into questions for `eval` and `tune`.

A document is relevant to a question if any hit or answer from it was marked right, and a right answer becomes a gold
answer. Marks are kept in `state.db`. Removing or excluding a document deletes the marked answers that came from it.
Those from a file that is merely gone stay, since it may have moved.
"""

import json
from collections import defaultdict
from collections.abc import Iterable

from leadline.app.client import AsyncLeadline
from leadline.app.client.arguments import check_question
from leadline.core.threads import run_blocking
from leadline.state.records import Mark


class Marks:
    """Those of the client's user, in the collections that they can still read."""

    def __init__(self, client: AsyncLeadline) -> None:
        self._client, self._state, self._user = client, client._state, client._user

    async def all(self, question: str | None = None) -> list[Mark]:
        found = await run_blocking(lambda: self._state.marks.all(self._user.id, question and _tidied(question)))
        return [mark for mark in found if self._user.may_read(mark.collection)]

    async def set(self, question: str, hit_id: str, answer: str, right: bool | None) -> None:
        """Mark a hit, or an answer that comes from it. With None for `right`, the mark is taken back."""
        check_question(question, self._client.settings.limits)
        question, owner = _tidied(question), self._user.id
        if right is None:
            return await run_blocking(lambda: self._state.marks.remove(owner, question, hit_id, answer))
        hit = await self._client.get_passage(hit_id)
        mark = Mark(question, hit_id, answer, right, hit.collection, hit.source, hit.document_id)
        return await run_blocking(lambda: self._state.marks.save(owner, mark))


def question_file(marks: Iterable[Mark]) -> str:
    """JSONL with a line for each question. A document is relevant if a hit or an answer from it is right."""
    by_question = defaultdict(list)
    for mark in marks:
        by_question[mark.question].append(mark)
    return "".join(json.dumps(_row(*each), ensure_ascii=False) + "\n" for each in by_question.items())


def _row(question: str, marks: list[Mark]) -> dict[str, object]:
    grades: dict[str, int] = {}
    for mark in marks:
        if mark.right or not mark.answer:  # A wrong answer may well come from the right document.
            name = mark.source if mark.document_id in ("", mark.source) else f"{mark.source}#{mark.document_id}"
            grades[name] = max(grades.get(name, 0), int(mark.right))
    return {
        "question": question,
        "documents": list(grades),
        "grades": list(grades.values()),
        "answers": [mark.answer for mark in marks if mark.answer and mark.right],
        "wrong_answers": [mark.answer for mark in marks if mark.answer and not mark.right],
    }


def _tidied(question: str) -> str:
    return " ".join(question.split())
