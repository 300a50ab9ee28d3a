"""Following one document or passage through a run that has ended. It blocks."""

from collections.abc import Iterator, Sequence

from leadline.core.errors import LeadlineError
from leadline.core.records import Hit, Scope
from leadline.core.text.words import content_words, stem, terms
from leadline.flow.explaining.records import Journey, Step
from leadline.flow.processor import QUERY, Effects
from leadline.flow.runner import Run

_LOSSES = ("dropped", "blocked")
_FILTERED_OUT = (
    "The search's filters leave it out, so no node could find it. They come from `where`, `within`, "
    "a quoted phrase, a -word, or asking for all of the query's words."
)


class Tracker:
    """`sought` are the passages of one document. At each node, the one that stands highest speaks for them."""

    def __init__(self, run: Run, sought: Sequence[Hit]) -> None:
        self._run, self._plan, self._sought = run, run.plan, sought
        self._ids = {hit.id for hit in sought}

    def journey(self, shown: Sequence[Hit]) -> Journey:
        """`shown` are the result's hits."""
        rank, hit = self._place(shown)
        hit = hit or self._closest()
        if not rank and self._is_filtered_out():
            steps, summary = [], _FILTERED_OUT
        else:
            steps = [step for name in self._plan.graph.order for step in self._steps(name)]
            summary = f"It is hit #{rank}." if rank else self._why_absent(steps, len(shown))
        lacks = self._lacks(hit)
        return Journey(
            source=hit.source,
            title=hit.title,
            hit=hit.id,
            rank=rank,
            summary=summary,
            lacks=lacks,
            steps=steps,
        )

    def _is_filtered_out(self) -> bool:
        scope, services = self._run.request.scope, self._run.request.services
        if not services or services.store.passages(self._ids, scope):
            return False
        return bool(services.store.passages(self._ids, Scope(scope.collections)))

    def _steps(self, name: str) -> Iterator[Step]:
        node, outcome = self._plan.nodes[name], self._run.outcomes[name]
        before, given = self._place_before(name)
        rank, hit = self._place(outcome.hits)
        if self._place(self._run.effects.get(name, Effects()).pins)[0]:
            yield Step(node=name, verdict="pinned")
        elif outcome.trace.status == "skipped":
            if before or node.recall:
                yield Step(node=name, verdict="skipped", reason=f"{outcome.trace.reason}.")
        elif rank and hit:
            signals = {key: value for key, value in hit.signals.items() if not given or key not in given.signals}
            step = Step(node=name, verdict="found", rank=rank, score=hit.score, signals=signals)
            if before and not node.recall:
                reason = self._why_not(name, [hit]) if rank > before else ""
                yield step.replace(verdict="kept" if rank == before else "moved", before=before, reason=reason)
            else:
                yield step.replace(reason=f"The name {hit.via.name!r} led to it." if hit.via else "")
        elif blocked := self._place(outcome.blocked)[1]:
            yield Step(node=name, verdict="blocked", before=before, reason=self._why_blocked(blocked))
        elif node.recall:
            if not node.processor.instant:
                yield Step(node=name, verdict="missed", reason=self._why_not(name, self._sought))
        elif arrived := self._place(outcome.given)[1]:
            yield Step(node=name, verdict="dropped", before=before, reason=self._why_not(name, [arrived]))

    def _place(self, hits: Sequence[Hit]) -> tuple[int, Hit] | tuple[None, None]:
        return next(((rank, hit) for rank, hit in enumerate(hits, 1) if hit.id in self._ids), (None, None))

    def _place_before(self, name: str) -> tuple[int, Hit] | tuple[None, None]:
        """Its best place in a parent's list. The hit has the signals from all of them."""
        outcomes = self._run.outcomes
        is_skipped = outcomes[name].trace.status == "skipped"
        parents = [each for each in self._plan.graph.parents[name] if is_skipped or name in outcomes[each].trace.live]
        places = [place for parent in parents if (place := self._place(outcomes[parent].hits))[1]]
        if not places:
            return None, None
        rank, best = min(places, key=lambda place: place[0])
        return rank, best.replace(signals={key: value for _, hit in places for key, value in hit.signals.items()})

    def _why_not(self, name: str, passages: Sequence[Hit]) -> str:
        node, outcome = self._plan.nodes[name], self._run.outcomes[name]
        if outcome.trace.error or not outcome.context:
            return f"The node failed. {outcome.trace.error}"
        try:
            return node.processor.why_not(outcome.context, outcome.given, passages)
        except (LeadlineError, OSError) as error:
            return f"The node could not say why. {error}"

    def _why_blocked(self, hit: Hit) -> str:
        for name in self._plan.graph.order:
            if any(block(hit) for block in self._run.effects.get(name, Effects()).blocks):
                return f"The block is from {name!r}. {self._why_not(name, [hit])}".strip()
        return ""

    def _why_absent(self, steps: Sequence[Step], k: int) -> str:
        output = self._run.outcomes[self._plan.output].hits
        if rank := self._place(self._run.pin_and_block(output))[0]:
            return f"It came #{rank}, and only the first {k} were asked for."
        pins = [pin for effects in self._run.effects.values() for pin in effects.pins]
        if (hit := self._place([*output, *pins])[1]) and (reason := self._why_blocked(hit)):
            return f"It was blocked from the result. {reason}"
        for step in reversed(steps):
            if step.verdict in _LOSSES:
                return f"It was {step.verdict} at {step.node!r}. {step.reason}".strip()
        if found := [step.node for step in steps if step.rank]:
            return f"It got as far as {found[-1]!r}, and nothing carried it from there to the output."
        return "No recall found it."

    def _closest(self) -> Hit:
        """The passage that got furthest, or else the one that has most of the query's words."""
        lists = (self._run.outcomes[name].hits for name in reversed(self._plan.graph.order))
        furthest = next((hit for hits in lists if (hit := self._place(hits)[1])), None)
        return furthest or min(self._sought, key=lambda hit: len(self._lacks(hit)))

    def _lacks(self, hit: Hit) -> list[str]:
        """Of the query as the recalls saw it."""
        queries = dict.fromkeys(self._run.outcomes[node.name].inheritance.values[QUERY] for node in self._plan.recalls)
        held = set(terms("\n".join((hit.title, *hit.headings, hit.context, hit.text))))
        return [word for word in dict.fromkeys(content_words("\n".join(queries))) if stem(word) not in held]
