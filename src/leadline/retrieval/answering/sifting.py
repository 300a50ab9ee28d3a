"""Sentences that have a question's words, and a value other than the one that it asks for.

A value is no answer if its sentence calls it rumoured, proposed, rejected or former, unless the question asks for such
a one. Nor is that of another kind of the thing, as the monthly fee is beside the setup fee, or what is told of "her
brother" or "our parent company". To tell another kind from another wording in English, `ask` loads the entailment
model. Without it, such a sentence is refused with a warning.
"""

from dataclasses import replace

from leadline.core.text.words import content_terms
from leadline.retrieval.answering.cues import shows
from leadline.retrieval.answering.disowning import is_anothers, is_disowned
from leadline.retrieval.answering.editions import Chances
from leadline.retrieval.answering.features import Judged, alike
from leadline.retrieval.answering.qualifiers import Infer, is_of_another_kind
from leadline.retrieval.answering.question import Question
from leadline.retrieval.answering.quotations import Quotation
from leadline.retrieval.relevance import ANSWER_FLOOR


def sifted(question: Question, judged: Judged, chances: Chances, infer: Infer) -> Judged | None:
    """The hit without such sentences, or None if it is then a near miss.

    Where one of them leads, the hit owes its chance to it. So another counts only if it has as much of the question,
    or amends it.
    """
    if not question.is_factual or max(passage for passage, _, _ in chances.values()) < ANSWER_FLOOR:
        return judged
    asked = question.asked.keys() - alike(question, frozenset(content_terms(judged.reading.hit.title)))

    def asked_in(sentence: Quotation) -> int:
        return len(alike(question, sentence.terms) & asked)

    leading = {max(chances, key=lambda each: sum(chances[each][1:])), judged.likeliest}
    if not (struck := {each for each in leading if misleads(question, judged, each, infer)}):
        return judged
    least = max(1, *map(asked_in, struck))
    rivals = (
        each
        for each in judged.sentences
        if asked_in(each) >= least or (each.before in struck and shows("amends", each.text))
    )
    kept = [each for each in rivals if each not in struck and not misleads(question, judged, each, infer)]
    sentences = {each: judged.sentences[each] for each in kept}
    spans = {each: span for each, span in judged.spans.items() if each in kept}
    return replace(judged, sentences=sentences, spans=spans) if kept else None


def misleads(question: Question, judged: Judged, sentence: Quotation, infer: Infer) -> bool:
    following = next((each for each in judged.reading.quotations if each.before is sentence), None)
    return (
        is_disowned(question, sentence, following)
        or is_anothers(question, sentence)
        or is_of_another_kind(question, sentence, infer)
    )
