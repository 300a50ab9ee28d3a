"""What a question's description stands for, and the answer that the question gets once that has a name."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from leadline.core.records import Hit
from leadline.core.text.names import candidate_keys, is_code, is_inside, name_key, name_spans, names
from leadline.core.text.words import content_terms, family, normalize
from leadline.research.reasoners.extractive.answers import Candidate, by_own_match, candidates, in_context
from leadline.research.reasoners.extractive.description import Description
from leadline.research.reasoners.extractive.gaps import best_answer
from leadline.research.reasoners.extractive.links import mentions, topics
from leadline.research.reasoners.extractive.quotations import Link, Quotation
from leadline.research.reasoners.extractive.reading import Reader
from leadline.research.relevance import coverage

_SENTENCES = 10
_BRIDGES = 4
_DEFINING_CHARS = 250
# The rest were set by reading reports.
_LEAST_MATCH = 0.1
_IN_ITS_WORDS = 0.6
_FROM_THE_TITLE = 0.5
_OF_THE_KIND = 3.0
_HAS_A_PASSAGE = 1.5
_SHARE_OF_BEST = 0.3
_SURE = 0.8


@dataclass
class Referent:
    """A name that a description may stand for, the sentence that says so, and the question as asked of the name."""

    link: Link
    question: str
    worth: float


def referents(described: Description, reader: Reader, hits: Sequence[Hit]) -> list[Referent]:
    """The likeliest first. There are none if no sentence fits the description."""
    votes: dict[str, list[tuple[float, Link]]] = {}
    for bridge, match in _bridges(described, reader, hits):
        for name, fit in _names(bridge, described, reader):
            known = next((other for other in votes if mentions(name, other) or mentions(other, name)), name)
            votes.setdefault(known, []).append((match * fit, Link(bridge, name)))
    found = [_elected(described, each) for each in votes.values()]
    found.sort(key=lambda each: -each.worth)
    return [each for each in found if each.worth >= _SHARE_OF_BEST * found[0].worth]


def answer_by_name(reader: Reader) -> tuple[Link, Reader, list[Candidate], Candidate] | None:
    """Of the steps that asked the question of a referent, the surest one, with its candidates and the best."""
    inquiry, answers = reader.inquiry, []
    for step in inquiry.steps:
        if (referent := reader.notes.referents.get(step.question)) and (hits := inquiry.evidence.of(step.id)):
            link, worth = referent
            onward = Reader(inquiry, step.question, reader.notes)
            found = [each for each in candidates(hits, onward, ranked=True) if not each.trail]
            if (best := best_answer(onward.question, found, ranked=True)) and best.direct >= _SURE:
                answers.append((worth * best.direct / (1.05 - best.direct), (link, onward, found, best)))
    return max(answers, key=lambda each: each[0])[1] if answers else None


def _elected(described: Description, votes: Sequence[tuple[float, Link]]) -> Referent:
    """A name counts by the sentence that suits it best, and half as much by each other that agrees."""
    worth, link = max(votes, key=lambda vote: vote[0])
    return Referent(link, described.asked_of(link.name), (worth + sum(vote[0] for vote in votes)) / 2)


def _bridges(described: Description, reader: Reader, hits: Sequence[Hit]) -> list[tuple[Quotation, float]]:
    """The sentences that best fit a description, each with how well."""
    terms, named = set(content_terms(described.text)), set(content_terms(" ".join(names(described.text))))
    weights = {term: weight for term, weight in reader.question.weights.items() if term in terms}
    own = {term: weight for term, weight in weights.items() if term not in content_terms(described.kind)}
    pool = [each for hit in by_own_match(hits) for each in reader.quotations(hit) if named <= each.placed_terms]
    pool = sorted(pool, key=lambda each: -coverage(weights, each.terms) - coverage(weights, each.placed_terms))
    pool = pool[:_SENTENCES]
    fitting = [
        (bridge, match)
        for bridge, match in zip(pool, reader.relevance(described.text, list(map(in_context, pool))), strict=True)
        if match >= (_LEAST_MATCH if coverage(own, bridge.placed_terms) >= _IN_ITS_WORDS else _SURE)
    ]
    return sorted(fitting, key=lambda each: -each[1])[:_BRIDGES]


def _names(bridge: Quotation, described: Description, reader: Reader) -> Iterator[tuple[str, float]]:
    """The names in a sentence and above it that the question does not hold, each with how well it fits."""
    text, question = normalize(bridge.text), reader.question
    stretches = candidate_keys(text)
    titles = topics(bridge.hit)[-1:]
    about = reader.store.about([*stretches, *map(name_key, titles)], reader.inquiry.scope, 1)
    # A known subject delimits a name better than capitals do, as in "20th Century Fox".
    spans = {*name_spans(text), *(span for key in about for span in stretches.get(key, ()))}
    spans = {span for span in spans if not is_inside(span, spans)}
    # A lone word may owe its capital to opening the sentence.
    spans = {(a, b) for a, b in spans if a or " " in text[a:b] or _is_proper(text[a:b], bridge.hit.text)}
    cues = set(content_terms(described.text))
    places = {text[a:b]: _nearness(text[:a], text[b:], cues) for a, b in sorted(spans, reverse=True)}
    kind = set(content_terms(described.kind))
    for name, near in (dict.fromkeys(titles, _FROM_THE_TITLE) | places).items():
        if set(content_terms(name)) <= question.weights.keys():
            continue
        passages = about[name_key(name)].hits if name_key(name) in about else []
        defined = " ".join((name, *(hit.text[:_DEFINING_CHARS] for hit in passages)))
        of_the_kind = kind <= set(content_terms(defined))
        yield name, near * (_OF_THE_KIND if of_the_kind else 1) * (_HAS_A_PASSAGE if passages else 1)


def _is_proper(word: str, passage: str) -> bool:
    """Whether a passage gives a word a capital within a sentence, a possessive, or a verb to follow it."""
    literal = re.escape(word)
    return is_code(word) or bool(re.search(rf"[a-z,] {literal}\b|\b{literal}(?:'s| [a-z]+ed)\b", passage))


def _nearness(before: str, after: str, cues: Collection[str]) -> float:
    """From 0 to 1, how near the gap between two texts is to one of these terms, or to one that begins alike."""
    starts = {family(term) for term in cues}
    sides = (content_terms(before)[::-1], content_terms(after))
    steps = (step for side in sides for step, term in enumerate(side) if family(term) in starts)
    return 1 / (1 + min(steps, default=40) / 3)
