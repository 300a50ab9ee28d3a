"""A question that asks for a price, a length of time or a time of day is not answered by some other kind of figure."""

from leadline.retrieval.answering.cues import shows
from leadline.retrieval.answering.question import Question

_MEASURES = ("phone", "time_of_day", "duration", "money", "amount")


def lacks_the_measure(question: Question, text: str) -> bool:
    """Whether an English question wants one of these measures, and a text has nothing that could be one."""
    if question.wants == "name" or not question.is_factual:
        return False
    wanted = next((each for each in _MEASURES if shows(f"wants_{each}", question.text)), None)
    return bool(wanted) and not shows(f"gives_{wanted}", text)
