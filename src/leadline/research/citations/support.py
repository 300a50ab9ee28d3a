"""How well evidence supports a claim: by the words that they share, a cross-encoder, and the claim's figures."""

from collections.abc import Sequence
from dataclasses import dataclass

from leadline.core.errors import ModelError
from leadline.core.records import Record
from leadline.core.text.language import language
from leadline.core.text.sentences import sentence_spans
from leadline.core.text.words import content_terms
from leadline.flow.services import Services
from leadline.models.address import is_hosted
from leadline.models.base import Ranker
from leadline.research.citations.figures import missing_figures
from leadline.retrieval.rank import log_odds

SENTENCES = 4
"""A claim may draw on this many sentences. With more, a long page would support any claim made of its words."""
WEAK = 0.5
"""On WiCE this marks about one supported claim in twenty, and four unsupported ones in five."""
RANKER_SHARE = 0.5
"""On WiCE any share from 0.3 to 0.7 separates claims better than either measure alone."""
RANKER_RANGE = 10.0
"""The log-odds that count as certain, either way."""
MISSING_FIGURE = 0.45
"""What is left of the score of a claim with a figure that its evidence lacks: always less than `WEAK`."""


class Support(Record, frozen=True):
    """`support` runs from 0 to 1, and is None across languages. `missing` has the figures that the evidence lacks."""

    support: float | None
    weak: bool
    missing: tuple[str, ...] = ()


@dataclass(frozen=True)
class Sentence:
    """A sentence of a text, by its offsets."""

    start: int
    end: int
    text: str
    terms: frozenset[str]


def sentences(text: str) -> list[Sentence]:
    return [
        Sentence(start, end, text[start:end], frozenset(content_terms(text[start:end])))
        for start, end in sentence_spans(text)
    ]


def cover(claim: str, offered: Sequence[Sentence], label: str = "") -> tuple[float, list[Sentence]]:
    """The share of the claim's terms in the label and the few sentences that hold most, and those, best first."""
    wanted = set(content_terms(claim))
    left = wanted - set(content_terms(label))
    chosen: list[Sentence] = []
    while offered and len(chosen) < SENTENCES:
        best = max(offered, key=lambda each: (len(each.terms & left), len(each.terms & wanted)))
        if not best.terms & (left if chosen else wanted):
            break
        chosen.append(best)
        left -= best.terms
    return 1 - len(left) / len(wanted) if wanted else 0.0, chosen


class Scorer:
    """Without its cross-encoder it scores by words and figures alone, and `fault` says why."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self.fault: str | None = None

    def score(self, claim: str, evidence: Sequence[Sentence], label: str = "") -> Support:
        """`label` is what places the evidence, such as its titles. It blocks."""
        whole = " ".join([label, *(sentence.text for sentence in evidence)])
        missing = tuple(max(figure, key=len) for figure in missing_figures(claim, whole))
        share, chosen = cover(claim, evidence, label)
        spoken = language(claim)
        if evidence and all(language(each.text) != spoken for each in chosen or evidence) and share < WEAK:
            return Support(None, bool(missing), missing)
        if chosen and (ranker := self._ranker()) and ranker.reads(spoken):
            passage = " ".join([label, *(each.text for each in sorted(chosen, key=lambda each: each.start))])
            [relevance] = ranker.score(claim, [passage])
            judged = min(max(0.5 + log_odds(relevance) / RANKER_RANGE / 2, 0), 1)
            share += RANKER_SHARE * (judged - share)
        support = round(share * (MISSING_FIGURE if missing else 1), 3)
        return Support(support, support < WEAK, missing)

    def _ranker(self) -> Ranker | None:
        # A rerank service would charge for every claim, on a scale of its own.
        if self.fault or is_hosted(self._services.settings.ranker):
            return None
        try:
            return self._services.models.ranker()
        except ModelError as error:
            self.fault = f"Support was scored by words and figures alone. {error}"
            return None
