"""A question that asks for a price or a time is answered neither by no figure at all, nor by one of another kind."""

from leadline.retrieval.answering.cues import cue, shows
from leadline.retrieval.answering.question import Question

_RULED_OUT = {
    "phone": ("money", "duration", "day", "distance"),
    "time_of_day": ("money", "day", "distance"),
    "duration": ("money",),
    "money": ("duration", "time_of_day", "day", "distance"),
}
"""For each measure that may be wanted, those that it cannot be. A figure in an unknown unit may be of any."""


def lacks_the_measure(question: Question, text: str) -> bool:
    """Whether an English question wants one of these measures, and a text has nothing that could be one."""
    wanted = next((each for each in _RULED_OUT if shows(f"wants_{each}", question.text)), None)
    if not wanted or question.wants == "name" or not question.is_factual or shows(f"{wanted}_in_words", text):
        return False
    for other in _RULED_OUT[wanted]:
        text = cue(f"{other}_figure").sub(" ", text)
    return not shows("number", text)
