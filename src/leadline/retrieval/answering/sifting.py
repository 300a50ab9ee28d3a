"""Setting aside the sentences that have a question's words, and a value other than the one that it asks for."""

from dataclasses import replace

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
    following = {each.before: each for each in judged.reading.quotations}

    def misleads(sentence: Quotation) -> bool:
        return (
            is_disowned(question, sentence, following.get(sentence))
            or is_anothers(question, sentence)
            or is_of_another_kind(question, sentence, infer)
        )

    def asked_in(sentence: Quotation) -> int:
        return len(alike(question, sentence.placed_terms).intersection(question.asked))

    leading = {max(chances, key=lambda each: sum(chances[each][1:])), judged.likeliest}
    if not (struck := set(filter(misleads, leading))):
        return judged
    least = max(map(asked_in, struck))
    rivals = (
        each
        for each in judged.sentences
        if asked_in(each) >= least or (each.before in struck and shows("amends", each.text))
    )
    kept = [each for each in rivals if each not in struck and not misleads(each)]
    sentences = {each: judged.sentences[each] for each in kept}
    spans = {each: span for each, span in judged.spans.items() if each in kept}
    return replace(judged, sentences=sentences, spans=spans) if kept else None
