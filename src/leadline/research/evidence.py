"""The relevant passages that a run has found, and which step found each."""

from collections import defaultdict
from collections.abc import Sequence

from leadline.core.answers import Candidate
from leadline.core.records import Hit


class Evidence:
    def __init__(self) -> None:
        self._by_step: dict[int, list[Hit]] = {}
        self._answers: dict[int, Sequence[Candidate]] = {}
        self.collected: Sequence[Hit] = ()
        """What the question's kind calls for, whether or not a search found it."""

    def __len__(self) -> int:
        return len(self.ids())

    def ids(self) -> set[str]:
        return {hit.id for hits in (self.collected, *self._by_step.values()) for hit in hits}

    def add(self, step: int, hits: Sequence[Hit], answers: Sequence[Candidate] = ()) -> int:
        """Record a step's hits and short answers, best first. Returns how many no step had found before."""
        new = {hit.id for hit in hits} - self.ids()
        self._by_step[step], self._answers[step] = list(hits), sorted(answers, key=lambda each: -each.confidence)
        return len(new)

    def of(self, step: int) -> list[Hit]:
        return self._by_step.get(step, [])

    def answers(self, step: int) -> Sequence[Candidate]:
        return self._answers.get(step, ())

    def best_first(self) -> list[Hit]:
        """Every passage once: those collected, then the rest in an order that no race between steps can change.

        Scores from different questions cannot be compared, so a passage is ranked by its best place in any step's
        list. That puts every step's best passage ahead of any step's tail; the user's own question wins ties.
        """
        places: defaultdict[str, list[tuple[float, int]]] = defaultdict(list)
        hits: dict[str, Hit] = {}
        for step in sorted(self._by_step):
            for place, hit in enumerate(self._by_step[step]):
                hits.setdefault(hit.id, hit)
                # The user's question is worth more than a guess at one of its parts, so its list is read faster.
                places[hit.id].append((place / 4 if step == 0 else place + 0.6, step))
        first = {hit.id: hit for hit in self.collected}
        rest = (hit for hit in hits.values() if hit.id not in first)
        return [*first.values(), *sorted(rest, key=lambda hit: min(places[hit.id]))]
