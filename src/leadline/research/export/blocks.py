"""A report's Markdown as a tree of plain values, from which the page and the Word file are built."""

import re
from collections.abc import Iterator
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from leadline.core.answers import SURE
from leadline.core.text.markdown import FENCED, plain
from leadline.research.citations.cleaning import MARK
from leadline.research.citations.records import Citation
from leadline.research.citations.support import Sentence, backing
from leadline.research.export import Exportable
from leadline.research.export.outcome import body, body_start, likeliest_sentence, nearest
from leadline.research.phrases import FLAGS, phrase

Block = str | dict[str, Any]
"""Text, `{tag, children, start?}`, `{mark, claim, spans?}` for a citation's number, or `{flag}` after a claim.

`spans` are the claim's own sentences, if other claims rest on others of the same passage.
A report's short answer comes first, as `{sure}`. A refusal ends with `{nearest}`, a sentence from each passage.
"""

# Without `text_join`, an escaped bracket stays a token of its own, and is not taken for part of a mark.
_parser = (
    MarkdownIt("commonmark", {"html": False})
    .enable("table")
    .disable(["link", "image", "autolink", "reference", "text_join"])
)


def blocks(report: Exportable) -> list[Block]:
    citations = {citation.n: citation for citation in report.citations}
    flags = {f"({phrase(kind, report.question)})": kind for kind in FLAGS}
    marks = MARK.finditer(FENCED.sub(lambda code: " " * len(code[0]), report.markdown), body_start(report))

    def text(content: str) -> Iterator[Block]:
        for at, piece in enumerate(re.split(r" *\[(\d{1,9})\]", content)):
            if at % 2 and int(piece) in citations:
                offset = next((mark.start() for mark in marks if mark[1] == piece), -1)
                holders = (index for index, claim in enumerate(report.claims) if claim.start <= offset < claim.end)
                claim = next(holders, None)
                own = {} if claim is None else _own_spans(report, claim, citations[int(piece)])
                yield {"mark": int(piece), "claim": claim, **own}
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


def _own_spans(report: Exportable, claim: int, cited: Citation) -> dict[str, Any]:
    if len(cited.spans) < 2 or sum(cited.n in each.citations for each in report.claims) < 2:
        return {}
    origin, said = cited.start or 0, report.markdown[report.claims[claim].start : report.claims[claim].end]
    offered = [Sentence.of(cited.text[s.start - origin : s.end - origin], s.start, s.end) for s in cited.spans]
    own = backing(plain(MARK.sub("", said)), offered)
    return {"spans": [{"start": each.start, "end": each.end} for each in own]} if own else {}
