"""The report on a factual question: the answering sentence, then the chain that led to it."""

from collections.abc import Sequence
from itertools import dropwhile

from leadline.core.records import Hit
from leadline.core.text.words import content_terms
from leadline.research.phrases import phrase
from leadline.research.reasoners.extractive.answers import Candidate, candidates
from leadline.research.reasoners.extractive.cues import shows
from leadline.research.reasoners.extractive.gaps import best_answer, fits, is_on_a_name, note_gaps
from leadline.research.reasoners.extractive.links import mentions, topics
from leadline.research.reasoners.extractive.page import Page
from leadline.research.reasoners.extractive.quotations import Quotation
from leadline.research.reasoners.extractive.reading import Reader
from leadline.research.reasoners.extractive.referents import answer_by_name

# Other sentences are offered until the chance that the answer is on the page reaches this.
_SURE = 0.7
_WORTH_OFFERING = 0.08
_MOST_OFFERED = 2


def write_fact(page: Page, hits: Sequence[Hit], reader: Reader) -> None:
    question, ranked = reader.question, reader.ranks(hits)
    found = candidates(hits, reader, ranked)
    best = best_answer(question, found, ranked)
    chain: list[Quotation] = []
    others: list[Quotation] = []
    if by_name := answer_by_name(reader):
        # The name may be the wrong one, so a chain that starts from what the question names is still offered.
        others = [best.quotation] if best and best.trail and is_on_a_name(best.origin, question) else []
        link, reader, found, best = by_name
        question, chain = reader.question, [link.bridge]
    if not best:
        return
    label, run = _standing_alone(best.quotation, page)
    page.paragraph(run, label)

    chain += _bridges(best, reader) + _other_subjects(best, found, reader)
    _list(page, "chain", chain, question.text)

    sure = sum(each.chance for each in found if page.has(each.quotation))
    for each in found:
        worthy = each.chance >= _WORTH_OFFERING and fits(question, each, ranked)
        if sure < _SURE and worthy and not page.has(each.quotation):
            others.append(each.quotation)
            sure += each.chance
    _list(page, "related", others[:_MOST_OFFERED], question.text)
    note_gaps(page, question, hits)


def _bridges(candidate: Candidate, reader: Reader) -> list[Quotation]:
    """The sentences that led to a candidate, from the first that settles a part of the question which it does not."""
    unsettled = reader.question.weights.keys() - candidate.quotation.placed_terms
    bridges = [link.bridge for link in reversed(candidate.trail)]
    return list(dropwhile(lambda bridge: unsettled.isdisjoint(bridge.placed_terms), bridges))


def _other_subjects(best: Candidate, found: Sequence[Candidate], reader: Reader) -> list[Quotation]:
    """Evidence on each name in the question that the answer's chain leaves out, as the other side of a comparison."""
    covered, added = best.chain_terms, []
    for name in reader.question.names:
        terms = frozenset(content_terms(name))
        about = [each for each in found if terms <= frozenset(content_terms(" ".join(topics(each.origin))))]
        other = next(iter(about or [each for each in found if terms <= each.quotation.terms]), None)
        if other and not terms <= covered:
            added += [*_bridges(other, reader), other.quotation]
            covered |= other.chain_terms
    return added


def _list(page: Page, title: str, quotations: Sequence[Quotation], question: str) -> None:
    if new := [quotation for quotation in dict.fromkeys(quotations) if not page.has(quotation)]:
        page.remark(phrase(title, question))
        page.bullets([_standing_alone(quotation, page) for quotation in new])


def _standing_alone(quotation: Quotation, page: Page) -> tuple[str, list[Quotation]]:
    """A label and sentences that together let a reader tell whom or what a quotation speaks of."""
    earlier = quotation.hit.text[: quotation.start]
    labels = [*quotation.outline[-1:], *topics(quotation.hit), ""]
    topic = next((label for label in labels if quotation.leans and mentions(earlier, label)), labels[0])
    if quotation.form != "sentence":
        return topic, [quotation]
    # A heading explains "she" or "the tower" only if the passage has been speaking of what the heading names.
    unnamed = quotation.leans or shows("definite", quotation.text) or quotation.terms.isdisjoint(content_terms(topic))
    # Under another heading, "it" is as likely to be what that section is about.
    doubtful = topic not in labels[:1] and quotation.alone.startswith(("It ", "They "))
    if topic and unnamed and not doubtful and not mentions(quotation.text, topic) and mentions(earlier, topic):
        return topic, [quotation]
    run = quotation.with_lead_in()
    return ("", run) if run and not any(page.has(each) for each in run[:-1]) else (topic, [quotation])
