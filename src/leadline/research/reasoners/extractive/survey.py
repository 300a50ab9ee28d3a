"""The report on a broad question: an opening, a section for each theme, and a conclusion.

A broad question, or one that starts with "Tell me about" or 介绍, gets an opening and up to six sections under the
documents' own headings. Dated sentences are in time order.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from statistics import mean

from leadline.core.records import Hit
from leadline.core.text.names import names
from leadline.core.text.words import content_terms
from leadline.research.phrases import phrase
from leadline.research.reasoners.extractive.contents import document_of
from leadline.research.reasoners.extractive.cues import shows
from leadline.research.reasoners.extractive.page import Page, differ, likeness, repeats
from leadline.research.reasoners.extractive.subject import (
    SectionKey,
    Subject,
    in_breadth,
    section_around,
    section_of,
)
from leadline.retrieval.answering.quotations import Quotation

_MOST_SECTIONS = 6
_ENOUGH_SECTIONS = 3
_FEWEST_SECTIONS = 2
_SECTION_WORDS = 95
_SOLE_SECTION = 3
_OPENING_WORDS = 60
_CLOSING_WORDS = 65
# This many sentences of this many sections are weighed, each against the others.
_READ_SENTENCES = 12
_READ_SECTIONS = 14
# The constants below were set by reading reports.
_SAME_MEANING = 0.65
_UNREMARKABLE = 0.65
_SENTENCE_SHARE = 0.7
_SECTION_SHARE = 0.6


@dataclass
class Section:
    title: str
    date: float
    runs: list[list[Quotation]] = field(default_factory=list)


class Survey:
    def __init__(self, subject: Subject, hits: Sequence[Hit]) -> None:
        self._subject, self._question = subject, subject.state.question
        self._chosen: list[Quotation] = []
        self._scores: dict[Quotation, float] = {}
        groups = subject.sentences(hits)
        introduction = {section_of(hit) for hit in subject.introduction}
        self._lead = [each for key in list(groups) if key in introduction for each in groups.pop(key)]
        # Passing mentions in other documents fill in only where the subject's own documents say little.
        own = {key: group for key, group in groups.items() if key[0] in subject.leaders}
        groups = own if len(own) >= _ENOUGH_SECTIONS else groups
        promise = {
            key: subject.prominence(key, groups[key]) * sum(sorted(map(self._form, groups[key]))[-3:]) for key in groups
        }
        self._groups = {key: groups[key] for key in in_breadth(promise, subject)[:_READ_SECTIONS]}

    def write(self, page: Page) -> bool:
        """Write the report, unless the evidence is too thin for sections."""
        for group in (self._lead, *self._groups.values()):
            self._score(group)
        self._chosen += self._lead[:1]
        worth = {key: self._subject.prominence(key, group) * self._worth(group) for key, group in self._groups.items()}
        floor = _SECTION_SHARE * min(sorted(worth.values())[-_ENOUGH_SECTIONS:], default=0.0)
        best = [key for key in in_breadth(worth, self._subject) if worth[key] >= floor][:_MOST_SECTIONS]
        sections = self._sections({key: self._groups[key] for key in best})
        if len(sections) < _FEWEST_SECTIONS:
            return False
        title, closing = self._closing()
        opening = self._opening()

        page.paragraph(opening)
        for section in sections:
            page.heading(section.title)
            for listed, runs in groupby(section.runs, key=lambda run: run[0].form == "item" or bool(run[0].outline)):
                if listed:
                    page.outline([each for run in runs for each in run], section.title)
                else:
                    page.paragraph([each for run in runs for each in run])
        if closing:
            page.heading(phrase(title, self._question))
            page.paragraph(closing)
        return True

    # Weighing

    def _form(self, quotation: Quotation) -> float:
        return self._subject.telling(quotation) * self._subject.bears_on(quotation)

    def _score(self, group: Sequence[Quotation]) -> None:
        """A sentence is worth more if it is typical of its section, and if the introduction or question echoes it."""
        read = sorted(group, key=lambda each: -self._form(each))[:_READ_SENTENCES]
        for quotation in read:
            typical = (
                mean(likeness(quotation.terms, each.terms) for each in read if each is not quotation)
                if read[2:]
                else 0.1
            )
            echoed = max(
                (likeness(quotation.terms, each.terms) for each in self._lead if each not in read), default=0.0
            )
            meaning = _UNREMARKABLE + 1.5 * typical + 0.6 * echoed
            self._scores[quotation] = self._form(quotation) + meaning * self._subject.bears_on(quotation)

    def _worth(self, group: Sequence[Quotation]) -> float:
        best = sorted((self._scores[each] for each in group if each in self._scores), reverse=True)
        asked = any(self._subject.asked_for(each.hit, best=6) for each in group)
        return sum(score * share for score, share in zip(best, (1, 0.8, 0.5), strict=False)) * (1.1 if asked else 1)

    # Choosing

    def _pick(self, group: Iterable[Quotation], words: int, echo: bool = False) -> list[list[Quotation]]:
        """The best new sentences that fit, each with those that it leans on. An `echo` may restate in other words."""
        ranked = sorted((each for each in group if each in self._scores), key=lambda each: -self._scores[each])
        runs: list[list[Quotation]] = []
        for quotation in ranked:
            run = quotation.with_lead_in() or []
            joined = next((old for old in runs if old[-1] in run), None)
            run = run[run.index(joined[-1]) + 1 :] if joined else run
            length = sum(each.words for each in run)
            good = self._scores[quotation] >= _SENTENCE_SHARE * self._scores[ranked[0]]
            if run and good and length <= words and not any(self._said(each, echo) for each in run):
                words -= length
                self._chosen += run
                if joined:
                    joined += run
                else:
                    runs.append(run)
        return sorted(runs, key=lambda run: run[0].position)

    def _said(self, quotation: Quotation, echo: bool = False) -> bool:
        return any(
            repeats(quotation, other)
            or (not echo and likeness(quotation.terms, other.terms) >= _SAME_MEANING and not differ(quotation, other))
            for other in self._chosen
        )

    def _opening(self) -> list[Quotation]:
        """The introduction's first sentence, which says what the subject is, and what fits of those that follow it."""
        opening = self._lead[:1]
        for quotation in self._lead[1:]:
            fits = sum(each.words for each in (*opening, quotation)) <= _OPENING_WORDS
            if quotation.before is not opening[-1] or not fits or self._said(quotation):
                break
            opening.append(quotation)
        return opening

    def _closing(self) -> tuple[str, list[Quotation]]:
        """The introduction's own summing up of what the report has told, or else the latest news of a story."""
        told = [each for each in self._chosen if each not in self._lead]
        # An introduction describes first and judges last.
        summary = [each for each in self._lead[max(2 * len(self._lead) // 3, 1) :] if each in self._scores]
        summary = [each for each in summary if self._opens_with_the_subject(each) or self._subject.tells_change(each)]
        for quotation in summary:
            # A conclusion generalises, so a date counts against a sentence here, unless it dates a change.
            form = 0.5 if self._subject.tells_change(quotation) else -0.4 * bool(quotation.year)
            self._scores[quotation] = 0.7 + mean(likeness(quotation.terms, each.terms) for each in told) + form
        last = max((each.year or 0 for each in told), default=0)
        later = [each for each in self._scores if (each.year or 0) >= last > 0 and each not in self._chosen]
        later = [each for each in later if self._subject.weights.keys() & each.terms]
        if self._subject.temporal and later and not any(map(self._subject.tells_change, summary)):
            title, runs = "latest", _in_time_order(self._pick(later, _CLOSING_WORDS))
        else:
            title, runs = "conclusion", self._pick(summary, _CLOSING_WORDS, echo=True)
        return title, [each for run in runs for each in run]

    def _opens_with_the_subject(self, quotation: Quotation) -> bool:
        return not self._subject.weights.keys().isdisjoint(content_terms(quotation.alone)[:1])

    # Arranging

    def _sections(self, groups: dict[SectionKey, list[Quotation]]) -> list[Section]:
        # Where a history has a single section of its own, that is most of the report.
        asked = [key for key in groups if self._subject.is_asked(key)]
        words = {key: _SECTION_WORDS * (_SOLE_SECTION if asked == [key] else 1) for key in groups}
        picked = {key: runs for key, group in groups.items() if (runs := self._pick(group, words[key]))}
        several = len({key[0] for key in picked}) > 1
        sections: dict[str, Section] = {}
        for key, runs in sorted(picked.items(), key=lambda item: item[1][0][0].position):
            title = self._title([each for run in runs for each in run], several)
            sections.setdefault(title, Section(title, self._subject.date(key, groups[key]))).runs += runs
        ordered = list(sections.values())
        for section in ordered:
            section.runs = _in_time_order(section.runs)
        if self._subject.temporal:
            ordered.sort(key=lambda section: section.date)
        if len(asked) == 1 and (main := picked.get(asked[0])):
            ordered.sort(key=lambda section: main[0] not in section.runs)
        return ordered

    def _title(self, quotations: Sequence[Quotation], several: bool) -> str:
        """The source's own heading; failing that, its title, or the section's years and its commonest name."""
        hit = quotations[0].hit
        leading = self._subject.leaders[:1] == [document_of(hit)] or not several
        if headings := section_around(quotations[0])[1]:
            # One word or one name, such as "Air" or "New Zealand", needs the heading above it.
            bare = len(content_terms(headings[-1])) < 2 or headings[-1] in names(headings[-1])
            bare = bare and not shows("period", headings[-1])
            above = headings[-2:-1] if leading and bare else () if leading else (hit.title,)
            return ": ".join(filter(None, (*above, headings[-1])))
        if not leading and hit.title:
            return hit.title
        years = sorted({each.year for each in quotations if each.year})
        period = "–".join(map(str, dict.fromkeys(years[:1] + years[-1:]))) if self._subject.temporal else ""
        others = (name for each in quotations for name in names(each.text))
        counts = Counter(name for name in others if self._subject.weights.keys().isdisjoint(content_terms(name)))
        theme = ", ".join(name for name, _ in counts.most_common(2))
        return ": ".join(filter(None, (period, theme))) or phrase("overview", self._question)


def _in_time_order(runs: Sequence[list[Quotation]]) -> list[list[Quotation]]:
    """Runs in reading order, sorted by year. One without a year stays behind the run that it followed."""
    year, dated = 0, []
    for run in runs:
        year = next((each.year for each in run if each.year), year)
        dated.append((year, run))
    return [run for _, run in sorted(dated, key=lambda pair: pair[0])]
