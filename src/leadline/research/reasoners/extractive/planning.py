"""What to search: the parts of the question at first, then whatever the evidence leaves uncovered."""

from collections import Counter
from collections.abc import Iterator, Sequence

from leadline.core.errors import ModelError
from leadline.core.records import Collection, Hit
from leadline.core.text.language import language
from leadline.core.text.names import names
from leadline.core.text.words import content_terms
from leadline.index.outside.visited import WEB
from leadline.research.inquiry import Inquiry
from leadline.research.phrases import phrase
from leadline.research.plan import LATER_STEPS, Step
from leadline.research.reasoners.extractive.answers import Candidate, candidates, remainder
from leadline.research.reasoners.extractive.cues import PERIODS, shows
from leadline.research.reasoners.extractive.description import Description, description
from leadline.research.reasoners.extractive.gaps import fits
from leadline.research.reasoners.extractive.links import mentions, topics, unnamed_topic
from leadline.research.reasoners.extractive.question import Question, parts, sides
from leadline.research.reasoners.extractive.quotations import Link, Quotation
from leadline.research.reasoners.extractive.reading import Reader
from leadline.research.reasoners.extractive.referents import answer_by_name, referents
from leadline.research.reasoners.extractive.subject import Subject, in_breadth, section_of
from leadline.research.relevance import coverage

# A collection is searched if it is at least this like the step, as a share of the likest collection.
_ROUTING_SHARE = 0.6
_HINTS = 2
_REFERENTS = 3
# No further round is needed once the best sentence is this sure, or its chain holds this share of the question.
_SURE_MATCH, _SURE_CHOICE = 0.995, 0.5
_SETTLED = 0.8

Proposal = tuple[str, str]
"""A question to show, and the query to search for it."""


def first_steps(reader: Reader) -> list[Step]:
    question = reader.question
    asked = parts(question.text) or list(sides(question))
    if question.shape == "survey" and not asked:
        periods = PERIODS.get(question.language, []) if question.temporal else []
        asked += [question.subject, *(period.format(subject=question.subject) for period in periods)]
    return _steps(reader.inquiry, [(text, text) for text in asked])


def next_steps(reader: Reader) -> list[Step]:
    if parts(reader.question.text) or sides(reader.question):
        return []  # Each part has had a search of its own, and a mixture of them would find nothing new.
    gaps = _unread_sections(Subject(reader)) if reader.question.shape == "survey" else _loose_ends(reader)
    asked = {step.question for step in reader.inquiry.steps}
    return _steps(reader.inquiry, [gap for gap in dict.fromkeys(gaps) if gap[0] not in asked][:LATER_STEPS])


def _unread_sections(subject: Subject) -> Iterator[Proposal]:
    """The sections of the documents on the subject that have most to tell and have not been found yet."""
    inquiry, question = subject.reader.inquiry, subject.question
    found = inquiry.evidence.ids()
    missed, worth = {}, {}
    for key, sentences in subject.skimmed.items():
        best = sorted(sentences, key=lambda each: -subject.telling(each))[:3]
        if unread := [each for each in best if each.hit.id not in found]:
            missed[key] = unread
            worth[key] = subject.prominence(key, sentences) * sum(map(subject.telling, best))
    # The conclusion is drawn from the introduction's own summing up, so that comes first if it tells of change.
    for key in {section_of(hit) for hit in subject.introduction} & missed.keys():
        if summing_up := [each for each in missed.pop(key) if subject.tells_change(each)]:
            theme = phrase("overview", question.text)
            yield f"{question.subject}: {theme}", f"{question.subject}: {summing_up[0].text[:300]}"
        del worth[key]
    for key in in_breadth(worth, subject):
        hints = " ".join(each.text for each in missed[key][:_HINTS])
        theme = key[1][-1] if key[1] else next(iter(_new_names(missed[key], question.text)), "")
        if theme:
            yield f"{question.subject}: {theme}", f"{question.subject} {theme}: {hints[:300]}"
    # With no document of its own, a subject is followed into the sections that mention it.
    for hit in inquiry.evidence.of(0) if not subject.leaders else ():
        if subject.mentioned(hit) and (theme := (hit.title, *section_of(hit)[1])[-1]):
            yield f"{question.subject}: {theme}", f"{question.subject} {theme}"


def _loose_ends(reader: Reader) -> Iterator[Proposal]:
    """Names in the question that nothing found mentions, and names that the likeliest sentence leads on to."""
    question, hits = reader.question, reader.inquiry.evidence.best_first()
    for name in question.names:
        if question.absent.isdisjoint(content_terms(name)) and not any(
            mentions(f"{h.title} {h.text}", name) for h in hits
        ):
            yield name, name
    ranked = reader.ranks(hits)
    found = candidates(hits, reader, ranked) if question.shape == "fact" else []
    if not found or (fits(question, found[0], ranked) and _is_settled(found[0], question, ranked)):
        return
    if ranked and (described := description(question.text)):
        yield from () if answer_by_name(reader) else _asked_by_name(reader, described, hits)
        return
    nearest = max(found, key=lambda each: coverage(question.weights, each.chain_terms) + each.direct)
    unsettled = question.weights.keys() - nearest.chain_terms
    # A word that no document holds will not be found by following a name either.
    if unsettled - question.absent and language(nearest.quotation.text) == question.language:
        read = [topic for hit in hits for topic in topics(hit)]
        around = reader.quotations(nearest.quotation.hit)
        named = _new_names([nearest.quotation], question.text) or _new_names(around, question.text)
        leads = [name for name in named if name not in read]
        own = filter(None, [unnamed_topic(nearest.quotation.hit, question.text)])
        for name in [*own, *leads][:2]:
            onward = remainder(question, [Link(nearest.quotation, name), *nearest.trail])
            yield phrase("more_on", question.text, name=name), onward


def _asked_by_name(reader: Reader, described: Description, hits: Sequence[Hit]) -> Iterator[Proposal]:
    """The question, asked of each name that its description may stand for, and the description itself."""
    found = referents(described, reader, hits)[:_REFERENTS]
    reader.notes.referents |= {each.question: (each.link, each.worth) for each in found}
    asked = [each.question for each in found]
    asked.insert(LATER_STEPS - 1, described.text[0].upper() + described.text[1:])
    return ((text, text) for text in asked)


def _is_settled(best: Candidate, question: Question, ranked: bool) -> bool:
    # A sentence that only fits a question's description matches it well, and is still one step short.
    halfway = shows("indirect", question.text) and not best.trail
    sure = ranked and not halfway and best.onward >= _SURE_MATCH and best.chance >= _SURE_CHOICE
    return sure or coverage(question.weights, best.chain_terms) >= _SETTLED


def _new_names(sentences: Sequence[Quotation], question: str) -> list[str]:
    known = set(content_terms(question))
    counts = Counter(name for each in sentences for name in names(each.text) if known.isdisjoint(content_terms(name)))
    return [name for name, _ in counts.most_common()]


def _steps(inquiry: Inquiry, proposals: Sequence[Proposal]) -> list[Step]:
    steps = []
    for id_, (shown, query) in enumerate(proposals, inquiry.next_id):
        collections = _route(inquiry, query)
        # A query can quote the user's documents, which a search engine must not see.
        wordings = {name: query for name in collections if query != shown and name != WEB}
        steps.append(Step(id=id_, question=shown, collections=collections, wordings=wordings))
    return steps


def _route(inquiry: Inquiry, query: str) -> tuple[str, ...]:
    """The collections that are like the query, and those that have given evidence. One that gave none is left alone."""
    fruitful = {hit.collection for hit in inquiry.evidence.best_first()}
    if len(inquiry.collections) < 2:
        return inquiry.scope.collections
    likeness = {collection.name: _likeness(inquiry, collection, query) for collection in inquiry.collections}
    floor = (1.0 if inquiry.rounds else _ROUTING_SHARE) * max(likeness.values())
    return tuple(name for name, like in likeness.items() if like >= floor or name in fruitful)


def _likeness(inquiry: Inquiry, collection: Collection, query: str) -> float:
    """The share of the query's terms that a collection holds, plus the cosine of its description."""
    terms = set(content_terms(query))
    counts, _ = inquiry.services.store.frequencies(terms, inquiry.scope.replace(collections=(collection.name,)))
    held = sum(bool(count) for count in counts.values()) / len(terms) if terms else 0.0
    try:
        embedder = inquiry.services.models.embedder(collection.embedder)
        [described] = embedder.embed_passages([f"{collection.name}. {collection.description}"])
        return held + float(described @ embedder.embed_query(query))
    except ModelError:  # The search itself will report it.
        return held
