"""Explaining a run that has ended. It blocks."""

from collections.abc import Iterable, Sequence

from leadline.core.records import Hit
from leadline.flow.explaining.journey import Tracker
from leadline.flow.explaining.records import Changes, EdgeVerdict, Explanation
from leadline.flow.explaining.sought import passages
from leadline.flow.processor import QUERY, Effects
from leadline.flow.runner import Run


def explanation(run: Run, shown: Sequence[Hit], sought: str | None) -> Explanation:
    """`shown` are the result's hits, and `sought` names a document or a passage to follow."""
    nodes = [_changes(run, name) for name in run.plan.graph.order]
    if sought is None:
        return Explanation(nodes)
    seen = [*shown, *(hit for outcome in run.outcomes.values() for hit in (*outcome.hits, *outcome.blocked))]
    found = passages(sought.strip(), seen, run.request.scope.collections, run.request.services)
    return Explanation(nodes, Tracker(run, found).journey(shown))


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
