"""Markdown for what the code says of itself: docstrings, signatures, records and JSON Schemas."""

import ast
import inspect
import json
import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path
from typing import Any

Blocks = Iterator[str]

PRIVATE = {
    "Context.effects",
    "Context.services",
    "Flow.load(*, limits)",
    "Flow.run(*, scope)",
    "Flow.run(*, services)",
    "load_dataset(*, limits)",
}
"""What the built-in parts need from public classes. It is neither shown nor pinned."""


def table(headings: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    cells = [[" ".join(cell.split()).replace("|", "\\|") for cell in row] for row in (headings, *rows)]
    lines = [f"| {' | '.join(row)} |" for row in cells]
    return "\n".join([lines[0], "|---" * len(cells[0]) + "|", *lines[1:]])


def codes(names: Iterable[object]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def paragraphs(docstring: str | None) -> list[str]:
    """Each on one line, but for the items of a list."""
    found = inspect.cleandoc(docstring or "").split("\n\n")
    return [re.sub(r"\n(?!- ) *", " ", each) for each in found if each]


@cache
def _tree(module: str) -> ast.Module:
    """A module is read and not imported, since some need an extra."""
    return ast.parse(Path(find_spec(f"leadline.{module}").origin).read_text("utf-8"))


def details(module: str) -> list[str]:
    """A module's docstring after its first line, which is for those who read the code."""
    found = paragraphs(ast.get_docstring(_tree(module)))[1:]
    if not found:
        raise ValueError(f"The reference quotes the docstring of leadline.{module}, which has only a first line.")
    return found


def sections(modules: Mapping[str, str], level: int = 2) -> Blocks:
    """Under each heading, the details of the modules that it names."""
    for heading, names in modules.items():
        yield f"{'#' * level} {heading}"
        for name in names.split():
            yield from details(name)


def attribute_docs(module: str, *classes: str) -> dict[str, str]:
    """The docstrings under the assignments of a module, or of a class in it."""
    body = _tree(module).body
    for name in classes:
        body = next(node for node in body if getattr(node, "name", None) == name).body
    found = {}
    for node, below in pairwise(body):
        if isinstance(node, ast.Assign | ast.AnnAssign) and isinstance(below, ast.Expr):
            found[ast.unparse(getattr(node, "target", None) or node.targets[0])] = below.value.value
    return found


def constants(module: str, *names: str) -> Iterator[tuple[Any, str]]:
    """The value and the docstring of each."""
    for name in names:
        yield getattr(import_module(f"leadline.{module}"), name), attribute_docs(module)[name]


def annotation(written: object) -> str:
    """A type as it was written, without its modules."""
    text = written if isinstance(written, str) else inspect.formatannotation(written)
    return re.sub(r"(?:[a-z_]+\.)+(?=\w)", "", text).replace("'", '"')


def signature(name: str, function: Any, qualified: str = "") -> str:
    """A function's public arguments with their defaults, and what it returns."""
    whole = inspect.signature(function)
    shown = [
        each.replace(annotation=each.empty)
        for each in whole.parameters.values()
        if each.name != "self" and f"{qualified or name}(*, {each.name})" not in PRIVATE
    ]
    listed = re.sub(r"<function \S+ at \w+>", "...", str(inspect.Signature(shown))).replace("'", '"')
    returned = "" if whole.return_annotation in (None, "None", whole.empty) else annotation(whole.return_annotation)
    awaited = "await " * (inspect.iscoroutinefunction(function) and "." in name)
    return f"{awaited}{name}{listed}{f' -> {returned}' * bool(returned)}"


def code(python: str) -> str:
    lines = (textwrap.fill(line, 80, subsequent_indent=" " * 8, break_on_hyphens=False) for line in python.split("\n"))
    return "\n".join(["```python", *lines, "```"])


def kind(schema: Mapping[str, Any]) -> str:
    """A JSON Schema's type in a few words."""
    if "$ref" in schema:
        return schema["$ref"].rpartition("/")[2]
    if "anyOf" in schema:
        return " or ".join(kind(each) for each in schema["anyOf"] if each.get("type") != "null")
    if "enum" in schema or "const" in schema:
        return " or ".join(map(json.dumps, schema.get("enum") or [schema["const"]]))
    if isinstance(schema.get("items"), dict):
        return f"list of {kind(schema['items'])}"
    return schema.get("type", "any") + (f" ≤ {schema['maximum']:,g}" if schema.get("maximum", 1e9) < 1e9 else "")


def arguments(schema: Mapping[str, Any], heading: str = "Argument") -> Blocks:
    """The properties of an object's JSON Schema."""
    rows = []
    for name, each in schema.get("properties", {}).items():
        default = "" if each.get("default") is None else f"`{json.dumps(each['default'])}`"
        required = name in schema.get("required", ())
        rows.append((f"`{name}`", kind(each), "required" if required else default, each.get("description", "")))
    if rows:
        yield table((heading, "Type", "Default", "Meaning"), rows)


def fields(schema: Mapping[str, Any]) -> str:
    """The same for a result, which has no defaults."""
    described = {name: each["description"] for name, each in schema["properties"].items() if "description" in each}
    if not described:
        return ", ".join(f"`{name}` ({kind(each)})" for name, each in schema["properties"].items()) + "."
    rows = ((f"`{name}`", kind(each), described.get(name, "")) for name, each in schema["properties"].items())
    return table(("Field", "Type", "Meaning"), rows)
