"""Filling in the prompts of `prompts.toml`, and showing passages and steps to a model."""

import re
import tomllib
from collections.abc import Sequence
from importlib.resources import files
from string import Template

from leadline.core.answers import SURE
from leadline.core.records import Hit
from leadline.core.tables import rows
from leadline.core.text.markdown import table_row
from leadline.research.plan import Step
from leadline.research.reasoners.extractive.request import request
from leadline.research.state import ResearchState
from leadline.research.turn import Turn
from leadline.retrieval.relevance import setting

_PROMPTS: dict[str, str] = tomllib.loads(files(__package__).joinpath("prompts.toml").read_text("utf-8"))
_TURNS, _TURN_CHARS = 4, 400
"""About 500 tokens of history, which leave room in the smallest window."""
# A document's own footnotes would pass for our numbers.
_FOOTNOTE = re.compile(r"(?<![A-Za-z_])[\[【]\d{1,3}(?:[,–-] ?\d{1,3})*[\]】]|(?<=[a-z]{3})\[\d{1,3}\](?=[ .,;\[]|$)")


def prompt(name: str, **values: object) -> str:
    return Template(_PROMPTS[name]).substitute(values)


def shape(question: str) -> str:
    """The writer's rule for this kind of question, as a line, if there is one."""
    rule = _PROMPTS.get(f"shape_{request(question).kind}")
    return f"{rule}\n" if rule else ""


def passage(hit: Hit, brief: bool = False) -> str:
    """A hit under its title and headings. A brief one has only the sentences that answered its search."""
    text, origin = hit.text, hit.start or 0
    if hit.table and hit.table.rows and any(hit.table.columns):
        return f"{' '.join(setting(hit.replace(context=_caption(hit))).split())}\n{_table(hit, brief)}".strip()
    if brief and hit.spans:
        spans = sorted(hit.spans, key=lambda span: span.start)
        text = " … ".join(text[span.start - origin : span.end - origin] for span in spans)
    if hit.kind != "code":
        text = _FOOTNOTE.sub("", text)
    if hit.kind == "prose":
        text = " ".join(text.split())
    return f"{' '.join(setting(hit).split())}\n{text}".strip()


def conversation(history: Sequence[Turn]) -> str:
    """The last few turns, and the task of resolving a follow-up from them; nothing if there are none."""
    turns = (
        f"Q: {' '.join(turn.question.split())[:_TURN_CHARS]}\nA: {' '.join(turn.answer.split())[:_TURN_CHARS] or '-'}"
        for turn in history[-_TURNS:]
    )
    return prompt("conversation", turns="\n".join(turns)) if history else ""


def _caption(hit: Hit) -> str:
    """Its context, without the header rows that follow."""
    return " ".join(line for line in hit.context.split("\n") if "|" not in line)


def _table(hit: Hit, brief: bool) -> str:
    """In Markdown, with the names of its columns whichever chunk has them, and with every empty cell in its place."""
    names = hit.table.columns if hit.table else ()
    every = list(rows(hit))
    marked = [row for row in every if any(row.start <= span.start < row.end for span in hit.spans)]
    lines: list[Sequence[str]] = [names, ["---"] * len(names)]
    for row in (brief and marked) or every:
        texts = {value.cell.column: value.text for value in row.values}
        lines.append([texts.get(at, "") for at in range(max(len(names), max(texts) + 1))])
    return "\n".join(table_row(_FOOTNOTE.sub("", text).replace("|", "\\|") for text in line) for line in lines)


def worked_out(state: ResearchState, hits: Sequence[Hit]) -> str:
    """What code made of a whole table, of which the model sees only some rows."""
    numbers = {hit.id: n for n, hit in enumerate(hits, 1)}
    for found in state.evidence.answers(0)[:1]:
        if found.rows and found.confidence >= SURE and found.hit in numbers:
            working = f" = {found.working}" if found.working else ""
            return prompt("worked_out", result=f"{found.text}{working}", n=numbers[found.hit])
    return ""


def trail(state: ResearchState, steps: Sequence[Step], for_planner: bool) -> str:
    """A line for each step, with its outcome. The writer is shown no ids, which it might cite."""
    lines = []
    for step in steps:
        hits = state.evidence.of(step.id)
        line = f"{step.id}. {step.question}" if for_planner else f"- {step.question}"
        if answer := state.answers.get(step.id):
            line += f" Answer: {answer}"
        elif for_planner and len(state.collections) > 1:
            counts = (f"{name}: {sum(hit.collection == name for hit in hits)}" for name in step.collections)
            line += f" (passages in {', '.join(counts)})"
        elif not hits:
            line += " (nothing found)"
        elif answer == "":
            line += " (its passages gave no answer)"
        lines.append(line)
    return "\n".join(lines)
