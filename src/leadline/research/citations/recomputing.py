"""Working out again, in code, the figures that a language model derived from the passages that it cites."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from itertools import permutations

from leadline.core.answers import Candidate
from leadline.core.records import Hit
from leadline.research.citations.figures import missing_figures
from leadline.research.state import ResearchState
from leadline.retrieval.tables import arithmetic
from leadline.retrieval.tables.answers import with_tables
from leadline.retrieval.tables.cues import cue, shows
from leadline.retrieval.tables.figures import FIGURE, Figure, figure
from leadline.retrieval.tables.prose import figures_in
from leadline.retrieval.tables.solution import DoubtError

_TRUSTED = 0.85
"""The least confidence at which the code's figure takes the place of a model's."""
_MOST_OPERANDS = 4
"""Among more, some pair would give nearly any figure."""


@dataclass(frozen=True)
class Recomputed:
    """A figure as the model `wrote` it, and what it should be if it is wrong.

    It is `by_labels` if the claim's own words chose the cells, which shows that those words are right too.
    """

    wrote: str
    working: str
    by_labels: bool
    correction: str = ""


def recompute(claim: str, cited: Sequence[Hit], state: ResearchState) -> list[Recomputed]:
    """Those of a claim's figures that its passages lack, if all of them can be worked out from the passages."""
    evidence = " ".join(f"{hit.context} {hit.text}" for hit in cited)
    written = [claim[start:end] for start, end in figures_in(claim)]
    derived = [each for each in written if missing_figures(re.sub(r"[^\d.,]", "", each), evidence)]
    given = [number for each in written if each not in derived and (number := figure(each))]
    found = [_recomputed(each, claim, given, cited, state) for each in derived]
    return [each for each in found if each] if all(found) else []


def figure_pattern(wrote: str) -> re.Pattern[str]:
    """Finds a figure, but not as part of a longer one or of a citation's mark."""
    return re.compile(rf"(?<![\d.,\[]){re.escape(wrote)}(?![\d\]]|[.,]\d)")


def _recomputed(
    wrote: str, claim: str, given: Sequence[Figure], cited: Sequence[Hit], state: ResearchState
) -> Recomputed | None:
    if not (said := figure(wrote)):
        return None
    _, found = with_tables(_as_question(claim, wrote), cited, (), state.corpus, only_these=True)
    own = [each for each in found if each.working and each.confidence >= _TRUSTED]
    # The run's own answer is to the user's question, which the claim may not be about. So it can only confirm.
    answered = [each for each in state.evidence.answers(0) if each.working and each.hit in {hit.id for hit in cited}]
    results = _figures(own) or [*_figures(answered), *_from_pairs(given)]
    results = [(result, working) for result, working in results if _runs_the_same_way(result, claim)]
    if working := next((working for result, working in results if _agrees(said, result)), None):
        return Recomputed(wrote, working, bool(own))
    if own and results and (results[0][0].unit.suffix == "%") == (said.unit.suffix == "%"):
        result, working = results[0]
        signed = said.value < 0 or not (shows("rising", claim) or shows("falling", claim))
        return Recomputed(wrote, working, True, str(result if signed else result._replace(value=abs(result.value))))
    return None


def _as_question(claim: str, wrote: str) -> str:
    """The claim without its figures, and with the name of the operation that a percentage stands for."""
    if wrote.endswith("%"):
        changed = cue("change").sub(" percentage change ", claim, count=1)
        claim = changed if changed != claim else claim.replace(f"{wrote} of", "as a percentage of")
    for start, end in reversed(figures_in(claim)):
        claim = claim[:start] + claim[end:]
    return claim


def _figures(candidates: Sequence[Candidate]) -> list[tuple[Figure, str]]:
    starts = ((FIGURE.match(each.text), each.working or "") for each in candidates)
    return [(number, working) for found, working in starts if found and (number := figure(found[0].strip()))]


def _from_pairs(given: Sequence[Figure]) -> Iterator[tuple[Figure, str]]:
    """What the figures that the claim itself quotes come to, the later against the earlier."""
    parts = [arithmetic.stated(*each) for each in given] if len(given) <= _MOST_OPERANDS else []
    for one, other in permutations(parts, 2):
        with suppress(DoubtError):
            whole = arithmetic.total([other, one])
            results = [arithmetic.difference(one, other, ""), whole, arithmetic.average(whole, 2)]
            results += [divide(one, other) for divide in (arithmetic.growth, arithmetic.share, arithmetic.ratio)]
            yield from ((Figure(each.value, each.unit), each.working) for each in results)


def _runs_the_same_way(result: Figure, claim: str) -> bool:
    rose, fell = shows("rising", claim), shows("falling", claim)
    return rose == fell or (result.value > 0) == rose


def _agrees(said: Figure, result: Figure) -> bool:
    """To the precision that the model wrote. A figure with no scale may be in the table's."""
    if (said.unit.suffix == "%") != (result.unit.suffix == "%"):
        return False
    scales = {
        Decimal(result.unit.factor) / said.unit.factor,
        *([Decimal(1)] * (not all((said.unit.scale, result.unit.scale)))),
    }
    slack = Decimal(10) ** int(said.value.as_tuple().exponent) / 2
    return any(abs(abs(result.value) * scale - abs(said.value)) <= slack for scale in scales)
