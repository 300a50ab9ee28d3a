"""Completing a fragment, such as "and in 2022?" or "why?", from the question before it."""

import re
from dataclasses import replace
from itertools import combinations_with_replacement

from leadline.core.text.editions import VERSION
from leadline.core.text.words import content_terms, normalize
from leadline.research.resolving.cues import PARTICIPLES, cue, shows
from leadline.research.resolving.subjects import (
    Exchange,
    Span,
    Subject,
    is_chinese,
    is_covered,
    names_in,
    overlaps,
    phrases_in,
    subject_at,
    unpunctuated,
    words_in,
)
from leadline.retrieval.answering.question import asks
from leadline.retrieval.corpus import Corpus

_FRAGMENT_TERMS = 4
_LEAD = f"(({cue('preposition').pattern}) )?(({cue('article').pattern}) )?"
# New words replace those that are most like them. These are added to the cosine, which must then reach `_ALIKE`.
# All were set by reading the rewritings of conversations about the example documents.
_BOTH_NAMES, _SAME_PREPOSITION, _MODIFIER, _SAME_ARTICLE = 0.4, 0.3, 0.15, 0.05
_ALIKE, _RATHER_THAN_ADDED = 0.35, 0.5
_NEGATED = {"can": "can't", "will": "won't"}
_ASKED_AS = {"how come": "why", "who": "by whom", "who by": "by whom", "为啥": "为什么", "什么原因": "为什么"}


def completed(question: str, last: Exchange, corpus: Corpus) -> str | None:
    """The whole question that a fragment stands for, or None if it is no fragment or fits nowhere."""
    text = normalize(question)
    fragment = unpunctuated(cue("instead").sub("", cue("opener").sub("", text)))
    if last.subjects and (cue("more").fullmatch(fragment) or cue("more").fullmatch(unpunctuated(text).rstrip("呢"))):
        subject = next((each for each in last.subjects if each.is_person), last.subjects[0])
        return f"介绍一下{subject.text}" if is_chinese(text) else f"Tell me about {subject.phrase}"
    if is_chinese(fragment) and not is_chinese(last.question):
        return None
    before = unpunctuated(last.question)
    if alone := cue("asking_alone").fullmatch(fragment):
        asking = (alone["asking"] or alone["han"]).lower()
        ask_anew = _in_chinese if alone["han"] else _in_english
        return ask_anew(_ASKED_AS.get(asking, asking), before, last) + "?"
    if not 0 < len(content_terms(fragment)) <= _FRAGMENT_TERMS or asks(fragment) or shows("auxiliary", fragment):
        return None
    # A few words with no sign of a question are a search of their own.
    if shows("pronoun", fragment) or (fragment == unpunctuated(text) and not _is_bare_detail(text, corpus)):
        return None
    changed = _with_version(before, fragment, corpus)
    return changed and changed + ("?" if last.question.endswith("?") or asks(before) else "")


def _is_bare_detail(text: str, corpus: Corpus) -> bool:
    """Whether it is only a time, or asks with only a name or a prepositional phrase: "2022", "The Petrel?"."""
    bare = unpunctuated(text)
    if not content_terms(cue("time").sub("", bare)):
        return True
    names = [subject_at(bare, span).phrase.lower() for span in names_in(bare, corpus)]
    return text.endswith("?") and bool(cue("preposition").match(bare) or bare.lower() in names)


def _with_version(question: str, fragment: str, corpus: Corpus) -> str | None:
    """The question with the fragment's version in the place of its own, and with whatever else the fragment changes."""
    new, old = VERSION.search(fragment), list(VERSION.finditer(question))
    if not (new and old):
        return _with_time(question, fragment, corpus)
    question = question[: old[-1].start()] + new[0] + question[old[-1].end() :]
    rest = f"{fragment[: _phrase_start(fragment, new.start())]} {fragment[new.end() :]}".strip(" 的")
    return _with_time(question, rest, corpus) if content_terms(rest) else question


def _with_time(question: str, fragment: str, corpus: Corpus) -> str | None:
    """The question with the fragment's time in the place of its own, and with whatever else the fragment changes."""
    new, old = (list(cue("time").finditer(text)) for text in (fragment, question))
    if not new:
        return _with_words(question, fragment, corpus)
    start, end = _phrase_start(fragment, new[0].start()), new[-1].end()
    when = fragment[start:end]
    if is_chinese(question) and when.isdigit():
        when += "年"
    if not old:
        introduced = when if cue("preposition").match(when) else f"{'on' if 'day' in when else 'in'} {when}"
        question = when + question if is_chinese(question) else f"{question} {introduced}"
    else:
        first = old[-min(len(new), len(old))].start()
        first = _phrase_start(question, first) if cue("preposition").match(when) else first
        question = question[:first] + when + question[old[-1].end() :]
    rest = f"{fragment[:start]} {fragment[end:]}".strip(" 的")
    return _with_words(question, rest, corpus) if content_terms(rest) else question


def _with_words(question: str, fragment: str, corpus: Corpus) -> str | None:
    """The question with the fragment in the place of what is most like it. One with a preposition may be added."""
    start = len(fragment) - len(re.sub(f"(?i)^{_LEAD}", "", fragment))
    is_name = any(at == start for at, _ in names_in(fragment, corpus))
    new, preposition = subject_at(fragment, (start, len(fragment)), is_name), _preposition(fragment, start)
    slots = _slots(question, new, corpus)
    likeness = dict(zip(slots, corpus.cosines(new.text, [old.text for old in slots.values()]), strict=True))
    for slot, old in slots.items():
        same_preposition = bool(preposition) and preposition == _preposition(question, slot[0])
        likeness[slot] += _agreement(new, old) + _SAME_PREPOSITION * same_preposition
    best = max(likeness, key=likeness.__getitem__, default=None)
    if best is None or (preposition and likeness[best] < _RATHER_THAN_ADDED):
        return f"{question} {fragment}" if preposition else None
    old, (start, end) = slots[best], best
    if old.is_modifier or overlaps((start - 2, start), words_in(question)):
        changed = question[:start] + new.text + question[end:]
    else:
        changed = question[: end - len(old.phrase)] + new.phrase + question[end:]
    return changed if is_name or likeness[best] >= _ALIKE or is_covered(changed, corpus) else None


def _slots(question: str, new: Subject, corpus: Corpus) -> dict[Span, Subject]:
    """What new words could replace: a name, a noun phrase, or some words of one. They never replace themselves."""
    names, words, terms = names_in(question, corpus), words_in(question), set(content_terms(new.text))
    slots = {span: subject_at(question, span, is_name=True) for span in names}
    for phrase in phrases_in(question):
        inside = [word for word in words if overlaps(word, [phrase])][-_FRAGMENT_TERMS:]
        for span in (phrase, *((first[0], last[1]) for first, last in combinations_with_replacement(inside, 2))):
            if not overlaps(span, names) and not terms.issuperset(content_terms(question[slice(*span)])):
                slots[span] = replace(subject_at(question, span), is_modifier=span[1] < phrase[1])
    return slots


def _agreement(new: Subject, old: Subject) -> float:
    """What their grammar adds to their likeness. Capitals, as in "EBITDA", leave open whether it is a name."""
    both_names = 0 if new.text.isupper() or not old.is_name else 1 if new.is_name else -1
    modifies = old.is_modifier and " " not in new.text
    return _BOTH_NAMES * both_names + _MODIFIER * modifies + _SAME_ARTICLE * (new.article == old.article)


def _phrase_start(text: str, at: int) -> int:
    """Where the preposition and article begin that lead up to a place."""
    lead = re.search(f"(?i){_LEAD}$", text[:at])
    return lead.start() if lead else at


def _preposition(text: str, at: int) -> str:
    found = cue("preposition").match(text, _phrase_start(text, at))
    return found[0].lower() if found and found.start() < at else ""


def _in_english(asking: str, question: str, last: Exchange) -> str:
    """The question under another asking word. What it asked for before is now known, and is filled in."""
    if asking.startswith("how many ") and not question.lower().startswith("how many") and last.subjects:
        return f"{asking} does {last.subjects[0].phrase} have"
    if found := cue("subject_asked").fullmatch(question):
        verb, rest = found["verb"].lower(), found["rest"]
        if not cue("preposition").match(rest):
            plural = rest.endswith("s") and rest.islower()
            return f"{asking} {'were' if plural else 'was'} {rest} {PARTICIPLES.get(verb, verb)}"
    elif found := cue("inverted").fullmatch(question):
        asked, auxiliary, rest = found["asking"] or "", found["auxiliary"].lower(), found["rest"]
        if asking == "why not":
            asking, auxiliary = "why", _NEGATED.get(auxiliary, f"{auxiliary}n't")
        if not asked or shows("adverbial", asked) or asking.startswith("how m"):
            return f"{asking} {auxiliary} {rest}"
        if auxiliary in ("is", "are", "was", "were") and not asked.lower().startswith("how"):
            return f"{asking} {auxiliary} {last.answer} {rest}"
        counted = [word for word in asked.split()[2:] if asked.lower().startswith("how") and word not in last.answer]
        when = cue("time").search(rest)
        at = _phrase_start(rest, when.start()) if when else len(rest)
        return " ".join([asking, auxiliary, rest[:at], last.answer, *counted, rest[at:]]).rstrip()
    known = re.sub(r"(?i)^(who|what|which \w+)\b", lambda asked: last.answer or asked[0], question)
    return f"{asking}: {known}"


def _in_chinese(asking: str, question: str, last: Exchange) -> str:
    if not (asked := cue("han_asking").search(question)):
        return asking + question.removesuffix("吗")
    before, after = question[: asked.start()], question[asked.end() :]
    if shows("adverbial", asked[0]) and after:
        if "为" in asking:  # "是……的" frames a time or a place, and not a reason.
            before, after = before.removesuffix("是"), after.removesuffix("的")
        return before + asking + after
    if shows("adverbial", asked[0]):  # "她出生于哪一年？"
        verb = max((end for _, end in phrases_in(before)), default=0)
        return before[:verb] + asking + (before[verb:] or f"在{last.answer}")
    filled = "于" * asked[0].startswith("于") + (last.answer or asked[0])
    return asking + before + filled + after
