"""Whether the best sentences answer at all, and what the documents leave out."""

from collections.abc import Sequence

from leadline.core.records import Hit
from leadline.core.text.language import language
from leadline.core.text.words import content_terms
from leadline.research.phrases import phrase
from leadline.research.reasoners.extractive.answers import Candidate, focus
from leadline.research.reasoners.extractive.cues import shows
from leadline.research.reasoners.extractive.links import mentions, topics
from leadline.research.reasoners.extractive.page import Page
from leadline.research.reasoners.extractive.question import Question
from leadline.research.reasoners.extractive.quotations import Quotation
from leadline.research.relevance import coverage, setting

_CONSIDERED = 3
# Pairs of a model's match and the share of what is asked that the passages put into words: the surer the one, the less
# is needed of the other. Set by reading the replies to questions that had answers, and to near misses that had none.
_RANKER_BARS = ((0.994, 0.0), (0.9, 0.3), (0.5, 0.6), (0.05, 0.7), (0.015, 0.85))
_EMBEDDER_BARS = ((0.8, 0.0), (0.65, 0.25), (0.5, 0.45), (0.0, 0.6))
_FOREIGN_COSINE = 0.42
_FOLLOWED_FOREIGN_COSINE = 0.6
_DESCRIBED, _DESCRIBED_COSINE = 0.9, 0.3
_EXPLAINS = 0.08
_NAMED = 0.7


def best_answer(question: Question, found: Sequence[Candidate], ranked: bool) -> Candidate | None:
    """The likeliest sentence that is about what was asked, and not only near it, if one of the first few is."""
    return next((each for each in found[:_CONSIDERED] if fits(question, each, ranked)), None)


def fits(question: Question, candidate: Candidate, ranked: bool) -> bool:
    """Whether a sentence is about what was asked."""
    hit, match = candidate.quotation.hit, max(candidate.direct, candidate.onward)
    if "pinned" in hit.signals or _is_a_side(question, candidate) or _ends_the_chain(question, candidate, ranked):
        return True
    if candidate.trail and not _calls_for_a_link(question, candidate):
        return False
    if not ranked and question.shape != "fact":
        match = max(match, hit.signals.get("dense", 0.0))
    foreign = not ranked and language(hit.text) != question.language
    if foreign and match >= (_FOLLOWED_FOREIGN_COSINE if candidate.trail else _FOREIGN_COSINE):
        return not any(name.isascii() and question.absent.issuperset(content_terms(name)) for name in question.names)
    # An explanation that merely holds the words is about something else, as "Blue Sky Studios" is not about the sky.
    if ranked and question.shape != "fact" and match < _EXPLAINS:
        return False
    return _says_enough(question, candidate, match, _RANKER_BARS if ranked else _EMBEDDER_BARS)


def _is_a_side(question: Question, candidate: Candidate) -> bool:
    """Whether it speaks of one of the things between which a question chooses."""
    return len(question.names) > 1 and shows("choice", question.text) and is_on_a_name(candidate.origin, question)


def _ends_the_chain(question: Question, candidate: Candidate, ranked: bool) -> bool:
    """A chain that starts from a named passage has settled words, such as "father", that it need not spell out."""
    if not (candidate.trail and shows("indirect", question.text) and is_on_a_name(candidate.origin, question)):
        return False
    if ranked:
        return candidate.onward >= _DESCRIBED
    return candidate.onward >= _DESCRIBED_COSINE and not focus(question, 1).isdisjoint(candidate.quotation.terms)


def _says_enough(question: Question, candidate: Candidate, match: float, bars: Sequence[tuple[float, float]]) -> bool:
    text = " ".join(map(_surroundings, (candidate.quotation, *(link.bridge for link in candidate.trail))))
    held = candidate.chain_terms.union(content_terms(text))
    # A sentence can answer the very same question about someone else.
    if question.names and not any(_holds(name, text, held, question) for name in question.names):
        return False
    covered = coverage(question.asked, held) if question.asked else 1.0
    return any(match >= sure and covered >= share for sure, share in bars)


def _surroundings(quotation: Quotation) -> str:
    """A sentence is read in the light of its passage. The other rows of a table are about other things."""
    return f"{setting(quotation.hit)} {quotation.text if quotation.form == 'row' else quotation.hit.text}"


def in_one_language(hits: Sequence[Hit], question: Question) -> list[Hit]:
    """If passages in the question's language hold its names, other languages count only where a name led to them."""
    own = [hit for hit in hits if language(hit.text) == question.language]
    if not any(mentions(f"{setting(hit)} {hit.text}", name) for hit in own for name in question.names):
        return list(hits)
    return [hit for hit in hits if hit in own or (hit.via and any(each.id == hit.via.hit for each in own))]


def note_gaps(page: Page, question: Question, hits: Sequence[Hit]) -> None:
    """Close a report by naming what was asked about and not found. Across languages, words prove nothing."""
    if hits and all(language(hit.text) == question.language for hit in hits[:_CONSIDERED]):
        text = " ".join(f"{setting(hit)} {hit.text}" for hit in hits)
        seen = set(content_terms(text))
        if missing := [name for name in question.names if seen.isdisjoint(content_terms(name)) and name not in text]:
            quoted = (phrase("quoted", question.text, text=name) for name in missing)
            page.remark(phrase("not_found", question.text, words=phrase("comma", question.text).join(quoted)))


def _calls_for_a_link(question: Question, candidate: Candidate) -> bool:
    """False if a trail only leads away from what the question names, to a passage about something else."""
    text = _surroundings(candidate.quotation)
    if candidate.quotation.form == "row" and not mentions(text, candidate.trail[0].name):
        return False
    return (
        not question.names
        or shows("relative", question.text)
        or any(mentions(text, name) for name in question.names)
        or any(not question.asked.keys().isdisjoint(link.bridge.terms) for link in candidate.trail)
    )


def is_on_a_name(hit: Hit, question: Question) -> bool:
    return any(mentions(topic, name) or mentions(name, topic) for topic in topics(hit) for name in question.names)


def _holds(name: str, text: str, held: frozenset[str], question: Question) -> bool:
    weights = {term: question.weights.get(term, 1.0) for term in content_terms(name)}
    return coverage(weights, held) >= _NAMED or mentions(text, name)
