"""What a step's search came to: a passage that answers, with the short answer if there is one, or nothing."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from leadline.core.answers import Candidate
from leadline.core.records import Hit
from leadline.core.text.language import language
from leadline.core.text.names import mentions
from leadline.core.text.words import content_terms, spelling
from leadline.research.plan import Step
from leadline.research.reasoners.extractive.answer_types import fitting
from leadline.research.reasoners.extractive.contents import document_of
from leadline.research.reasoners.extractive.cues import cue
from leadline.research.state import ResearchState
from leadline.retrieval.answering.question import Question, analyse
from leadline.retrieval.answering.quotations import Quotation, is_in_words, topics
from leadline.retrieval.answering.reading import bridge
from leadline.retrieval.corpus import Corpus
from leadline.retrieval.relevance import coverage, setting
from leadline.retrieval.selecting.places import pages

ANSWERS = 0.5
"""A passage answers if that is likelier than not. Below this it is a near miss."""
GIVEN = 0.3
"""The least confidence at which a report gives a short answer as well as its sentence."""
_LARGE_PART = 0.4
_ENTRY_HITS = 4
_ON_THE_PAGE = 0.05
"""The least confidence in the reader's words at which a passage on the page that was named may answer."""
_QUOTABLE = 0.6
"""With no `answer` node to judge, a passage must have this share of the question's terms, by IDF."""
_FOREIGN_COSINE = 0.42
"""Or this likeness to it, if their languages differ."""


@dataclass(frozen=True)
class Finding:
    """`sentences` are the passage's that answer, with their chances, and `chain` those that led to it, in order."""

    sentences: dict[Quotation, float]
    quotations: Sequence[Quotation]
    candidate: Candidate | None
    weights: dict[str, float]
    chain: tuple[Quotation, ...] = ()
    others: tuple[Hit, ...] = ()
    """Further passages with cells that the candidate rests on."""

    @property
    def best(self) -> Quotation:
        """The sentence that holds the short answer, or else the likeliest."""
        start = self.candidate.start if self.candidate else None
        holding = (each for each in self.quotations if start is not None and start < (each.hit.start or 0) + each.end)
        return next(holding, None) or max(self.sentences, key=self.sentences.__getitem__)

    @property
    def completing(self) -> list[Quotation]:
        """The sentence, if there is one, that has a large part of the question which the best and its chain lack."""
        held = self.best.placed_terms.union(*(each.terms for each in self.chain))
        adds = {each: coverage(self.weights, each.terms - held) for each in self.quotations}
        return [each for each in [max(adds, key=adds.__getitem__)] if adds[each] >= _LARGE_PART]

    @property
    def confidence(self) -> float:
        return self.candidate.confidence if self.candidate else 0.0


def findings(
    state: ResearchState, step: Step, floor: float = ANSWERS, given: float = GIVEN, read: bool = True
) -> list[Finding]:
    """One for each of a step's hits that answers it, the surest first. Unless they were `read` for it, words decide."""
    hits, question = state.evidence.of(step.id), analyse(step.question, state.corpus)
    judged = read and any("answer" in hit.signals for hit in hits)
    chances = {
        hit.id: hit.signals.get("pinned")
        or (hit.signals.get("answer", 0) if judged else _by_words(hit, hits, question))
        for hit in hits
    }
    # The models were not trained on lists of options, whose entries are no sentences.
    entries = (hit for hit in hits[:_ENTRY_HITS] if read and _has_the_entry(hit, question, state.corpus))
    chances |= {hit.id: max(chances[hit.id], ANSWERS) for hit in entries}
    # Nor on covers and letterheads, which is what a question that names its page is often about.
    proposed = [each for each in state.evidence.answers(step.id) if read and each.confidence >= _ON_THE_PAGE]
    doubted = (hit for hit in hits if chances[hit.id] < ANSWERS and "located" in hit.signals)
    pointed = {hit.id: _on_the_page(hit, step, question, proposed, state.corpus) for hit in doubted}
    chances |= {hit: ANSWERS for hit, lines in pointed.items() if lines}
    candidates = [each for each in state.evidence.answers(step.id) if read and each.confidence >= given]
    found = []
    for hit in hits:
        if chances[hit.id] >= floor and (quotations := state.corpus.quotations(hit)):
            # A passage of the document that the question names needs no other document to lead to it.
            is_named = bool(question.names) and all(mentions(hit.title, name) for name in question.names)
            nearby = [each for each in hits if not is_named or document_of(each) == document_of(hit)]
            led = bridge(hit, nearby, question, state.corpus)
            lines = (each for each in quotations if each.start in pointed.get(hit.id, ()))
            sentences = dict.fromkeys(lines, 1.0) or _marked(quotations, question, judged)
            candidate = fitting(candidates, hit, question)
            others = tuple(each for each in hits if candidate and each.id in candidate.others)
            finding = Finding(sentences, quotations, candidate, question.weights, (led,) if led else (), others)
            found.append(_of_the_named_item(finding, question))

    def sureness(finding: Finding) -> tuple[bool, float, bool]:
        hit = finding.best.hit
        return "pinned" in hit.signals, chances[hit.id] + finding.confidence, hit.via is None

    return sorted(found, key=sureness, reverse=True)


def is_about(hit: Hit, name: str) -> bool:
    opening = hit.text[: len(name) + 20]
    return mentions(opening, name) or any(_is_named(each, name) or mentions(name, each) for each in topics(hit))


def _is_named(topic: str, name: str) -> bool:
    """Whether a topic has all of a name's words, perhaps with a middle name or a rank among them."""
    return mentions(topic, name) or (" " in name and set(spelling(name)) <= set(spelling(topic)))


def _key(quotation: Quotation) -> str:
    """The name that an entry opens with, as in a list of options or a table that is in words."""
    if quotation.form == "row":
        return quotation.values[0].text if len(quotation.values) > 1 and is_in_words([quotation]) else ""
    key = not quotation.before and cue("keyed").match(quotation.text)
    return key[key.lastindex or 0] if key else ""


def _has_the_entry(hit: Hit, question: Question, corpus: Corpus) -> bool:
    """Whether an entry that the question names has, with its headings, every word of the question."""
    if "\n" not in hit.text or not question.weights.keys() <= set(content_terms(f"{setting(hit)} {hit.text}")):
        return False
    entries = (each for each in corpus.quotations(hit) if mentions(question.text, _key(each)))
    return any(question.weights.keys() <= each.placed_terms for each in entries)


def _on_the_page(hit: Hit, step: Step, question: Question, proposed: Sequence[Candidate], corpus: Corpus) -> list[int]:
    """On a page that was named, the starts of the loose lines that are just what is asked, or that with its answer."""
    read = [each.start - (hit.start or 0) for each in proposed if each.hit == hit.id]
    if not (read and hit.page in pages(step.question, last=hit.page or 0)):
        return []
    lines = (each for each in corpus.quotations(hit) if each.form == "fragment" and each.terms >= set(question.weights))
    return [each.start for each in lines if each.terms == set(question.weights) or each.start <= read[0] < each.end]


def _of_the_named_item(found: Finding, question: Question) -> Finding:
    """In a list of named things, such as a function's options, one item does not answer for another."""
    siblings = (each for each in found.quotations if each.outline == found.best.outline)
    named = [each for each in siblings if mentions(question.text, _key(each))]
    # A row's name may be any word, which the question has by chance.
    named = [each for each in named if each.form != "row" or each.placed_terms >= set(question.weights)]
    if not _key(found.best) or len(named) != 1:
        return found
    return replace(
        found, sentences={named[0]: 1.0}, quotations=named, candidate=found.candidate if found.best in named else None
    )


def _marked(quotations: Sequence[Quotation], question: Question, judged: bool) -> dict[Quotation, float]:
    """The chances that `answer` gave a passage's sentences, or else their shares of the question."""
    hit = quotations[0].hit
    chances = {span.start: span.score for span in hit.spans if judged and "answer" in hit.signals}
    if marked := {each: chances[each.position[2]] for each in quotations if each.position[2] in chances}:
        return marked
    weights = question.weights
    shares = {each: coverage(weights, each.placed_terms) + coverage(weights, each.terms) / 10 for each in quotations}
    return {each: share * (0.8 if each.form == "fragment" else 1) for each, share in shares.items()}


def _by_words(hit: Hit, hits: Sequence[Hit], question: Question) -> float:
    """A stand-in for the signal `answer`, which is `ANSWERS` for a passage that has just enough of the question."""
    if language(hit.text) != question.language:
        return hit.signals.get("dense", 0.0) * ANSWERS / _FOREIGN_COSINE
    path = [hit, *(each for each in hits if hit.via and hit.via.hit == each.id)]
    text = " ".join(f"{setting(each)} {each.text}" for each in path)
    named = all(mentions(text, name) for name in question.names)
    return named * coverage(question.weights, content_terms(text)) * ANSWERS / _QUOTABLE
