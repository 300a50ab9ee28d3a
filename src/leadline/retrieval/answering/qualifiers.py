"""One kind of a thing does not answer for another: the monthly fee is neither the annual fee nor the setup fee.

Words find a sentence that qualifies the asked noun in another way. The entailment model then says whether that is
only another way to put it, as "delivery charge" is for "shipping charge".
"""

import re
from collections.abc import Callable, Sequence
from itertools import dropwhile, product

from leadline.core.text.language import language
from leadline.core.text.wordlists import word_list
from leadline.core.text.words import family, fold, spelling, stem
from leadline.models.base import Inference
from leadline.retrieval.answering.cues import cue, shows
from leadline.retrieval.answering.question import Question
from leadline.retrieval.answering.quotations import Quotation

_PERIODS = ("hourly", "daily", "weekly", "monthly", "quarterly", "yearly", "one_off")
_LIKELY = 0.5
_FRAMES = {"en": ("The {} is 45.", " "), "zh": ("{}是45。", "")}
"""A sentence in which the entailment model compares two phrases, and what joins their words."""
_OPENING = re.compile(r"(?:^|(?<=: ))[A-Z](?=[a-z-]+ [a-z])")
"""A capital that only opens a sentence or a cell."""

Phrase = list[str]
Infer = Callable[[str, str], Inference]


def is_of_another_kind(question: Question, sentence: Quotation, infer: Infer) -> bool:
    """Whether a sentence has a figure, and what it is a figure of is another kind of the thing that is asked about."""
    if question.language not in _FRAMES or not shows("number", sentence.text):
        return False
    if any(_exclude(cues, question.text, sentence.text) for cues in (_PERIODS, ("gross", "net"))):
        return True
    frame, space = _FRAMES[question.language]
    hit, lead_in = sentence.hit, sentence.with_lead_in() or [sentence]
    around = (hit.source, hit.title, *hit.headings, *sentence.outline, *(each.text for each in lead_in))
    held, told = (
        set(map(_key, spelling(" ".join(around)))),
        _phrases(_OPENING.sub(lambda first: first[0].lower(), sentence.text)),
    )
    for found in cue("noun_phrase").finditer(question.text):
        for phrase in _phrases(found[found.lastindex or 0])[:1]:
            lacking = list(dropwhile(lambda word: _key(word) in held, phrase))
            rivals = (pair for each in told for pair in _rivals(lacking, each, question))
            claims = [[frame.format(space.join(each)) for each in pair] for pair in rivals]
            if claims and not any(_is_the_same(asked, other, infer) for asked, other in claims):
                return True
    return False


def _exclude(cues: Sequence[str], question: str, sentence: str) -> bool:
    asked, told = ({each for each in cues if shows(each, text)} for text in (question, sentence))
    return bool(asked and told) and asked.isdisjoint(told)


def _is_the_same(asked: str, told: str, infer: Infer) -> bool:
    return infer(told, asked).entailment >= _LIKELY and infer(asked, told).contradiction < _LIKELY


def _rivals(asked: Phrase, told: Phrase, question: Question) -> list[tuple[Phrase, Phrase]]:
    """The two phrases up to a noun that they share, if each has a qualifier of its own before it."""
    rivals, in_question = [], set(map(_key, spelling(question.text)))
    for one, other in product(range(1, len(asked)), range(1, len(told))):
        noun, qualifier = asked[one], told[other - 1]
        is_shared = _key(noun) == _key(told[other])
        # An "approved budget" is no kind of budget.
        is_a_kind = _key(qualifier) not in in_question and not qualifier.endswith("ed")
        # The annual premium is the insurance premium too, but a fee may be for anything.
        may_be_both = any(shows(each, f"{asked[one - 1]} {qualifier}") for each in _PERIODS) and _key(noun) != "fee"
        # A Chinese phrase ends in its noun, and any other character may be shared by chance.
        if is_shared and is_a_kind and not may_be_both and (noun.isascii() or asked[one:] == told[other:]):
            rivals.append((asked[: one + 1], [*told[:other], noun]) if noun.isascii() else (asked, told))
    return rivals


def _phrases(text: str) -> list[Phrase]:
    """Runs of words with no stop word, figure or name among them. In Chinese they are runs of characters."""
    if language(text) == "zh":
        import rjieba  # loads its dictionary

        words = rjieba.cut(fold(text))
    else:
        words = re.findall(r"\w+|[^\w\s-]", text)
    stop_words = word_list("stop-words")
    kept = (word if word.isalpha() and word == word.lower() and word not in stop_words else "," for word in words)
    return [spelling(run) for run in " ".join(kept).split(",") if run.strip()]


def _key(word: str) -> str:
    return "fee" if shows("charge", word) else family(stem(word))
