"""A question and its answer as one statement, which is what an entailment model reads. English only.

The grammar is rough: "When does the lease end?" and "June" give "The lease end on June."
"""

import re

_AUXILIARY = "do|does|did|is|are|was|were|will|would|can|could|must|should|shall|may|am|have|has|had"
_CONTRACTED = re.compile(r"\b(what|who|where|when|how)'s\b", re.IGNORECASE)
_ASKING = re.compile(
    rf"\b(?:what|which|who|where|when|why|how(?: (?:much|many|long|often|soon|\w+(?= (?:{_AUXILIARY}) )))?)\b",
    re.IGNORECASE,
)
_INVERTED = re.compile(rf"(?P<noun>.*?) (?P<auxiliary>{_AUXILIARY}) (?P<clause>.*)")
_SHORT_SUBJECT = re.compile(r"(?:I|we|you|they|it|[A-Z]\w+) ")
_NOUN_PHRASE = re.compile(r"(?:the|my|our|I|we)\b|[A-Z]")
_PREPOSITIONS = {"when": "on", "where": "at", "why": "because", "how long": "for"}
_WITH_PREPOSITION = re.compile(r"(?:on|in|at|by|for|within|because|from|to|until|every) ")


def statement(question: str, answer: str) -> str:
    question = _CONTRACTED.sub(r"\1 is", question.rstrip("?"))
    if not (asking := _ASKING.search(question)):
        return f"The {question} is {answer}."
    opening, word, rest = question[: asking.start()], asking[0].lower(), question[asking.end() :]
    inverted = _INVERTED.match(rest)
    if not inverted or (word == "who" and not _NOUN_PHRASE.match(inverted["clause"])):  # It asks for the subject.
        return f"{opening}{answer}{rest}."
    return f"{opening}{_upright(inverted['auxiliary'], inverted['clause'])} {_phrase(word, inverted['noun'], answer)}."


def _upright(auxiliary: str, clause: str) -> str:
    """The clause with its subject before its verb."""
    if auxiliary in ("do", "does", "did"):
        return clause
    if subject := _SHORT_SUBJECT.match(clause):
        return f"{subject[0]}{auxiliary} {clause[subject.end() :]}"
    return f"{clause} {auxiliary}"


def _phrase(asking: str, noun: str, answer: str) -> str:
    """The answer in the place of "when", of "which shop" or of "how many guests"."""
    if asking in _PREPOSITIONS and not _WITH_PREPOSITION.match(answer):
        return f"{_PREPOSITIONS[asking]} {answer}"
    if noun.strip() in answer:
        return answer
    return answer + {"how many": noun, "how much": f" of{noun}"}.get(asking, f" as the{noun}")
