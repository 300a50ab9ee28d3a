"""The documents that a question names: by file name, folder, title or cover, and then by edition."""

import re
from collections.abc import Callable, Iterable
from itertools import combinations
from typing import NamedTuple

from leadline.core.text.editions import Edition, version, version_words
from leadline.core.text.words import normalize
from leadline.retrieval.corpus import Corpus
from leadline.retrieval.selecting.labels import PATH, Labelled
from leadline.retrieval.selecting.mentions import Mentions

RUNNER_UP = 0.5
"""How strongly a document is named if another fits the question better."""
_WHOLE_YEAR = re.compile(
    r"\b(?:(?:fiscal|financial) )?year end(?:ed|ing)\b[^?.]{0,20}?\d{4}|\b(?:fy|fiscal(?: year)?) ?'?\d{2,4}\b",
    re.IGNORECASE,
)
_LATEST = re.compile(r"\b(latest|newest|most recent|current(?= (edition|version|revision)))\b|最新", re.IGNORECASE)
_EARLIEST = re.compile(r"\b(earliest|oldest|original) (edition|version|revision|report)\b|最早", re.IGNORECASE)


class Named(NamedTuple):
    """How strongly each source is named, up to 1, the words that name each, and the question without its names."""

    sources: dict[str, float]
    words: dict[str, str]
    rest: str
    superseded: set[str]
    """The sources that are named as strongly as a later version of themselves, where no edition is asked for."""


def named(question: str, corpus: Corpus) -> Named:
    question = normalize(question)
    stated = Edition.named_in(question)
    mentions = Mentions(question, stated, corpus)
    families = [(run.words, bool(run.name), documents) for run, documents in mentions.anchors()]
    sources, words, rest = dict[str, float](), dict[str, str](), question
    superseded = set[str]()
    for name, is_name, family in families or [("", False, mentions.of_edition())]:
        asked = stated.completed_by(_numbered(question, name, family))
        # An edition says more than a further word of a file's name does, as "10-K" is.
        strengths = by_edition(question, asked, family if asked else _named_most(family, mentions))
        best = _named_most([each for each, strength in strengths.items() if strength == 1], mentions)
        for each in strengths:
            sources[each.hit.source] = 1.0 if each in best else RUNNER_UP
            words[each.hit.source] = " ".join(filter(None, (name, *_edition_words(question, asked, each))))
        versioned = [] if asked else [each for each in best if each.stated.versions]
        for earlier, later in combinations(sorted(versioned, key=lambda each: each.stated.order), 2):
            superseded |= {earlier.hit.source} if earlier.is_edition_of(later) else set()
        rest = rest.replace(name, " ") if is_name else rest
        if asked.years and best and all(each.edition.years == asked.years for each in best):
            rest = _WHOLE_YEAR.sub(" ", rest)
    return Named(sources, words, " ".join(re.sub(r" ['’]s\b", "", rest).split()), superseded)


def _numbered(question: str, name: str, family: Iterable[Labelled]) -> Edition:
    """A bare number after a name, as in "Charter 2.1", is a version if a document of that name has it."""
    numbers = map(version, re.findall(rf"{re.escape(name)}[ -](\d+(?:\.\d+)*)\b", question)) if name else ()
    return Edition(frozenset(number for number in numbers if any(each.edition.is_of([number]) for each in family)))


def _named_most(documents: Iterable[Labelled], mentions: Mentions) -> list[Labelled]:
    """Those whose paths have most of the question's names."""
    names = [run.letters for run in mentions.runs.values() if run.name]
    fits = {each: sum(each.tier(name) == PATH for name in names) for each in documents}
    return [each for each, fit in fits.items() if fit == max(fits.values())]


def _edition_words(question: str, asked: Edition, document: Labelled) -> list[str]:
    versions = version_words(question) if asked.versions and document.edition.is_of(asked.versions) else []
    return [*versions, *sorted(asked.years and asked.years & document.edition.years)]


def by_edition(question: str, asked: Edition, family: Iterable[Labelled]) -> dict[Labelled, float]:
    """Of documents that go by one name, those of the edition asked for. With no hint, the latest year's lead."""
    kept = sorted(family, key=lambda each: each.hit.source)
    if len(kept) == 1:
        return dict.fromkeys(kept, 1.0)
    if not (asked or _LATEST.search(question) or _EARLIEST.search(question)):
        year = max((year for each in kept for year in each.stated.years), default="")
        return {each: RUNNER_UP if each.stated.years and year not in each.stated.years else 1.0 for each in kept}

    def narrow(fits: Callable[[Edition], object]) -> None:
        kept[:] = [each for each in kept if fits(each.edition)] or kept

    narrow(lambda edition: edition.versions & asked.versions)
    narrow(lambda edition: edition.is_of(asked.versions))
    also = [each for each in kept if each.edition.years & asked.years]
    if asked.years:
        # A report also tells of the years before its own, and never of those after it.
        later = (year for each in kept for year in each.edition.years if year >= max(asked.years))
        year = min(later, default=max(asked.years))
        narrow(lambda edition: year in edition.years or not edition.years)
        narrow(lambda edition: edition.quarters & asked.quarters if asked.quarters else edition.quarters <= {"4"})
    narrow(lambda edition: edition.months & asked.months)
    if (latest := _LATEST.search(question)) or _EARLIEST.search(question):
        end = (max if latest else min)((each.edition.order for each in kept if each.edition), default=None)
        narrow(lambda edition: edition.order == end)
    return dict.fromkeys(also if len(asked.years) > 1 else (), RUNNER_UP) | dict.fromkeys(kept, 1.0)
