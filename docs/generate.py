"""Writes `reference/` from the code, and pins what is new in the public interface. Run by `make docs`.

This file only chooses and orders. To change what a page says, change the docstring or the help text that it quotes.
"""

import asyncio
import inspect
import json
import re
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import click
import msgspec.inspect as shapes

import leadline as package
from docs.markup import (
    PRIVATE,
    Blocks,
    annotation,
    arguments,
    attribute_docs,
    code,
    codes,
    constants,
    details,
    fields,
    kind,
    paragraphs,
    sections,
    signature,
    table,
)
from leadline import evaluation
from leadline.cli.main import leadline
from leadline.core import settings
from leadline.core.records import Record
from leadline.core.sources import CLUTTER, HIDDEN_PREFIXES
from leadline.evaluation import rows as question_files
from leadline.flow import spec
from leadline.flow.faults import Fault
from leadline.flow.reference import describe
from leadline.flow.registry import Registry
from leadline.flow.rules import values
from leadline.flow.rules.rule import BUILT_IN_NAMES
from leadline.index.outside import layout
from leadline.ingest.attach import Attached
from leadline.models import base
from leadline.parsers import Reading, formats
from leadline.research.citations.support import Support
from leadline.retrieval import PRESETS
from leadline.server import failures
from leadline.server.access import Access
from leadline.server.agents.tools import mcp_server
from leadline.server.app import Application

REFERENCE = Path(__file__).resolve().with_name("reference")
NOTICE = "<!-- `make docs` writes this page from the code. Change the docstrings, and not the page. -->"
EVERYWHERE = ("--home", "--store", "--help")
PARSERS = {
    "pdf": ("PDF", "pdf.document"),
    "images": ("Scans and photos", "images"),
    "office": ("Office files and e-books", "office.document"),
    "delimited": ("CSV and TSV", "delimited"),
    "html": ("HTML", "html"),
    "markdown": ("Markdown", "markdown"),
    "plain": ("Plain text", "plain"),
    "structured": ("JSON and records", "structured"),
    "mail": ("E-mail", "mail"),
    "notebooks": ("Jupyter notebooks", "notebooks"),
    "archives": ("Archives", "archives"),
    "code": ("Source code and logs", ""),
}
LIMITS = {
    "Reading and indexing": "parsers.draft:_DEEPEST ingest.chunking:MAX_TOKENS,MAX_ROW_CHARS",
    "Searching": "app.client.searching:MOST_HITS flow.rules.values:STEPS",
    "Research": """research.plan:FIRST_STEPS,LATER_STEPS research.turn:MOST_TURNS
        research.budget:MOST_WRITING_TOKENS,MOST_WRITING_SECONDS models.retrying:LONGEST_WAIT""",
    "Tuning": "evaluation.tuning.tuner:FEWEST_QUESTIONS,_MOST_STEPS",
    "The web": "web.fetch:MAX_REDIRECTS web.engines:_QUERY_CHARS,_QUERY_WORDS ingest.pages:PAGE_MB,PAGE_CHARS",
    "The server": """server.bodies:MOST_HITS server.middleware:SILENT_SECONDS server.listening:IDLE_SECONDS
        server.replies:KEEP_ALIVE_SECONDS server.links:LINK_SECONDS""",
    "A dynamic flow": "server.costs:MOST_CHARS,MOST_NODES,MOST_HITS,MOST_RANKED,MOST_SECONDS",
    "MCP": "server.agents.results:OUTPUT_CHARS,REPORT_CHARS,PASSAGE_CHARS,QUOTE_CHARS",
    "Milvus as the store": "index.milvus.lease:EXPIRY_SECONDS index.milvus.writing:REQUEST_BYTES",
    "An attached index": """index.outside.index:_DEEPEST index.outside.federated:_LISTED_ROWS
        index.outside.pieces:LONGEST_HIT index.outside.milvus:SCANNED_ROWS""",
}


def commands(parent: click.Context) -> Iterator[click.Context]:
    """The context of every command under a group, to any depth."""
    if isinstance(group := parent.command, click.Group):
        for name in group.list_commands(parent):
            yield (context := click.Context(group.get_command(parent, name), parent, name))
            yield from commands(context)


def _flags(context: click.Context, everywhere: bool = False) -> Blocks:
    options = [each for each in context.command.params if isinstance(each, click.Option)]
    if records := [each.get_help_record(context) for each in options if (each.opts[0] in EVERYWHERE) == everywhere]:
        # Click's notation for a range is left out, and a glob must not become emphasis.
        plain = (re.sub(r"\s*\[[\d<=]*x[<>=\d]+\]|; [\d<=]*x[<>=\d]+", "", text) for _, text in records)
        rows = ((f"`{flag}`", text.replace("*", "\\*")) for (flag, _), text in zip(records, plain, strict=True))
        yield table(("Every command takes" if everywhere else "Flag", "Meaning"), rows)


def cli() -> Blocks:
    root = click.Context(leadline, info_name="leadline")
    yield "# Command line"
    yield paragraphs(leadline.help)[-1]
    yield from _flags(root, everywhere=True)
    named = {context.command_path.removeprefix("leadline "): context for context in commands(root)}
    rows = (
        (f"[`{name}`](#{name.replace(' ', '-')})", it.command.get_short_help_str(200)) for name, it in named.items()
    )
    yield table(("Command", "What it does"), rows)
    for name, context in named.items():
        yield f"{'###' if ' ' in name else '##'} {name}"
        yield f"```text\nleadline {name} {' '.join(context.command.collect_usage_pieces(context))}\n```"
        yield from paragraphs(context.command.help)
        yield from _flags(context)


def setting_tables() -> Blocks:
    yield "# Settings"
    yield from details("core.settings")
    yield from sections({"The home folder": "core.home"})
    yield "## Every setting"
    rows = []
    for path, field in settings.fields():
        shown = not field.default_factory and field.default not in (None, "", {})
        section = type(getattr(settings.Settings(), path[0])).__name__ if path[1:] else "Settings"
        meaning = attribute_docs("core.settings", section)[path[-1]]
        rows.append((f"`{'.'.join(path)}`", f"`{json.dumps(field.default)}`" if shown else "", meaning))
    yield table(("Setting", "Default", "Meaning"), rows)
    yield "## Connections"
    yield from paragraphs(settings.Connection.__doc__)
    rows = ((f"`connections.NAME.{key}`", text) for key, text in attribute_docs("core.settings", "Connection").items())
    yield table(("Setting", "Meaning"), rows)


def _members(owner: type, prefix: str = "", *, headed: bool = False) -> Blocks:
    """A class's public methods and properties that have a docstring. Those of every record are shown only once."""
    bases = [each for each in owner.__mro__ if each.__module__.startswith("leadline")]
    own = [each for each in bases if each is owner or each not in (Record, package.Hit)]
    for name in sorted({name for each in own for name in vars(each) if not name.startswith(("_", "model_"))}):
        member, whole = getattr(owner, name), f"{owner.__name__}.{name}"
        is_property = isinstance(member, property | cached_property)
        if (is_property or inspect.isroutine(member)) and member.__doc__ and whole not in PRIVATE:
            written = prefix + name if is_property else signature(prefix + name, member, whole)
            text = paragraphs(member.__doc__)
            yield from (f"### `{name}`", code(written), *text) if headed else (f"`{written}`: {text[0]}", *text[1:])


def _records(shape: Any, found: dict[type, None]) -> dict[type, None]:
    """The records in a type, to any depth."""
    if isinstance(shape, shapes.StructType) and shape.cls not in found:
        found[shape.cls] = None
        for field in shape.fields:
            _records(field.type, found)
    for inner in (*getattr(shape, "types", ()), getattr(shape, "item_type", None), getattr(shape, "value_type", None)):
        if inner:
            _records(inner, found)
    return found


def _record(record: type) -> Blocks:
    yield f"### `{record.__name__}`"
    yield from paragraphs(record.__doc__)
    parent = record.__base__ if record.__base__ is package.Hit else Record
    hints = {name: hint for each in reversed(record.__mro__) for name, hint in inspect.get_annotations(each).items()}
    own = [name for name in record.__struct_fields__ if name not in parent.__struct_fields__]
    head = f"class {record.__name__}{'(Hit)' * (parent is not Record)}:"
    yield code("\n    ".join([head, *(f"{name}: {annotation(hints[name])}" for name in own)]))
    notes = attribute_docs(record.__module__.removeprefix("leadline."), record.__name__)
    yield from (f"`{name}`: {text}" for name, text in notes.items())
    yield from _members(record) if hasattr(package, record.__name__) or record is evaluation.Evaluation else ()


def python() -> Blocks:
    exported = {name: getattr(package, name) for name in package.__all__}
    classes = [each for each in exported.values() if inspect.isclass(each)]
    events = [each for each in classes if issubclass(each, package.Event)]
    yield "# Python API"
    yield "Import these from `leadline`, which also has `__version__`. [The guide](../python.md) has examples."
    for client in package.Leadline, package.AsyncLeadline:
        yield f"## `{client.__name__}`"
        yield code(signature(client.__name__, client))
        yield from paragraphs(client.__doc__)
    yield "## Methods"
    yield from _members(package.AsyncLeadline, headed=True)

    yield "## Results"
    yield from paragraphs(Record.__doc__)
    yield from _members(Record)
    results: dict[type, None] = {}
    for each in (*classes, Attached, Reading, Support, Fault):
        if issubclass(each, Record) and each not in events:
            _records(shapes.type_info(each), results)
    for each in sorted(results, key=lambda each: (each not in classes, each.__name__)):
        yield from _record(each)

    yield "## Events"
    yield "In JSON, an event's `type` is its name in lower case."
    rows = ((f"`{each.__name__}`", codes(each.__struct_fields__), each.__doc__) for each in events)
    yield table(("Event", "Fields", "Meaning"), rows)
    yield "## Errors"
    errors = (each for each in classes if issubclass(each, Exception))
    rows = ((f"`{each.__name__}`", f"`{each.__base__.__name__}`", each.__doc__) for each in errors)
    yield table(("Error", "A kind of", "Meaning"), rows)

    yield "## Flows and processors"
    for each, prefix in (package.Flow, "Flow."), (package.Context, "ctx."):
        yield f"### `{each.__name__}`"
        yield from paragraphs(each.__doc__)
        yield from _members(each, prefix)
    for each in package.Recall.__base__, package.Recall, package.Transform:
        yield f"### `{each.__name__}`"
        yield from paragraphs(each.__doc__)
        yield from (f"`{name}`: {text}" for name, text in attribute_docs("flow.processor", each.__name__).items())
        yield from _members(each) if each.__name__ not in exported else ()
    yield "### Types of settings"
    types = {name: text for name, text in attribute_docs("flow.fields").items() if name in exported}
    yield table(("Type", "Meaning"), ((f"`{name}`", text) for name, text in types.items()))
    yield "### `Tunable`"
    yield from paragraphs(package.Tunable.__doc__)

    yield "## `leadline.evaluation`"
    for each in (getattr(evaluation, name) for name in evaluation.__all__):
        if each is not evaluation.Evaluation:
            yield f"### `{each.__name__}`"
            yield from [code(signature(each.__name__, each))] if inspect.isfunction(each) else ()
            yield from paragraphs(each.__doc__)
    for each in _records(shapes.type_info(evaluation.Evaluation), {}):
        yield from _record(each)


def http() -> Blocks:
    with tempfile.TemporaryDirectory() as home:
        app = Application(package.AsyncLeadline(home), Access())
        document, metrics = app.openapi(), app.state.service.metrics
    schemas = document["components"]["schemas"]
    yield "# HTTP API"
    yield from sections({"Access": "server.access server.links", "Streams": "server.replies"})
    yield "## Routes"
    replies = {}
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            yield f"### `{method.upper()} {path}`"
            yield from paragraphs(operation.get("description"))
            given = [each for each in operation.get("parameters", ()) if each["in"] == "query"]
            required = [each["name"] for each in given if each["required"]]
            query = {"properties": {each["name"]: each["schema"] for each in given}, "required": required}
            yield from arguments(query, "Parameter")
            for media, body in operation.get("requestBody", {}).get("content", {}).items():
                yield from arguments(schemas[kind(body["schema"])], "JSON key" if "json" in media else "Form field")
            content = operation["responses"]["200"]["content"]
            gives = [kind(each["schema"]) if "schema" in each else media for media, each in content.items()]
            yield f"Reply: {codes(gives)}."
            replies[gives[0].removeprefix("list of ")] = None
    yield "## Replies"
    yield "The other replies are the [results](python.md#results) of the Python API. `/openapi.json` has them all."
    for name in sorted(replies.keys() & schemas.keys() - set(package.__all__)):
        yield f"### `{name}`"
        yield from paragraphs(schemas[name].get("description"))
        yield fields(schemas[name])
    yield "## Events of the server"
    yield "A stream has these besides the [events](python.md#events) of the Python API."
    ours = [each for each in package.Event.__subclasses__() if re.match(r"leadline\.(server|ingest)", each.__module__)]
    rows = sorted((f"`{it.__struct_config__.tag}`", codes(it.__struct_fields__), it.__doc__) for it in ours)
    yield table(("Event", "Fields", "Meaning"), rows)
    yield from sections({"Errors": "server.failures"})
    rows = ((str(status), f"`{name}`", error.__doc__) for error, (status, name) in failures._STATUSES.items())
    yield table(("Status", "Code", "Meaning"), rows)
    parts = {"Uploads": "ingest.uploads.upload", "Flows": "server.flows", "The audit log": "state.audit"}
    yield from sections(parts | {"Metrics": "server.metrics"})
    found = [each for each in vars(metrics).values() if hasattr(each, "_labelnames")]
    rows = (
        (f"`{it._name}{'_total' * (it._type == 'counter')}`", codes(it._labelnames), it._documentation) for it in found
    )
    yield table(("Metric", "Labels", "Meaning"), rows)


def mcp() -> Blocks:
    with tempfile.TemporaryDirectory() as home:
        tools = asyncio.run(mcp_server(package.AsyncLeadline(home)).list_tools())
    yield "# MCP tools"
    yield "[The guide](../python.md#agents) shows how to connect an agent."
    results = {}
    for tool in tools:
        yield f"## `{tool.name}`"
        yield from paragraphs(tool.description)
        yield from arguments(tool.input_schema)
        yield f"Result: `{tool.output_schema['title']}`."
        results |= {tool.output_schema["title"]: tool.output_schema, **tool.output_schema.get("$defs", {})}
    yield "## Results"
    for name in sorted(results):
        yield f"### `{name}`"
        yield fields(results[name])


def flows() -> Blocks:
    yield "# Flow files"
    yield "## Presets"
    presets = [json.loads(file.read_text("utf-8")) for file in PRESETS.iterdir()]
    rows = (
        (f"`{each['name']}`", each["description"], codes(node["name"] for node in each["nodes"]))
        for each in sorted(presets, key=lambda each: (len(each["nodes"]), each["name"]))
    )
    yield table(("Preset", "What it does", "Nodes"), rows)
    for heading, model in {"The file": spec.FlowSpec, "A node": spec.NodeSpec, "An edge": spec.EdgeSpec}.items():
        yield f"## {heading}"
        yield from arguments(model.model_json_schema(), "Key")
    yield from sections({"How a flow runs": "flow.runner research.sieve", "Rules": "flow.rules.rule"})
    words = {
        "Names": BUILT_IN_NAMES,
        "A hit's fields": values.HIT_FIELDS,
        "Operators": values.OPERATORS,
        "Functions": values.FUNCTIONS,
        "Loops": values.LOOPS,
    }
    yield table(("A rule may use", ""), ((name, codes(each)) for name, each in words.items()))


def processors() -> Blocks:
    registry = Registry()
    loaded = {name: registry.load(name) for name in registry if registry.package(name) == "leadline"}
    found = [describe(name, each) for name, each in loaded.items()]
    yield "# Processors"
    yield "A node of a [flow](../flows.md) names one as its `processor`, and gives its settings as `processor_conf`."
    rows = ((f"[`{each.name}`](#{each.name})", each.kind + ", instant" * each.instant, each.summary) for each in found)
    yield table(("Processor", "Kind", "What it does"), rows)
    for each in found:
        yield f"## {each.name}"
        yield from paragraphs(each.description)
        rows = [
            (f"`{key.name}`", key.type, "required" if key.default is None else f"`{key.default}`", key.description)
            for key in each.settings
        ]
        if rows:
            yield table(("Setting", "Type", "Default", "Meaning"), rows)
        marks = {key: field.metadata for key, field in loaded[each.name].model_fields.items()}
        if tuned := [key for key in marks if any(isinstance(mark, package.Tunable) for mark in marks[key])]:
            yield f"`leadline tune` may change {codes(tuned)}."


def file_formats() -> Blocks:
    yield "# File formats"
    yield from details("parsers.formats")
    extensions = defaultdict(list, archives=sorted(formats._ARCHIVES))
    for extension, parser in formats._EXTENSIONS.items():
        extensions[parser].append(extension)
    yield table(("Format", "Extensions"), sorted((PARSERS[name][0], codes(each)) for name, each in extensions.items()))
    yield f"These are skipped: {codes(formats._REFUSED)}."
    yield from sections({heading: f"parsers.{module}" for heading, module in PARSERS.values() if module})
    shared = {
        "The text": "parsers parsers.grids parsers.tables parsers.clauses parsers.references",
        "Titles, authors and dates": "parsers.properties",
        "Encodings": "core.decoding",
        "Private keys": "parsers.private_keys",
    }
    yield from sections(shared)


def indexing() -> Blocks:
    yield "# Indexing"
    yield from sections(
        {
            "What a second add does": "ingest.files ingest.watching",
            "Folders and globs": "ingest.walk",
        }
    )
    yield f"Clutter is {codes(sorted(CLUTTER))}, and any name that begins with one of {codes(HIDDEN_PREFIXES)}."
    yield from sections(
        {
            "Remembered flags": "ingest.manifest",
            "Leadline's own reports": "parsers.reports",
            "Web pages": "ingest.crawl",
            "Chunks": "ingest.chunking",
            "Languages": "ingest.languages",
            "Worker processes": "ingest.workers",
            "Naming a document": "app.naming",
            "What a removal leaves": "index.sqlite.erasing",
        }
    )


def reports() -> Blocks:
    shape = "research.reasoners.extractive"
    yield "# Research and reports"
    yield from sections(
        {
            "The loop": f"research.loop {shape}.hops",
            "Budgets": "research.budget",
            "Resuming": "research.runs.checkpoint",
            "Follow-ups": "research.resolving",
            "Facts and explanations": f"{shape}.writing",
            "Near misses": "retrieval.answering.near_misses retrieval.answering.sifting",
            "Questions in other words": "retrieval.answering.verifying",
            "Tables": "retrieval.tables",
            "Comparing two things": f"{shape}.comparison",
            "Sections and definitions": f"{shape}.kinds.named",
            "Which documents": f"{shape}.kinds.mentions",
            "What changed": f"{shape}.kinds.editions",
            "A whole subject": f"{shape}.survey",
            "When sources disagree": "research.citations.disagreement",
        }
    )


def models() -> Blocks:
    yield "# Models"
    yield "## Default models"
    names = [name for name in attribute_docs("models.base") if name.startswith(("ENGLISH_", "MULTILINGUAL_"))]
    reader = settings.Settings().qa_model, attribute_docs("core.settings", "Settings")["qa_model"]
    described = dict([*constants("models.base", *names), reader])
    rows = ((f"`{name}`", f"`{base.REVISIONS.get(name, 'main')[:7]}`", text) for name, text in described.items())
    yield table(("Model", "Revision", "Use"), rows)
    yield from sections(
        {
            "Language models": "models.chat research.reasoners.llm.writing",
            "Retries": "models.retrying",
            "Citations": "research.citations",
            "Verdicts": "research.citations.verdicts",
            "A model's short answer": "research.citations.short_answer",
            "Hosted embedders and rankers": "models.hosted",
        }
    )


def measures() -> Blocks:
    yield "# Evaluation"
    yield from sections({"Question files": "evaluation.rows evaluation.names"})
    rows = ((field, codes(headings.split())) for field, headings in question_files._HEADINGS.items())
    yield table(("Column", "Headings, the surest first"), rows)
    yield from sections(
        {
            "BEIR folders": "evaluation.dataset",
            "Measures": "evaluation.metrics evaluation.answers evaluation.running",
            "Intervals and comparisons": "evaluation.uncertainty",
            "Tuning": "evaluation.tuning.tuner",
            "Marks": "app.marks",
        }
    )


def stores() -> Blocks:
    yield "# Stores and sources"
    yield from sections(
        {
            "Milvus addresses": "index.milvus.connection",
            "Milvus as the store": "index.milvus.store",
            "PostgreSQL": "state.postgres",
            "Ray": "ingest.cluster",
            "Attached indexes": "ingest.attach index.outside.index index.outside.circuit_breaker",
        }
    )
    yield table(
        ("Field", "Guessed from the names"), ((f"`--{role}`", codes(it)) for role, it in layout._USUAL.items() if it)
    )
    yield from sections({"Elasticsearch and OpenSearch": "index.outside.elastic", "Milvus": "index.outside.milvus"}, 3)
    yield from sections({"Web search": "ingest.pages"})


def limits() -> Blocks:
    yield "# Fixed limits"
    yield "The limits that you can change are among the [settings](settings.md#every-setting)."
    for heading, places in LIMITS.items():
        named = (place.split(":") for place in places.split())
        found = (each for module, names in named for each in constants(module, *names.split(",")))
        yield f"## {heading}"
        yield table(("Limit", "Of what"), ((f"{value:,.0f}", text) for value, text in found))


PAGES = {
    "cli.md": cli,
    "settings.md": setting_tables,
    "python.md": python,
    "http.md": http,
    "mcp.md": mcp,
    "flows.md": flows,
    "processors.md": processors,
    "formats.md": file_formats,
    "indexing.md": indexing,
    "reports.md": reports,
    "models.md": models,
    "evaluation.md": measures,
    "stores.md": stores,
    "limits.md": limits,
}


def render(name: str) -> str:
    return "\n\n".join([*PAGES[name](), NOTICE]) + "\n"


if __name__ == "__main__":
    from tests.interface import pin

    for page in PAGES:
        (REFERENCE / page).write_text(render(page), encoding="utf-8", newline="\n")
    pin()
