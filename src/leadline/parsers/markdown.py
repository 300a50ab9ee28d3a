"""Markdown, without its marks.

Headings, lists, tables and code are kept. YAML front matter gives the title and metadata. A link keeps its text and
loses its address.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
from markdown_it import MarkdownIt
from markdown_it.token import Token

from leadline.core.text.language import HAN
from leadline.parsers.asides import warn_of_struck_text
from leadline.parsers.characters import as_code, raised
from leadline.parsers.draft import Draft, File, Part
from leadline.parsers.grids import plain_grid
from leadline.parsers.headings import infer_headings
from leadline.parsers.properties import Properties
from leadline.parsers.tables import table
from leadline.parsers.titles import choose_title
from leadline.parsers.wrapping import unwrap

# Past its nesting limit the parser drops text, and the default of 20 is ten levels of a list.
_PARSER = MarkdownIt("commonmark", {"maxNesting": 100}).enable(["table", "strikethrough"])
_FRONT_MATTER = re.compile(r"---[ \t]*\n(.{0,20000}?\n)(?:---|\.\.\.)[ \t]*(?:\n|$)", re.DOTALL)
_FOOTNOTE = re.compile(r"^(\[\^[^\]\s]+\]):", re.MULTILINE)
_ANCHOR = re.compile(r"\s*\{\s*#[\w-]+\s*\}$")
_BREAK = re.compile(r"<br\b", re.IGNORECASE)
# CommonMark ends no emphasis between a stop and a letter, and Chinese has no space to put there.
_CHINESE_BOLD = re.compile(r"\*\*([^*\n]*[：，。；！？、）”」】》])\*\*")
_SOME_CHINESE = re.compile(f"[{HAN}]{{7}}")
_TAG = re.compile(
    r"<!--|</?(a|abbr|b|big|center|cite|code|del|details|div|em|font|h[1-6]|hr|i|img|ins|kbd|li|mark|ol|p|picture|pre|s"
    r"|script|small|span|strong|style|sub|summary|sup|table|td|th|tr|u|ul)\b",
    re.IGNORECASE,
)


def read(file: File) -> Iterator[Draft]:
    metadata, text = _front_matter(file.text().replace("\0", ""))  # The parser would keep a mark for each.
    parts = fragment(text, file)
    if not any(part.level for part in parts):
        infer_headings(parts, bare=False)
    title = metadata.pop("title", None)
    if isinstance(authors := metadata.get("authors"), list):
        metadata = Properties(authors=[name for name in authors if isinstance(name, str)]).metadata | metadata
    yield Draft(parts, str(title) if title else choose_title(parts), metadata=metadata)


def fragment(text: str, file: File) -> list[Part]:
    """The parts of some Markdown in a file."""
    # CommonMark would take a footnote of one word for a link's definition, and drop it.
    tokens = _PARSER.parse(_FOOTNOTE.sub(r"\1", text))
    for token in tokens:
        if token.children and len(standing := _standing(token.children)) < len(token.children):
            warn_of_struck_text(file)
            token.children = standing
    return list(_parts(tokens))


def _standing(tokens: Sequence[Token]) -> list[Token]:
    """Without what is struck through. A tag that is never closed strikes nothing."""
    kept: list[Token] = []
    opened: list[int] = []
    for token in tokens:
        tag = token.content.lower() if token.type == "html_inline" else token.type
        if tag in ("s_close", "</s>", "</del>", "</strike>") and opened:
            del kept[opened.pop() :]
            continue
        if tag in ("s_open", "<s>", "<del>", "<strike>"):
            opened.append(len(kept))
        kept.append(token)
    return kept


def _front_matter(text: str) -> tuple[dict[str, Any], str]:
    # An alias can make a few lines of YAML stand for gigabytes.
    if not (match := _FRONT_MATTER.match(text)) or re.search(r"[\s\[,]&\w+\s", match[1]):
        return {}, text
    import yaml

    try:
        values = msgspec.json.decode(msgspec.json.encode(yaml.safe_load(match[1]), enc_hook=str))
    except (yaml.YAMLError, TypeError, ValueError, RecursionError):
        return {}, text
    return (values, text[match.end() :]) if isinstance(values, dict) else ({}, text)


def _parts(tokens: Sequence[Token]) -> Iterator[Part]:
    rows: list[list[str]] = []
    marker = ""
    in_list = False
    lists: list[list[str]] = []  # For each list that is open, the numbers that its items were given.
    for before, token in zip([None, *tokens], tokens, strict=False):
        match token.type:
            case "bullet_list_open" | "ordered_list_open":
                lists.append([])
            case "list_item_open" if token.info:
                # Authors write "1." for every item, and leave the counting to the page. A repeated year is meant.
                typed = lists[-1]
                counted = typed and typed[0] == typed[-1] == token.info and token.info in ("0", "1")
                marker = f"{int(token.info) + len(typed) if counted else token.info}. "
                typed.append(token.info)
            case "list_item_open":
                marker = "- "
            case "bullet_list_close" | "ordered_list_close":
                lists.pop()
                if token.level == 0:
                    in_list, marker = False, ""
            case "tr_open":
                rows.append([])
            case "table_close":
                yield from table(plain_grid(rows))
                rows = []
            case "fence" | "code_block":
                yield Part(token.content, "code")
            case "html_block" if _TAG.search(token.content):
                from leadline.parsers import html

                yield from html.fragment(token.content)
            case "html_block":
                yield Part(token.content)
            case "inline" if rows:
                rows[-1].append(_inline(token.children or []))
            case "inline" if before and before.type == "heading_open" and "\n" not in token.content:
                yield Part(_ANCHOR.sub("", _inline(token.children or [])), level=int(before.tag[1]))
            case "inline":
                lines = [line for line in _inline(token.children or []).split("\n") if line.strip()]
                for n, line in enumerate(unwrap(lines, marked_up=True)):
                    depth = len(lists) - bool(marker)
                    yield Part(marker + line, depth=depth, glue="\n" if n or in_list else "\n\n")
                    in_list, marker = in_list or bool(marker), ""


def _figures_apart(tokens: Sequence[Token]) -> Iterator[Token]:
    """Without their marks, `2*3*4` and `10<sup>3</sup>` would read as 234 and 103."""
    texts = ["", *(token.content for token in tokens), ""]
    for before, token, after in zip(texts, tokens, texts[2:], strict=False):
        if token.tag in ("em", "strong") and before[-1:].isdecimal() and after[:1].isdecimal():
            yield token.copy(content=token.markup)
        elif (before, after) == ("<sup>", "</sup>"):
            yield token.copy(content=raised(token.content))
        else:
            yield token


def _inline(tokens: Sequence[Token]) -> str:
    pieces = []
    for token in _figures_apart(tokens):
        if token.type in ("softbreak", "hardbreak") or (token.type == "html_inline" and _BREAK.match(token.content)):
            pieces.append("\n")
        elif token.type == "code_inline":
            pieces.append(as_code(token.content))
        elif token.type == "html_inline" and token.content in ("<code>", "</code>"):
            pieces.append("`")
        elif token.type == "image":
            # A word or two is a badge or a file's name; more is a description.
            pieces.append(token.content if token.content.count(" ") > 2 or _SOME_CHINESE.search(token.content) else "")
        # What only looks like a tag, such as List<String>, is text.
        elif token.type != "html_inline" or not _TAG.match(token.content):
            pieces.append(token.content)
    return _CHINESE_BOLD.sub(r"\1", "".join(pieces))
