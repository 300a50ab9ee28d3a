"""Hits that can match a question in every other way, and still cannot answer it.

A passage never counts as an answer if it lacks a name in the question and its document's file name and opening lack it
too, if it has years and none that was asked about, or if it comes from another edition or page than the one named.
"Phase 2" does not answer for "the third phase". Nor does a passage that lacks the word which the question turns on,
such as "die", or most of its words, unless the reader found an answer in it. A price or a time is not answered by a
figure of another kind, nor a question about the Customer by what the Supplier must do. Such passages are too rare among
labelled questions for fitted weights to learn, so these are rules.
"""

import re
from collections.abc import Sequence
from operator import ne

from leadline.core.records import Hit
from leadline.core.text.editions import Edition, version, years
from leadline.core.text.language import language
from leadline.core.text.names import mentions
from leadline.core.text.words import content_terms, family, fold, fragments, spelling, stem
from leadline.retrieval.answering.cues import cue, shows
from leadline.retrieval.answering.features import Judged, alike
from leadline.retrieval.answering.measures import lacks_the_measure
from leadline.retrieval.answering.question import Question
from leadline.retrieval.answering.quotations import topics
from leadline.retrieval.answering.reading import Reading, in_context
from leadline.retrieval.answering.series import is_of_another, lacks_the_model
from leadline.retrieval.answering.subjects import is_the_other_partys
from leadline.retrieval.corpus import Corpus
from leadline.retrieval.rank import labelled
from leadline.retrieval.relevance import coverage
from leadline.retrieval.selecting.labels import Labelled
from leadline.retrieval.selecting.places import pages
from leadline.retrieval.selecting.synonyms import synonyms

_NUMBER = re.compile(r"\d+(?:\.\d+)*")
_TWO_WORDS = re.compile(r"\b(?=([a-z]+) ([a-z]+)\b)")
_NAMESAKE_CHARS = 3
_CUT_OFF_CHARS = 300
_TURNS_ON = 0.3


def is_near_miss(query: str, question: Question, judged: Judged, corpus: Corpus) -> bool:
    reading = judged.reading
    near = f"{reading.text} {reading.hit.context} {labelled(reading.partner) if reading.partner else ''}"
    if _is_elsewhere(query, reading.hit, near, corpus):
        return True
    if language(reading.hit.text) != question.language:  # Across languages, words prove nothing.
        return False
    return (
        _lacks_the_role(query, reading)
        or _has_another_holder(query, reading)
        or _is_a_namesake(question, reading.hit, near)
        or _is_about_another(question, reading.hit, near, corpus)
        or _tells_something_else(question, judged)
        or _gives_no_such_figure(question, judged)
        or is_the_other_partys(question, judged.likeliest, corpus)
        or _is_of_another_kind(question, judged, near, corpus)
        or is_of_another(question.text, f"{reading.label}. {judged.likeliest.text}", near)
        or (lacks_the_model(question.text, near) and lacks_the_model(question.text, corpus.opening(reading.hit)))
    )


def of_the_version_asked(query: str, hits: Sequence[Hit], corpus: Corpus) -> Sequence[Hit]:
    """Where the query names a file with its version, no file of another version is read, not even as a step to it."""
    named = (Labelled(hit, corpus).stated.versions for hit in hits if hit.signals.get("named") == 1)
    asked = Edition.named_in(query).versions | set(map(version, _NUMBER.findall(query)))
    if not (versions := asked & frozenset[str]().union(*named)):
        return hits
    files = [Labelled(hit, corpus) for hit in hits]
    return [each.hit for each in files if "named" in each.hit.signals or each.stated.versions <= versions]


def _is_elsewhere(question: str, hit: Hit, near: str, corpus: Corpus) -> bool:
    """Whether it is on another page than the question names, or in another edition and silent on the one asked for."""
    if hit.page and pages(question, hit.page) and "located" not in hit.signals:
        return hit.page not in pages(question, last=0)
    asked, file = Edition.named_in(question), Labelled(hit, corpus)
    given = Edition.named_in(near) if asked else asked
    if asked.versions and asked.versions.isdisjoint(given.versions):
        return bool(file.edition.versions) and not file.edition.is_of(asked.versions)
    silent = asked.years and asked.years.isdisjoint(given.years) and not shows("span_of_time", question)
    return bool(silent and file.stated.years) and asked.years.isdisjoint(file.stated.years)


def _is_about_another(question: Question, hit: Hit, near: str, corpus: Corpus) -> bool:
    """Whether one of the question's names is nowhere near the hit, or the hit has years and none of the question's.

    A document's opening counts as near, since a company's report need not repeat the company's name. So does the start
    of a paragraph that was cut into several chunks.
    """
    lacking = [name for name in question.names if not years(name) and _lacks(near, name)]
    wanted, given = years(question.text), years(near)
    if hit.kind == "table" and (unheard_of := wanted & question.absent):  # Figures are of their document's time.
        wanted, given = unheard_of, given or years(corpus.opening(hit))
    other_years = bool(wanted and given and wanted.isdisjoint(given)) and not shows("span_of_time", question.text)
    if not (lacking or other_years):
        return False
    opening = f"{corpus.opening(hit)} {_paragraph_so_far(hit, corpus)}"
    return any(_lacks(opening, name) for name in lacking) or (other_years and wanted.isdisjoint(years(opening)))


def _paragraph_so_far(hit: Hit, corpus: Corpus) -> str:
    start = hit.start or 0
    return (corpus.text(hit) or "")[max(start - _CUT_OFF_CHARS, 0) : start].rpartition("\n")[2] if start else ""


def _is_a_namesake(question: Question, hit: Hit, near: str) -> bool:
    """Whether a Chinese name is missing, and the hit is on one that differs by a character, as 东站 does from 西站."""
    lacking = [fold(name) for name in question.names if not name.isascii() and not mentions(near, name)]
    return any(
        len(name) == len(topic) >= _NAMESAKE_CHARS and sum(map(ne, name, topic)) == 1
        for name in lacking
        for topic in map(fold, topics(hit))
    )


def _lacks_the_role(query: str, reading: Reading) -> bool:
    """Asked only who is "the CEO of Acme", one sentence with its labels must have both the role and the firm.

    A role that goes by no known name, as "the author" does, may be told in any words.
    """
    asked = cue("office").fullmatch(query.strip())
    if not asked or not (asked["role"].isupper() or synonyms(asked["role"])):
        return False
    roles, firm = (asked["role"], *synonyms(asked["role"])), asked["firm"] or asked["owner"]
    role, own = "|".join(map(re.escape, roles)), re.escape(firm.removeprefix("the ").split()[0])
    # A firm's own report tells of its officers' earlier posts, under the firm's name.
    elsewhere = rf"\b({role}) (of|at)\b(?! (the |our )?({own}|company|group|firm))"
    elsewhere += "" if asked["past"] else rf"|(?<!has )\bserved as (\w+ )?({role})\b"
    sentences = (f"{reading.label} {re.sub(elsewhere, '', each.text, flags=re.I)}" for each in reading.quotations)
    return all(_lacks(text, firm) or not any(mentions(text, each) for each in roles) for text in sentences)


def _has_another_holder(query: str, reading: Reading) -> bool:
    """Asked who is "the mayor", it speaks only of a first, a former or a deputy mayor."""
    asked = cue("office").fullmatch(query.strip())
    if not asked or asked["past"]:
        return False
    role = rf"\b{re.escape(asked['role'])}\b"
    others = re.findall(rf"(?:{cue('not_the_holder').pattern}){role}", reading.hit.text, re.IGNORECASE)
    return 0 < len(others) == len(re.findall(role, reading.hit.text, re.IGNORECASE))


def _tells_something_else(question: Question, judged: Judged) -> bool:
    """Whether it lacks the word that a factual question on a name turns on, or most of the others.

    A ranker is as pleased with where someone was born as with where they died. A reader may know better, since an
    answer need not repeat the question's words, but not of a hit that only another's sentence ties to the name.
    """
    reading, factual = judged.reading, question.wants in ("date", "number", "name") and bool(question.names)
    held = alike(question, reading.terms.union(reading.bridge.placed_terms if reading.bridge else ()))
    borrowed = question.asked.keys().isdisjoint(held) and any(_lacks(reading.own, name) for name in question.names)
    # With no reader to ask, a missing word counts only if it is most of what is asked.
    doubted = judged.margin < 0 if question.language == "en" else coverage(question.asked, question.focus) >= _TURNS_ON
    lacks_most = question.language == "en" and question.asked and coverage(question.asked, held) < 1 / 2
    return factual and bool(lacks_most or question.focus - held) and (doubted or borrowed)


def _gives_no_such_figure(question: Question, judged: Judged) -> bool:
    """Whether its likeliest sentence only brings up what a price or a time is asked of, and the reader finds none."""
    likeliest = judged.likeliest
    told = (each.text for each in judged.reading.quotations if each.before is likeliest and each.leans)
    read = (found.text for found, extract in judged.spans.values() if extract.margin > 0)
    return all(lacks_the_measure(question, text) for text in (in_context(likeliest), *told, *read))


def _is_of_another_kind(question: Question, judged: Judged, near: str, corpus: Corpus) -> bool:
    """Whether its likeliest sentence has "brake bolts", where the question and some other passage have "flange bolts".

    Without that other passage, the word that it lacks is more often just another way to put it.
    """
    held = alike(question, frozenset(content_terms(near)))
    told = _compounds(judged.likeliest.text.lower())
    heads = {stem(head) for kind, head in told if stem(kind) not in question.weights}
    lacking = question.asked.keys() - held
    phrases = (
        f"{kind} {head}" for kind, head in _compounds(question.text) if stem(kind) in lacking and stem(head) in heads
    )
    return any(mentions(hit.text, phrase) for phrase in phrases for hit in corpus.mentioning(phrase, phrase))


def _compounds(text: str) -> list[tuple[str, str]]:
    """Each two words in lower case that stand side by side, unless one is a stop word."""
    return [pair for pair in _TWO_WORDS.findall(text) if all(map(content_terms, pair))]


def _lacks(text: str, name: str) -> bool:
    """Whether a text has none of a name's words, however they are spaced or a segmenter has cut them."""
    terms, run_on = {family(term) for term in content_terms(name)}, "".join(spelling(text))
    pieces = ("".join(spelling(name)), *(each[1:] for each in fragments(name) if each.startswith("_")))
    return (
        bool(terms)
        and terms.isdisjoint(map(family, content_terms(text)))
        and not any(each in run_on for each in pieces)
    )
