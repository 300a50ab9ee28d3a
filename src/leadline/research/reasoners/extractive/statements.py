"""Whether a sentence says in so many words that a thing is something, or that it is not. English only."""

import re

from leadline.core.text.names import mentions
from leadline.core.text.words import content_terms
from leadline.research.reasoners.extractive.countries import countries, country_words
from leadline.research.reasoners.extractive.cues import cue, shows
from leadline.research.reasoners.extractive.findings import is_about
from leadline.retrieval.answering.quotations import Quotation

_BRACKETS = re.compile(r"\s*\([^()]*\)")
_STATEMENT = re.compile(r"(?P<subject>.+?) (?:is|was|are|were)(?P<denied> not| no longer|n['’]t)? (?P<said>.+)")


def affirms(quotation: Quotation, name: str, said: str) -> bool | None:
    """None if it does neither. That a passage leaves something out is no sign that it is false."""
    found = _STATEMENT.match(_BRACKETS.sub("", quotation.text))
    if not found or not _is_the_subject(name, found["subject"], quotation) or shows("hedge", found["said"]):
        return None
    # Of "a supplier to magazines", only "a supplier" says what it is.
    asides = [each.start() for each in cue("aside").finditer(found["said"]) if each[0] not in f" {said} "]
    stated = found["said"][: min(asides, default=None)]
    if found["denied"]:  # "Not a diesel ferry" leaves open whether it is a ferry.
        return False if content_terms(said) == content_terms(found["said"]) else None
    places = countries(said)
    has_all = content_terms(said) and _terms(said) <= _terms(stated)
    return True if has_all and (not places or places & countries(stated)) else None


def speaks_of(quotation: Quotation, name: str) -> bool:
    return mentions(quotation.text, name) or is_about(quotation.hit, name)


def _is_the_subject(name: str, subject: str, quotation: Quotation) -> bool:
    if subject in ("It", "He", "She", "They"):
        return is_about(quotation.hit, name) and not quotation.hit.headings[1:]
    own = set(content_terms(_BRACKETS.sub("", name)))
    plain = content_terms(" ".join(re.findall(r"\b[a-z]+", subject)))
    return bool(own) and own <= set(content_terms(subject)) and own.issuperset(plain)


def _terms(text: str) -> set[str]:
    """Without the words for countries, which have several each."""
    return set(content_terms(text)) - {term for word in country_words(text) for term in content_terms(word[0])}
