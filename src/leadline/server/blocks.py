"""A report's Markdown as a tree of plain values, from which a page can build its elements without parsing any HTML."""

import re
from collections.abc import Iterator
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from leadline.core.answers import SURE
from leadline.research.citations.cleaning import MARK
from leadline.research.export.outcome import body, body_start, likeliest_sentence, nearest
from leadline.research.phrases import FLAGS, phrase
from leadline.research.report import Report

Block = str | dict[str, Any]
"""Text, `{tag, children, start?}`, `{mark, claim}` for a citation's number, or `{flag}` after a weak claim.

A report's short answer comes first, as `{sure}`. A refusal ends with `{nearest}`, a sentence from each passage.
"""

# Without `text_join`, an escaped bracket stays a token of its own, and is not taken for part of a mark.
_parser = (
    MarkdownIt("commonmark", {"html": False})
    .enable("table")
    .disable(["link", "image", "autolink", "reference", "text_join"])
)


def blocks(report: Report) -> list[Block]:
    numbers = {citation.n for citation in report.citations}
    flags = {f"({phrase(kind, report.question)})": kind for kind in FLAGS}
    marks = MARK.finditer(report.markdown, body_start(report))

    def text(content: str) -> Iterator[Block]:
        for at, piece in enumerate(re.split(r" *\[(\d{1,9})\]", content)):
            if at % 2 and int(piece) in numbers:
                offset = next((mark.start() for mark in marks if mark[1] == piece), -1)
                holders = (index for index, claim in enumerate(report.claims) if claim.start <= offset < claim.end)
                yield {"mark": int(piece), "claim": next(holders, None)}
            elif piece:
                yield f" [{piece}]" if at % 2 else piece

    def convert(node: SyntaxTreeNode) -> Iterator[Block]:
        if node.type == "text":
            yield from text(node.content)
        elif node.type == "text_special":
            yield node.content
        elif node.type in ("softbreak", "hardbreak"):
            yield "\n"
        elif node.tag == "code":
            yield {"tag": "code" if node.type == "code_inline" else "pre", "children": [node.content]}
        else:
            children = [block for child in node.children for block in convert(child)]
            if node.type == "inline" or node.hidden:
                yield from children
            elif node.tag == "em" and len(children) == 1 and (kind := flags.get(str(children[0]))):
                yield {"flag": kind}
            else:
                start = {"start": node.attrs["start"]} if "start" in node.attrs else {}
                yield {"tag": node.tag, "children": children, **start}

    built = [block for node in SyntaxTreeNode(_parser.parse(body(report))).children for block in convert(node)]
    if report.answer:
        built.insert(0, {"sure": report.answer.confidence >= SURE})
    if hits := nearest(report):
        built.append({"nearest": [likeliest_sentence(hit) for hit in hits]})
    return built
