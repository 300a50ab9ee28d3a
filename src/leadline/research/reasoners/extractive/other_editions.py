"""An answer that several editions of a document give: which one is used, and how the others differ."""

from collections.abc import Sequence
from pathlib import PurePath

from leadline.core.text.editions import Edition, years
from leadline.research.reasoners.extractive.findings import Finding
from leadline.research.reasoners.extractive.page import Page, differ
from leadline.research.state import ResearchState
from leadline.retrieval.selecting.labels import Labelled

_SHOWN = 3


def editions_of(state: ResearchState, finding: Finding) -> list[Labelled]:
    """A finding's passage in each edition, as the search ordered them: the one asked for, or else the latest, first."""
    if len(years(state.question)) > 1:  # Then no one of them is to be preferred.
        return []
    own = Labelled(finding.best.hit, state.corpus)
    found = (Labelled(hit, state.corpus) for hit in state.evidence.of(0))
    twins = [each for each in found if each.hit.id == own.hit.id or each.is_twin_of(own)]
    return twins if len(twins) > 1 else []


def of_one_edition(found: Sequence[Finding], editions: Sequence[Labelled]) -> list[Finding]:
    """The findings, led by that of the first edition which has one, and without those of the other editions."""
    by_hit = {each.best.hit.id: each for each in found}
    twins = [by_hit[each.hit.id] for each in editions if each.hit.id in by_hit]
    return [*twins[:1], *(each for each in found if each not in twins)]


def is_for_one_year(state: ResearchState, found: Sequence[Finding]) -> bool:
    """Whether the first finding tells of only some of the years asked about, and another edition of the rest."""
    first, *others = (Labelled(each.best.hit, state.corpus) for each in found)
    asked = years(state.question)
    lacking = asked - years(f"{first.hit.context} {first.hit.text}") - first.stated.years
    return len(asked) > 1 and any(each.stated.years & lacking and each.is_edition_of(first) for each in others)


def write_differences(page: Page, state: ResearchState, used: Finding, editions: Sequence[Labelled]) -> None:
    """Nothing is said if the question chose its edition, or if all editions agree."""
    if Edition.named_in(state.question):
        return
    names, differing = {each.hit.id: _name(each) for each in editions}, []
    for other in (each.hit for each in editions if each.hit.id != used.best.hit.id):
        same = max(state.corpus.quotations(other), key=lambda each: len(each.terms & used.best.terms), default=None)
        if same and (differ(same, used.best) or (used.candidate and used.candidate.text not in other.text)):
            differing.append((names[other.id], [same]))
    if differing:
        page.remark("editions_differ", name=names[used.best.hit.id])
        page.bullets(differing[:_SHOWN], echo=True)


def _name(file: Labelled) -> str:
    marks = " ".join(sorted(file.edition.versions or file.edition.years)).upper()
    return f"{PurePath(file.hit.source).name} ({marks})" if marks else PurePath(file.hit.source).name
