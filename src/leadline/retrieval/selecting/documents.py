"""The documents that a question names: by file name, folder, title or cover, and then by edition."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from leadline.core.text.editions import Edition, version, version_words, without_edition
from leadline.core.text.names import is_inside, name_key, name_spans
from leadline.core.text.words import UNIT, content_words, normalize, spelling
from leadline.index.lexical import label_key, version_key
from leadline.retrieval.corpus import Corpus
from leadline.retrieval.selecting.labels import COVER, PATH, Labelled

MOST = 60
"""A word that labels more documents than this only helps to choose among those that another word names."""
RUNNER_UP = 0.5
"""How strongly a document is named if another fits the question better."""
_LONGEST_RUN = 4
_WHOLE_YEAR = re.compile(
    r"\b(?:(?:fiscal|financial) )?year end(?:ed|ing)\b[^?.]{0,20}?\d{4}|\b(?:fy|fiscal(?: year)?) ?'?\d{2,4}\b",
    re.IGNORECASE,
)
_LATEST = re.compile(r"\b(latest|newest|most recent|current(?= (edition|version|revision)))\b|最新", re.IGNORECASE)
_EARLIEST = re.compile(r"\b(earliest|oldest|original) (edition|version|revision|report)\b|最早", re.IGNORECASE)


class Mention(NamedTuple):
    """Words of a question that label some documents."""

    start: int
    end: int
    run: str
    is_name: bool
    is_part: bool
    """Whether the question has them within a longer name."""
    documents: frozenset[Labelled]
    total: int


class Named(NamedTuple):
    """How strongly each source is named, up to 1, the words that name each, and the question without its names."""

    sources: dict[str, float]
    words: dict[str, str]
    rest: str


def named(question: str, corpus: Corpus) -> Named:
    question = normalize(question)
    stated = Edition.named_in(question)
    mentions, of_edition = _mentions(question, stated, corpus)
    families = [(question[each.start : each.end], each.is_name, each.documents) for each in _anchors(mentions, stated)]
    sources, words, rest = dict[str, float](), dict[str, str](), question
    for name, is_name, family in families or [("", False, of_edition)]:
        asked = stated.completed_by(_numbered(question, name, family))
        # An edition says more than a further word of a file's name does, as "10-K" is.
        strengths = by_edition(question, asked, family if asked else _named_most(family, mentions))
        best = _named_most([each for each, strength in strengths.items() if strength == 1], mentions)
        for each in strengths:
            sources[each.hit.source] = 1.0 if each in best else RUNNER_UP
            words[each.hit.source] = " ".join(filter(None, (name, *_edition_words(question, asked, each))))
        rest = rest.replace(name, " ") if is_name else rest
        if asked.years and best and all(each.edition.years == asked.years for each in best):
            rest = _WHOLE_YEAR.sub(" ", rest)
    return Named(sources, words, " ".join(re.sub(r" ['’]s\b", "", rest).split()))


def _numbered(question: str, name: str, family: Iterable[Labelled]) -> Edition:
    """A bare number after a name, as in "Charter 2.1", is a version if a document of that name has it."""
    numbers = map(version, re.findall(rf"{re.escape(name)}[ -](\d+(?:\.\d+)*)\b", question)) if name else ()
    return Edition(frozenset(number for number in numbers if any(each.edition.is_of([number]) for each in family)))


def _named_most(documents: Iterable[Labelled], mentions: Sequence[Mention]) -> list[Labelled]:
    """Those whose paths have most of the question's names."""
    names = [each for each in mentions if each.is_name]
    fits = {each: sum(each in name.documents and each.tier(name.run) == PATH for name in names) for each in documents}
    return [each for each, fit in fits.items() if fit == max(fits.values())]


def _edition_words(question: str, asked: Edition, document: Labelled) -> list[str]:
    versions = version_words(question) if asked.versions and document.edition.is_of(asked.versions) else []
    return [*versions, *sorted(asked.years and asked.years & document.edition.years)]


def _mentions(question: str, asked: Edition, corpus: Corpus) -> tuple[list[Mention], frozenset[Labelled]]:
    """Every run of the question's words that labels documents, and the documents that are of its edition."""
    units, names = list(UNIT.finditer(question)), name_spans(question)
    telling, runs = {unit for unit in units if content_words(unit[0])}, {}
    for at, first in enumerate(units):
        for last in units[at : at + _LONGEST_RUN] if first in telling else ():
            words = question[first.start() : last.end()]
            if last in telling and any(map(str.isalpha, without_edition(words) if asked else words)):
                is_name = any(start <= first.start() and last.end() <= end for start, end in names) or _is_code(words)
                runs[name_key(words).replace(" ", "")] = first.start(), last.end(), is_name
    versions, years = list(map(version_key, asked.versions)), list(map(label_key, asked.years))
    found = corpus.labelled([*(label_key(run) for run in runs if len(run) > 1), *versions, *years], MOST)
    documents = {hit.id: Labelled(hit, corpus) for each in found.values() for hit in each.hits}
    having = {key: frozenset(documents[hit.id] for hit in each.hits) for key, each in found.items()}
    mentions = []
    for run, (start, end, is_name) in runs.items():
        if (key := label_key(run)) in found:
            unlisted = (each for each in documents.values() if found[key].total > MOST and each.tier(run) != COVER)
            is_part = is_inside((start, end), names)
            mentions.append(Mention(start, end, run, is_name, is_part, having[key].union(unlisted), found[key].total))
    # A year in one file's name is no reason to prefer it to a file on something else.
    years = [key for key in years if key in found and found[key].total == corpus.size()]
    return mentions, frozenset(each for key in (*versions, *years) for each in having.get(key, ()))


def _anchors(mentions: Sequence[Mention], asked: Edition) -> list[Mention]:
    """For each thing that the question names, the words that name it best."""
    naming = {}
    for mention in (each for each in mentions if each.total <= MOST):
        if sure := [each for each in mention.documents if _is_named(each, mention, mentions, asked)]:
            tier = min(each.tier(mention.run) for each in sure)
            if mention.is_name or tier != COVER:
                naming[mention] = (
                    not mention.is_name or tier == COVER,
                    tier,
                    mention.start - mention.end,
                    mention.total,
                )
    taken: list[Mention] = []
    for mention in sorted(naming, key=naming.__getitem__):
        apart = all(each.documents.isdisjoint(mention.documents) and not _overlap(each, mention) for each in taken)
        if not taken or (apart and naming[mention][:2] == naming[taken[0]][:2] and not _is_code(mention.run)):
            taken.append(mention)
    return taken


def _is_named(document: Labelled, mention: Mention, mentions: Sequence[Mention], asked: Edition) -> bool:
    """The "Ada" of "Ada Quill" names no file on Ada Marsh."""
    if mention.is_name and (not mention.is_part or document.goes_by(mention.run)):
        return True
    return _is_spelled_out(document, mentions, asked)


def _is_spelled_out(document: Labelled, mentions: Sequence[Mention], asked: Edition) -> bool:
    """Words in lower case name a document only if they are most of its name, and more than a word or a year."""
    held = {each.run for each in mentions if document in each.documents}
    for label in (*document.path[:2], document.hit.title):
        words = _telling_words(label)
        if 2 * (met := sum(any(word in run for run in held) for word in words)) > len(words):
            dated = bool(asked.years & Edition.named_in(label).years or asked.versions)
            if met + dated >= (2 if "".join(words).isascii() else 4):
                return True
    return False


@lru_cache(maxsize=4096)  # Every question with a common word meets the same labels.
def _telling_words(label: str) -> tuple[str, ...]:
    return tuple(word for word in spelling(without_edition(label)) if word.isalpha() and content_words(word))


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


def _is_code(words: str) -> bool:
    """As "3M" and "10-K" are."""
    return " " not in words and any(map(str.isdigit, words))


def _overlap(one: Mention, other: Mention) -> bool:
    return one.start < other.end and other.start < one.end
