"""A flow from top to bottom, one node a line, with a lane for each edge as in a log of commits."""

from rich.cells import cell_len
from rich.text import Text

from leadline.flow.drawing.labels import condition, notes
from leadline.flow.faults import printable
from leadline.flow.plan import Plan

Lanes = list[tuple[str, str] | None]
"""The edge that runs down each column."""

UP, DOWN, LEFT, RIGHT = 1, 2, 4, 8
JOINTS = " │││─╯╮┤─╰╭├─┴┬┼"
"""The character for each set of directions."""


def terminal(plan: Plan) -> Text:
    rows: list[tuple[Text, Text]] = []
    lanes: Lanes = []
    width = max(cell_len(printable(name)) for name in plan.nodes)
    for name in plan.graph.order:
        node = plan.nodes[name]
        entering = [index for index, edge in enumerate(lanes) if edge and edge[1] == name]
        column = entering[0] if entering else _free(lanes, 0)
        if len(entering) > 1:
            rows.append((_junction(lanes, column, entering, UP), Text()))
        for index in entering:
            lanes[index] = None
        label = Text.assemble((printable(name), "bold"), " " * (width - cell_len(printable(name)) + 2))
        label.append(" · ".join(notes(node)), "dim").append("  → output" * (name == plan.output), "green")
        rows.append((_straight(lanes, column, "●", "cyan" if node.recall else "magenta"), label))
        leaving = []
        for child in node.children:
            leaving.append(_free(lanes, column))
            lanes[leaving[-1]] = name, child
        if len(leaving) > 1:
            rows.append((_junction(lanes, column, leaving, DOWN), Text()))
        for index, child in zip(leaving, node.children, strict=True):
            if rule := condition(plan, name, child):
                label = Text.assemble((f"  if {rule}", "yellow"), (f" → {printable(child)}", "dim"))
                rows.append((_straight(lanes, index, "◇", "yellow"), label))
        if not node.children or (sum(map(bool, lanes)) == 1 and not node.conditions):
            rows.append((_straight(lanes), Text()))
    lines = [Text.assemble(left, " " * (2 * len(lanes) + 1 - len(left)), right) for left, right in rows[:-1]]
    for line in lines:
        line.rstrip()
    return Text("\n").join(lines)


def _free(lanes: Lanes, start: int) -> int:
    if None not in lanes[start:]:
        lanes.append(None)
    return lanes.index(None, start)


def _straight(lanes: Lanes, column: int = -1, mark: str = "", style: str = "") -> Text:
    marks = ((f"{mark} ", style) if i == column else ("│ " if edge else "  ", "dim") for i, edge in enumerate(lanes))
    return Text.assemble(*marks)


def _junction(lanes: Lanes, column: int, joined: list[int], direction: int) -> Text:
    """Lanes that come from above into `column`, or go down from it. Any other lane passes over the crossbar."""
    row = ""
    for index, edge in enumerate(lanes):
        across = LEFT * (column < index <= joined[-1]) | RIGHT * (column <= index < joined[-1])
        if index in joined:
            row += JOINTS[across | (UP | DOWN if index == column else direction)]
        else:
            row += "│" if edge else JOINTS[across]
        row += "─" if across & RIGHT else " "
    return Text(row, "dim")
