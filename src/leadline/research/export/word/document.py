"""A report as WordprocessingML. It is written here since python-docx cannot make footnotes."""

import io
import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from importlib.resources import files
from typing import Any

from lxml import etree

from leadline.research.export import Exportable
from leadline.research.export.blocks import Block, blocks
from leadline.research.export.markdown import place, signature
from leadline.research.export.outcome import nearest
from leadline.research.export.paths import without_paths
from leadline.research.phrases import confidence, phrase

Element = Any

_NAMESPACE = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
_FIXED_PARTS = {
    "[Content_Types].xml": "types.xml",
    "_rels/.rels": "package-relationships.xml",
    "word/_rels/document.xml.rels": "relationships.xml",
    "word/settings.xml": "settings.xml",
    "word/styles.xml": "styles.xml",
}
_NOT_XML = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")
_HEADINGS = {f"h{level}": f"Heading{min(max(level - 1, 1), 3)}" for level in range(1, 7)}
"""The question is the title, so a report's sections are of the first level."""
_BLOCK_TAGS = {"p", "pre", "ul", "ol", "table", "blockquote", "hr", *_HEADINGS}
_WIDTH, _HEIGHT, _MARGIN, _INDENT = 11906, 16838, 1440, 425
"""Of an A4 page, in twentieths of a point."""
_DEEPEST_LIST = 8
_FOOTNOTE_RULES = {-1: "separator", 0: "continuationSeparator"}


def to_docx(*reports: Exportable) -> bytes:
    """One report, or those of a conversation."""
    footnotes: list[Element] = []
    lists: list[Element] = []
    body = [element for report in without_paths(reports) for element in _Writer(report, footnotes, lists).report()]
    margins = _w("pgMar", top=_MARGIN, right=_MARGIN, bottom=_MARGIN, left=_MARGIN, header=0, footer=0, gutter=0)
    body += _paragraph("Note", _run(signature(reports[-1]))), _w("sectPr", _w("pgSz", w=_WIDTH, h=_HEIGHT), margins)
    rules = (_w("footnote", _w("p", _w("r", _w(rule))), type=rule, id=id_) for id_, rule in _FOOTNOTE_RULES.items())
    instances = (_w("num", _w("abstractNumId", val=at), numId=at) for at in range(1, len(lists) + 1))
    parts = _w("document", _w("body", *body)), _w("footnotes", *rules, *footnotes), _w("numbering", *lists, *instances)
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as package:
        for name, file in _FIXED_PARTS.items():
            package.writestr(name, files(__package__).joinpath("parts", file).read_bytes())
        for root in parts:
            content = etree.tostring(root, xml_declaration=True, encoding="UTF-8")
            package.writestr(f"word/{etree.QName(root).localname}.xml", content)
    return archive.getvalue()


class _Writer:
    """Sets one report down, and adds to the file's footnotes and definitions of lists.

    A passage gets a footnote where it is first cited, and cross-references to that footnote afterwards.
    """

    def __init__(self, report: Exportable, footnotes: list[Element], lists: list[Element]) -> None:
        self._report, self._footnotes, self._lists = report, footnotes, lists
        self._citations = {cited.n: cited for cited in report.citations}
        self._notes: dict[int, int] = {}

    def report(self) -> Iterator[Element]:
        report = self._report
        yield _paragraph("Title", _run(report.question))
        if report.resolved_question != report.question:
            yield _paragraph("Note", _run(self._say("resolved", text=report.resolved_question)))
        if report.status == "partial":
            yield _paragraph("Note", _run(self._say("partial")))
        yield from self._blocks(blocks(report))
        yield from self._sources()

    def _blocks(self, children: Sequence[Block], style: str = "BodyText", depth: int = 0) -> Iterator[Element]:
        """The items of a tight list hold their words with no paragraph around them."""
        words: list[Block] = []
        for block in [*children, {"tag": "hr"}]:
            if isinstance(block, str) or not (block.get("tag") in _BLOCK_TAGS or block.keys() & {"sure", "nearest"}):
                words.append(block)
                continue
            if words:
                yield _paragraph(style, *self._runs(words))
                words = []
            yield from self._block(block, style, depth)

    def _block(self, block: dict[str, Any], style: str, depth: int) -> Iterator[Element]:
        match block:
            case {"sure": sure}:
                yield from self._answer(sure)
            case {"nearest": sentences}:
                yield _paragraph("Heading1", _run(self._say("nearest")))
                for hit, sentence in zip(nearest(self._report), sentences, strict=True):
                    yield _paragraph("Source", _run(place(hit, self._report)))
                    yield _paragraph("Quote", _run(sentence))
            case {"tag": "pre", "children": [code]}:
                yield _paragraph("SourceCode", _run(code.rstrip("\n")))
            case {"tag": "ul" | "ol"}:
                yield from self._list(block, min(depth, _DEEPEST_LIST))
            case {"tag": "table", "children": parts}:
                yield self._table([row["children"] for part in parts for row in part["children"]])
                yield _paragraph("Compact")  # Word would join two tables that touch.
            case {"tag": tag, "children": children}:
                yield from self._blocks(children, "Quote" if tag == "blockquote" else _HEADINGS.get(tag, style), depth)

    def _answer(self, sure: bool) -> Iterator[Element]:
        if answer := self._report.answer:
            text = answer.text if sure else self._say("possibly", text=answer.text)
            yield _paragraph("Answer", _run(text), *self._runs({"mark": n} for n in answer.citations))
            notes = (answer.working, confidence(answer.confidence, self._report.question))
            yield _paragraph("Note", _run(" · ".join(filter(None, notes))))

    def _list(self, block: dict[str, Any], depth: int) -> Iterator[Element]:
        """Each list is numbered by a definition of its own, so that it starts afresh."""
        form, label = ("decimal", f"%{depth + 1}.") if block["tag"] == "ol" else ("bullet", "•")
        number, left = len(self._lists) + 1, _INDENT * (depth + 1)
        looks = _w("numFmt", val=form), _w("lvlText", val=label), _w("pPr", _w("ind", left=left, hanging=_INDENT))
        level = _w("lvl", _w("start", val=block.get("start", 1)), *looks, ilvl=depth)
        self._lists.append(_w("abstractNum", level, abstractNumId=number))
        for item in block["children"]:
            for at, element in enumerate(self._blocks(item["children"], "ListParagraph", depth + 1)):
                if element.tag == _name("p") and len(properties := element[0]) == 1:  # It is in no list yet.
                    marker = _w("numPr", _w("ilvl", val=depth), _w("numId", val=number))
                    properties.append(_w("ind", left=left) if at else marker)
                yield element

    def _table(self, rows: Sequence[Sequence[dict[str, Any]]]) -> Element:
        column = (_WIDTH - 2 * _MARGIN) // len(rows[0])
        table = _w(
            "tbl",
            _w("tblPr", _w("tblStyle", val="Table"), _w("tblW", w=5000, type="pct"), _w("tblLook", val="0020")),
            _w("tblGrid", *(_w("gridCol", w=column) for _ in rows[0])),
        )
        for at, row in enumerate(rows):
            cells = (_w("tc", _paragraph("Compact", *self._runs(cell["children"]))) for cell in row)
            table.append(_w("tr", _w("trPr", _w("cantSplit" if at else "tblHeader")), *cells))
        return table

    def _runs(self, children: Iterable[Block], looks: frozenset[str] = frozenset()) -> Iterator[Element]:
        for block in children:
            match block:
                case str():
                    yield _run(block.replace("\n", " "), looks)
                case {"mark": n}:
                    # Without brackets, a mark after a figure would read as its power.
                    yield from (_raised(_text("[")), *self._mark(n), _raised(_text("]")))
                case {"flag": kind}:
                    yield _run(f"({self._say(kind)})", looks | {"flag"})
                case {"tag": tag, "children": inner}:
                    yield from self._runs(inner, looks | {tag})

    def _mark(self, n: int) -> Iterator[Element]:
        if note := self._notes.get(n):
            yield _w("fldSimple", _raised(_text(str(note))), instr=rf"NOTEREF _Ref{note} \f \h")
        else:
            note = self._notes[n] = len(self._footnotes) + 1
            source = _run(f" {place(self._citations[n], self._report)}")
            text = _paragraph("FootnoteText", _raised(_w("footnoteRef")), source)
            self._footnotes.append(_w("footnote", text, id=note))
            yield _w("bookmarkStart", id=note, name=f"_Ref{note}")
            yield _raised(_w("footnoteReference", id=note))
            yield _w("bookmarkEnd", id=note)

    def _sources(self) -> Iterator[Element]:
        """A report of quotations has its sources' words already."""
        yield from [_paragraph("Heading1", _run(self._say("sources")))] if self._notes else ()
        for n, note in self._notes.items():
            yield _paragraph("Source", _run(f"[{note}] {place(self._citations[n], self._report)}"))
            if self._report.reasoner != "extractive":
                yield _paragraph("Quote", _run(self._citations[n].quote))

    def _say(self, key: str, **values: object) -> str:
        return phrase(key, self._report.question, **values)


def _paragraph(style: str, *runs: Element) -> Element:
    return _w("p", _w("pPr", _w("pStyle", val=style)), *runs)


def _run(text: str, looks: frozenset[str] = frozenset()) -> Element:
    styles = [_w("rStyle", val=style) for tag, style in (("flag", "Flag"), ("code", "InlineCode")) if tag in looks]
    switches = [_w(switch) for tag, switch in (("strong", "b"), ("em", "i")) if tag in looks]
    pieces = filter(None, re.split("([\n\t])", text))
    content = (_w("br") if piece == "\n" else _w("tab") if piece == "\t" else _text(piece) for piece in pieces)
    return _w("r", _w("rPr", *styles, *switches), *content)


def _raised(content: Element) -> Element:
    return _w("r", _w("rPr", _w("rStyle", val="FootnoteReference")), content)


def _text(text: str) -> Element:
    element = _w("t")
    element.text = _NOT_XML.sub("", text)
    element.set("{http://www.w3.org/XML/1998/namespace}space", "preserve")
    return element


def _w(tag: str, *children: Element, **attributes: object) -> Element:
    named = {_name(key): str(value) for key, value in attributes.items()}
    element = etree.Element(_name(tag), named, nsmap={"w": _NAMESPACE})
    element.extend(children)
    return element


def _name(local: str) -> str:
    return f"{{{_NAMESPACE}}}{local}"
