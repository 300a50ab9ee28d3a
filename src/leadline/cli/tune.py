"""`leadline tune`: better settings for a flow, found on labelled questions."""

from __future__ import annotations

import json
import math
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from leadline.cli import options, questions
from leadline.core.errors import FlowError, LeadlineError, UsageError

if TYPE_CHECKING:
    from leadline.core.settings import Limits
    from leadline.evaluation.tuning.tuner import Tuning
    from leadline.flow.plan import Plan

METRICS = ("ndcg@10", "mrr", "recall@1", "recall@2", "recall@5", "recall@10")
VERDICTS = {
    "better": "The gain is beyond noise.",
    "faster": "The flow is now within the limit.",
    "no_gain": "No gain is beyond noise, so keep the flow as it is.",
    "too_slow": "No settings were found that meet the limit. `search --trace` shows which nodes take the time.",
}


class _Number(click.FloatRange):
    """NaN lies outside no range, so click lets it through."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        number: float = super().convert(value, param, ctx)
        return self.fail(f"{value} is not a number.", param, ctx) if math.isnan(number) else number


_ABOVE_ZERO = _Number(0, 10**9, min_open=True)


@click.command("tune", short_help="Find better settings for a flow, on labelled questions.")
@click.argument("dataset", metavar="QUESTIONS", type=click.Path(path_type=Path))
@click.option("--flow", default="hybrid", show_default=True, metavar="NAME|FILE", help="The flow to tune.")
@click.option(
    "-o", "--output", type=click.Path(dir_okay=False, path_type=Path), metavar="FILE.json", help="Write the flow here."
)
@click.option(
    "--metric",
    type=click.Choice(METRICS),
    metavar="NAME",
    default=METRICS[0],
    show_default=True,
    help=f"What to raise: {', '.join(METRICS)}.",
)
@click.option("--budget", type=_ABOVE_ZERO, default=300, show_default=True, metavar="SECONDS", help="The time to take.")
@click.option(
    "--max-latency",
    "max_ms",
    type=_ABOVE_ZERO,
    metavar="MS",
    help="The most milliseconds that the median search may take on this machine.",
)
@questions.flags
@options.as_json
@options.home
def command(
    dataset: Path,
    flow: str,
    output: Path | None,
    metric: str,
    budget: float,
    max_ms: float | None,
    where: dict[str, Any],
    as_json: bool,
    **flags: Any,
) -> None:
    """Search a flow's settings on half of the questions, and report before and after on the other half.

    QUESTIONS are as for eval. The flow is written only if it is better beyond noise, or if it now meets --max-latency.
    """
    from leadline.cli.display import Display, stderr, warn
    from leadline.evaluation.running import HITS
    from leadline.evaluation.tuning.tuner import Tuner

    display = Display()
    with options.open_client(listener=partial(questions.relay, display)) as client:
        loaded, limits = client.flows.get(flow), client.settings.limits
        if output:
            _check_output(output, loaded.plan, limits)
        labelled, scope = questions.prepared(client, display, dataset, **flags)
        search = partial(client.search, collections=scope, where=where, k=HITS)
        documents = client.documents(scope)
        tuner = Tuner(
            loaded, labelled, documents, lambda text, flow: search(text, flow=flow), metric=metric, limits=limits
        )
        with stderr.status("Loading the models", refresh_per_second=2) as status:
            tuning = tuner.tune(budget, max_ms, status.update)
    if as_json:
        click.echo(tuning.to_json())
    else:
        _show(tuning)
    for warning in tuning.warnings:
        warn(warning)
    if tuning.flow and output:
        _write(output, tuning.flow)
    elif tuning.flow or output:
        click.echo("To keep the tuned flow, add -o FILE.json." if tuning.flow else "Nothing was written.", err=True)
    if tuning.verdict == "too_slow":
        click.get_current_context().exit(1)


def _check_output(output: Path, plan: Plan, limits: Limits) -> None:
    from leadline.evaluation.tuning.settings import loaded

    if output.suffix.lower() != ".json" or not output.parent.is_dir():
        raise UsageError(f"Cannot write {output}. A tuned flow is a .json file in a folder that exists.")
    here, elsewhere = plan.folder.resolve(), output.parent.resolve()
    try:
        first, second = (loaded(plan, plan.data, limits, folder).plan.nodes for folder in (here, elsewhere))
        means_the_same = all(first[name].processor == second[name].processor for name in first)
    except FlowError:
        means_the_same = False
    if here != elsewhere and not means_the_same:
        raise UsageError(f"The flow names paths that start from its own folder. Write the tuned one there too: {here}")


def _write(output: Path, flow: dict[str, Any]) -> None:
    """It has no `name`, so that it goes by its file's."""
    text = json.dumps({key: value for key, value in flow.items() if key != "name"}, indent=2, ensure_ascii=False)
    try:
        output.write_text(text + "\n", encoding="utf-8")
    except OSError as error:
        raise LeadlineError(f"Cannot write {output}: {error.strerror}.") from error
    click.echo(f"Wrote {output}", err=True)


def _show(tuning: Tuning) -> None:
    from leadline.cli.display import counted, printable
    from leadline.evaluation.results import duration, heading

    best = "fastest" if tuning.verdict == "too_slow" else "best"
    found = f"The {best} values were:" if tuning.changes else "No change helped."
    click.echo(f"{counted(tuning.trials, 'trial')} on {tuning.tuned_on:,} questions. {found}")
    for change in tuning.changes:
        before, after = ("unset" if value is None else value for value in (change.before, change.after))
        click.echo(printable(f"  {change.setting}: {before} → {after}"))
    click.echo(f"\n{heading(tuning.metric)} on the other {tuning.held_out:,} questions, with 95% intervals:")
    rows = {"before": tuning.before, "after": tuning.after} if tuning.changes else {"as it is": tuning.before}
    for label, each in rows.items():
        interval = f"({100 * each.score.low:.1f} to {100 * each.score.high:.1f})"
        click.echo(f"  {label:<8}{100 * each.score.mean:6.1f}  {interval}  {duration(each.ms)} a search")
    if tuning.changes:
        gap = tuning.difference
        click.echo(f"  {'change':<8}{100 * gap.mean:+6.1f}  ({100 * gap.low:+.1f} to {100 * gap.high:+.1f})")
    is_worse = tuning.flow and tuning.difference.significant and tuning.difference.mean < 0
    click.echo(f"\n{VERDICTS[tuning.verdict]}{' It finds less, beyond noise.' * bool(is_worse)}")
