"""The public interface, as one line for each thing that a program can depend on.

`interface.txt` holds the lines that have been promised. `make docs` adds new ones to it, and never takes one out.
The server's routes and tools are in `server/released.txt`.
"""

import inspect
from pathlib import Path

import click
import msgspec.inspect as shapes

import leadline
from docs.generate import commands
from docs.markup import PRIVATE
from leadline import evaluation
from leadline.app.doctor.findings import Diagnosis
from leadline.cli.main import leadline as cli
from leadline.core import settings
from leadline.core.records import Record
from leadline.flow import spec
from leadline.flow.catalogue import Catalogue
from leadline.flow.faults import Fault
from leadline.flow.reference import Description, describe
from leadline.flow.registry import GROUP, Registry
from leadline.flow.rules import values
from leadline.flow.rules.rule import BUILT_IN_NAMES
from leadline.ingest.attach import Attached
from leadline.parsers import Reading
from leadline.research.citations.support import Support
from leadline.research.runs.run import RUN_SETTINGS
from leadline.retrieval import PRESETS

PINNED = Path(__file__).with_suffix(".txt")
OPAQUE = (evaluation.Dataset, evaluation.System)
"""Values that a program only passes on."""
NAMELESS = (Attached, Description, Diagnosis, Fault, Reading, Support)
"""Results that a program reads, and has no need to import."""


def pinned():
    return set(PINNED.read_text("utf-8").splitlines()) if PINNED.exists() else set()


def current():
    return {*python(), *command_line(), *configuration()}


def pin():
    PINNED.write_text("".join(f"{line}\n" for line in sorted(pinned() | current())), encoding="utf-8", newline="\n")


def python():
    for module in leadline, evaluation:
        for name in module.__all__:
            yield f"import {module.__name__}.{name}"
            value = getattr(module, name)
            if inspect.isfunction(value):
                yield from call(name, value)
            elif inspect.isclass(value) and value not in OPAQUE:
                yield from members(name, value)
    for record in NAMELESS:
        yield from fields(record.__name__, shapes.type_info(record))
    yield from call("Leadline.flows.get", Catalogue.get)


def members(name, kind):
    yield from (f"class {name}({base.__name__})" for base in kind.__mro__[1:] if base.__name__ in leadline.__all__)
    if issubclass(kind, Record):
        yield from fields(name, shapes.type_info(kind))
        if issubclass(kind, leadline.Event):
            yield f"class {name} has the type {kind.__struct_config__.tag}"
            yield from (f"class {name} matches {at}: {key}" for at, key in enumerate(kind.__match_args__))
    if kind in (leadline.Leadline, leadline.AsyncLeadline):
        yield from call(name, kind)
    ours = {key for base in kind.__mro__ if base.__module__.startswith("leadline") for key in vars(base)}
    inherited = set(vars(Record)) - set(vars(kind)) if kind is not leadline.Hit else set()  # One record stands for all.
    for key in ours - inherited - set(getattr(kind, "__struct_fields__", ())):
        if not key.startswith(("_", "model_")) and f"{name}.{key}" not in PRIVATE:
            member = getattr(kind, key)
            yield from call(f"{name}.{key}", member) if callable(member) else [f"call {name}.{key}"]


def call(name, function):
    """A keyword with a default has a line to itself, so that one can be added without changing the others."""
    main = []
    for parameter in inspect.signature(function).parameters.values():
        written = str(parameter.replace(annotation=parameter.empty))
        if parameter.kind is parameter.KEYWORD_ONLY and parameter.default is not parameter.empty:
            if f"{name}(*, {parameter.name})" not in PRIVATE:
                yield f"call {name}(*, {parameter.name if callable(parameter.default) else written})"
        elif parameter.name != "self":
            main.append(written)
    yield f"call {name}({', '.join(main)}){' async' * inspect.iscoroutinefunction(function)}"


def fields(path, shape):
    """A result's fields, which are also its JSON keys. An inner record is known by its place, unless it is exported."""
    if isinstance(shape, shapes.StructType):
        if "." not in path or shape.cls.__name__ not in leadline.__all__:
            for field in shape.fields:
                yield f"field {path}.{field.encode_name}"
                yield from fields(f"{path}.{field.encode_name}", field.type)
    elif isinstance(shape, shapes.LiteralType):
        yield from (f"field {path} = {value}" for value in shape.values)
    for inner in (*getattr(shape, "types", ()), getattr(shape, "item_type", None), getattr(shape, "value_type", None)):
        if inner:
            yield from fields(path, inner)


def command_line():
    root = click.Context(cli, info_name="leadline")
    for context in root, *commands(root):
        yield f"command {context.command_path} {' '.join(context.command.collect_usage_pieces(context))}"
        for flag in context.command.params:
            if isinstance(flag, click.Option):
                takes = " VALUE" * (not flag.is_flag) + "..." * flag.multiple
                yield from (f"command {context.command_path} {name}{takes}" for name in flag.opts)


def configuration():
    yield from (f"setting {'.'.join(path)}" for path, _ in settings.fields())
    yield from (f"setting connections.NAME.{key}" for key in settings.Connection.model_fields)
    yield from (f"setting {key} for one run" for key in RUN_SETTINGS)
    for path, model in {"": spec.FlowSpec, "nodes[].": spec.NodeSpec, "edges[].": spec.EdgeSpec}.items():
        yield from (f"flow key {path}{field.alias or key}" for key, field in model.model_fields.items())
    yield from (f"flow preset {file.stem}" for file in PRESETS.iterdir())
    yield f"flow entry point {GROUP}"
    words = (*BUILT_IN_NAMES, *values.HIT_FIELDS, *values.OPERATORS, *values.FUNCTIONS, *values.LOOPS)
    yield from (f"flow rule {word}" for word in words)
    registry = Registry()
    for name in registry:
        if registry.package(name) == "leadline":
            described = describe(name, registry.load(name))
            yield f"processor {name} is a {described.kind}"
            yield from (f"processor {name}.{key.name}{' required' * (not key.default)}" for key in described.settings)
