"""`search --trace`: a timeline of the nodes, and how each hit fared at each of them."""

from collections.abc import Sequence

from rich.console import Console
from rich.table import Table
from rich.text import Text

from leadline.cli.display import stdout
from leadline.cli.hits import title
from leadline.core.records import Hit
from leadline.flow.faults import printable
from leadline.flow.result import NodeTrace, SearchResult

STYLES = {"ok": "green", "skipped": "dim", "failed": "red", "timeout": "yellow"}
BAR = 24
TITLE = 24


def show_trace(result: SearchResult) -> None:
    # A pipe has no width, so nothing in it is wrapped or cut.
    console = stdout if stdout.is_terminal else Console(width=10_000, markup=False, highlight=False, emoji=False)
    total = max(node.start_ms + node.ms for node in result.trace)
    about = f"  {total:,.1f} ms{', degraded' * result.degraded}"
    console.print(Text.assemble((f"Flow {printable(result.flow)}", "bold"), (about, "dim")))
    console.print(_timeline(result.trace, total))
    for node in result.trace:
        if why := node.error or node.reason:
            console.print(Text(printable(f"{node.node} {node.status}: {why}"), STYLES[node.status]))
    columns = _stage_columns(result)
    while columns:
        # A long flow's stages go on in further tables.
        room, shown = console.width - TITLE - 6, list[list[Text]]()
        while columns and (not shown or room >= _width(columns[0])):
            room -= _width(columns[0])
            shown.append(columns.pop(0))
        console.print()
        console.print(_scores(result.hits, shown))
    console.print()


def _table() -> Table:
    return Table(box=None, pad_edge=False, header_style="bold")


def _timeline(trace: Sequence[NodeTrace], total: float) -> Table:
    table = _table()
    for heading in "node", "processor", "status", "in", "out", "ms":
        table.add_column(heading, justify="right" if heading in ("in", "out", "ms") else "left", no_wrap=True)
    table.add_column(overflow="crop")
    for node in trace:
        names = (
            Text(printable(node.node)),
            Text(printable(node.processor), "dim"),
            Text(node.status, STYLES[node.status]),
        )
        if node.status == "skipped":
            table.add_row(*names)
            continue
        start, length = min(BAR - 1, round(node.start_ms / total * BAR)), round(node.ms / total * BAR)
        bar = Text.assemble(("·" * start, "dim"), ("━" * length or "╸", STYLES[node.status]), ("·" * BAR, "dim"))
        table.add_row(*names, str(node.hits_in), str(node.hits_out), f"{node.ms:,.1f}", bar[:BAR])
    return table


def _stage_columns(result: SearchResult) -> list[list[Text]]:
    """For each node that gave any of the final hits: its name, then each hit's score and place there."""
    columns = []
    for node, hits in result.stages.items():
        places = {hit.id: (place, hit.score) for place, hit in reversed(list(enumerate(hits, 1)))}
        found = [places.get(hit.id) for hit in result.hits]
        if any(found):
            digits = len(str(max(each[0] for each in found if each)))
            cells = [
                Text.assemble(f"{each[1]:.3f}", (f" {f'#{each[0]}':>{digits + 1}}", "dim"))
                if each
                else Text("-", "dim")
                for each in found
            ]
            columns.append([Text(printable(node)), *cells])
    return columns


def _width(column: Sequence[Text]) -> int:
    return max(cell.cell_len for cell in column) + 2


def _scores(hits: Sequence[Hit], columns: Sequence[Sequence[Text]]) -> Table:
    table = _table()
    table.add_column("score and place after", no_wrap=True, max_width=TITLE + 4)
    for heading, *_ in columns:
        table.add_column(heading, justify="right", no_wrap=True)
    for rank, hit in enumerate(hits, 1):
        table.add_row(Text(f"{rank:>2}. {title(hit)}"), *(column[rank] for column in columns))
    return table
