"""The short answer of a language model's report, which is in its first claim.

The writer is asked to put the answer in bold in its first sentence. If the flow's reader found the same words, the
answer is that `span`. Otherwise it is `written`, and its confidence is nine tenths of the claim's support, and at most
0.5 unless the claim is supported. That figure is not calibrated.
"""

import re
from collections.abc import Sequence

from leadline.core.answers import SURE, Answer
from leadline.core.text.markdown import plain
from leadline.core.text.names import mentions
from leadline.research.citations.cleaning import MARK
from leadline.research.citations.cues import shows
from leadline.research.citations.records import Citation, Claim
from leadline.research.state import ResearchState

_SUPPORTED = 0.9
"""The confidence of a fully supported answer, which may still not be what was asked for."""
_NOT_SUPPORTED = 0.5
_LEAST = 0.25
_SENTENCE_WORDS = 25
_FACT_CLAIMS = 5
_BOLD = re.compile(r"\*\*([^*]+)\*\*([:：]?)")


def short_answer(
    markdown: str, claims: Sequence[Claim], citations: Sequence[Citation], state: ResearchState
) -> Answer | None:
    """A span if the claim says what the flow found and cites where, and otherwise the model's own words."""
    if not claims or not (claim := claims[0]).citations or claim.verdict == "contradicted":
        return None
    before, said = markdown[: claim.start].strip(), MARK.sub("", markdown[claim.start : claim.end]).strip()
    words = _words(before, said, state.question)
    for candidate in state.evidence.answers(0) if claim.verdict == "supported" else ():
        cited = tuple(n for n in claim.citations if citations[n - 1].id == candidate.hit)
        if cited and candidate.confidence >= SURE and mentions(words or plain(said), candidate.text):
            return Answer.of(candidate, cited)
    if re.search(r"(?m)^## ", markdown):  # A report in sections answers a broad question.
        return None
    # A claim that says nothing short stands for itself, unless it is a quotation or only opens a longer report.
    brief = not before and len(said.split()) <= _SENTENCE_WORDS and len(claims) <= _FACT_CLAIMS and said[0] != "“"
    text = words or (plain(said).strip(" .。") if brief else "")
    confidence = _SUPPORTED * (_NOT_SUPPORTED if claim.support is None else claim.support)
    confidence = round(confidence if claim.verdict == "supported" else min(confidence, _NOT_SUPPORTED), 3)
    if not text or confidence < _LEAST:
        return None
    return Answer(text=text, kind="written", confidence=confidence, citations=claim.citations)


def _words(before: str, said: str, question: str) -> str:
    """A yes or a no that opens the report, or what the writer put in bold as it was asked to.

    Writers also use bold for a label, and for the question's subject, which answers only a choice.
    """
    opening = re.split(r"[,.!，。！]", plain(f"{before} {said}".strip()), maxsplit=1)[0]
    if shows("verdict", opening) and len(opening.split()) == 1:
        return opening.strip()
    bold = [words + colon for words, colon in _BOLD.findall(said)] if not before else []
    answers = (plain(each).strip(" .。") for each in bold if not each.endswith((":", "：")))
    return "; ".join(each for each in answers if shows("choice", question) or not mentions(question, each))
