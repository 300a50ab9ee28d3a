"""Explaining a run that has ended. It blocks."""

from collections.abc import Iterable, Sequence

from leadline.core.errors import NotFoundError
from leadline.core.records import Hit, Scope
from leadline.flow.explaining.journey import Tracker
from leadline.flow.explaining.records import Changes, EdgeVerdict, Explanation
from leadline.flow.processor import QUERY, Effects
from leadline.flow.runner import Run


def explanation(run: Run, shown: Sequence[Hit], sought: str | None) -> Explanation:
    """`shown` are the result's hits. `sought` is a hit's id, a whole source, or `SOURCE#ID` for a record."""
    nodes = [_changes(run, name) for name in run.plan.graph.order]
    if sought is None:
        return Explanation(nodes)
    return Explanation(nodes, Tracker(run, _passages(run, shown, sought)).journey(shown))


def _passages(run: Run, shown: Sequence[Hit], sought: str) -> list[Hit]:
    """Of the run's collections, whatever its filters are, or of its hits, which may come from elsewhere."""
    known = [*shown, *(hit for outcome in run.outcomes.values() for hit in (*outcome.hits, *outcome.blocked))]
    if services := run.request.services:
        store, scope = services.store, Scope(run.request.scope.collections)
        known += [*store.passages([sought], scope), *store.chunks(sought, scope)]
        for at in (at for at, character in enumerate(sought) if character == "#"):
            known += store.chunks(sought[:at], scope, sought[at + 1 :])
    found = {hit.id: hit for hit in known if sought in (hit.id, hit.source, f"{hit.source}#{hit.document_id}")}
    if not found:
        cure = "It may be in another collection. `leadline documents` lists what each holds."
        raise NotFoundError(f"The collections that were searched have no document or hit {sought!r}. {cure}")
    return list(found.values())


def _changes(run: Run, name: str) -> Changes:
    node, outcome, effects = run.plan.nodes[name], run.outcomes[name], run.effects.get(name, Effects())
    given = [] if node.recall else outcome.given
    rules = {child: rule.text for child, rule in node.conditions.items()}
    return Changes(
        node=name,
        added=_ids(outcome.hits, but=given),
        dropped=_ids(given, but=[*outcome.hits, *outcome.blocked]),
        blocked=_ids(outcome.blocked),
        blocked_sources=list(dict.fromkeys(hit.source for hit in outcome.blocked if hit.source)),
        pinned=_ids(effects.pins),
        blocks=len(effects.blocks),
        query=effects.writes.get(QUERY),
        sets={variable: value for variable, value in effects.writes.items() if variable != QUERY},
        edges=[EdgeVerdict(child, rules.get(child), child in outcome.trace.live) for child in node.children],
    )


def _ids(hits: Iterable[Hit], but: Iterable[Hit] = ()) -> list[str]:
    left_out = {hit.id for hit in but}
    return list(dict.fromkeys(hit.id for hit in hits if hit.id not in left_out))
