"""What a follow-up knows of the conversation so far."""

from leadline.core.records import Hit, Record

MOST_TURNS = 8
"""Earlier turns that a follow-up is understood from."""


class Turn(Record, frozen=True):
    """An earlier question and its answer. A saved run adds what it knows, and its question is `resolved` already."""

    question: str
    answer: str = ""
    short_answer: str = ""
    cited: tuple[Hit, ...] = ()
    resolved: bool = False
