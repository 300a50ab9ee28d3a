"""A hit as the models read it: under its labels, and after the sentence of another hit that it depends on."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise

from leadline.core.records import Hit
from leadline.core.text.names import is_code, mentions, name_key, names, opening_keys, opening_name
from leadline.core.text.words import content_terms, spelling
from leadline.retrieval.answering.cues import cue, shows
from leadline.retrieval.answering.disowning import disowned
from leadline.retrieval.answering.question import Question
from leadline.retrieval.answering.quotations import Quotation, topics
from leadline.retrieval.answering.series import is_of_another
from leadline.retrieval.corpus import Corpus
from leadline.retrieval.relevance import coverage

_MOST_CHARS = 6000
"""A chunk is far shorter. This bounds the cost of a hit that was widened, or is from outside the library."""
_RANKED_CHARS = 1800
"""About as much English as a ranker's 512 tokens hold, beside the question and the labels."""
_LINKED_HITS = 4
_CODE = re.compile(r"[A-Z]+-\d+\.?")
_BOTH_NEEDED = 0.4
_FULL_STOP = re.compile(r"(?:(?<=[a-z]{4})|(?<=[\d%)]))\.$")
_MORE_ITEMS = re.compile(r",? (and|or) |, [^,]{1,60}(,| and )")


@dataclass(frozen=True)
class Found:
    """Words that the reader points at. `start` and `end` lie in the hit's text, if they are in a `quotation`.

    Words that only a label has are a sign of the passage's worth, and are never proposed: they may be any heading.
    """

    text: str
    quotation: Quotation | None
    start: int = 0
    end: int = 0
    is_cell: bool = False


class Reading:
    def __init__(self, hit: Hit, hits: Sequence[Hit], question: Question, corpus: Corpus) -> None:
        self.hit, self._question = hit, question
        self.quotations = _stretch(corpus.quotations(hit), question)
        self.partner = partner(hit, hits) if question.has_two_steps else None
        self.bridge = bridge(hit, hits, question, corpus)
        self.before = f"{in_context(self.bridge)}\n" if self.bridge else ""
        above = hit.context if hit.kind != "table" else ""  # A row comes with the names of its columns.
        self.label = ". ".join(dict.fromkeys(filter(None, (hit.title, *hit.headings, above))))
        head = self.before + (f"{self.label}. " if self.label else "")
        said = [each.text + (" " if each.form == "sentence" else "\n") for each in self.quotations]
        self._starts = list(accumulate(map(len, said), initial=len(head)))
        self.text = (head + "".join(said)).rstrip()
        self.own = self.text.removeprefix(self.before)

    @cached_property
    def terms(self) -> frozenset[str]:
        """Those of the hit and its labels, without the bridge's."""
        return frozenset[str]().union(*(each.placed_terms for each in self.quotations))

    def reaching(self, quotation: Quotation) -> str:
        """`text`, without its opening if a ranker would stop before it came to this quotation."""
        if quotation.end - self.quotations[0].start <= _RANKED_CHARS:
            return self.text
        first = next(at for at, each in enumerate(self.quotations) if quotation.start - each.start < _RANKED_CHARS / 4)
        return self.text[: self._starts[0]] + self.text[self._starts[first] :]

    def locate(self, start: int, end: int) -> Found | None:
        """What a span of `text` is in the hit. It ends with its sentence, and is None if the hit does not have it."""
        if self._question.wants == "email":
            if len(found := self._addresses(start, end)) != 1:
                return None
            start, end = found[0].span()
        if start < self._starts[0]:
            words = self.text[start : min(end, self._starts[0])].strip(" .")
            if start < len(self.before) or not words or is_code(words):  # A title may be a file's serial number.
                return None
            first = self.quotations[0].text
            spellings = [words, opening_name(first)] if name_key(words) in opening_keys(first) else [words]
            places = (_find(spelt, each, 0) for spelt in spellings for each in self.quotations)
            return next(filter(None, places), Found(words, None))
        at = max(at for at, first in enumerate(self._starts[:-1]) if first <= start)
        quotation, offset = self.quotations[at], self._starts[at]
        words, rest = quotation.text[start - offset : end - offset], quotation.text[end - offset :]
        leading = quotation.before.text if quotation.before and quotation.leans else ""
        is_anothers = is_of_another(self._question.text, quotation.text, f"{self.label} {leading}")
        if any(start - offset in clause for clause in disowned(self._question, quotation.text)):
            return None
        if is_anothers or self._is_of_another_sort(quotation.text[: start - offset], words):
            return None
        return _find(words + rest * self._runs_on(words, rest), quotation, start - offset)

    def _addresses(self, start: int, end: int) -> list[re.Match[str]]:
        """The e-mail addresses that are spelt from the asked person's name, or else those that a span runs into."""
        every, own = list(cue("email").finditer(self.text)), set[str]()
        for given, surname in pairwise(spelling(self._question.text.replace("'s ", " "))):
            own |= {f"{given[0]}{surname}", f"{given}{surname}"} if content_terms(given) else set()
        named = [each for each in every if "".join(spelling(each[0].partition("@")[0])) in own]
        return named or [each for each in every if each.start() < end and start < each.end()]

    def _is_of_another_sort(self, before: str, words: str) -> bool:
        """Whether it is a date for a name, a code for a number, or by how much an amount changed for the amount."""
        asked = self._question.text
        if self._question.wants == "name":
            return shows("date", words) and not names(words)
        is_echo = mentions(asked, words) and " or " not in asked
        if self._question.wants == "number" and (is_echo or _CODE.fullmatch(words)):
            return True
        return shows("changed_by", before) and shows("number", words) and not shows("of_change", asked)

    def _runs_on(self, words: str, rest: str) -> bool:
        """A reader stops early. A reason or a list of things goes on to the end of its sentence."""
        plain = not re.search(r"\d", words) and 2 * sum(map(len, names(words))) <= len(words)
        listed = self._question.wants is None and bool(_MORE_ITEMS.match(rest))
        return plain and (self._question.wants == "reason" or listed)


def _stretch(quotations: list[Quotation], question: Question) -> list[Quotation]:
    """As many as are read. In a very long hit, they lie around the one that has most of the question."""
    start = 0
    if quotations and quotations[-1].end > _MOST_CHARS:
        best = max(quotations, key=lambda each: coverage(question.weights, each.terms))
        start = max(best.start - _MOST_CHARS // 2, 0)
    return [each for each in quotations if start <= each.start and each.end <= start + _MOST_CHARS]


def _find(words: str, quotation: Quotation, near: int) -> Found | None:
    """A quotation is tidied, so its words are looked for again in the text that it came from."""
    if not re.search(r"\w", words := _FULL_STOP.sub("", words.strip(" ,;:"))):
        return None
    pattern = re.compile(r"\s+".join(map(re.escape, words.split())))
    places = pattern.finditer(quotation.hit.text, quotation.start, quotation.end)
    place = min(places, key=lambda each: abs(each.start() - quotation.start - near), default=None)
    return place and Found(place[0], quotation, *place.span())


def partner(hit: Hit, hits: Sequence[Hit]) -> Hit | None:
    """The other of the first two hits, if this is one and `follow` expects the question to need two documents."""
    pair = hits[:2]
    if len({each.document_id for each in pair}) < 2 or pair[1].signals.get("follow", 0.0) < _BOTH_NEEDED:
        return None
    return pair[1] if hit.id == pair[0].id else pair[0] if hit.id == pair[1].id else None


def bridge(hit: Hit, hits: Sequence[Hit], question: Question, corpus: Corpus) -> Quotation | None:
    """The sentence of another leading hit that adds most of the question, of those that a name ties to this one."""
    options: list[Quotation] = []
    for other in hits if question.has_two_steps else ():
        if hit.via and hit.via.hit == other.id:
            linking = (each for each in corpus.quotations(other) if mentions(each.text, hit.via.name))
            options += [each for each in linking if not _only_shares_a_word(hit, hit.via.name, each, question)]
        # Only a reader can tell which of two passages that name each other has the answer, and it reads English.
        elif question.language == "en" and other in hits[:_LINKED_HITS] and topics(other) != topics(hit):
            if _names(hit, other) or (other.via and other.via.hit == hit.id):
                options += corpus.quotations(other)
            else:
                own = [name for name in topics(hit)[:1] if not mentions(question.text, name)]
                options += [each for each in corpus.quotations(other) if any(mentions(each.text, n) for n in own)]
    if not options:
        return None
    held = frozenset[str]().union(*(each.placed_terms for each in corpus.quotations(hit)))
    best = max(options, key=lambda each: coverage(question.weights, each.placed_terms - held))
    return best if coverage(question.weights, best.placed_terms - held) else None


def _only_shares_a_word(hit: Hit, name: str, link: Quotation, question: Question) -> bool:
    """Two contracts both say "Supplier" and two quotes "VAT". That does not make one answer for the file that is named.

    A real link leads to a passage about the name, or its sentence has something of what is asked.
    """
    leaves_the_file = link.hit.signals.get("named") == 1 and link.hit.source != hit.source
    is_about_it = hit.text.startswith(name) or any(mentions(topic, name) for topic in topics(hit))
    return leaves_the_file and not is_about_it and link.terms.isdisjoint(question.asked)


def _names(hit: Hit, other: Hit) -> bool:
    """Whether it names what the other is about. In lower case, a title such as "television" is a mere word.

    So is one that opens a line, as "Returns" does all through a manual, with only some of them taken for headings.
    """
    for name in topics(other)[:1]:
        is_a_word = hit.document_id == other.document_id and " " not in name and f" {name}" not in hit.text
        return name in hit.text and mentions(hit.text, name) and not is_a_word
    return False


def in_context(quotation: Quotation) -> str:
    """A sentence as a model should read it: after its topic, and its title too if it leans on that or is in a list."""
    title = quotation.hit.title if quotation.leans or quotation.outline else ""
    above = dict.fromkeys((title, *quotation.outline, quotation.topic))
    text = ", ".join(each.text for each in quotation.lines or [quotation])
    return ": ".join((*(label for label in above if label and not mentions(text, label)), text))
