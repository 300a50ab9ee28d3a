"""How one passage leads to another: by a sentence that names what the other is about."""

import re
from collections.abc import Sequence

from leadline.core.records import Hit
from leadline.core.text.names import name_key, names
from leadline.core.text.words import content_terms, spelling
from leadline.research.reasoners.extractive.cues import shows
from leadline.research.reasoners.extractive.question import Question
from leadline.research.reasoners.extractive.quotations import Link, Quotation
from leadline.research.reasoners.extractive.reading import Reader
from leadline.research.relevance import coverage

OPENING_CHARS = 100
# "Who invented the telephone?" has no room for two steps.
_TWO_STEP_TERMS = 3


def mentions(text: str, name: str) -> bool:
    key = name_key(name)
    return bool(key) and f" {key} " in f" {name_key(text)} "


def topics(hit: Hit) -> list[str]:
    """What a passage may be about: its nearest heading and its title, each without a closing remark in brackets."""
    labels = (re.sub(r"\s*[(（].*[)）]$", "", label) for label in (*hit.headings[-1:], hit.title))
    return [label for label in labels if content_terms(label)]


def named(hit: Hit, question: str) -> bool:
    return any(mentions(question, topic) for topic in topics(hit)[:1])


def unnamed_topic(hit: Hit, question: str) -> str:
    """A document's title, if the passage speaks of it and the question does not. "Meeting notes" is no such topic."""
    title = next(reversed(topics(hit)), "")
    spoken_of = set(content_terms(title)) <= set(content_terms(hit.text))
    return title if spoken_of and not mentions(question, title) else ""


def find_links(hits: Sequence[Hit], reader: Reader) -> dict[str, Link]:
    """The link into each hit that the question does not name. Links never go round in a circle."""
    question = reader.question
    links: dict[str, Link] = {}
    if len(question.asked) < _TWO_STEP_TERMS and not shows("relative", question.text):
        return links
    # Where two passages name each other, the one that is further from the question is the one that was led to.
    for hit in sorted(hits, key=lambda hit: coverage(question.weights, content_terms(hit.text))):
        if named(hit, question.text):
            continue
        options = [
            Link(quotation, name)
            for parent in hits
            if hit.id not in (parent.id, *(link.bridge.hit.id for link in trail(parent, links)))
            for name in _names_into(hit, parent)
            if not mentions(question.text, name) and (_is_about(hit, name) or not _holds_the_names(hit, question))
            for quotation in reader.quotations(parent)
            if mentions(quotation.text, name) and not _is_no_name(name, quotation)
        ]
        if options:
            links[hit.id] = max(options, key=lambda link: _anchoring(link.bridge, reader))
    return links


def trail(hit: Hit, links: dict[str, Link]) -> list[Link]:
    """The links that lead to a hit, from the nearest back to the first."""
    found = []
    while link := links.get(hit.id):
        found.append(link)
        hit = link.bridge.hit
    return found


def _names_into(hit: Hit, parent: Hit) -> list[str]:
    followed = [hit.via.name] if hit.via and hit.via.hit == parent.id else []
    shared = topics(parent)
    return [*followed, *(topic for topic in topics(hit) if topic not in shared)]


def _is_about(hit: Hit, name: str) -> bool:
    return mentions(" ".join((*topics(hit), hit.text[:OPENING_CHARS])), name)


def _holds_the_names(hit: Hit, question: Question) -> bool:
    """Whether a passage speaks of all that the question names, so that it needs no other to lead to it."""
    wanted = question.weights.keys() - question.asked.keys() or question.weights.keys()
    return wanted <= set(content_terms(f"{hit.title} {hit.text}"))


def _is_no_name(word: str, quotation: Quotation) -> bool:
    """Whether a single word is no name in this sentence: it is an ordinary word, or only a part of a longer name."""
    return len(spelling(word)) == 1 and not any(spelling(name) == spelling(word) for name in names(quotation.text))


def _anchoring(bridge: Quotation, reader: Reader) -> float:
    weights = reader.question.weights
    return coverage(weights, bridge.placed_terms) + 0.1 * coverage(weights, bridge.terms)
