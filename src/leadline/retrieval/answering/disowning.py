"""Values that their own sentence disowns: rumoured, proposed, rejected, no longer so, or told of somebody else.

Such a sentence has every word of a question, so the models are surer of it than of the one that answers.
"""

from itertools import pairwise

from leadline.core.text.names import mentions
from leadline.core.text.words import content_terms
from leadline.retrieval.answering.cues import cue, shows
from leadline.retrieval.answering.question import Question
from leadline.retrieval.answering.quotations import Quotation

_RETORT_WORDS = 6
"""A sentence this short, such as "The board refused.", speaks of the one before it."""


def disowned(question: Question, sentence: str, following: Quotation | None = None) -> list[range]:
    """Where a sentence has clauses that it does not vouch for. There are none if the question asks for such a one."""
    if not question.is_factual or any(shows(each, question.text) for each in ("tentative", "withdrawn", "earlier")):
        return []
    cues = ["unreal"]
    came_about = shows("accepted", sentence) and not shows("withdrawn", sentence)
    cues += [] if question.wants in ("name", "date") or came_about else ["put_forward"]
    cues += [] if shows("of_the_past", question.text) else ["no_longer"]
    cues = [each for each in cues if not shows(each, question.text)]
    breaks = (0, *(each.end() for each in cue("clause_break").finditer(sentence)), len(sentence))
    clauses = [range(*each) for each in pairwise(breaks) if any(shows(name, sentence[slice(*each)]) for name in cues)]
    # "It is $6,000, but that was the first quote."
    clauses += [range(each.stop) for each in clauses if shows("refers_back", sentence[each.start :])]
    retort = following.text if following and following.words <= _RETORT_WORDS else ""
    if (said := cue("tentative").search(sentence)) and (
        no := cue("withdrawn").search(f"{sentence} {retort}", said.end())
    ):
        clauses.append(range(max(at for at in breaks if at <= said.start()), no.end()))
    return clauses


def is_disowned(question: Question, sentence: Quotation, following: Quotation | None) -> bool:
    """Whether all that could answer in it is in such clauses."""
    if not (clauses := disowned(question, sentence.text, following)):
        return False
    rest = "".join(" " if any(at in each for each in clauses) else char for at, char in enumerate(sentence.text))
    for kind in (question.wants, "number", "name"):
        if kind and question.is_met_by(sentence.text, kind):
            return not question.is_met_by(rest, kind)
    return question.weights.keys() >= set(content_terms(rest))


def is_anothers(question: Question, sentence: Quotation) -> bool:
    """Whether it tells what is asked of "her brother" or "our parent company", of whom the question does not ask."""
    if shows("relation", question.text) or shows("outsider", question.text):
        return False
    own = f"{sentence.hit.source} {sentence.hit.title} {sentence.topic}"
    told = sentence.before if sentence.before and sentence.text.startswith(("It ", "They ")) else sentence
    relation = cue("relation").search(told.text)
    if relation and (possessor := cue("possessor").fullmatch(told.text, 0, relation.start())):
        own, is_another = f"{own} {possessor[0]}", not shows("involved", told.text[relation.end() :])
    else:
        beside = cue("next_door").match(told.text)
        is_beside = beside and question.weights.keys().isdisjoint(content_terms(beside[beside.lastindex or 0]))
        is_another = bool(is_beside) or shows("outsider", told.text)
    # Any further name in the question may be the other's.
    asks_of_its_own = all(mentions(own, name) for name in question.names)
    return is_another and asks_of_its_own and not sentence.terms.isdisjoint(question.asked)
