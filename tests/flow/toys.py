"""Small processors and a short way to write flows of them. A hit's id is one character."""

import asyncio
from typing import Any, ClassVar, Literal

from leadline import Flow, Hit, Recall, Transform
from leadline.flow.processor import Conf


def hits(ids):
    return [Hit(id=i, text=i, score=0.5) for i in ids]


class Antics(Conf):
    wait: float = 0
    sets_to: dict[str, Any] = {}  # noqa: RUF012
    rewrite: str | None = None
    pin: str = ""
    block: str = ""
    then: Literal["return", "raise", "hang"] = "return"

    def declared(self):
        return self.sets_to

    async def act(self, ctx):
        for name, value in self.sets_to.items():
            ctx.set(name, value)
        if self.rewrite:
            ctx.rewrite(ctx.query + self.rewrite)
        if self.pin:
            ctx.pin(hits(self.pin))
        if self.block:
            ctx.block(lambda hit: hit.id in self.block)
        await asyncio.sleep(3600 if self.then == "hang" else self.wait)
        if self.then == "raise":
            raise RuntimeError("on purpose")


class Give(Antics, Recall):
    ids: str = ""

    async def process(self, ctx, given):
        await self.act(ctx)
        return hits(self.ids)


class Reverse(Antics, Transform):
    async def process(self, ctx, given):
        await self.act(ctx)
        given.reverse()
        return given


class Echo(Recall):
    """A hit for each character of the query."""

    instant: ClassVar[bool] = True

    def process(self, ctx, given):
        return hits(ctx.query)


def node(processor, timeout=None, on_error="skip", **conf):
    return {"processor": processor, "processor_conf": conf, "timeout": timeout, "on_error": on_error}


def give(ids="", **conf):
    return node("give", ids=ids, **conf)


def reverse(**conf):
    return node("reverse", **conf)


def spec(nodes, *edges, **top):
    """An edge is written as "source target condition"."""
    return {
        "nodes": [{"name": name, **rest} for name, rest in nodes.items()],
        "edges": [dict(zip(("source", "target", "condition"), edge.split(" ", 2), strict=False)) for edge in edges],
        **top,
    }


def load(data, **processors):
    return Flow.load(data, processors={"give": Give, "reverse": Reverse, "echo": Echo, **processors})


def ids(found):
    return "".join(hit.id for hit in found)
