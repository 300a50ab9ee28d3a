"""What a file's name, title and cover say of it, and which passages are the same in two editions."""

from collections.abc import Mapping, Set
from dataclasses import dataclass
from functools import cached_property, lru_cache

from leadline.core.records import Hit
from leadline.core.sources import path_words
from leadline.core.text.editions import Edition, cover, without_edition
from leadline.core.text.names import names
from leadline.core.text.words import content_terms, content_words, fragments, spelling, terms
from leadline.index.lexical import word_runs
from leadline.retrieval.corpus import Corpus

PATH, TITLE, COVER = range(3)
_COVER_CHARS = 4000
_TWINS = 0.6
"""The share of their words, figures apart, that two passages have in common if one is a revision of the other."""


@dataclass(eq=False)
class Labelled:
    """A hit, with the labels of its file."""

    hit: Hit
    corpus: Corpus

    @cached_property
    def path(self) -> list[str]:
        return path_words(self.hit.source) if self.hit.document_id == self.hit.source else [""]

    @cached_property
    def names(self) -> set[str]:
        """Its file's, its folder's and its title."""
        return {*self.path[:2], self.hit.title}

    @cached_property
    def terms(self) -> set[str]:
        """Those of its name and title, by which each of its passages is found."""
        return {term for label in (self.path[0], self.hit.title) for term in (*terms(label), *fragments(label))}

    @cached_property
    def stated(self) -> Edition:
        """The edition that its name or its title gives."""
        return Edition.named_in(self.path[0]).completed_by(Edition.named_in(self.hit.title))

    @cached_property
    def edition(self) -> Edition:
        """That, completed by its cover and its folder."""
        lines = cover((self.corpus.text(self.hit) or self.hit.text)[:_COVER_CHARS].splitlines())
        # A cover may cite the year of a law or a standard before it gives its own date.
        on_cover = sorted(map(Edition.named_in, lines), key=lambda each: not each.months)
        edition = self.stated
        for other in (*on_cover, *map(Edition.named_in, self.path[1:2])):
            edition = edition.completed_by(other)
        return edition

    @cached_property
    def _words(self) -> frozenset[str]:
        return frozenset(filter(str.isalpha, content_terms(self.hit.text)))

    def tier(self, run: str) -> int:
        """Where it has a run of words that is known to label it."""
        if any(run in label_runs(label) for label in self.path):
            return PATH
        return TITLE if run in label_runs(self.hit.title) else COVER

    def goes_by(self, run: str) -> bool:
        """Whether its path or its title has a run of words other than as a part of a longer name."""
        return any(
            run in label_runs(label) and run not in _parts_of_names(label) for label in (*self.path, self.hit.title)
        )

    def begins_with(self, name: str) -> bool:
        words = telling_words(name)
        return bool(words) and any(telling_words(label)[: len(words)] == words for label in self.names)

    def is_twin_of(self, other: "Labelled") -> bool:
        """Whether it is the same passage in another edition."""
        return len(self._words & other._words) > _TWINS * len(self._words | other._words) and self.is_edition_of(other)

    def is_edition_of(self, other: "Labelled") -> bool:
        """Editions share a file name but for its figures, or a title with versions: any firm has an "Annual report"."""
        same_name = _series(self.path[0]) == _series(other.path[0])
        return (
            bool(self.hit.source != other.hit.source and self.path[0] and other.path[0])
            and (same_name or _series(self.hit.title) == _series(other.hit.title))
            and bool(self.edition and other.edition if same_name else self.edition.versions and other.edition.versions)
            and self.edition.order != other.edition.order
        )


@lru_cache(maxsize=4096)  # Every question with a common word meets the same labels.
def label_runs(label: str) -> Mapping[str, Set[str]]:
    return word_runs(label)


@lru_cache(maxsize=4096)
def telling_words(label: str) -> tuple[str, ...]:
    return tuple(word for word in spelling(without_edition(label)) if word.isalpha() and content_words(word))


@lru_cache(maxsize=4096)
def _parts_of_names(label: str) -> frozenset[str]:
    return frozenset(run for name in names(label) for run in label_runs(name) if run != "".join(spelling(name)))


def _series(label: str) -> str:
    return "".join(filter(str.isalpha, without_edition(label)))
