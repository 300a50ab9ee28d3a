"""Which sentence answers a factual question: a weighted sum of signs that hold for any subject."""

import json
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib.resources import files
from itertools import pairwise

from leadline.core.records import Hit
from leadline.core.text.names import names
from leadline.core.text.words import content_terms
from leadline.research.reasoners.extractive.cues import cue, shows
from leadline.research.reasoners.extractive.links import (
    OPENING_CHARS,
    find_links,
    mentions,
    named,
    trail,
    unnamed_topic,
)
from leadline.research.reasoners.extractive.question import Question
from leadline.research.reasoners.extractive.quotations import Link, Quotation
from leadline.research.reasoners.extractive.reading import Reader
from leadline.research.relevance import coverage

# Fitted by benchmarks/answer_weights.py: one set for sentences that the ranker reads, and one for the embedder.
WEIGHTS: dict[str, dict[str, float]] = json.loads(files(__package__).joinpath("weights.json").read_text("utf-8"))
# A model reads every candidate, so these bound the time that a report takes.
_FIRST_PASSAGES = 5
_BEST_PASSAGES = 3
SENTENCES_PER_PASSAGE = 6
_FOCUS_TERMS = 3
# A caption or a stray line is quoted only if it is far likelier than any sentence. The fitted data has none.
_FRAGMENT = 0.15


@dataclass
class Candidate:
    """`direct` is how well a sentence matches the question, and `onward` how well it matches what its trail leaves."""

    quotation: Quotation
    trail: list[Link]
    direct: float = 0.0
    onward: float = 0.0
    signs: dict[str, float] = field(default_factory=dict)
    chance: float = 0.0

    @property
    def origin(self) -> Hit:
        """The passage at which its trail begins."""
        return (self.trail[-1].bridge if self.trail else self.quotation).hit

    @property
    def chain_terms(self) -> frozenset[str]:
        return self.quotation.placed_terms.union(*(link.bridge.placed_terms for link in self.trail))


def candidates(hits: Sequence[Hit], reader: Reader, ranked: bool) -> list[Candidate]:
    """The sentences that might answer, likeliest first. `ranked` says whether the ranker judges them."""
    question, hits = reader.question, shortlist(hits)
    links = find_links(hits, reader)
    bridges = [link.bridge for link in links.values()]
    found: list[Candidate] = []
    for hit in hits:
        path = trail(hit, links)
        likely = sorted(reader.quotations(hit), key=lambda each: (each not in bridges, -_promise(each, question)))
        likely = likely[:SENTENCES_PER_PASSAGE]
        texts = [in_context(each) for each in likely]
        judge = reader.relevance if ranked else reader.similarity
        direct = judge(question.text, texts)
        onward = judge(remainder(question, path), texts) if path else direct
        found += [Candidate(row[0], path, row[1], row[2]) for row in zip(likely, direct, onward, strict=True)]
    found += _about_the_described(found, hits, reader, ranked)
    places = {hit.id: place for place, hit in enumerate(hits)}
    for candidate in found:
        candidate.signs = _signs(candidate, found, question, places[candidate.quotation.hit.id], ranked)
    return _by_chance(found, WEIGHTS["ranker" if ranked else "embedder"])


def shortlist(hits: Sequence[Hit]) -> list[Hit]:
    """The flow's first hits, and those that match best by themselves, which `follow` may have pushed down."""
    return list({hit.id: hit for hit in (*hits[:_FIRST_PASSAGES], *by_own_match(hits)[:_BEST_PASSAGES])}.values())


def by_own_match(hits: Sequence[Hit]) -> list[Hit]:
    def match(hit: Hit) -> tuple[float, float]:
        signals = hit.signals
        return signals.get("pinned", 0) + signals.get("rank", 0), signals.get("dense", 0) + signals.get("match", 0)

    return sorted(hits, key=match, reverse=True)


def _about_the_described(
    found: Sequence[Candidate], hits: Sequence[Hit], reader: Reader, ranked: bool
) -> list[Candidate]:
    """Where a question describes a document's topic without naming it, one sentence settles who is meant and another
    in that document answers.
    """
    question = reader.question
    wanted = focus(question, 1)
    bridge = max((each for each in found if not each.trail), key=lambda each: each.direct, default=None)
    if not (bridge and shows("indirect", question.text)) or wanted & bridge.quotation.terms:
        return []
    origin = bridge.quotation.hit
    if not (topic := unnamed_topic(origin, question.text)):
        return []
    same = [hit for hit in hits if (hit.source, hit.document_id) == (origin.source, origin.document_id)]
    others = [each for hit in same for each in reader.quotations(hit) if wanted & each.terms][:SENTENCES_PER_PASSAGE]
    path, texts = [Link(bridge.quotation, topic)], [in_context(each) for each in others]
    judge = reader.relevance if ranked else reader.similarity
    scores = zip(others, judge(question.text, texts), judge(remainder(question, path), texts), strict=True)
    return [Candidate(each, path, direct, onward) for each, direct, onward in scores]


def remainder(question: Question, path: Sequence[Link]) -> str:
    """The question with the name that a trail reached in the place of its own names and of the words now settled."""
    name = path[0].name
    settled = frozenset().union(*(link.bridge.placed_terms for link in path)) - focus(question, 1)
    settled |= question.weights.keys() - question.asked.keys()
    if question.language == "zh":
        left = [term for term in question.weights if term not in settled]
        return name + "".join(term for term in left if not any(term != other and term in other for other in left))
    words: list[str] = []
    for word in question.text.split():
        if not settled.intersection(content_terms(word)):
            words.append(word)
        elif name not in words:
            words.append(name)
    while words and not content_terms(words[-1]):
        words.pop()
    return " ".join(words if name in words else [*words, name])


def has_wanted(quotation: Quotation, question: Question) -> bool:
    """Whether a sentence holds something new of the type that is asked for: a date, a number, a place or a name."""
    if question.wants in ("date", "number"):
        return any(not mentions(question.text, found[0]) for found in cue(question.wants).finditer(quotation.text))
    return _has_new_name(quotation, question) and (question.wants != "place" or shows("place", quotation.text))


def _has_new_name(quotation: Quotation, question: Question) -> bool:
    known = frozenset(content_terms(f"{question.text} {quotation.topic}"))
    return any(not known.intersection(content_terms(name)) for name in names(quotation.text))


def _promise(quotation: Quotation, question: Question) -> float:
    extras = has_wanted(quotation, question) + (quotation.start == 0) - 2 * (quotation.form == "fragment")
    return coverage(question.weights, quotation.terms) + 0.1 * extras


def in_context(quotation: Quotation) -> str:
    """A sentence as a model should read it: after its topic, and after its title too if it leans on that."""
    above = dict.fromkeys((quotation.hit.title if quotation.leans else "", quotation.topic))
    return ": ".join((*(label for label in above if label and not mentions(quotation.text, label)), quotation.text))


def focus(question: Question, most: int = _FOCUS_TERMS) -> frozenset[str]:
    """The terms beside the asking word, which say what kind of thing is wanted."""
    asking = list(cue("asking").finditer(question.text))
    if not asking:
        return frozenset()
    at = asking[0] if asking[0].start() < 10 else asking[-1]
    after, before = content_terms(question.text[at.end() :]), content_terms(question.text[: at.start()])
    return frozenset([term for term in (*after, *reversed(before)) if term in question.asked][:most])


def _signs(
    candidate: Candidate, rivals: Sequence[Candidate], question: Question, place: int, ranked: bool
) -> dict[str, float]:
    quotation, weights = candidate.quotation, question.weights
    scale = _log_odds if ranked else float
    led_from = next((each for each in rivals if candidate.trail and each.quotation is candidate.trail[0].bridge), None)
    neighbours = [each for each in rivals if each.quotation.hit is quotation.hit]
    wanted = has_wanted(quotation, question)
    return {
        "passage_place": 1 / (1 + place),
        "passage_named": named(quotation.hit, question.text),
        "opens_passage": quotation.start == 0,
        "direct": scale(candidate.direct),
        "onward": scale(candidate.onward),
        "passage_direct": scale(max(each.direct for each in neighbours)),
        "own_terms": coverage(weights, quotation.terms),
        "passage_terms": coverage(weights, candidate.chain_terms.union(content_terms(quotation.hit.text))),
        "focus_terms": coverage(dict.fromkeys(focus(question), 1.0), quotation.terms),
        "first_focus_term": not quotation.terms.isdisjoint(focus(question, 1)),
        "word_pairs": len(_pairs(question.subject) & _pairs(quotation.text)) / (len(_pairs(question.subject)) + 1),
        "linked": bool(led_from),
        "linked_as_described": bool(led_from) and shows("indirect", question.text),
        "second_link": len(candidate.trail) > 1,
        "link_starts_named": bool(led_from) and named(candidate.origin, question.text),
        "link_opens_passage": bool(led_from and mentions(quotation.hit.text[:OPENING_CHARS], candidate.trail[0].name)),
        "link_strength": scale(led_from.direct) - scale(max(each.direct for each in rivals)) if led_from else 0.0,
        "link_leaves_focus": bool(led_from and led_from.quotation.terms.isdisjoint(focus(question, 1))),
        "link_settles_words": bool(led_from and not question.asked.keys().isdisjoint(led_from.quotation.terms)),
        "has_date_or_number": wanted and question.wants in ("date", "number"),
        "has_place_or_person": wanted and question.wants in ("place", "person"),
        "has_new_name": _has_new_name(quotation, question),
    }


def _pairs(text: str) -> set[tuple[str, str]]:
    return set(pairwise(content_terms(text)))


def _log_odds(chance: float) -> float:
    """Scaled to span about as much as the other signs do."""
    chance = min(max(chance, 1e-5), 1 - 1e-5)
    return math.log(chance / (1 - chance)) / 10


def _by_chance(found: list[Candidate], weights: Mapping[str, float]) -> list[Candidate]:
    odds = [math.exp(sum(weights.get(sign, 0.0) * value for sign, value in each.signs.items())) for each in found]
    odds = [
        share * (_FRAGMENT if each.quotation.form == "fragment" else 1) for each, share in zip(found, odds, strict=True)
    ]
    for candidate, share in zip(found, odds, strict=True):
        candidate.chance = share / sum(odds)
    return sorted(found, key=lambda each: -each.chance)


def answer_in(quotation: Quotation, question: Question) -> str:
    """The name, date or number in a sentence that the question does not already hold."""
    new = names(quotation.text)
    if question.wants in ("date", "number"):
        new = [*re.findall(r"(?<![\w-])\d(?:[\d,.:/-]*\d)?", quotation.text, re.ASCII), *new]
    return next((each for each in new if not mentions(question.text, each)), "")
