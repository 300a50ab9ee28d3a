"""What a question and its answer are about: the names and noun phrases that a follow-up may lean on."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from leadline.core.text.language import HAN
from leadline.core.text.names import LONGEST_NAME, candidate_keys, is_inside, name_spans
from leadline.core.text.sentences import sentence_spans
from leadline.core.text.words import content_terms, negations, normalize
from leadline.research.resolving.cues import FILLERS, cue, shows
from leadline.research.turn import Turn
from leadline.retrieval.answering.question import asked_terms
from leadline.retrieval.corpus import Corpus
from leadline.retrieval.relevance import coverage, setting

Span = tuple[int, int]
Role = Literal["asked", "person", "place", "thing"]

_WORD = re.compile(rf"[^\W_{HAN}]+(?:[-./][^\W_{HAN}]+)*")
_HAN = re.compile(f"[{HAN}]")
_NOUN_TAGS = ("n", "vn", "eng", "j", "x")
_COVERED, _WHOLE_WORDS = 0.7, 3
"""Set so that real search questions are left alone when they follow unrelated ones."""
_SHORT_TERMS = 6
_OPENING_CHARS = 600


@dataclass(frozen=True)
class Subject:
    """`role` says whether it is from the question, or else what sort of answer it is."""

    text: str
    article: str = ""
    is_name: bool = False
    role: Role = "asked"
    is_modifier: bool = False

    @property
    def phrase(self) -> str:
        return f"{self.article} {self.text}".strip()

    @property
    def is_person(self) -> bool:
        """Whether it surely is one."""
        return self.role == "person" and self.may_be_person and (" " in self.text or is_chinese(self.text))

    @property
    def may_be_person(self) -> bool:
        return self.is_name and not self.article and not self.is_organisation

    @property
    def is_organisation(self) -> bool:
        return shows("organisation", self.text)


@dataclass(frozen=True)
class Exchange:
    """A turn whose question stands alone, with its short `answer` if one is known, and its long one's `opening`."""

    question: str
    answer: str
    opening: str
    subjects: tuple[Subject, ...]


def exchange(question: str, turn: Turn, corpus: Corpus) -> Exchange:
    """Its subjects are the question's names, its other phrases with the likeliest first, and what answers it."""
    question, answer = normalize(question), normalize(turn.answer[:_OPENING_CHARS]).replace("*", "")
    told = frozenset(content_terms(" ".join([turn.answer, *(hit.text for hit in turn.cited)])))
    names = names_in(question, corpus)
    common = [subject_at(question, span) for span in phrases_in(question) if not overlaps(span, names)]
    # What the answer takes up is what was asked about, and of those the subject comes first.
    common.sort(key=lambda each: told.isdisjoint(content_terms(each.text)))
    is_short = len(content_terms(answer)) <= _SHORT_TERMS and not negations(answer)  # "I don't know" is no answer.
    short = turn.short_answer or (answer.strip(" .。") if is_short else "")
    found = _answering(question, normalize(short), answer, corpus)
    subjects = (*(subject_at(question, span, is_name=True) for span in names), *common, *filter(None, [found]))
    return Exchange(question, found.phrase if found else short, answer, subjects)


def names_in(text: str, corpus: Corpus) -> list[Span]:
    """Where a text names things. The library knows the names that are typed in lower case, or that are Chinese."""
    places = {key: spans for key, spans in candidate_keys(text, any_case=True).items() if not cue("article").match(key)}
    known = [
        span
        for key, hit in corpus.about(places).items()
        for span in places[key]
        if is_chinese(key) or _is_capitalised_in(hit.text, text[slice(*span)])
    ]
    spelled = [span for span in name_spans(text) if not _merely_capitalised(text, span)]
    if is_chinese(text):  # The segmenter takes only the start of "青岚电池" for a name.
        spelled += [span for span in phrases_in(text) if overlaps(span, spelled) and not overlaps(span, known)]
    spans = {span for span in (*known, *spelled) if _says_something(text[slice(*span)])}
    spans = {span for span in spans if not cue("time").fullmatch(text[slice(*span)])}
    return sorted(span for span in spans if not is_inside(span, spans))


def phrases_in(text: str) -> list[Span]:
    """Where a text's noun phrases lie, without their articles."""
    times = [found.span() for found in cue("time").finditer(text)]
    words = [
        span for span in (_chinese_nouns(text) if is_chinese(text) else words_in(text)) if not overlaps(span, times)
    ]
    phrases = []
    for run in _runs(text, words):
        before = text[: run[0][0]]
        if shows("before_verb", before):
            run = run[1:]
        elif len(run) > 1 and _ends_in_predicate(before, text[slice(*run[-1])], text[run[-1][1] :]):
            run = run[:-1]
        if run and not shows("participle", text[run[0][0] : run[-1][1]]):
            phrases.append((run[0][0], run[-1][1]))
    return phrases


def words_in(text: str) -> list[Span]:
    """Where the words lie that say something, but for Chinese ones."""
    return [word.span() for word in _WORD.finditer(text) if _says_something(word[0])]


def keywords(question: str) -> str:
    """A question without its grammar and its courtesies. A Chinese one stays whole."""
    return question if is_chinese(question) else " ".join(question[start:end] for start, end in words_in(question))


def subject_at(text: str, span: Span, is_name: bool = False, role: Role = "asked") -> Subject:
    before = text[: span[0]].split()[-1:]
    article = before[0].lower() if before and cue("article").fullmatch(before[0]) else ""
    return Subject(text[slice(*span)], article, is_name, role)


def is_covered(question: str, corpus: Corpus) -> bool:
    """Whether one passage has most of a question's words, so that the question makes sense as it is."""
    weights, _ = corpus.weights(asked_terms(question))
    texts = (f"{setting(hit)} {hit.text}" for hit in corpus.matching(question, 3))
    return any(coverage(weights, content_terms(text)) >= _COVERED for text in texts)


def is_whole(question: str, corpus: Corpus) -> bool:
    """Whether it says enough for its "they" or "this" to stand for nothing earlier."""
    said = len(words_in(question))
    return said > _WHOLE_WORDS or (said == _WHOLE_WORDS and is_covered(question, corpus))


def overlaps(span: Span, others: list[Span]) -> bool:
    return any(start < span[1] and span[0] < end for start, end in others)


def is_chinese(text: str) -> bool:
    return bool(_HAN.search(text))


def unpunctuated(text: str) -> str:
    return text.strip(" ?？.。!！,，")


def sentence(text: str) -> str:
    """A resolved question as it is shown: with a capital, and with the marks of its language."""
    text = " ".join(text.split())
    return text.replace("?", "？").replace(",", "，") if is_chinese(text[-2:]) else text[:1].upper() + text[1:]


def _answering(question: str, short: str, answer: str, corpus: Corpus) -> Subject | None:
    """What answers a who, a where or a which: the short answer, or else a new name in the long one."""
    roles: tuple[Role, ...] = ("person", "place", "thing")
    if not (role := next((each for each in roles if shows(f"wants_{each}", question)), None)):
        return None
    if role == "person" and shows("who_is", question):  # The answer describes them, and names nobody else.
        return None
    if re.fullmatch(f"[{HAN}·]{{2,{LONGEST_NAME}}}", short) and not re.search("[是的了在于由]", short):
        return Subject(short, "", True, role)
    name = _new_name(short, names_in(short, corpus) if is_chinese(short) else name_spans(short), question)
    if not short and (role != "thing" or shows("choosing", question)):  # A definition names other things in passing.
        told = _telling_sentence(answer, question, corpus)
        name = _new_name(told, names_in(told, corpus), question)
    if name:
        at = answer.find(name)  # A short answer leaves its article out.
        return subject_at(answer, (at, at + len(name)), True, role) if at >= 0 else Subject(name, "", True, role)
    return Subject(short, role=role) if phrases_in(short) == [(0, len(short))] and not re.search(r"\d", short) else None


def _telling_sentence(answer: str, question: str, corpus: Corpus) -> str:
    """The first sentence that has most of what the question asks of its names."""
    named = " ".join(question[start:end] for start, end in names_in(question, corpus))
    asked = set(content_terms(question)) - set(content_terms(named))
    sentences = (answer[start:end] for start, end in sentence_spans(answer))
    return max(sentences, key=lambda text: len(asked.intersection(content_terms(text))), default="")


def _new_name(text: str, names: list[Span], question: str) -> str:
    """The first name that the question lacks, or rather one that did something, as in "built by Brandvold"."""
    asked = set(content_terms(question))
    ordered = (text[start:end] for start, end in sorted(names, key=lambda span: not shows("agent", text[: span[0]])))
    return next((name for name in ordered if _says_something(name) and not asked.issuperset(content_terms(name))), "")


def _says_something(words: str) -> bool:
    return bool(content_terms(words)) and words.lower() not in FILLERS


def _is_capitalised_in(text: str, words: str) -> bool:
    """Whether a text writes words as a name where a sentence or a heading does not ask for the capital."""
    name = re.escape(words.title())
    return bool(re.search(rf"[a-z] {name}\b" + (rf"|{name} [a-z]" if " " in words else ""), text))


def _merely_capitalised(text: str, span: Span) -> bool:
    """Whether it is one plain word that opens a sentence of several."""
    word, before = text[slice(*span)], text[: span[0]].rstrip()
    return word.istitle() and word.isalpha() and before[-1:] in ".?!" and text[span[1] : span[1] + 1] in (" ", ",")


def _ends_in_predicate(before: str, last: str, after: str) -> bool:
    """Whether the last of several words is said of the others, as in "did the railway close" or "is the fare high"."""
    following = next(iter(_WORD.findall(after.lower())), "")
    if shows("before_subject", before):
        return following not in FILLERS and not shows("auxiliary", following)
    return shows("participle", last) or (not following and shows("before_predicate", before))


def _chinese_nouns(text: str) -> Iterator[Span]:
    import rjieba  # loads its dictionary

    at, asking = 0, [found.span() for found in cue("han_asking").finditer(text)]
    for word, tag in rjieba.tag(text):
        span, at = (at, at + len(word)), at + len(word)
        is_noun = tag.startswith(_NOUN_TAGS) and not text.startswith("于", at)  # The tagger takes 毕业 for one.
        if is_noun and _says_something(word) and not overlaps(span, asking):
            yield span


def _runs(text: str, words: list[Span]) -> list[list[Span]]:
    """The words, grouped where nothing but a space lies between them."""
    runs: list[list[Span]] = []
    for span in words:
        if runs and not text[runs[-1][-1][1] : span[0]].strip():
            runs[-1].append(span)
        else:
            runs.append([span])
    return runs
