"""Which documents are about a broad question's subject, and which of their sentences tell most."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import takewhile
from statistics import median_low

from leadline.core.records import Hit
from leadline.core.text.language import language
from leadline.core.text.words import content_terms
from leadline.research.reasoners.extractive.contents import DocumentKey, document_of, headings_of
from leadline.research.reasoners.extractive.cues import cue, shows
from leadline.research.reasoners.extractive.request import request
from leadline.research.state import ResearchState
from leadline.retrieval.answering.quotations import Quotation, years_in
from leadline.retrieval.relevance import coverage, setting

SectionKey = tuple[DocumentKey, tuple[str, ...], int]

_DOCUMENTS = 8
# Looking over documents reads no more than this many of their chunks, evenly spaced.
_SKIMMED_CHUNKS = 300
# A text without headings is cut into stretches of this many characters instead.
_STRETCH = 4000
# The constants below were set by reading reports.
_MENTIONED = 0.7
_DEVOTED = 0.55
_SHARE_OF_LEADER = 0.8
_MOSTLY_FIGURES = 0.3
_PLAIN_LENGTH = range(9, 42)


def section_of(hit: Hit) -> SectionKey:
    headings = headings_of(hit)
    return document_of(hit), headings, 0 if headings else (hit.start or 0) // _STRETCH


def section_around(quotation: Quotation) -> SectionKey:
    """In an outline with no headings, the top items of the list stand in for them."""
    document, headings, stretch = section_of(quotation.hit)
    return (document, quotation.outline[:1], 0) if quotation.outline and not headings else (document, headings, stretch)


class Subject:
    """`text` is the question without the words that frame it, and `weights` has the IDF of each of its terms."""

    def __init__(self, state: ResearchState) -> None:
        self.state = state
        asked = request(state.question)
        self.text, self.language = asked.subject or state.question, language(state.question)
        self.temporal = asked.kind in ("history", "timeline")
        self.weights, _ = state.corpus.weights(content_terms(self.text))
        self._quoted: dict[tuple[str, int], list[Quotation]] = {}
        self._chunks: dict[DocumentKey, list[Hit]] = {}

    @cached_property
    def leaders(self) -> list[DocumentKey]:
        """The documents that are devoted to the subject, so that all of their text bears on it."""
        found = self.state.evidence.of(0)
        firsts = {document_of(hit): hit for hit in reversed(found)}
        ordered = list(dict.fromkeys(map(document_of, found)))[:_DOCUMENTS]
        shares = {key: self._aboutness(firsts[key], found) for key in ordered}
        floor = max(_DEVOTED, _SHARE_OF_LEADER * max(shares.values(), default=0.0))
        return sorted((key for key, share in shares.items() if share >= floor), key=lambda key: -shares[key])

    def chunks(self, document: DocumentKey) -> list[Hit]:
        if document not in self._chunks:
            self._chunks[document] = [hit for hit in self.state.corpus.chunks(*document) if hit.kind == "prose"]
        return self._chunks[document]

    def bears_on(self, quotation: Quotation) -> float:
        """From 0 to 1, how surely a sentence speaks of the subject."""
        if document_of(quotation.hit) in self.leaders:
            return 1.0
        if language(quotation.text) != self.language:
            return 0.6 if self.asked_for(quotation.hit) else 0.0
        weights = self.weights
        if coverage(weights, quotation.placed_terms) >= _MENTIONED:
            return 0.55 if self.leaders else 1.0
        return 0.6 if not self.leaders and self.mentioned(quotation.hit) else 0.0

    def asked_for(self, hit: Hit, best: int | None = None) -> bool:
        """Whether the user's own question found this hit, among its `best`."""
        return any(hit.id == other.id for other in self.state.evidence.of(0)[:best])

    def mentioned(self, hit: Hit) -> bool:
        return coverage(self.weights, content_terms(f"{setting(hit)} {hit.text}")) >= _MENTIONED

    def telling(self, quotation: Quotation) -> float:
        """How much a sentence would tell a reader of the report, judged by its form alone."""
        text = quotation.text
        worth = 0.5 + 0.15 * coverage(self.weights, quotation.terms)
        worth += (0.1 if self.temporal else 0.25) * (quotation.before is None)
        if self.temporal:
            worth += 0.25 * bool(quotation.year) + 0.7 * self.tells_change(quotation) + 0.2 * shows("milestone", text)
        quoted = sum(map(len, text.replace("“", '"').replace("”", '"').split('"')[1::2])) / len(text)
        listing = text.count(",") + text.count("、") > 5
        faults = 0.6 * quoted + 0.3 * listing + 0.3 * (quotation.words not in _PLAIN_LENGTH) + 0.2 * quotation.leans
        figures = sum(map(str.isdigit, text)) > _MOSTLY_FIGURES * len(text)
        faults += 0.25 * self._vague(quotation) + 0.6 * figures
        return worth - faults - 0.4 * (quotation.words > 2 * _PLAIN_LENGTH.stop) - 0.2 * (quotation.form != "sentence")

    def tells_change(self, quotation: Quotation) -> bool:
        return self.temporal and shows("change", quotation.text)

    def sentences(self, hits: Iterable[Hit]) -> dict[SectionKey, list[Quotation]]:
        """What could be quoted on the subject from these hits, by the section that it stands in."""
        sections = defaultdict(list)
        for hit in sorted(hits, key=lambda hit: (document_of(hit), hit.start or 0)):
            if any(shows("apparatus", heading) for heading in hit.headings):
                continue
            for quotation in self._quotations(hit):
                if quotation.form in ("sentence", "item") and quotation.with_lead_in() and self.bears_on(quotation):
                    sections[section_around(quotation)].append(quotation)
        return sections

    def is_asked(self, section: SectionKey) -> bool:
        """Whether a history is wanted, and a section's headings say that it tells one."""
        above = " ".join(section[1])
        return self.temporal and (shows("story", above) or shows("period", above))

    def prominence(self, section: SectionKey, sentences: Sequence[Quotation]) -> float:
        """About 1 for an ordinary section; more for a long one, and for one that is about what was asked."""
        document = section[0]
        if document not in self.leaders:
            return 1.0
        sizes = self._sizes[document]
        usual = sum(sizes.values()) / max(len(sizes), 1)
        asked = self.is_asked(section)
        length = math.log2((sizes[section] + 1) / (usual + 1))
        changes = sum(map(self.tells_change, sentences)) / (len(sentences) + 4)
        changes += 0.5 * (self.temporal and section == self._beginning)
        return 1 + 0.08 * min(max(length, -2), 1.5) + 0.25 * asked + 0.3 * self._announced(section) + changes

    @cached_property
    def skimmed(self) -> dict[SectionKey, list[Quotation]]:
        """The sentences of the leading documents, found by a search or not. They guide, and are never quoted."""
        chunks = [hit for document in self.leaders for hit in self.chunks(document)]
        return self.sentences(chunks[:: len(chunks) // _SKIMMED_CHUNKS + 1])

    def date(self, section: SectionKey, found: Sequence[Quotation] = ()) -> float:
        """The year in a section's heading, or else the middle one of its sentences; infinity if it has none."""
        years = years_in(" ".join(section[1][-1:]))[:1]
        years = years or [each.year for each in self.skimmed.get(section, found) if each.year]
        return median_low(years) if years else math.inf

    @cached_property
    def _beginning(self) -> SectionKey | None:
        """The earliest of the sections that tell of several dates. A story needs its start."""
        dated = [key for key, group in self.skimmed.items() if key[1] and sum(bool(e.year) for e in group) > 2]
        return min(dated, key=self.date, default=None)

    @cached_property
    def introduction(self) -> list[Hit]:
        """The leading document's text before its first heading, if it has headings."""
        chunks = self.chunks(self.leaders[0]) if self.leaders else []
        opening = list(takewhile(lambda hit: not section_of(hit)[1], chunks))
        return opening if len(opening) < len(chunks) else []

    @cached_property
    def _introduced(self) -> list[frozenset[str]]:
        """The terms of each sentence of the introduction."""
        every = (each for hit in self.introduction for each in self._quotations(hit))
        return [each.terms for each in every if each.form == "sentence"]

    @cached_property
    def _sizes(self) -> dict[DocumentKey, Counter[SectionKey]]:
        sizes = {document: Counter[SectionKey]() for document in self.leaders}
        for document, size in sizes.items():
            for hit in self.chunks(document):
                size[section_of(hit)] += len(hit.text)
        return sizes

    def _quotations(self, hit: Hit) -> list[Quotation]:
        if (key := (hit.id, len(hit.text))) not in self._quoted:  # `expand` keeps a hit's id.
            self._quoted[key] = self.state.corpus.quotations(hit)
        return self._quoted[key]

    def _announced(self, section: SectionKey) -> float:
        """How much of a section's heading the introduction mentions: an author sums up what matters."""
        terms = set(content_terms(" ".join(section[1][-1:]))) - self.weights.keys()
        return max((len(terms & sentence) / max(len(terms), 2) for sentence in self._introduced), default=0.0)

    def _vague(self, quotation: Quotation) -> bool:
        """Whether it opens with "the" and a noun that is neither the subject nor a word for it, such as "the town"."""
        opening = cue("definite").search(quotation.alone)
        if not opening or quotation.before is None:
            return False
        known = frozenset(self.weights).union(*self._introduced[:3], content_terms(quotation.topic))
        return known.isdisjoint(content_terms(quotation.alone[opening.end() - 1 :])[:3])

    def _aboutness(self, first: Hit, found: Sequence[Hit]) -> float:
        document, weights = document_of(first), self.weights
        if language(first.text) != self.language:
            return sum(document_of(hit) == document for hit in found) / len(found)
        chunks = self.chunks(document) or [first]
        sample = chunks[:: len(chunks) // _SKIMMED_CHUNKS + 1]
        spread = sum(coverage(weights, content_terms(hit.text)) >= _MENTIONED for hit in sample) / (len(sample) + 2)
        title = set(content_terms(first.title))
        titled = coverage(weights, title) * len(title & weights.keys()) / len(title) if title else 0.0
        # A title can be useless, so the text alone can make the case.
        return max(0.9 * spread, 0.7 * titled + 0.3 * spread, _DEVOTED * (coverage(weights, title) > 0.99))


def in_breadth(worth: Mapping[SectionKey, float], subject: Subject) -> list[SectionKey]:
    """Sections by worth, which falls for each one already taken from the same chapter. A story may keep to one."""
    taken = Counter[object]()
    adjusted = {}
    for key in sorted(worth, key=lambda key: -worth[key]):
        chapter = key[0], key[1][:1], key[2]
        adjusted[key] = worth[key] * (0.97 if subject.temporal else 0.8) ** taken[chapter]
        taken[chapter] += 1
    return sorted(adjusted, key=lambda key: -adjusted[key])
