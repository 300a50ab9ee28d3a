"""Which documents are about a broad question's subject, and which of their sentences tell most."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

from leadline.records import Hit
from leadline.research.reasoners.extractive.cues import cue
from leadline.research.reasoners.extractive.quotations import Quotation
from leadline.research.reasoners.extractive.reading import Reader
from leadline.research.relevance import coverage, setting
from leadline.text.language import language
from leadline.text.words import content_terms

DocumentKey = tuple[str, str, str]
SectionKey = tuple[DocumentKey, tuple[str, ...], int]

_DOCUMENTS = 8
_SAMPLED_CHUNKS = 150
# A text without headings is cut into stretches of this many characters instead.
_STRETCH = 4000
# The constants below were set by reading reports.
_MENTIONED = 0.7
_DEVOTED = 0.55
_SHARE_OF_LEADER = 0.8
_PLAIN_LENGTH = range(9, 42)


def document_of(hit: Hit) -> DocumentKey:
    return hit.collection, hit.source, hit.document_id


def section_of(hit: Hit) -> SectionKey:
    headings = tuple(heading for heading in hit.headings if heading != hit.title)
    return document_of(hit), headings, 0 if headings else (hit.start or 0) // _STRETCH


class Subject:
    def __init__(self, reader: Reader) -> None:
        self.reader = reader
        self.question = reader.question
        self._chunks: dict[DocumentKey, list[Hit]] = {}

    @cached_property
    def leaders(self) -> list[DocumentKey]:
        """The documents that are devoted to the subject, so that all of their text bears on it."""
        found = self.reader.inquiry.evidence.of(0)
        firsts = {document_of(hit): hit for hit in reversed(found)}
        ordered = list(dict.fromkeys(map(document_of, found)))[:_DOCUMENTS]
        shares = {key: self._aboutness(firsts[key], found) for key in ordered}
        floor = max(_DEVOTED, _SHARE_OF_LEADER * max(shares.values(), default=0.0))
        return sorted((key for key, share in shares.items() if share >= floor), key=lambda key: -shares[key])

    def chunks(self, document: DocumentKey) -> list[Hit]:
        if document not in self._chunks:
            collection, source, document_id = document
            scope = self.reader.inquiry.scope
            held = scope.replace(collections=tuple(name for name in scope.collections if name == collection))
            self._chunks[document] = [
                hit for hit in self.reader.store.chunks(source, held, document_id) if hit.kind == "prose"
            ]
        return self._chunks[document]

    def bears_on(self, quotation: Quotation) -> float:
        """From 0 to 1, how surely a sentence speaks of the subject."""
        if document_of(quotation.hit) in self.leaders:
            return 1.0
        if language(quotation.text) != self.question.language:
            return 0.6 if self.asked_for(quotation.hit) else 0.0
        weights = self.question.weights
        if coverage(weights, quotation.placed_terms) >= _MENTIONED:
            return 0.55 if self.leaders else 1.0
        return 0.6 if not self.leaders and self.mentioned(quotation.hit) else 0.0

    def asked_for(self, hit: Hit, best: int | None = None) -> bool:
        """Whether the user's own question found this hit, among its `best`."""
        return any(hit.id == other.id for other in self.reader.inquiry.evidence.of(0)[:best])

    def mentioned(self, hit: Hit) -> bool:
        return coverage(self.question.weights, content_terms(f"{setting(hit)} {hit.text}")) >= _MENTIONED

    def telling(self, quotation: Quotation) -> float:
        """How much a sentence would tell a reader of the report, judged by its form alone."""
        text = quotation.text
        worth = 0.5 + 0.25 * (quotation.before is None) + 0.25 * coverage(self.question.weights, quotation.terms)
        if self.question.temporal:
            worth += 0.4 * (quotation.year is not None) + 0.25 * min(len(cue("change").findall(text)), 2)
        quoted = sum(map(len, text.replace("“", '"').replace("”", '"').split('"')[1::2])) / len(text)
        listing = text.count(",") + text.count("、") > 5
        faults = 0.6 * quoted + 0.3 * listing + 0.3 * (quotation.words not in _PLAIN_LENGTH) + 0.2 * quotation.leans
        return worth - faults - 0.4 * (quotation.words > 2 * _PLAIN_LENGTH.stop) - 0.2 * (quotation.form != "sentence")

    def sentences(self, hits: Iterable[Hit]) -> dict[SectionKey, list[Quotation]]:
        """What could be quoted on the subject from these hits, by the section that it stands in."""
        sections = defaultdict(list)
        for hit in sorted(hits, key=lambda hit: (document_of(hit), hit.start or 0)):
            for quotation in self.reader.quotations(hit):
                if quotation.form in ("sentence", "item") and quotation.with_lead_in() and self.bears_on(quotation):
                    sections[section_of(hit)].append(quotation)
        return sections

    def _aboutness(self, first: Hit, found: Sequence[Hit]) -> float:
        document, weights = document_of(first), self.question.weights
        if language(first.text) != self.question.language:
            return sum(document_of(hit) == document for hit in found) / len(found)
        chunks = self.chunks(document) or [first]
        sample = chunks[:: len(chunks) // _SAMPLED_CHUNKS + 1]
        spread = sum(coverage(weights, content_terms(hit.text)) >= _MENTIONED for hit in sample) / len(sample)
        title = set(content_terms(first.title))
        titled = coverage(weights, title) * len(title & weights.keys()) / len(title) if title else 0.0
        # A title can be useless, so the text alone can make the case.
        return max(0.9 * spread, 0.6 * titled + 0.4 * spread, 0.7 * (coverage(weights, title) > 0.99))
