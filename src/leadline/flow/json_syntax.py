"""JSON with comments and trailing commas.

Libraries stop at the first slip and forget positions. This parser notes each slip, reads on as the writer meant it,
and records where every value lies, so that one load can report everything.
"""

import json
import math
import re
import unicodedata
from typing import Any, NamedTuple

from leadline.flow.source import Address, Source

_TOKEN = re.compile(
    r"""(?P<skip>[ \t\r\n]+|//[^\n]*|/\*.*?\*/)
      | (?P<string>"(?:[^"\\\n]|\\[^\n])*")
      | (?P<quoted>'[^'\n]*'|[“”][^“”"\n]*[“”"]|‘[^’\n]*’)
      | (?P<mark>[][{}:,［］｛｝：，、;；=])
      | (?P<word>[\w.+$-]+)
      | (?P<hash>\#[^\n]*)
      | (?P<space>[\s\u200b\ufeff]+)
      | (?P<other>/\*|.)""",
    re.VERBOSE | re.DOTALL,
)
_LITERAL = re.compile(r"true|false|null|-?(0|[1-9][0-9]{,99})(\.[0-9]+)?([eE][+-]?[0-9]+)?")
_MEANT_MARKS = {"、": ",", ";": ",", "；": ",", "=": ":"}
_MEANT_WORDS = {"true": True, "false": False, "none": None, "null": None, "nil": None}
_MARK_NAMES = {",": "comma", ":": "colon"}
_MOST_SLIPS = 100


class Token(NamedTuple):
    kind: str
    text: str
    start: int
    end: int


def parse_json(source: Source) -> None:
    """Fill in a source's data and positions from its text."""
    parser = _Parser(source)
    source.data = parser.value(())
    if parser.token.kind != "end":
        parser.stop("The flow has ended, but the file goes on. Look for a '}' too many above this.")


class _Parser:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.matches = _TOKEN.finditer(source.text or "")
        self.token = self.last = Token("start", "", 0, 0)
        self.advance()

    def advance(self) -> Token:
        """Move on, and return the token that is left behind."""
        self.last = self.token
        for match in self.matches:
            kind = match.lastgroup or ""
            self.token = token = Token(kind, match[0], *match.span())
            if kind == "mark":
                meant = _MEANT_MARKS.get(token.text) or unicodedata.normalize("NFKC", token.text)
                if meant != token.text:
                    wide = f"a full-width {_MARK_NAMES.get(meant, 'bracket')}" if token.text > "~" else "not JSON"
                    self.slip(token, f"{token.text!r} is {wide}. Use {meant!r}.")
                self.token = token._replace(kind=meant)
            elif kind == "hash":
                self.slip(token, "A comment starts with '//', not '#'.")
            elif kind == "space":
                name = unicodedata.name(token.text[0], "control code").lower()
                self.slip(token, f"This is not a plain space ({name}, U+{ord(token.text[0]):04X}). Delete it.")
            if kind not in ("skip", "hash", "space"):
                return self.last
        self.token = Token("end", "", self.last.end, self.last.end)
        return self.last

    def slip(self, token: Token, message: str) -> None:
        self.source.fault_at(token.start, token.end - token.start, message)
        if len(self.source.faults) >= _MOST_SLIPS:
            self.source.give_up("This does not look like JSON, so the rest was not read.")

    def stop(self, message: str) -> None:
        unclosed = {'"': "This string has no closing quote on its line.", "/*": "This comment has no closing '*/'."}
        self.source.give_up(unclosed.get(self.token.text, message), self.token.start, len(self.token.text))

    def value(self, address: Address) -> Any:
        token = self.token
        self.source.values[address] = token.start, token.end
        if token.kind in ("{", "["):
            self.source.check_limits(depth=len(address) + 1, offset=token.start)
            return self.container(address)
        if token.kind in ("string", "quoted"):
            return self.string()
        if token.kind != "word":
            self.stop("A value is missing here.")
        self.advance()
        if _LITERAL.fullmatch(token.text) and (value := json.loads(token.text)) not in (math.inf, -math.inf):
            return value
        try:
            meant: Any = float(token.text) if math.isfinite(float(token.text)) else token.text
        except ValueError:
            meant = _MEANT_WORDS.get(token.text.lower(), token.text)
        self.slip(token, f"{token.text} is not JSON. Write {json.dumps(meant, ensure_ascii=False)}.")
        return meant

    def string(self) -> str:
        token = self.advance()
        if token.kind != "string":
            self.slip(token, 'JSON puts keys and strings in straight double quotes: "…".')
            return token.text if token.kind == "word" else token.text[1:-1]
        try:
            text: str = json.loads(token.text, strict=False)
            text.encode()
        except ValueError as error:
            offset = token.start + getattr(error, "pos", 0)
            self.slip(token._replace(start=offset, end=offset + 2), "JSON has no such escape. Double the backslash.")
            return token.text[1:-1]
        return text

    def container(self, address: Address) -> Any:
        opener = self.advance()
        closer = "}" if opener.kind == "{" else "]"
        members: dict[Any, Any] = {}
        while self.token.kind != closer:
            if self.token.kind == "end":
                self.source.give_up(f"This {opener.kind!r} is never closed. Add a {closer!r}.", opener.start)
            if self.token.kind in ("}", "]") or (self.token.kind == ":" and closer == "]"):
                line = (self.source.text or "").count("\n", 0, opener.start) + 1
                self.stop(f"The {opener.kind!r} on line {line} is still open. Add a {closer!r} before this.")
            if self.token.kind == ",":
                self.slip(self.advance(), "This comma is one too many. Delete it.")
                continue
            key = self.key(address, members) if closer == "}" else len(members)
            members[key] = self.value((*address, key))
            if self.token.kind == ",":
                self.advance()
            elif self.token.kind in ("string", "quoted", "word", "{", "["):
                self.slip(Token("", "", self.last.end, self.last.end + 1), "A comma is missing here.")
        self.advance()
        return members if closer == "}" else list(members.values())

    def key(self, address: Address, members: dict[Any, Any]) -> str:
        token = self.token
        if token.kind not in ("string", "quoted", "word"):
            self.stop("Expected a key in double quotes, or a '}' to close the object above.")
        key = self.string()
        if key in members:
            self.slip(token, f"The key {key!r} is repeated. Keep one.")
        self.source.keys[(*address, key)] = token.start, token.end
        if self.token.kind == ":":
            self.advance()
        else:
            self.slip(Token("", "", token.end, token.end + 1), "A colon is missing here.")
        return key
