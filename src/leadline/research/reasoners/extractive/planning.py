"""What to search: the parts of the question at first, then whatever the evidence leaves open."""

from collections import Counter
from collections.abc import Iterator, Sequence

from leadline.core.sources import WEB
from leadline.core.text.names import names
from leadline.core.text.words import content_terms
from leadline.research.phrases import phrase
from leadline.research.plan import LATER_STEPS, Step
from leadline.research.reasoners.extractive.comparison import comparison
from leadline.research.reasoners.extractive.cues import PERIODS
from leadline.research.reasoners.extractive.description import Description, description
from leadline.research.reasoners.extractive.hops import is_settled, is_sure, links
from leadline.research.reasoners.extractive.kinds.sides import sides
from leadline.research.reasoners.extractive.kinds.summary import documents_of
from leadline.research.reasoners.extractive.question import as_asked, parts
from leadline.research.reasoners.extractive.request import request
from leadline.research.reasoners.extractive.subject import Subject, in_breadth, section_of
from leadline.research.state import ResearchState
from leadline.retrieval.answering.quotations import Quotation

# A collection is searched if it is at least this like the step, as a share of the likest collection.
_ROUTING_SHARE = 0.6
_HINTS = 2
_OTHER_NAMES = 2
_RIVAL = 0.4
"""Another name is tried only if its chance is at least this share of the likeliest one's."""


class Plan:
    """Proposes steps, and remembers which of them stands for which question. Its methods block."""

    def __init__(self) -> None:
        self.questions: dict[int, str] = {}
        """The question that each step is to answer. A step that only gathers passages has none."""

    def first_steps(self, state: ResearchState) -> list[Step]:
        steps, question = _Steps(state), state.question
        if compared := comparison(question):
            for each, described in compared.questions.items():
                self._ask(steps, each, described)
        elif asked := parts(question):
            for each in asked:
                self._ask(steps, each)
        elif request(question).kind == "comparison":
            named, aspect = sides(request(question))
            for name in named:
                steps.add(f"{name} {aspect}".strip())
        elif request(question).kind == "timeline":
            steps.add(Subject(state).text)
        elif _needs_a_survey(state):
            subject = Subject(state)
            for wording in ("{subject}", *(PERIODS.get(subject.language, []) if subject.temporal else ())):
                steps.add(wording.format(subject=subject.text))
        return steps

    def next_steps(self, state: ResearchState) -> list[Step]:
        steps, question = _Steps(state), state.question
        if comparison(question) or request(question).kind == "comparison":
            return []  # Each side has had a search of its own, and a mixture of them would find nothing new.
        if parts(question):
            # What a later part leans on may be the first part's answer, and not its question.
            asked = [step for step in state.steps if step.id in self.questions and len(state.rounds) == 1]
            for step in asked[1:]:
                if (bare := as_asked(step.question)) != step.question and not is_sure(state, step):
                    self.questions[steps.add(f"{bare} (#{asked[0].id})", after=(asked[0].id,))] = step.question
        elif _needs_a_survey(state):
            searched = {step.question for step in state.steps}
            unread = dict.fromkeys(each for each in _unread_sections(Subject(state)) if each[0] not in searched)
            for shown, query in list(unread)[:LATER_STEPS]:
                steps.add(shown, query)
        elif request(question).is_broad:
            return []
        elif (described := description(question)) and not is_settled(state, described):
            if not self.questions:
                self._ask(steps, question, described)
            elif (naming := min(self.questions)) in {step.id for step in state.steps}:
                # The likeliest name led nowhere, so the next likeliest are tried.
                named = links(state, state.step(naming))
                for link in [each for each in named[1:] if each.chance >= _RIVAL * named[0].chance][:_OTHER_NAMES]:
                    self.questions[steps.add(described.asked_of(link.name), after=(naming,))] = question
        return steps

    def _ask(self, steps: "_Steps", question: str, described: Description | None = None) -> None:
        """Given a description, one step finds the name that it stands for, and the next asks the question of it."""
        if described:
            naming = steps.add(described.question)
            self.questions[naming] = described.question
            self.questions[steps.add(described.asked_of(f"#{naming}"), after=(naming,))] = question
        else:
            self.questions[steps.add(question)] = question


class _Steps(list[Step]):
    def __init__(self, state: ResearchState) -> None:
        self._state = state

    def add(self, shown: str, query: str = "", after: tuple[int, ...] = ()) -> int:
        """Add a step, which may search for other words than it shows, and return its id."""
        id_, collections = self._state.next_id + len(self), self._route(query or shown)
        if after or query:  # It holds words from the documents, which a search engine must not see.
            own = tuple(name for name in self._state.scope.collections if name != WEB)
            routed = () if after else tuple(name for name in collections if name in own)  # A name may be anywhere.
            collections = routed or own or collections
        wordings = {name: query for name in collections if query and name != WEB}
        self.append(Step(id=id_, question=shown, after=after, collections=collections, wordings=wordings))
        return id_

    def _route(self, query: str) -> tuple[str, ...]:
        """The collections that are like the query, and those that have given evidence."""
        state = self._state
        if len(state.collections) < 2:
            return state.scope.collections
        fruitful = {hit.collection for hit in state.evidence.best_first()}
        likeness = {each.name: state.corpus.likeness(each, query) for each in state.collections}
        floor = (1.0 if state.rounds else _ROUTING_SHARE) * max(likeness.values())
        return tuple(name for name, like in likeness.items() if like >= floor or name in fruitful)


def _needs_a_survey(state: ResearchState) -> bool:
    """A timeline and a summary of documents read those whole, and so need no searches for their sections."""
    asked = request(state.question)
    return asked.kind in ("history", "survey") or (asked.kind == "summary" and not documents_of(state, asked))


def _unread_sections(subject: Subject) -> Iterator[tuple[str, str]]:
    """The sections on the subject that have most to tell and have not been found: what to show, and what to search."""
    state, found = subject.state, subject.state.evidence.ids()
    missed, worth = {}, {}
    for key, sentences in subject.skimmed.items():
        best = sorted(sentences, key=lambda each: -subject.telling(each))[:3]
        if unread := [each for each in best if each.hit.id not in found]:
            missed[key] = unread
            worth[key] = subject.prominence(key, sentences) * sum(map(subject.telling, best))
    # The conclusion is drawn from the introduction's own summing up, so that comes first if it tells of change.
    for key in {section_of(hit) for hit in subject.introduction} & missed.keys():
        if summing_up := [each for each in missed.pop(key) if subject.tells_change(each)]:
            theme = phrase("overview", state.question)
            yield f"{subject.text}: {theme}", f"{subject.text}: {summing_up[0].text[:300]}"
        del worth[key]
    for key in in_breadth(worth, subject):
        hints = " ".join(each.text for each in missed[key][:_HINTS])
        if theme := key[1][-1] if key[1] else _commonest_name(missed[key], state.question):
            yield f"{subject.text}: {theme}", f"{subject.text} {theme}: {hints[:300]}"
    # With no document of its own, a subject is followed into the sections that mention it.
    for hit in state.evidence.of(0) if not subject.leaders else ():
        if subject.mentioned(hit) and (theme := (hit.title, *section_of(hit)[1])[-1]):
            yield f"{subject.text}: {theme}", f"{subject.text} {theme}"


def _commonest_name(sentences: Sequence[Quotation], question: str) -> str:
    known = set(content_terms(question))
    counts = Counter(name for each in sentences for name in names(each.text) if known.isdisjoint(content_terms(name)))
    return max(counts, key=counts.__getitem__, default="")
