"""An evaluation in the terminal: the scores side by side, the paired differences and the worst questions."""

from rich import box
from rich.segment import Segments
from rich.table import Table
from rich.text import Text

from leadline.cli.display import counted, printable, stdout
from leadline.evaluation.answers import OPENING_WORDS
from leadline.evaluation.results import (
    ANSWERED,
    LOWER_IS_BETTER,
    NO_EVIDENCE,
    RIGHTLY_REFUSED,
    Case,
    Evaluation,
    Outcome,
    duration,
    heading,
)
from leadline.evaluation.uncertainty import Estimate

_MOST_DOCUMENTS = 6
_NAME_WIDTH = 44
_PIPE_WIDTH = 400
_NOTES = {
    ANSWERED: f"a gold answer is in the report's first {OPENING_WORDS} words ({{}}; none is yes/no)",
    NO_EVIDENCE: "a question that has an answer was refused ({})",
    RIGHTLY_REFUSED: "a question marked as having no answer was refused ({})",
}


def show_evaluation(evaluation: Evaluation, worst: int) -> None:
    size = f"{counted(len(evaluation.questions), 'question')}, {counted(evaluation.documents, 'document')}"
    _print(Text.assemble((_line(evaluation.dataset), "bold"), f": {size}\n"), _scores(evaluation))
    note = "Scores are in %, with their 95% confidence intervals."
    sizes = {metric: score.n for system in evaluation.systems for metric, score in system.metrics.items()}
    for metric in filter(_NOTES.__contains__, sizes):
        note += f"\n{heading(metric)}: {_NOTES[metric].format(counted(sizes[metric], 'question'))}."
    _print(Text(note, "dim"))
    for pair in dict.fromkeys((each.system, each.baseline) for each in evaluation.comparisons):
        _print(Text(), _differences(evaluation, *pair))
    cases = {case.id: case for case in evaluation.questions}
    if shown := evaluation.worst[:worst]:
        _print(Text.assemble(("\nWorst questions", "bold"), (", with the rank of each relevant document", "dim")))
    for id_ in shown:
        _print(
            Text.assemble("\n", _line(cases[id_].question), (f"  {_line(id_)}", "dim")), _ranks(cases[id_], evaluation)
        )


def _scores(evaluation: Evaluation) -> Table:
    systems = evaluation.systems
    table = _table("", *(system.name for system in systems))
    for metric in evaluation.metrics():
        table.add_row(heading(metric), *(_estimate(system.metrics.get(metric)) for system in systems))
    table.add_row("median time", *(duration(system.latency_ms.median) for system in systems))
    table.add_row("p95 time", *(duration(system.latency_ms.p95) for system in systems))
    table.add_row("model calls", *(f"{round(system.llm_calls, 2):g}" for system in systems))
    if any(system.tokens for system in systems):
        table.add_row("tokens", *(f"{system.tokens:,.0f}" for system in systems))
    if any(system.failed for system in systems):
        table.add_row("failed", *(f"{system.failed:,}" for system in systems))
    return table


def _estimate(score: Estimate | None) -> Text:
    if not score:
        return Text()
    return Text.assemble(
        (f"{100 * score.mean:.1f}", "bold"), (f" ({100 * score.low:.0f}–{100 * score.high:.0f})", "dim")
    )


def _differences(evaluation: Evaluation, system: str, baseline: str) -> Table:
    table = _table(f"{system} − {baseline}", "points", "95% interval", "p", "up/down", "")
    for each in evaluation.comparisons:
        if (each.system, each.baseline) == (system, baseline):
            gap, verdict = each.difference, Text("unclear", "dim")
            if gap.significant:
                better = (gap.mean > 0) != (each.metric in LOWER_IS_BETTER)
                verdict = Text("better", "green") if better else Text("worse", "red")
            table.add_row(
                heading(each.metric),
                f"{100 * gap.mean:+.1f}",
                f"{100 * gap.low:+.1f} to {100 * gap.high:+.1f}",
                f"{gap.p:.3f}" if gap.p >= 0.001 else "<0.001",
                f"{gap.higher}/{gap.lower}",
                verdict,
            )
    return table


def _ranks(case: Case, evaluation: Evaluation) -> Table:
    table, outcomes = _table("", *case.outcomes), case.outcomes.values()
    table.box = None
    table.header_style = "dim"
    unknown = {label.document for label in evaluation.unknown_labels}
    relevant = sorted((name for name, grade in case.grades.items() if grade > 0), key=lambda name: -case.grades[name])
    for name in relevant[:_MOST_DOCUMENTS]:
        title = "no such document" if name in unknown else evaluation.titles.get(name, "")
        ranks = (str(each.ranking.index(name) + 1) if name in each.ranking else "–" for each in outcomes)
        table.add_row(_short(Text.assemble(f"  {_line(name)} ", (_line(title), "dim"))), *ranks)
    if len(relevant) > _MOST_DOCUMENTS:
        table.add_row(Text(f"  and {len(relevant) - _MOST_DOCUMENTS:,} more", "dim"))
    if any(each.scores.keys() & {ANSWERED, RIGHTLY_REFUSED} for each in outcomes):
        wanted = f"answer: {_line(case.answers[0])}" if case.answerable else "has no answer"
        table.add_row(_short(Text(f"  {wanted}")), *(_short(Text(_said(each))) for each in outcomes))
    return table


def _said(outcome: Outcome) -> str:
    """A report's short answer, or else whether it opens with a gold one."""
    if outcome.status == NO_EVIDENCE:
        return "no evidence"
    if outcome.answer:
        return f"“{_line(outcome.answer)}”"
    if RIGHTLY_REFUSED in outcome.scores:
        return "not refused"
    return {None: "", 0.0: "no", 1.0: "yes"}[outcome.scores.get(ANSWERED)]


def _table(first: str, *others: str) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    table.add_column(Text(_line(first)), overflow="fold")
    for name in others:
        table.add_column(Text(_line(name)), justify="right", overflow="fold")
    return table


def _short(text: Text) -> Text:
    text.truncate(_NAME_WIDTH, overflow="ellipsis")
    return text


def _line(text: str) -> str:
    return printable(" ".join(text.split()))


def _print(*parts: Text | Table) -> None:
    for part in parts:
        if stdout.is_terminal:
            stdout.print(part)
        else:  # A pipe has no width to fit.
            stdout.print(Segments(stdout.render(part, stdout.options.update_width(_PIPE_WIDTH))), crop=False)
