"""`leadline flow`: list, check and draw flows, and print their schema."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import click

from leadline.cli import options
from leadline.core.errors import FlowError, UsageError

if TYPE_CHECKING:
    from leadline.flow.catalogue import Catalogue
    from leadline.flow.processor import Processor
    from leadline.flow.reference import Description

Form = Literal["text", "mermaid", "svg"]
FORMS_BY_SUFFIX: dict[str, Form] = {".svg": "svg", ".mmd": "mermaid", ".mermaid": "mermaid"}


@click.group("flow")
@options.home
def command() -> None:
    """List, check and draw retrieval flows."""


@command.command("list")
@click.argument("processor", required=False)
@options.home
@options.as_json
def list_(processor: str | None, as_json: bool) -> None:
    """Show the flows, and the processors with their settings. Name a PROCESSOR to have its settings explained."""
    from leadline.flow import reference
    from leadline.flow.registry import Registry

    found = {processor: Registry().load(processor)} if processor else _processors()
    described = [reference.describe(name, kind) for name, kind in found.items()]
    with options.open_client() as client:
        catalogue = client.flows
    flows = [] if processor else _flows(catalogue)
    if as_json:
        click.echo(json.dumps({"flows": flows, "processors": [d.to_dict() for d in described]}, ensure_ascii=False))
    elif processor:
        _explain(described[0])
    else:
        _overview(flows, described, catalogue.folder)


@command.command()
@click.argument("flows", metavar="[FLOW]...", nargs=-1)
@options.home
@options.as_json
def check(flows: tuple[str, ...], as_json: bool) -> None:
    """Report every fault in these flows, given by name or file; or else in all the static ones."""
    from leadline.cli.display import counted, printable
    from leadline.flow.faults import Fault, InvalidFlowError

    faults: list[Fault] = []
    with options.open_client() as client:
        for name in flows or client.flows.files():
            try:
                graph = client.flows.get(name).plan.graph
            except InvalidFlowError as error:
                faults += error.faults
                continue
            if not as_json:
                edges = sum(graph.in_degrees.values())
                click.echo(f"{printable(name)}: ok, {counted(len(graph.order), 'node')}, {counted(edges, 'edge')}")
    if as_json:
        click.echo(json.dumps({"faults": [fault.to_dict() for fault in faults]}, ensure_ascii=False))
    if faults:
        # With no prefix, each fault starts with `file:line:column`, which editors and CI turn into links.
        if not as_json:
            click.echo(InvalidFlowError(faults), err=True)
        raise SystemExit(1)


@command.command()
@click.argument("flow")
@click.option("--format", "form", type=click.Choice(["text", "mermaid", "svg"]), help="By default, as -o suggests.")
@click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="Write it to this file.")
@options.home
def draw(flow: str, form: Form | None, output: Path | None) -> None:
    """Draw a FLOW, given by name or file, with the conditions on its edges."""
    from leadline.cli.display import stdout
    from leadline.flow.drawing.terminal import terminal

    with options.open_client() as client:
        loaded = client.flows.get(flow)
    if output:
        picture = loaded.draw(form or FORMS_BY_SUFFIX.get(output.suffix.lower(), "text"))
        try:
            output.write_text(picture + "\n", encoding="utf-8")
        except OSError as error:
            raise UsageError(f"Cannot write {output}: {error.strerror}.") from error
    elif form in ("mermaid", "svg"):
        click.echo(loaded.draw(form))
    else:
        stdout.print(terminal(loaded.plan), soft_wrap=True)


@command.command()
@options.home
def schema() -> None:
    """Print a JSON Schema of flow files, with which an editor completes and checks them."""
    from leadline.flow.reference import json_schema

    click.echo(json.dumps(json_schema(_processors()), indent=2, ensure_ascii=False))


def _processors() -> dict[str, type["Processor"]]:
    from leadline.cli.display import warn
    from leadline.flow.registry import Registry

    registry, found = Registry(), {}
    for name in registry:
        try:
            found[name] = registry.load(name)
        except FlowError as error:
            warn(str(error))
    return found


def _flows(catalogue: "Catalogue") -> list[dict[str, object]]:
    from leadline.cli.display import warn

    flows: list[dict[str, object]] = []
    for name, [file, *_] in catalogue.files().items():
        try:
            flow = catalogue.named(name)
        except FlowError:
            warn(f"The flow {name!r} has faults. `leadline flow check {name}` shows them.")
            continue
        flows.append({"name": name, "description": flow.description, "variables": flow.variables, "file": str(file)})
    return flows


def _overview(flows: list[dict[str, object]], described: list["Description"], folder: Path) -> None:
    from rich.table import Table
    from rich.text import Text

    from leadline.cli.display import printable, stdout

    table = Table.grid(padding=(0, 2))
    table.add_column(style="cyan", no_wrap=True)
    table.add_row(Text("Flows", "bold default"))
    for flow in flows:
        about = Text(printable(str(flow["description"] or flow["file"])))
        if flow["variables"]:
            about.append(f"\nvariables: {json.dumps(flow['variables'], ensure_ascii=False)}", "dim")
        table.add_row(Text(f"  {printable(str(flow['name']))}"), about)
    table.add_row(Text("\nProcessors", "bold default"))
    for each in described:
        settings = (
            s.name if s.default is None or s.type == "object" else f"{s.name}={s.default}"
            for s in each.settings
            if "." not in s.name
        )
        table.add_row(Text(f"  {each.name}"), Text.assemble(each.summary, (f"\n{'  '.join(settings)}".rstrip(), "dim")))
    stdout.print(table)
    stdout.print("\n`leadline flow list PROCESSOR` explains its settings.", style="dim")
    stdout.print(f"Your own flows go in {printable(str(folder))}", style="dim", soft_wrap=True)


def _explain(processor: "Description") -> None:
    from rich.padding import Padding
    from rich.text import Text

    from leadline.cli.display import stdout

    stdout.print(
        Text.assemble((processor.name, "bold"), (f"  {processor.kind}{', instant' * processor.instant}", "dim"))
    )
    if processor.description:
        stdout.print("\n\n".join(" ".join(part.split()) for part in processor.description.split("\n\n")))
    for setting in processor.settings:
        default = "required" if setting.default is None else f"default {setting.default}"
        stdout.print(Text.assemble("\n  ", (setting.name, "cyan"), (f"  {setting.type}; {default}", "dim")))
        if setting.description:
            stdout.print(Padding.indent(Text(setting.description), 4))
