"""The same clause in two documents. People ask of one contract in the words of another, which the models miss."""

from collections.abc import Sequence

from leadline.core.records import Hit
from leadline.retrieval.answering.features import Judged
from leadline.retrieval.answering.qualifiers import Infer
from leadline.retrieval.answering.question import analyse
from leadline.retrieval.answering.quotations import Quotation
from leadline.retrieval.corpus import Corpus

PARALLEL = 0.55
"""The chance of such a sentence: enough to quote it. It is not fitted, and no short answer is drawn from it."""
_ENTAILED = 0.8
_FEWEST_TERMS = 3


def parallel(query: str, own: Judged, hits: Sequence[Hit], corpus: Corpus, infer: Infer) -> Quotation | None:
    """A sentence of the named document whose figure another document gives too, in all the words that are asked.

    That other sentence must entail it, or "flange bolts" there would speak for "brake bolts" here.
    """
    if own.reading.hit.signals.get("named") != 1:
        return None
    question = analyse(query, corpus)
    asked = set(filter(str.isalpha, question.asked))
    if question.language != "en" or question.wants not in ("date", "number") or len(asked) < _FEWEST_TERMS:
        return None
    others = (each for hit in hits if "named" not in hit.signals for each in corpus.quotations(hit))
    for other in (each for each in others if asked <= each.terms):
        figures = set(filter(str.isdigit, other.terms)) - question.figures
        for sentence in (each for each in own.sentences if figures & each.terms):
            if infer(other.text, sentence.text).entailment >= _ENTAILED:
                return sentence
    return None
