"""Whom a sentence is about, in English documents that call their parties "the Customer" or "you"."""

import re
from itertools import takewhile

from leadline.core.text.names import mentions
from leadline.core.text.wordlists import word_list
from leadline.core.text.words import content_terms, family, stem
from leadline.retrieval.answering.cues import cue, shows
from leadline.retrieval.answering.features import Judged
from leadline.retrieval.answering.question import Question
from leadline.retrieval.answering.quotations import Quotation
from leadline.retrieval.corpus import Corpus

_ROLE = re.compile(r"\((?:the )?[\"“]?(?:the )?(\w+)[\"”]?\)")
_OBJECT = re.compile(r"\b(?:for|of|at|by|to) (?:(?:the|our|my|your) |(?=[A-Z]))(\w+)")
_DOES = r"\b(?:does|did|will|must|can|should|may) {name} (?:(?:have|need) to )?([a-z]+)"
_PARTY_DOES = re.compile(r"(?:The )?(?P<party>[A-Z][a-z]+) (?:(?:shall|must|will|may|can|should) )?(?P<verb>[a-z]+)")


def is_of_a_stranger(question: Question, judged: Judged, sentence: Quotation, corpus: Corpus) -> bool:
    """Whether a sentence may be about another than its file's subject, such as "our largest rival".

    So it is, if it opens with words that neither the question nor the labels have, or says "for the" and such a word
    before the answer. "The Customer" is the subject if the file has "Acme (the Customer)".
    """
    found = judged.spans.get(sentence)
    before = sentence.text.partition(found[0].text)[0] if found and found[0].text else sentence.text
    roles = [role for name in question.names for role in _roles(name, corpus.text(sentence.hit) or "")]
    asked = set(map(family, content_terms(question.text)))
    known = set(map(family, content_terms(" ".join((judged.reading.label, *roles, *word_list("document-nouns"))))))
    before = cue("of_its_own").sub(" ", before)
    is_its_own = before.startswith(tuple(f"The {role} " for role in roles))
    opening = () if is_its_own else takewhile(lambda term: term not in asked, map(family, content_terms(before)))
    objects = map(family, content_terms(" ".join(_OBJECT.findall(before))))
    return shows("of_another", sentence.text) or not (asked | known).issuperset((*opening, *objects))


def is_the_other_partys(question: Question, sentence: Quotation, corpus: Corpus) -> bool:
    """Whether it says that "the Supplier" or "you" does the very thing that is asked of someone else."""
    if not (told := _PARTY_DOES.match(sentence.text)):
        return False
    for name in question.names:
        asked = re.search(_DOES.format(name=re.escape(name)), question.text)
        if asked and stem(asked[1]) == stem(told["verb"]):
            if told["party"] == "You":  # As in "You will report to Ivo".
                return bool(re.search(rf"\b(to|with|under|by) {re.escape(name)}\b", sentence.text))
            own = _roles(name, text := corpus.text(sentence.hit) or "")
            is_left_out = bool(own) and not any(mentions(sentence.text, each) for each in (name, *own))
            return is_left_out and told["party"] in _ROLE.findall(text)
    return False


def _roles(name: str, text: str) -> list[str]:
    return re.findall(rf"{re.escape(name)}[\w .,]{{0,20}}{_ROLE.pattern}", text)
