"""What the reading of a hit came to, and how that shows in a result."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from leadline.core.answers import Candidate
from leadline.core.records import Hit, Span
from leadline.core.text.names import name_key
from leadline.retrieval.answering.editions import Chances
from leadline.retrieval.answering.features import Judged

_NEAR_MISS = 0.4
"""What is left of the chance of a near miss: never enough for an answer."""
_LONG_SHOT = 0.02
"""Below this chance a sentence is not marked, and words are not proposed."""


@dataclass(frozen=True)
class Weighed:
    judged: Judged
    chances: Chances
    is_near_miss: bool = False

    @property
    def chance(self) -> float:
        """That the hit answers."""
        return (_NEAR_MISS if self.is_near_miss else 1.0) * max(passage for passage, _, _ in self.chances.values())

    def marked(self, hit: Hit) -> Hit:
        """The hit with its chance as a signal, and the sentences that may answer as its spans."""
        origin = hit.start or 0
        spans = [Span(origin + each.start, origin + each.end, chance) for each, (_, chance, _) in self.chances.items()]
        least = min(max(span.score for span in spans), _LONG_SHOT)
        likely = tuple(span for span in spans if span.score >= least)
        return hit.replace(signals=hit.signals | {"answer": self.chance}, spans=likely)

    def candidates(self) -> Iterator[Candidate]:
        hit = self.judged.reading.hit
        for sentence, (found, _) in self.judged.spans.items():
            if found.quotation and sentence in self.chances:
                yield Candidate(
                    text=found.text,
                    kind="cell" if found.is_cell else "span",
                    confidence=round(min(self.chances[sentence][2], self.chance), 3),
                    hit=hit.id,
                    start=(hit.start or 0) + found.start,
                    end=(hit.start or 0) + found.end,
                )


def distinct(candidates: Sequence[Candidate]) -> list[Candidate]:
    """The likeliest of each spelling, in order."""
    best: dict[str, Candidate] = {}
    for candidate in sorted(candidates, key=lambda each: -each.confidence):
        best.setdefault(name_key(candidate.text), candidate)
    return [candidate for candidate in best.values() if candidate.confidence >= _LONG_SHOT]
