"""Replacing "it", "she" and "there" with what they stand for."""

import re
from collections.abc import Sequence

from leadline.core.text.names import mentions, name_key, names, subject_keys
from leadline.core.text.sentences import sentence_spans
from leadline.core.text.words import content_terms, normalize
from leadline.research.resolving.cues import cue, shows
from leadline.research.resolving.subjects import Exchange, Subject, is_chinese, is_whole, names_in, phrases_in, words_in
from leadline.retrieval.corpus import Corpus
from leadline.retrieval.relevance import coverage

_EXCHANGES = 4
"""How far back a pronoun reaches."""
_STEP = 0.2
"""What each place in the order of likeliness is worth, against all of the question's words in a subject's passage."""
_GENDERED = re.compile(r"(?i)(?P<man>\b(?:he|his)\b|(?<!其)他)|(?P<woman>\b(?:she|her)\b|她)")


def with_referents(question: str, earlier: Sequence[Exchange], corpus: Corpus) -> str | None:
    """The question with the first pronoun of each kind replaced, or None if none points outside it."""
    text, replaced = normalize(question), dict[str, Subject]()
    pieces, at = [], 0
    for pronoun in cue("pronoun").finditer(text):
        kind = (pronoun.lastgroup or "").removeprefix("han_")
        if kind in replaced or _points_within(text, pronoun, kind, corpus):
            continue
        taken = {each.text for each in replaced.values()}
        referent = _referent(kind, text, earlier, taken, corpus)
        if referent and (_is_plain(kind, referent, text) or not is_whole(text, corpus)):
            replaced[kind] = referent
            pieces += [text[at : pronoun.start()], _in_place_of(pronoun, kind, referent)]
            at = pronoun.end()
    if replaced:
        return "".join([*pieces, text[at:]])
    # Chinese leaves its pronouns out, as in "是谁创办的？"
    if is_chinese(text) and shows("han_asking", text) and not phrases_in(text) and not names_in(text, corpus):
        referent = _referent("named", text, earlier, set(), corpus)
        return referent.text + text if referent else None
    return None


def _is_plain(kind: str, referent: Subject, question: str) -> bool:
    """Whether there is little doubt that the pronoun stands for it. "They" is often nobody in particular."""
    if kind == "several":
        is_only_name = referent.is_name and not referent.text.islower() and not names(question)
        return is_only_name or referent.is_organisation or referent.role == "person"
    return referent.is_name or kind == "time"


def _points_within(text: str, pronoun: re.Match[str], kind: str, corpus: Corpus) -> bool:
    """Whether it stands for nothing, or for something in the question itself."""
    before, word = text[: pronoun.start()], pronoun[0]
    if any(empty.start() <= pronoun.start() < empty.end() for empty in cue("empty_it").finditer(text)):
        return True
    named = names_in(text, corpus)
    if (word.isupper() and len(word) > 1) or any(start <= pronoun.start() < end for start, end in named):
        return True
    if kind == "time":
        return shows("time", before)
    if inverted := cue("inverted").match(f"{before}…"):  # What is asked for is not what the pronoun stands for.
        before = inverted["rest"].removesuffix("…")
    clause = max((end.end() for end in cue("clause_end").finditer(before)), default=0)
    if phrases_in(before[:clause]) or (word.lower() in ("he", "she", "they") and phrases_in(before)):
        return True
    # Only a possessive can stand for its own clause's subject: "Did Ada sell her yard?", but not "Did Ada sell it?"
    subject = before[clause:]
    if is_chinese(text):
        return any(start < len(before) for start, _ in named) and text[pronoun.end() :].startswith("的")
    owned = shows("possessive", text[pronoun.start() :]) and not shows("speaker", subject)
    has_verb = not inverted or inverted["auxiliary"].lower() not in ("is", "are", "was", "were")
    return owned and has_verb and len(words_in(subject)) > (0 if inverted else 1)


def _referent(kind: str, text: str, earlier: Sequence[Exchange], taken: set[str], corpus: Corpus) -> Subject | None:
    """From the latest exchange that has something of the kind. The library chooses between its names."""
    if kind == "time":
        when = cue("time").search(f"{earlier[0].answer} {earlier[0].question} {earlier[0].opening}")
        return Subject(when[0]) if when else None
    fitting: list[Subject] = []
    for exchange in earlier[:_EXCHANGES]:
        fitting += [each for each in _likeliest_first(kind, exchange) if each.text not in taken and each not in fitting]
        if fitting and (kind != "woman" or any(each.may_be_person for each in fitting)):
            break
    rivals = [each for each in fitting if each.is_name or each is fitting[0]]
    if len(rivals) < 2:
        return next(iter(rivals), None)
    return max(rivals, key=lambda each: _fit(each, kind, text, corpus) - _STEP * rivals.index(each))


def _likeliest_first(kind: str, exchange: Exchange) -> list[Subject]:
    subjects = exchange.subjects
    if kind in ("man", "woman"):  # A ship is a "she" too.
        named = [each for each in subjects if each.is_name and not each.is_organisation and each.role != "place"]
        fitting = [each for each in named if each.may_be_person or kind == "woman"]
        return sorted(fitting, key=lambda each: (not each.may_be_person, each.role != "person"))
    if kind == "place":
        placed = (each for each in subjects if each.is_name and not each.is_person)
        return sorted(placed, key=lambda each: each.role != "place")
    if kind == "another":
        return [each for each in subjects if not each.is_name]
    if kind == "several":
        fitting = [each for each in subjects if each.is_name or is_chinese(each.text) or each.text.endswith("s")]
        return sorted(fitting, key=lambda each: (each.role != "person", not each.text.endswith("s")))
    # "Which ferry…?" makes its answer the subject, and "What is the Marigold made of?" does not.
    chosen = shows("choosing", exchange.question)
    fitting = [each for each in subjects if kind == "named" or not each.is_person]
    return sorted(fitting, key=lambda each: not (chosen and each.role == "thing"))


def _fit(subject: Subject, kind: str, question: str, corpus: Corpus) -> float:
    """How much of the question the library says of a subject, and whether it calls the subject by that pronoun."""
    weights, _ = corpus.weights(content_terms(question))
    best = agrees = 0.0
    for hit in corpus.mentioning(subject.text, question):
        if name_key(subject.text) in subject_keys(hit.title, hit.headings, hit.text):
            called = _GENDERED.search(hit.text.partition(subject.text)[2])
            if called and kind in _GENDERED.groupindex and not agrees:
                agrees = _STEP * 2 if called.lastgroup == kind else -1.0
            said = [hit.text]
        else:
            sentences = (hit.text[start:end] for start, end in sentence_spans(hit.text))
            said = [text for text in sentences if mentions(text, subject.text)]
        best = max([best, *(coverage(weights, content_terms(text)) for text in said)])
    return best + agrees


def _in_place_of(pronoun: re.Match[str], kind: str, referent: Subject) -> str:
    owns = shows("possessive", pronoun.string[pronoun.start() :])
    if is_chinese(pronoun[0]):
        return f"{referent.text}的" if owns else referent.text
    if kind in ("time", "place"):
        before = " ".join(pronoun.string[: pronoun.start()].split()[-1:])
        preposition = "to" if kind == "place" and cue("motion").fullmatch(before) else "in"
        return referent.phrase if shows("preposition", before) else f"{preposition} {referent.phrase}"
    return f"{referent.phrase}'s".replace("s's", "s'") if owns else referent.phrase
