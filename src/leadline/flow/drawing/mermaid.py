"""A flow as a Mermaid flowchart, for Markdown files."""

import re

from leadline.flow.drawing.labels import condition, notes
from leadline.flow.faults import printable
from leadline.flow.plan import Plan


def mermaid(plan: Plan) -> str:
    # Numbered, because a node's name could be a word of Mermaid's own, such as `end`.
    ids = {name: f"n{index}" for index, name in enumerate(plan.graph.order)}
    lines = ["flowchart TD"]
    for name, key in ids.items():
        node = plan.nodes[name]
        label = f'"<b>{_escape(printable(name))}</b><br>{_escape(" · ".join(notes(node)))}"'
        lines.append(f"    {key}([{label}])" if node.recall else f"    {key}[{label}]")
    for name, key in ids.items():
        for child in plan.nodes[name].children:
            rule = condition(plan, name, child)
            arrow = f'-.->|"{_escape(rule)}"|' if rule else "-->"
            lines.append(f"    {key} {arrow} {ids[child]}")
    lines.append(f"    style {ids[plan.output]} stroke-width:3px")
    return "\n".join(lines)


def _escape(text: str) -> str:
    return re.sub(r'["#&<>`|\\%$*:]', lambda match: f"#{ord(match[0])};", text)
