"""One kind of a thing does not answer for another: the monthly fee is neither the annual fee nor the setup fee.

Words find a sentence that qualifies the asked noun in another way. The entailment model then says whether that is
only another way to put it, as "delivery charge" is for "shipping charge". The multilingual model takes most
Chinese kinds for one another, so there a short list of synonyms decides.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import dropwhile, product

from leadline.core.text.wordlists import word_list
from leadline.core.text.words import family, fold, spelling, stem
from leadline.models.base import Inference
from leadline.retrieval.answering.cues import CUES, cue, shows
from leadline.retrieval.answering.question import Question
from leadline.retrieval.answering.quotations import Quotation

_PERIODS = ("hourly", "daily", "weekly", "monthly", "quarterly", "yearly", "one_off")
_LIKELY = 0.5
_CLAIM = "The {} is 45."
"""The entailment model compares two phrases as sentences that differ in nothing else."""
_OPENING = re.compile(r"(?:^|(?<=: ))[A-Z](?=[a-z-]+ [a-z])")
"""A capital that only opens a sentence or a cell."""

Phrase = list[str]
Infer = Callable[[str, str], Inference]


def is_of_another_kind(question: Question, sentence: Quotation, infer: Infer) -> bool:
    """Whether a sentence has a figure, and what it is a figure of is another kind of the thing that is asked about."""
    if not shows("number", sentence.text) and not shows("date", sentence.text):
        return False
    if any(_exclude(cues, question.text, sentence.text) for cues in (_PERIODS, ("gross", "net"))):
        return True
    hit, lead_in = sentence.hit, sentence.with_lead_in() or [sentence]
    around = " ".join((hit.source, hit.title, *hit.headings, *sentence.outline, *(each.text for each in lead_in)))
    if question.language == "zh":
        return _differs_in_chinese(*map(_in_one_wording, (question.text, sentence.text, around)))
    return question.language == "en" and _differs_in_english(question.text, sentence.text, around, infer)


def _exclude(cues: Sequence[str], question: str, sentence: str) -> bool:
    asked, told = ({each for each in cues if shows(each, text)} for text in (question, sentence))
    return bool(asked and told) and asked.isdisjoint(told)


def _differs_in_english(question: str, sentence: str, around: str, infer: Infer) -> bool:
    held, told = set(map(_key, spelling(around))), _phrases(_OPENING.sub(lambda first: first[0].lower(), sentence))
    for phrase in (each for words in cue("noun_phrase").findall(question) for each in _phrases(words)[:1]):
        lacking = list(dropwhile(lambda word: _key(word) in held, phrase))
        rivals = [pair for each in told for pair in _rivals(lacking, each, question)]
        if rivals and not any(_is_the_same(*pair, infer) for pair in rivals):
            return True
    return False


def _rivals(asked: Phrase, told: Phrase, question: str) -> Iterator[tuple[Phrase, Phrase]]:
    """The two phrases up to a noun that they share, if each has a qualifier of its own before it."""
    in_question = set(map(_key, spelling(question)))
    for one, other in product(range(1, len(asked)), range(1, len(told))):
        noun, qualifier = asked[one], told[other - 1]
        # An "approved budget" is no kind of budget.
        is_a_kind = _key(qualifier) not in in_question and not qualifier.endswith("ed")
        # The annual premium is the insurance premium too, but a fee may be for anything.
        both = f"{asked[one - 1]} {noun}, {qualifier} {noun}"
        may_be_both = any(shows(each, both) for each in _PERIODS) and _key(noun) != "fee"
        if _key(noun) == _key(told[other]) and is_a_kind and not may_be_both:
            yield asked[: one + 1], [*told[:other], noun]


def _is_the_same(one: Phrase, other: Phrase, infer: Infer) -> bool:
    asked, told = (_CLAIM.format(" ".join(each)) for each in (one, other))
    return infer(told, asked).entailment >= _LIKELY and infer(asked, told).contradiction < _LIKELY


def _phrases(text: str) -> list[Phrase]:
    """Runs of words with no stop word, figure or name among them."""
    words, stop_words = re.findall(r"\w+|[^\w\s-]", text), word_list("stop-words")
    kept = (word if word.isalpha() and word.islower() and word not in stop_words else "," for word in words)
    return [run.split() for run in " ".join(kept).split(",") if run.strip()]


def _key(word: str) -> str:
    return "fee" if shows("charge", word) else family(stem(word))


def _differs_in_chinese(question: str, sentence: str, around: str) -> bool:
    """Whether a phrase ends as the asked one does, and each has characters before that which the other's text lacks."""
    found = cue("chinese_noun_phrase").search(question)
    asked = found[found.lastindex or 0] if found else ""
    differences = []
    for told in cue("chinese_phrase_break").split(sentence):
        shared = max(size for size in range(len(asked) + 1) if told.endswith(asked[len(asked) - size :]))
        if shared:
            own, other = asked[:-shared][-2:], told[:-shared][-2:]
            is_lacking = bool(own) and (len(own) == 1 or own not in around)
            differences.append(is_lacking and bool(other) and (len(other) == 1 or other not in question))
    return bool(differences) and all(differences)


def _in_one_wording(text: str) -> str:
    text = fold(text)
    for synonyms in CUES.lists["chinese_synonyms"]:
        text = re.sub(synonyms, synonyms.partition("|")[0], text)
    return text
