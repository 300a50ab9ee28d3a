"""`leadline eval`: flows and research, scored side by side on labelled questions."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from leadline.cli import options, questions
from leadline.cli.ask import check_llm_url, run_flags
from leadline.core.errors import LeadlineError

if TYPE_CHECKING:
    from leadline.app.blocking import Leadline
    from leadline.evaluation import Evaluation, System
    from leadline.flow.flow import Flow

DEFAULT_FLOWS = ("keyword", "hybrid", "deep")
RESEARCH_FLOW = "deep"
_POSITIVE = click.IntRange(1)


@click.command("eval", short_help="Score flows or research on labelled questions.")
@click.argument("dataset", metavar="FOLDER|FILE", type=click.Path(path_type=Path))
@click.option(
    "--flow",
    "flows",
    metavar="NAME|FILE",
    multiple=True,
    help=f"Score this flow. Repeatable; the first is the baseline.  [default: {', '.join(DEFAULT_FLOWS)}]",
)
@click.option("--ask", is_flag=True, help="Score the whole research loop, with its answers and refusals.")
@click.option(
    "--ask-flow", "ask_flows", metavar="NAME|FILE", multiple=True, help="Like --ask, over this flow. Repeatable."
)
@questions.flags
@click.option(
    "-k", "cutoffs", type=_POSITIVE, metavar="N", multiple=True, help="Give recall@N. Repeatable.  [default: 2, 5, 10]"
)
@click.option("--hits", type=_POSITIVE, metavar="N", help="Rank the documents of this many hits.  [default: 30]")
@click.option("--worst", type=click.IntRange(0), default=3, show_default=True, metavar="N", help="Questions to show.")
@click.option("--plot", type=click.Path(dir_okay=False, path_type=Path), metavar="FILE.svg", help="Draw the results.")
@click.option(
    "--trec", type=click.Path(file_okay=False, path_type=Path), metavar="FOLDER", help="Write TREC run files here."
)
@run_flags
@options.as_json
@options.home
def command(
    dataset: Path,
    flows: tuple[str, ...],
    ask: bool,
    ask_flows: tuple[str, ...],
    collections: tuple[str, ...],
    where: dict[str, Any],
    sources: tuple[str, ...],
    embedder: str | None,
    labels: Path | None,
    split: str | None,
    limit: int | None,
    cutoffs: tuple[int, ...],
    hits: int | None,
    worst: int,
    plot: Path | None,
    trec: Path | None,
    as_json: bool,
    **settings: Any,
) -> None:
    """Score flows, or the whole research loop, on labelled questions.

    Give a BEIR folder (corpus.jsonl, queries.jsonl, qrels/), or a CSV, TSV or JSONL file with the columns `question`,
    `document` and optionally `grade` and `answer`. A document is named by its record id, file name, path or title.
    A question that should be refused has `no` in the column `answerable`.

    A folder's corpus is indexed once, apart from your library. With -c, or with no corpus, the library is searched.
    """
    from leadline.cli.display import Display, warn
    from leadline.cli.scores import show_evaluation
    from leadline.evaluation import evaluate
    from leadline.evaluation.running import CUTOFFS, HITS

    if plot and (plot.suffix.lower() != ".svg" or not plot.parent.is_dir()):
        raise click.UsageError(f"Cannot write {plot}. A plot is an .svg file in a folder that exists.")
    hits = hits or max((HITS, *cutoffs))
    cutoffs = cutoffs or tuple(k for k in CUTOFFS if k <= hits)
    if max(cutoffs, default=0) > hits:
        raise click.UsageError(f"-k cannot be more than --hits, which is {hits}.")
    ask_flows = (RESEARCH_FLOW,) * ask + ask_flows
    flows = flows or (() if ask_flows else DEFAULT_FLOWS)
    display = Display()
    with options.open_client(listener=partial(questions.relay, display), save_runs=False, **settings) as client:
        check_llm_url(settings["llm_url"], client)
        loaded = {given: client.flows.get(given) for given in (*flows, *ask_flows)}
        selection = {"labels": labels, "split": split, "limit": limit}
        labelled, scope = questions.prepared(
            client, display, dataset, collections=collections, sources=sources, embedder=embedder, **selection
        )
        systems = _systems(client, loaded, flows, ask_flows, hits, scope, where)
        with _progress() as progress:
            documents = client.documents(scope)
            evaluation = evaluate(labelled, systems, documents, cutoffs=cutoffs, hits=hits, progress=progress)
    if as_json:
        click.echo(evaluation.to_json())
    else:
        show_evaluation(evaluation, worst)
    for warning in evaluation.warnings:
        warn(warning)
    _save(evaluation, plot, trec)
    if evaluation.interrupted or any(system.failed for system in evaluation.systems):
        click.get_current_context().exit(1)


def _systems(
    client: Leadline,
    loaded: Mapping[str, Flow],
    flows: Sequence[str],
    ask_flows: Sequence[str],
    hits: int,
    collections: Sequence[str],
    where: dict[str, Any],
) -> dict[str, System]:
    """Each goes by its flow's name, or by what the user typed if two flows share a name."""
    from leadline.evaluation import researcher, searcher

    taken = [flow.name for flow in loaded.values()]
    names = {given: flow.name if taken.count(flow.name) == 1 else given for given, flow in loaded.items()}
    search = partial(client.search, collections=collections, where=where, k=hits)
    ask = partial(client.ask, collections=collections, where=where)
    return {
        **{names[given]: searcher(partial(search, flow=loaded[given])) for given in flows},
        **{f"ask:{names[given]}": researcher(partial(ask, flow=loaded[given])) for given in ask_flows},
    }


@contextmanager
def _progress() -> Iterator[Callable[[int, int], None]]:
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    from leadline.cli.display import stderr

    columns = "Questions", BarColumn(20), MofNCompleteColumn(), TimeRemainingColumn(compact=True)
    # It is drawn between questions only, so that it takes no time from them.
    bar = Progress(*columns, console=stderr, transient=True, auto_refresh=False, redirect_stdout=False)
    task = bar.add_task("", total=None)
    with bar if stderr.is_terminal else nullcontext():
        yield lambda done, total: bar.update(task, completed=done, total=total, refresh=True)


def _save(evaluation: Evaluation, picture: Path | None, folder: Path | None) -> None:
    from leadline.cli.display import printable, stderr
    from leadline.evaluation.plot import plot
    from leadline.evaluation.trec import trec_files

    files = {picture: plot(evaluation)} if picture else {}
    if folder:
        files |= {folder / name: text for name, text in trec_files(evaluation).items()}
    for file, text in files.items():
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text, encoding="utf-8", newline="\n")
        except OSError as error:
            raise LeadlineError(f"Cannot write {file}: {error.strerror}.") from error
        stderr.print(printable(f"Wrote {file}"), soft_wrap=True)
