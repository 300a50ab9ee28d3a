"""Which of a question's words name files. To be in a file's name, folder, title or cover is not enough for that."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from leadline.core.text.editions import Edition, without_edition
from leadline.core.text.names import name_spans
from leadline.core.text.wordlists import word_list
from leadline.core.text.words import UNIT, content_terms, spelling, stem
from leadline.index.lexical import label_key, name_terms, query_terms, version_key
from leadline.retrieval.corpus import Corpus
from leadline.retrieval.selecting.labels import COVER, Labelled, label_runs, telling_words

MOST = 60
"""A word that labels more documents than this only helps to choose among those that another word names."""
_LONGEST_RUN = 4
_ORDINARY = 1000
"""A word in lower case that more passages hold only helps too, unless the question names an edition."""
_FEW = 10
_SPREAD = 4
"""Beyond a few, how many passages may hold a name for each passage of the files that it names."""
_MARGIN = 1.4
"""A file whose name begins with the question's, as "Acme pricing" does, yields only to a match that is this much
better. With less, mail that echoes a question won; with more, benchmarks/naming.py has more files wrongly named."""
_RIVALS = 5


class Run(NamedTuple):
    """A word of the question, or a few in a row."""

    start: int
    end: int
    words: str
    letters: str
    name: str
    """The name or the code that they are, or are a part of. Plain words have none."""

    def overlaps(self, other: "Run") -> bool:
        return self.start < other.end and other.start < self.end


class Mention(NamedTuple):
    """A run, and the documents that it names."""

    run: Run
    documents: frozenset[Labelled]

    @property
    def grade(self) -> tuple[bool, int]:
        """The lower, the surer: a name comes before plain words, and a path before a title."""
        tier = min(each.tier(self.run.letters) for each in self.documents)
        return not self.run.name or tier == COVER, tier


class Mentions:
    """What the library's labels have of one normalized question, which names the edition `asked`."""

    def __init__(self, question: str, asked: Edition, corpus: Corpus) -> None:
        self._question, self._asked, self._corpus = question, asked, corpus
        self.runs = {run.letters: run for run in _runs(question, asked) if len(run.letters) > 1}
        self._holders = corpus.holders(query_terms(question))
        keys = [label_key(run.letters) for run in self.runs.values() if asked or not self._is_ordinary(run)]
        found = corpus.labelled([*keys, *map(version_key, asked.versions), *map(label_key, asked.years)], MOST)
        few = {key: each.hits for key, each in found.items() if each.total <= MOST}
        documents = {hit.id: Labelled(hit, corpus) for hits in few.values() for hit in hits}
        self._having = {key: [documents[hit.id] for hit in hits] for key, hits in few.items()}

    def anchors(self) -> list[Mention]:
        """For each thing that the question names, the words that name it best."""

        def order(mention: Mention) -> tuple[object, ...]:
            return mention.grade, -len(mention.run.words), len(mention.documents)

        taken: list[Mention] = []
        mentions = self._confirmed(list(filter(None, map(self._mention, self.runs.values()))))
        for mention in sorted(mentions, key=order):
            run, documents = mention
            apart = all(each.documents.isdisjoint(documents) and not each.run.overlaps(run) for each in taken)
            if not taken or (apart and mention.grade == taken[0].grade and not _is_code(run.words)):
                taken.append(mention)
        return taken

    def of_edition(self) -> frozenset[Labelled]:
        """A year in one file's name is no reason to prefer it to a file on something else."""
        dated = (self._having.get(label_key(year), []) for year in self._asked.years)
        versioned = (self._having.get(version_key(version), []) for version in self._asked.versions)
        return frozenset().union(*versioned, *(each for each in dated if each and len(each) == self._corpus.size()))

    def _mention(self, run: Run) -> Mention | None:
        labelled = self._having.get(label_key(run.letters), [])
        spelled = {each: list(self._spelled_out(run, each)) for each in labelled}
        # The "Ada" of "Ada Quill" names no file on Ada Marsh.
        fits = (run.words == run.name or names or each.goes_by(run.letters) for each, names in spelled.items())
        if run.name and any(fits) and self._is_peculiar(run, labelled):
            named = labelled
        else:
            named = [each for each, names in spelled.items() if any(self._agree(run, name) for name in names)]
        return Mention(run, frozenset(named)) if named else None

    def _confirmed(self, mentions: Sequence[Mention]) -> list[Mention]:
        """Words that are only a part of a name may well mean something else, as "Sun" need not mean "Sun Tzu".

        They name a file unless another has a better match for the question, among the passages that hold the
        question's whole name or, failing that, these words.
        """
        doubtful = {each.run for each in mentions if self._is_doubtful(each)}
        asked = {words for run in doubtful for words in (run.name, run.words) if words}
        best = self._corpus.best_mentions(asked, self._question, _RIVALS)

        def stands(mention: Mention) -> bool:
            run, files = mention
            if run not in doubtful or not (hits := best.get(run.name) or best.get(run.words)):
                return True
            likely = {each for each in files if each.begins_with(run.name) and not self._is_of_another_year(each)}
            margins = {each.hit.source: _MARGIN if each in likely else 1 for each in files}
            return any(hit.score * margins.get(hit.source, 0) >= hits[0].score for hit in hits)

        return list(filter(stands, mentions))

    def _is_doubtful(self, mention: Mention) -> bool:
        """Only if other files have its words too. Passages are not found by folder or cover, and cannot judge those."""
        run, files = mention
        holding = [each.hit.source for each in files if each.terms.issuperset(name_terms(run.words))]
        if not holding or any(self._is_plain(run, each) for each in files):
            return False
        return self._spread(run) > self._corpus.passages_in(holding)

    def _is_plain(self, run: Run, document: Labelled) -> bool:
        """Whether the question plainly means this file: it has one of its names, whole and with no other year, or
        both it and the file's name speak of a document, such as a contract.
        """
        if _has_document_noun(self._question) and any(map(_has_document_noun, (document.path[0], document.hit.title))):
            return True
        if self._is_of_another_year(document):
            return False
        asked = "".join(telling_words(run.name))
        labels = ((name, telling_words(name)) for name in document.names if run.letters in label_runs(name))
        return any(self._said(name).issuperset(words) and asked in "".join(words) for name, words in labels)

    def _is_of_another_year(self, document: Labelled) -> bool:
        asked, stated = self._asked.years, document.stated.years
        return bool(asked and stated) and asked.isdisjoint(stated)

    def _is_ordinary(self, run: Run) -> bool:
        return not run.name and " " not in run.words and self._spread(run) > _ORDINARY

    def _is_peculiar(self, run: Run, documents: Sequence[Labelled]) -> bool:
        """Whether a name belongs to these files. One that the whole library uses, such as "English", does not.

        A client's name may fill the mail, and is still what "Acme contract" goes by.
        """
        if (spread := self._spread(run)) <= _FEW:
            return True
        said, names = telling_words(run.words), (name for each in documents for name in each.names)
        own = (words for words in map(telling_words, names) if words[: len(said)] == said)
        if spread <= _ORDINARY and any(len(words) <= len(said) + 1 for words in own):
            return True
        return spread - _FEW <= _SPREAD * self._corpus.passages_in(each.hit.source for each in documents)

    def _spread(self, run: Run) -> int:
        """At most how many passages hold it."""
        return min((self._holders.get(term, 0) for term in name_terms(run.words)), default=0)

    def _spelled_out(self, run: Run, document: Labelled) -> Iterator[str]:
        """Its names with this run, of which the question has most words, and more than one word or a year."""
        for name in document.names:
            if run.letters in label_runs(name) and len(said := self._said(name)) + bool(self._asked) > 1:
                words = telling_words(name)
                if 2 * (met := sum(word in said for word in words)) > len(words):
                    dated = bool(self._asked.years & Edition.named_in(name).years or self._asked.versions)
                    if met + dated >= (2 if "".join(words).isascii() else 4):
                        yield name

    def _agree(self, run: Run, name: str) -> bool:
        """Names differ if each has a word that the other lacks, as "Leeds High School" and "York High School" do."""
        words = set(telling_words(name))
        return words <= self._said(name) or words.issuperset(telling_words(run.name))

    def _said(self, name: str) -> set[str]:
        """The words of a name that the question has, apart or run together."""
        runs = label_runs(name)
        return {word for run in runs.keys() & self.runs.keys() for word in runs[run]}


def _runs(question: str, asked: Edition) -> Iterator[Run]:
    """Those that neither begin nor end with a stop word, and say more than the edition."""
    units, names = list(UNIT.finditer(question)), name_spans(question)
    telling = {unit for unit in units if content_terms(unit[0])}
    for at, first in enumerate(units):
        for last in units[at : at + _LONGEST_RUN] if first in telling else ():
            start, end = first.start(), last.end()
            words = question[start:end]
            if last in telling and any(map(str.isalpha, without_edition(words) if asked else words)):
                around = (question[left:right] for left, right in names if left <= start and end <= right)
                name = max(around, key=len, default=words if _is_code(words) else "")
                yield Run(start, end, words, "".join(spelling(words)), name)


def _has_document_noun(text: str) -> bool:
    return not _document_nouns().isdisjoint(content_terms(text))


@cache
def _document_nouns() -> frozenset[str]:
    return frozenset(map(stem, word_list("document-nouns")))


def _is_code(words: str) -> bool:
    """As "3M" and "10-K" are."""
    return " " not in words and any(map(str.isdigit, words))
