"""`search --explain`: what each node changed, and what became of one document or passage."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from rich.table import Table
from rich.text import Text

from leadline.cli.display import counted, stdout
from leadline.flow.explaining.records import Changes, Explanation, Journey, Step
from leadline.flow.faults import printable

STYLES = {"found": "green", "pinned": "green", "dropped": "red", "blocked": "red", "missed": "yellow", "skipped": "dim"}


def show_explanation(explanation: Explanation, variables: Mapping[str, Any]) -> None:
    if variables:
        values = ", ".join(f"{name} = {value!r}" for name, value in variables.items())
        stdout.print(Text(printable(f"Variables: {values}")), end="\n\n", soft_wrap=True)
    if changes := [(each.node, said) for each in explanation.nodes if (said := "; ".join(_changes(each)))]:
        stdout.print("What each node changed", style="bold")
        stdout.print(_table([[Text(printable(node)), Text(printable(said))] for node, said in changes]))
        stdout.print()
    if explanation.sought:
        _show_journey(explanation.sought)


def _changes(changes: Changes) -> Iterator[str]:
    if changes.query is not None:
        yield f"rewrote the query as {changes.query!r}"
    for name, value in changes.sets.items():
        yield f"set {name} = {json.dumps(value, ensure_ascii=False, default=str)}"
    if changes.blocks:
        yield f"put up {counted(changes.blocks, 'block')}"
    lists = {"pinned": changes.pinned, "added": changes.added, "dropped": changes.dropped, "blocked": changes.blocked}
    yield from (f"{verb} {len(ids):,}" for verb, ids in lists.items() if ids)
    for edge in changes.edges:
        if edge.condition:
            yield f"the edge to {edge.target} (`{edge.condition}`) was {'live' if edge.live else 'dead'}"


def _show_journey(journey: Journey) -> None:
    about = " · ".join(dict.fromkeys(filter(None, (journey.title, journey.source))))
    stdout.print(Text(printable(about or journey.hit), "bold"), soft_wrap=True)
    if journey.steps:
        stdout.print(_table([_row(step) for step in journey.steps]))
    stdout.print(Text(printable(journey.summary), "green" if journey.rank else "yellow"), soft_wrap=True)
    if journey.lacks:
        words = ", ".join(journey.lacks)
        stdout.print(printable(f"Its closest passage, {journey.hit}, lacks these words: {words}."), soft_wrap=True)
    stdout.print()


def _row(step: Step) -> list[Text]:
    ranks = " → ".join(f"#{rank}" for rank in dict.fromkeys((step.before, step.rank)) if rank)
    measures = step.signals or ({} if step.score is None or step.verdict == "kept" else {"score": step.score})
    figures = ", ".join(f"{name} {value:.3f}" for name, value in measures.items())
    said = Text(printable(". ".join(filter(None, (figures, step.reason)))))
    return [Text(printable(step.node)), Text(step.verdict, STYLES.get(step.verdict, "")), Text(ranks), said]


def _table(rows: list[list[Text]]) -> Table:
    table = Table.grid(padding=(0, 2))
    for last in (False,) * (len(rows[0]) - 1) + (True,):
        table.add_column(no_wrap=not last, overflow="fold")
    for row in rows:
        table.add_row(*row)
    return table
