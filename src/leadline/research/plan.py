"""The steps of a research plan, and the checks that code makes on them whoever proposed them."""

import re
from collections.abc import Mapping, Sequence

from leadline.core.records import Record
from leadline.core.text.editions import Edition
from leadline.core.text.words import content_terms

FIRST_STEPS = 4
"""Steps of the first round, besides the question itself."""
LATER_STEPS = 3
"""Steps of each later round."""
# Two wordings that share this much of their terms find the same passages.
SAME_QUESTION = 0.85

REFERENCE = re.compile(r"#(\d{1,9})")


class Step(Record, frozen=True, kw_only=True):
    """A question to search. `#N` in it stands for the answer to step N, which must be listed in `after`.

    Step 0 is the user's own question. No `collections` means all in scope, and `wordings` gives a collection a query
    of its own, such as one in its language.
    """

    id: int
    question: str
    after: tuple[int, ...] = ()
    collections: tuple[str, ...] = ()
    wordings: dict[str, str] = {}  # noqa: RUF012

    def wording(self, collection: str) -> str:
        return self.wordings.get(collection, self.question)

    def filled(self, answers: Mapping[int, str]) -> "Step":
        """The step with these answers in the place of their references."""
        awaited = {parent: answers[parent] for parent in self.after if parent in answers}

        def fill(text: str) -> str:
            return REFERENCE.sub(lambda reference: awaited.get(int(reference[1]), reference[0]), text)

        wordings = {name: fill(wording) for name, wording in self.wordings.items()}
        return self.replace(question=fill(self.question), wordings=wordings)


def route(proposed: Sequence[Step], earlier: Sequence[Step], allowed: Sequence[str], most: int) -> list[Step]:
    """The proposed steps that are worth a search, each kept to allowed collections that have not had its question."""
    kept: list[Step] = []
    for step in proposed:
        before = [*earlier, *kept]
        known = {other.id for other in before}
        if len(kept) == most or step.id in known or not known.issuperset(step.after):
            continue
        wanted = [name for name in allowed if name in step.collections] or allowed
        fresh = tuple(name for name in wanted if not any(_repeats(step, other, name) for other in before))
        # A step that another waits for is kept even as a repeat, since its answer is needed.
        if not fresh and any(step.id in other.after for other in proposed):
            fresh = tuple(wanted)
        if fresh:
            wordings = {name: step.wordings[name] for name in fresh if name in step.wordings}
            kept.append(step.replace(collections=fresh, wordings=wordings))
    return kept


def _repeats(step: Step, other: Step, collection: str) -> bool:
    if collection not in other.collections:
        return False
    wordings = step.wording(collection), other.wording(collection)
    new, old = (set(content_terms(each)) for each in wordings)
    same_edition = len(set(map(Edition.named_in, wordings))) == 1
    return same_edition and len(new & old) >= SAME_QUESTION * len(new | old)
