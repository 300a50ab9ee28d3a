"""A report as a document of its own: the question, the body and the numbered sources."""

from collections.abc import Sequence
from typing import Protocol

from leadline.core.answers import Answer
from leadline.core.records import Hit
from leadline.research.citations.records import Citation, Claim


class Exportable(Protocol):
    """What the exports read of a `Report`, whose methods call them."""

    @property
    def run_id(self) -> str: ...
    @property
    def question(self) -> str: ...
    @property
    def resolved_question(self) -> str: ...
    @property
    def status(self) -> str: ...
    @property
    def answer(self) -> Answer | None: ...
    @property
    def markdown(self) -> str: ...
    @property
    def citations(self) -> Sequence[Citation]: ...
    @property
    def claims(self) -> Sequence[Claim]: ...
    @property
    def evidence(self) -> Sequence[Hit]: ...
