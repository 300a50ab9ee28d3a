"""`leadline search`: the passages that a flow finds, for one query or for a file of them."""

import json
import sys
from pathlib import Path
from typing import Any

import click

from leadline.cli import options
from leadline.core.errors import SearchError, UsageError


@click.command("search")
@click.argument("query", required=False)
@click.option(
    "--queries",
    type=click.Path(exists=True, dir_okay=False, allow_dash=True),
    help='Search for each line of a JSONL file: {"_id": …, "text": …}.',
)
@options.collections
@options.within
@options.where
@click.option("--flow", default="hybrid", show_default=True, metavar="NAME|FILE", help="The flow to search with.")
@click.option("-k", default=10, show_default=True, type=click.IntRange(min=1), metavar="N", help="How many hits.")
@click.option("--all", "exhaustive", is_flag=True, help="Give every passage that holds all of the query's words.")
@click.option("--syntax/--no-syntax", default=True, help="Whether quotation marks and a leading hyphen are operators.")
@options.pairs("--var", "variables", "Override one of the flow's variables. Repeatable.")
@click.option("--trace", is_flag=True, help="Show what each node did, and each hit's score at each stage.")
@click.option("--explain", metavar="SOURCE|HIT", help="Follow this document or passage: say why it is or is not a hit.")
@options.home
@options.as_json
def command(query: str | None, queries: str | None, flow: str, trace: bool, as_json: bool, **arguments: Any) -> None:
    """Find the passages that best match a query.

    A "quoted phrase" must be in each, and a -word must not. Put -- before a query that begins with a hyphen.
    """
    from leadline.cli.display import Display, printable, stderr, stdout
    from leadline.cli.explanation import show_explanation
    from leadline.cli.hits import show_hits
    from leadline.cli.trace import show_trace
    from leadline.core.events import Warned

    if (query is None) == (queries is None):
        raise click.UsageError("Give either a QUERY or --queries FILE.")
    batch = _read_queries(queries) if queries else [(None, query or "")]
    if arguments["explain"] is None:
        arguments["explain"] = trace
    display, failed = Display(), 0
    with options.open_client(listener=display) as client:
        loaded = client.flows.get(flow)
        for query_id, text in batch:
            with display:  # Its bars must be gone before anything is printed.
                result = client.search(text, flow=loaded, **arguments).replace(query_id=query_id)
            failed += result.recalls_failed and not result.hits
            for warning in result.warnings:
                display(Warned(warning))
            if as_json:
                click.echo(result.to_json(stages=trace))
                continue
            if queries:
                stdout.print(printable(f"{query_id}: {' '.join(text.split())}\n"), style="bold", soft_wrap=True)
            show_hits(result)
            if not result.hits and not result.recalls_failed and not result.warnings:
                empty = not any(collection.documents for collection in client.collections())
                stderr.print("No hits." + " The library is empty: fill it with `leadline add FOLDER`." * empty)
            if trace:
                show_trace(result)
            if result.explanation:
                show_explanation(result.explanation, result.variables)
    if failed:
        raise SearchError(f"Every recall failed{f' for {failed:,} of the queries' if queries else ''}. See above.")


def _read_queries(file: str) -> list[tuple[str | None, str]]:
    """All of the file is checked before the first search, so that a bad line cannot cut a long run short."""
    from leadline.core.decoding import decode

    data = sys.stdin.buffer.read() if file == "-" else Path(file).read_bytes()
    queries: list[tuple[str | None, str]] = []
    for number, line in enumerate(decode(data).split("\n"), 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
        except (ValueError, RecursionError):
            record = None
        if not (isinstance(record, dict) and isinstance(record.get("text"), str) and record["text"].strip()):
            raise UsageError(f'{file}:{number}: Each line must be JSON such as {{"_id": "q1", "text": "the query"}}.')
        queries.append((str(record.get("_id", record.get("id", number))), record["text"]))
    if not queries:
        raise UsageError(f"{file} holds no queries.")
    return queries
