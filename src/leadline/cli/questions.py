"""What `eval` and `tune` share: the flags that name labelled questions and their documents, and getting those ready."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from leadline.cli import options

if TYPE_CHECKING:
    from leadline.app.blocking import Leadline
    from leadline.cli.display import Display
    from leadline.evaluation import Dataset

_FLAGS = (
    options.collections,
    options.where,
    click.option("--from", "sources", metavar="PATH|URL", multiple=True, help="Index and search these. Repeatable."),
    click.option("--embedder", metavar="MODEL", help="Index the corpus, or what --from names, with this model."),
    click.option("--labels", type=click.Path(dir_okay=False, path_type=Path), help="Take the labels from this file."),
    click.option("--split", metavar="NAME", help="Which file of qrels/ to use.  [default: test, else dev]"),
    click.option("--limit", type=click.IntRange(1), metavar="N", help="Take only the first N questions."),
)


def flags(command: options.F) -> options.F:
    for flag in reversed(_FLAGS):
        command = flag(command)
    return command


def prepared(
    client: Leadline,
    display: Display,
    dataset: Path,
    *,
    collections: Sequence[str],
    sources: Sequence[str],
    embedder: str | None,
    **selection: Any,
) -> tuple[Dataset, list[str]]:
    """The questions, and the collections to search. Their corpus, or what --from names, is indexed apart."""
    from leadline.app.client.arguments import absolute
    from leadline.cli.display import warn
    from leadline.evaluation import load_dataset

    questions = load_dataset(dataset, limits=client.settings.limits, **selection)
    if questions.corpus and not (sources or collections):
        sources = (str(questions.corpus),)
    if not sources:
        if embedder:
            raise click.UsageError("--embedder needs a corpus or --from. A collection keeps its own embedder.")
        return questions, list(collections)
    collection = f"eval {' + '.join(absolute(sources))}" + (f" with {embedder}" if embedder else "")
    with display:
        result = client.add(sources, collection, embedder=embedder, prune=True, ad_hoc=True)
    for warning in (*result.warnings, *(f"{each.source}: {each.reason}" for each in result.failed)):
        warn(warning)
    return questions, [*collections, collection]


def relay(display: Callable[[Any], None], event: object) -> None:
    """Hundreds of runs would flood the terminal with their steps. Their warnings are summed up at the end."""
    from leadline.core.events import Downloading, Indexing

    if isinstance(event, Downloading | Indexing):
        display(event)
