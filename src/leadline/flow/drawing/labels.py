"""The words that every drawing puts on nodes and edges."""

from leadline.flow.faults import printable
from leadline.flow.plan import Node, Plan


def notes(node: Node) -> list[str]:
    """A node's processor (or its kind, if the node is named after it), its timeout and its policy on errors."""
    kind = "recall" if node.recall else "transform"
    found = [kind if node.processor_name == node.name else printable(node.processor_name)]
    if node.timeout:
        found.append(f"≤ {node.timeout:g} s")
    if node.on_error != "skip":
        found.append(f"{node.on_error} on error")
    return found


def condition(plan: Plan, source: str, target: str) -> str:
    """An edge's rule on one line, or nothing."""
    rule = plan.nodes[source].conditions.get(target)
    return printable(" ".join(rule.text.split())) if rule else ""
