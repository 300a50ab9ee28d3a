"""Moving text into and out of Markdown, so that a document's words stay words."""

import re
from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_INLINE = re.compile(r"[\\`*\[\]]|<(?=[A-Za-z/!?])|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])|~(?=~)")
_CODE_OR_INLINE = re.compile(rf"(?<!`)`(?P<code>[^`]+)`(?!`)|{_INLINE.pattern}")
_RISKY = re.compile(r"[|<\[\\]|://")
FENCED = re.compile(r"^(`{3,})\n.*?\n\1$", re.MULTILINE | re.DOTALL)
"""What `fenced` writes."""
_BLOCK_START = re.compile(r"^(\d+(?=[.)](?:\s|$))|(?=[#>+=|-]))")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_MARKED_UP = re.compile(r"[*_`\[<&\\~]")


def escape(text: str) -> str:
    """One line of Markdown that shows this text as it is: no emphasis, link, image, tag or terminal code."""
    return _BLOCK_START.sub(r"\1\\", _inline(text))


def escape_cell(text: str) -> str:
    """The same, for a cell of a table."""
    return _inline(text).replace("|", "\\|")


def table_row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def escape_around_code(text: str, opens_line: bool = True) -> str:
    """`escape`, but code between backticks stays code, if it would be harmless where a renderer took it for text."""
    line = " ".join(_CONTROL.sub(" ", text).split())

    def escaped(found: re.Match[str]) -> str:
        if not found["code"]:
            return f"\\{found[0]}"
        return _INLINE.sub(r"\\\g<0>", found["code"]) if _RISKY.search(found["code"]) else found[0]

    line = _CODE_OR_INLINE.sub(escaped, line)
    return _BLOCK_START.sub(r"\1\\", line) if opens_line else line


def fenced(code: str) -> str:
    """A block of code. Its fence is longer than any run of backticks inside, so it ends where it is meant to."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return f"{fence}\n{_CONTROL.sub('', code)}\n{fence}"


def plain(markdown: str) -> str:
    """What a reader sees of one line of Markdown: its words, without emphasis, link targets and images."""
    if not _MARKED_UP.search(markdown):
        return markdown
    # CommonMark leaves `** bold **` as it is, and bold that ends in Chinese punctuation too.
    line = re.sub(r"<br\s*/?>", " ", re.sub(r"(?<![\w*])\*\*(?!\*)|(?<!\*)\*\*(?![\w*])", "", markdown))
    tokens = _parser().parseInline(line)[0].children or []
    return "".join(token.content for token in tokens if token.type in ("text", "code_inline"))


def _inline(text: str) -> str:
    return _INLINE.sub(r"\\\g<0>", " ".join(_CONTROL.sub(" ", text).split()))


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark", {"html": False}).enable("strikethrough")
