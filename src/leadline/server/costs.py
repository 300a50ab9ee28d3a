"""How much work a request's own flow may ask for. A deadline is not enough, since a thread cannot be stopped."""

import json
from collections.abc import Mapping
from typing import Any

from leadline.core.errors import LimitError
from leadline.flow.plan import Plan
from leadline.retrieval.answer import Answer
from leadline.retrieval.llm_rank import LLMRank
from leadline.retrieval.rank import Rank

MOST_SECONDS = 60
"""Seconds for a run, after which its nodes time out."""
MOST_CHARS = 50_000
"""Characters, which are counted before it is loaded, since a megabyte of rules can take ten seconds to parse."""
MOST_NODES = 32
"""Nodes."""
MOST_HITS = 28_000
"""Hits, summed over its nodes as if none dropped any. `deep` counts about 1,200, and 26,000 at the largest `k`."""
MOST_RANKED = 200
"""Passages that models read, summed over its nodes."""
READING = 8
"""An `answer` node spends on one passage what a `rank` node does on this many."""


def check_size(flow: Mapping[str, Any] | str) -> None:
    text = flow if isinstance(flow, str) else json.dumps(flow, ensure_ascii=False, default=str)
    _check(len(text), MOST_CHARS, "characters")


def check_cost(plan: Plan, k: int) -> None:
    """Raises `LimitError`. Hits are counted as if no node dropped any, since lists double where two ways meet."""
    hits: dict[str, int] = {}
    for name in plan.graph.order:
        node = plan.nodes[name]
        given = sum(hits[parent] for parent in plan.graph.parents[name])
        hits[name] = max(getattr(node.processor, "depth", 0), k) if node.recall else given
    ranked = sum(node.processor.top for node in plan.nodes.values() if isinstance(node.processor, Rank | LLMRank))
    ranked += sum(READING * node.processor.top for node in plan.nodes.values() if isinstance(node.processor, Answer))
    _check(len(plan.nodes), MOST_NODES, "nodes")
    _check(sum(hits.values()), MOST_HITS, "hits in all its nodes together (lower `depth` or `k`)")
    _check(ranked, MOST_RANKED, "passages to rank (lower `top`)")


def _check(asked: int, most: int, what: str) -> None:
    if asked > most:
        raise LimitError(
            f"A flow that comes with a request may have {most:,} {what}, and this one has {asked:,}. "
            "A file in flows/ may be larger.",
            code="flow_too_large",
        )
