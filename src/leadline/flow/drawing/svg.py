"""A flow as a self-contained SVG image.

It has no script, style sheet or id, so a page can inline several and restyle them. A node is a `g.node` with
`data-node` and `data-processor`; an edge is a `g.edge` with `data-source` and `data-target`. Drawn with a trace, both
have `data-status`.
"""

import textwrap
from collections.abc import Sequence
from html import escape

from rich.cells import cell_len

from leadline.flow.drawing.labels import condition, notes
from leadline.flow.drawing.layout import Box, Size, lay_out
from leadline.flow.faults import printable
from leadline.flow.plan import Plan
from leadline.flow.result import NodeTrace

FONT = "ui-monospace, SFMono-Regular, Menlo, Consolas, 'DejaVu Sans Mono', monospace"
CELL = 0.61
"""The width of a character of those fonts, as a share of their size."""
NAME_SIZE, NOTE_SIZE, LINE = 14, 11, 15
LABEL_CHARS = 32
INK, MUTED, WIRE = "#1f2933", "#52606d", "#8493a3"
COLOURS = {
    "recall": ("#e6f2fb", "#2f7fb8"),
    "transform": ("#f4f1fb", "#7c67b8"),
    "ok": ("#e7f6ec", "#2e8b57"),
    "skipped": ("#f3f4f6", "#a9b2bc"),
    "failed": ("#fdeaea", "#c53030"),
    "timeout": ("#fff1dc", "#c26a00"),
}


def svg(plan: Plan, trace: Sequence[NodeTrace] = ()) -> str:
    ran = {entry.node: entry for entry in trace}
    captions = {name: _captions(plan, name, ran.get(name)) for name in plan.nodes}

    def node_size(name: str) -> Size:
        widest = max(_width([printable(name)], NAME_SIZE), _width(captions[name], NOTE_SIZE))
        return max(112, widest + 32), 33 + LINE * len(captions[name])

    def label_size(source: str, target: str) -> Size:
        lines = _label(plan, source, target)
        return (_width(lines, NOTE_SIZE) + 16, LINE * len(lines) + 8) if lines else (0, 0)

    layout = lay_out(plan.graph, node_size, label_size)
    width, height = map(round, layout.size)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" class="flow" role="img" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="{FONT}" text-anchor="middle">',
        f"<title>{_xml(plan.name)}</title>",
    ]
    for (source, target), route in layout.routes.items():
        status = ("live" if target in ran[source].live else "dead") if source in ran else ""
        boxes = [layout.nodes[source], *route, layout.nodes[target]]
        parts.append(_edge(source, target, boxes, _label(plan, source, target), status))
    parts += [_node(plan, name, box, captions[name], ran.get(name)) for name, box in layout.nodes.items()]
    return "\n".join([*parts, "</svg>"])


def _captions(plan: Plan, name: str, ran: NodeTrace | None) -> list[str]:
    lines = [" · ".join(notes(plan.nodes[name]))]
    if ran:
        outcome = f"{ran.hits_out} hit{'s' * (ran.hits_out != 1)}" if ran.status == "ok" else ran.status
        lines.append(outcome if ran.status == "skipped" else f"{outcome} · {ran.ms:.1f} ms")
    return lines


def _label(plan: Plan, source: str, target: str) -> list[str]:
    return textwrap.wrap(condition(plan, source, target), LABEL_CHARS, max_lines=4, placeholder=" …")


def _node(plan: Plan, name: str, box: Box, captions: list[str], ran: NodeTrace | None) -> str:
    node = plan.nodes[name]
    kind = "recall" if node.recall else "transform"
    fill, stroke = COLOURS[ran.status if ran else kind]
    is_output, top = name == plan.output, box.y - box.height / 2
    status = f' data-status="{ran.status}"' if ran else ""
    why = (ran.error or ran.reason) if ran else None
    return (
        f'<g class="node {kind}{" output" * is_output}" data-node="{_xml(name)}" '
        f'data-processor="{_xml(node.processor_name)}"{status}><title>{_xml(why or name)}</title>'
        + _rect(box, 18 if node.recall else 6, fill, stroke, 2.75 if is_output else 1.25)
        + f'<text x="{box.x:.1f}" y="{top + 21:.1f}" font-size="{NAME_SIZE}" font-weight="bold" fill="{INK}">'
        + f"{_xml(name)}</text>{_lines(captions, box.x, top + 22 + LINE, MUTED)}</g>"
    )


def _edge(source: str, target: str, boxes: list[Box], label: list[str], status: str) -> str:
    first, *route, last = boxes
    x, y = _port(first, route[0], first.below), first.y + first.height / 2
    tip_x, tip_y = _port(last, route[-1], last.above), last.y - last.height / 2 - 1
    path = f"M{x:.1f} {y:.1f}"
    # Where an edge merely crosses a row of labels there is nothing to steer round, so it curves freely.
    # It meets a label wherever that is least out of its way.
    aim = (x + (route[1].x if route[1:] else tip_x)) / 2
    stops = [(_nearest(box, aim), box.y - box.height / 2, box.y + box.height / 2) for box in route if box.height]
    for next_x, top, bottom in [*stops, (tip_x, tip_y - 7, tip_y - 7)]:
        middle = (y + top) / 2
        path += f"C{x:.1f} {middle:.1f} {next_x:.1f} {middle:.1f} {next_x:.1f} {top:.1f}V{bottom:.1f}"
        x, y = next_x, bottom
    dashes = ' stroke-dasharray="5 4"' if label else ""
    state = f' data-status="{status}"' if status else ""
    fade = ' opacity="0.35"' if status == "dead" else ""
    drawn = (
        f'<g class="edge" data-source="{_xml(source)}" data-target="{_xml(target)}"{state}>'
        f'<path d="{path}" fill="none" stroke="{WIRE}" stroke-width="1.5"{dashes}{fade}/>'
        f'<path class="arrow" d="M{tip_x:.1f} {tip_y:.1f}l-4.5 -8h9z" fill="{WIRE}"{fade}/>'
    )
    if label:
        box = route[0]
        fill, stroke = COLOURS["skipped"] if status == "dead" else ("#fffbe8", "#d9b945")
        drawn += _rect(box, 4, fill, stroke, 1) + _lines(label, box.x, box.y - box.height / 2 + LINE, INK)
    return drawn + "</g>"


def _nearest(box: Box, x: float) -> float:
    reach = max(0, box.width / 2 - 14)
    return min(max(x, box.x - reach), box.x + reach)


def _port(node: Box, towards: Box, neighbours: list[Box]) -> float:
    """Where an edge meets a node. Edges are spread along its side, so that their arrows do not overlap."""
    step = min(22, (node.width - 36) / len(neighbours))
    return node.x + step * (sum(other.x < towards.x for other in neighbours) - (len(neighbours) - 1) / 2)


def _rect(box: Box, radius: float, fill: str, stroke: str, thickness: float) -> str:
    return (
        f'<rect x="{box.x - box.width / 2:.1f}" y="{box.y - box.height / 2:.1f}" width="{box.width:.1f}" '
        f'height="{box.height:.1f}" rx="{radius}" fill="{fill}" stroke="{stroke}" stroke-width="{thickness}"/>'
    )


def _lines(lines: list[str], x: float, y: float, colour: str) -> str:
    return "".join(
        f'<text x="{x:.1f}" y="{y + LINE * index:.1f}" font-size="{NOTE_SIZE}" fill="{colour}">{_xml(line)}</text>'
        for index, line in enumerate(lines)
    )


def _width(lines: list[str], size: float) -> float:
    return max(map(cell_len, lines)) * size * CELL


def _xml(text: str) -> str:
    return escape(printable(text))
