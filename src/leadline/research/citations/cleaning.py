"""A model's Markdown, parsed and written out again with nothing but headings, lists, tables, emphasis and code.

What is not rebuilt here cannot reach a report, so no image, link or tag does, whichever renderer shows it.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode

from leadline.core.text.markdown import escape
from leadline.research.citations.cues import shows

MARK = re.compile(r"(?<!\\)\[(\d{1,9})\]")

_ONE = r"(?:\^|#|(?:passages?|sources?|doc(?:ument)?s?|refs?)\.?[ :]?|段落|来源|资料)? ?\d{1,9}"
_GIVEN_MARKS = re.compile(
    rf"[ ]*(?:\[\[|[\[【［〔]) ?({_ONE}(?: ?(?:[,，、;；–~-]|,? ?and|&) ?{_ONE})*)"
    r"(?:†[^\]】]{0,40})? ?(?:\]\]|[\]】］〕])"
    r"|[ ]*\(((?:passages?|sources?) \d{1,3}(?:(?:,| and) ?\d{1,3})*)\)",
    re.IGNORECASE,
)
_LONGEST_RANGE = 8
_YEAR_OR_INTERVAL = re.compile(r"(?:1[5-9]|20)\d\d$|0 ?[,–-]")
_URL = re.compile(
    r"[ ]*(?:\b(?:https?|ftp)://|\bwww\.)[^\s<>\"'()\[\]，。；、（）]*[^\s<>\"'()\[\]，。；、（）.,;:!?]", re.I
)
_TAG = re.compile(r"</?(?:a|b|i|u|p|br|em|sup|sub|img|div|span|cite|strong)\b[^<>]*>", re.IGNORECASE)
_WRAPPED = re.compile(r"\A(`{3,})(?:markdown|md)?\n(.*?)(?:\n\1)?\Z", re.DOTALL)
_DEFINITION = re.compile(r"^ {0,3}\[[^\]\n]+\]: *<?\w+://.*$", re.MULTILINE)
# CommonMark does not end bold between Chinese punctuation and a character.
_BOLD_PUNCTUATION = re.compile(r"\*\*([^*\n]+)([：。，；！？])\*\*")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_EMPHASIS = {"strong_open": "**", "strong_close": "**", "em_open": "*", "em_close": "*"}

_parser = MarkdownIt("commonmark", {"html": False}).enable("table").disable("reference")


@dataclass(frozen=True)
class Line:
    """`before + text + after` is Markdown. Only `text` can make claims, and a `row` makes one as a whole."""

    before: str
    text: str = ""
    after: str = ""
    row: bool = False
    heading: bool = False


def clean(markdown: str, quoted: Callable[[str], bool]) -> list[Line]:
    """The lines of a model's report, with marks as `[1][2]`, and without its own list of sources or unknown URLs.

    `quoted` says whether a piece of text is to be found in the passages.
    """
    text = _CONTROL.sub("", markdown).strip()
    text = _BOLD_PUNCTUATION.sub(r"**\1**\2", _DEFINITION.sub("", _WRAPPED.sub(r"\2", text)))
    nodes = SyntaxTreeNode(_parser.parse(text)).children
    if nodes and nodes[0].tag == "h1" and sum(node.tag == "h1" for node in nodes) == 1:
        nodes = nodes[1:] or nodes  # The question is the title.
    lines: list[Line] = []
    listing_sources = False
    for node in nodes:
        first = node.children[0].content.partition("\n")[0] if node.type in ("heading", "paragraph") else ""
        if node.type == "heading" or shows("sources", first):
            listing_sources = shows("sources", first) and bool(lines) and not _cites_as_prose(node)
        if not listing_sources:
            lines += _Writer(quoted).block(node, "\n\n", "")
    return lines


def _cites_as_prose(title: SyntaxTreeNode) -> bool:
    """Whether a section such as "Sources" is about its subject, as a river's sources are, and ends in a mark."""
    following = title.next_sibling
    prose = following.children[0].content if following and following.type == "paragraph" else ""
    return bool(re.search(r"\w.*\[\d+\][.。]?$", prose)) and not prose.startswith("[")


class _Writer:
    def __init__(self, quoted: Callable[[str], bool]) -> None:
        self._quoted = quoted

    def block(self, node: SyntaxTreeNode, opening: str, indent: str) -> Iterator[Line]:
        """`opening` leads the block's first line, and `indent` any other."""
        match node.type:
            case "paragraph":
                yield Line(opening, self._inline(node))
            case "heading":
                level = "###" if node.tag > "h2" else "##"
                yield Line(f"\n\n{level} {MARK.sub('', self._inline(node)).strip()}", heading=True)
            case "bullet_list" | "ordered_list":
                yield from self._list(node, opening, indent)
            case "blockquote":
                for at, child in enumerate(node.children):
                    yield from self.block(child, f"\n\n{indent}" if at else opening, indent)
            case "table":
                yield from self._table(node)
            case "fence" | "code_block":
                # At the margin, and longer than any run of backticks inside, a fence ends where it is meant to.
                fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", node.content))])
                code = "\n".join(map(self._code, node.content.rstrip().split("\n")))
                yield Line(f"\n\n{fence}\n{code}\n{fence}")

    def _code(self, line: str) -> str:
        """A mark in a block of code would be neither checked nor renumbered."""
        unmarked = re.sub(r"(?<=[\w.。]) (?:\[\d+\])+(?=[.。]?(?: |$))", "", line)
        return self._without_urls(line if self._quoted(line.strip()) else unmarked)

    def _list(self, node: SyntaxTreeNode, opening: str, indent: str) -> Iterator[Line]:
        for at, item in enumerate(node.children):
            marker = f"{at + int(node.attrs.get('start', 1))}. " if node.type == "ordered_list" else "- "
            inner = indent + " " * len(marker)
            for place, child in enumerate(item.children):
                gap = "\n" if child.type.endswith("_list") else "\n\n"
                start = f"{gap}{inner}" if place else (f"\n{indent}" if at else opening) + marker
                yield from self.block(child, start, inner)

    def _table(self, node: SyntaxTreeNode) -> Iterator[Line]:
        header, *rows = (
            [self._inline(cell) for cell in row.children] for part in node.children for row in part.children
        )
        yield Line(f"\n\n| {MARK.sub('', ' | '.join(header))} |\n|{' --- |' * len(header)}")
        for row in rows:
            yield Line("\n| ", " | ".join(row), " |", row=True)

    def _inline(self, node: SyntaxTreeNode) -> str:
        token = node.children[0].token if node.children else None
        pieces = []
        for plain, run in groupby(_flattened(token.children or [] if token else []), key=lambda each: each[0]):
            joined = "".join(text for _, text in run)
            pieces.append(self._words(joined) if plain else joined)
        # A mark before a bracket or a colon would open a link, or define one.
        return re.sub(r"(?<=\d\])(?=[(:])", " ", "".join(pieces)).strip()

    def _words(self, text: str) -> str:
        text = self._without_urls(_TAG.sub("", text))
        pieces, at = [], 0
        for match in _GIVEN_MARKS.finditer(text):
            name = re.search(r"[A-Za-z_]*$", text[max(match.start() - 40, 0) : match.start()])
            indexed = name and name[0] and match[0].startswith("[") and self._quoted(name[0] + match[0])
            if indexed or _YEAR_OR_INTERVAL.match(match[1] or ""):
                continue
            space = " " if match[0].startswith(" ") and (match.start() > at or not at) else ""
            pieces += [_escaped(text[at : match.start()]), space, *(f"[{n}]" for n in _numbers(match[1] or match[2]))]
            at = match.end()
        return re.sub(r"(?<=\d\]) ?[,，、] ?(?=\[\d)", "", "".join([*pieces, _escaped(text[at:])]))

    def _without_urls(self, text: str) -> str:
        kept = _URL.sub(lambda url: url[0] if self._quoted(url[0].strip()) else "", text)
        return kept if kept == text else re.sub(r" ?[(（<]\s*[)）>]", "", kept)


def _flattened(tokens: Sequence[Token]) -> Iterator[tuple[bool, str]]:
    """Pieces of a line, each with whether it is plain text. Links give up their targets, and images everything."""
    for at, token in enumerate(tokens):
        if token.type == "text":
            linked = at and tokens[at - 1].type == "link_open" and token.content.isdigit()
            yield True, f"[{token.content}]" if linked else token.content
        elif token.type in ("softbreak", "hardbreak"):
            yield True, " "
        elif token.type == "code_inline":
            # Renderers differ on where code ends, so it is kept only if it would be harmless as text too.
            risky = re.search(r"[`|<\[\\]|://", token.content) or (at and tokens[at - 1].type == "code_inline")
            yield False, _escaped(token.content) if risky else f"`{token.content}`"
        elif token.type in _EMPHASIS:
            yield False, _EMPHASIS[token.type]


def _escaped(text: str) -> str:
    """`escape` for a piece of a line, whose spaces at either end must stay."""
    if not text.strip():
        return text[:1]
    body = re.sub(r"(?<!^\\)\|", r"\\|", escape(text))
    return f"{' ' if text[0].isspace() else ''}{body}{' ' if text[-1].isspace() else ''}"


def _numbers(marks: str) -> Iterator[int]:
    for first, last in re.findall(r"(\d+)(?: ?[–~-] ?(\d+))?", marks):
        start, end = int(first), int(last or first)
        yield from range(start, end + 1) if 0 <= end - start < _LONGEST_RANGE else (start, end)
