"""What programs rely on. `released.txt` only ever gains lines: `python -m tests.server.test_released` adds them."""

import asyncio
import re
import tempfile
from pathlib import Path

import msgspec
from mcp import Client

from leadline import AsyncLeadline
from leadline.core.events import Event
from leadline.server.access import Access
from leadline.server.agents.tools import mcp_server
from leadline.server.app import Application

RELEASED = Path(__file__).with_name("released.txt")


def kind(schema):
    """A schema in a few words."""
    if "$ref" in schema:
        return schema["$ref"].rpartition("/")[2]
    if "anyOf" in schema:
        return " | ".join(sorted(map(kind, schema["anyOf"])))
    if "enum" in schema:
        return " | ".join(sorted(map(repr, schema["enum"])))
    inner = schema.get("items") or schema.get("additionalProperties")
    return schema.get("type", "any") + (f"[{kind(inner)}]" if isinstance(inner, dict) else "")


def taken(name, schema, required):
    default = f" = {schema['default']!r}" if "default" in schema else ""
    return f"takes {name}: {kind(schema)}{default}{', required' if required else ''}"


def inputs(schema):
    return [taken(name, each, name in schema.get("required", ())) for name, each in schema["properties"].items()]


def outputs(schemas):
    def fields(schema):
        return schema["properties"].items() if schema["type"] == "object" else enumerate(schema["prefixItems"])

    return [f"{name}.{field}: {kind(each)}" for name in schemas for field, each in fields(schemas[name])]


def http_lines(home):
    app = Application(AsyncLeadline(home), Access())
    document = app.openapi()
    schemas = dict(document["components"]["schemas"])
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            facts = [f"is {operation['operationId']}"]
            facts += (taken(each["name"], each["schema"], each["required"]) for each in operation.get("parameters", ()))
            for body in operation.get("requestBody", {}).get("content", {}).values():
                facts += inputs(schemas.pop(kind(body["schema"]).removesuffix(" | null")))
            for media, reply in operation["responses"]["200"]["content"].items():
                facts.append(f"gives {media}: {kind(reply.get('schema', {}))}")
            yield from (f"{method.upper()} {path} {fact}" for fact in facts)
    yield from outputs(schemas)
    metrics = app.state.service.metrics.registry.collect()
    yield from (f"metric {each.name}: {each.type}" for each in metrics if each.name.startswith("leadline"))


def event_lines(parent=Event):
    for event in parent.__subclasses__():
        if event.__module__.startswith("leadline."):
            fields = msgspec.json.schema(event)["$defs"][event.__name__]["properties"]
            yield from (f"event {event.__struct_config__.tag}.{name}: {kind(each)}" for name, each in fields.items())
            yield from event_lines(event)


async def interface(home):
    lines = {*http_lines(home), *event_lines()}
    async with Client(mcp_server(AsyncLeadline(home))) as agent:
        for tool in (await agent.list_tools()).tools:
            given = {tool.output_schema["title"]: tool.output_schema, **tool.output_schema.get("$defs", {})}
            lines |= {f"MCP {tool.name} {fact}" for fact in (*inputs(tool.input_schema), *outputs(given))}
    return lines


def released():
    return set(RELEASED.read_text("utf-8").splitlines())


def promises(lines):
    """Each value that a request may choose is a promise of its own, so that one more breaks none."""
    for line in lines:
        if choice := re.fullmatch(r"(.* takes \S+: )('\w+'(?: \| '\w+')+)(.*)", line):
            yield from (choice[1] + value + choice[3] for value in choice[2].split(" | "))
        else:
            yield line


def required(lines):
    return {line.partition(": ")[0] for line in lines if line.endswith(", required")}


def test_a_request_may_gain_a_choice_but_not_lose_one_and_a_reply_may_do_neither():
    def broken(then, now):
        return bool({*promises([then])} - {*promises([now])})

    request = "GET / takes format: 'a' | 'b' = 'a'"
    assert not broken(request, "GET / takes format: 'a' | 'b' | 'c' = 'a'")
    assert broken(request, "GET / takes format: 'a' | 'c' = 'a'")
    assert broken(request, "GET / takes format: 'a' | 'b' = 'b'")
    assert broken("Hit.kind: 'a' | 'b'", "Hit.kind: 'a' | 'b' | 'c'")


async def test_every_released_route_tool_and_field_is_still_there_and_no_more_is_required(home):
    now, then = await interface(home), released()
    assert sorted({*promises(then)} - {*promises(now)}) == []
    known = {line.partition(" takes ")[0] for line in then}
    assert [name for name in required(now) - required(then) if name.partition(" takes ")[0] in known] == []


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        RELEASED.write_text("\n".join(sorted(released() | asyncio.run(interface(folder)))) + "\n", "utf-8")
