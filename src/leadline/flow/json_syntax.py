"""JSON with comments and trailing commas, read with positions.

The grammar admits the common slips, so that one load can report them all and still check what the writer meant.
"""

import json
import math
import re
import unicodedata
from contextlib import suppress
from functools import cache
from typing import Any

from lark import Lark, Token, UnexpectedCharacters, UnexpectedToken

from leadline.flow.source import Address, Source

_LITERAL = re.compile(r"true|false|null|-?(0|[1-9][0-9]{,99})(\.[0-9]+)?([eE][+-]?[0-9]+)?")
_MEANT_WORDS = {"true": True, "false": False, "none": None, "null": None, "nil": None}
_MARKS = {"COMMA": ",", "COLON": ":", "OPEN_OBJECT": "{", "CLOSE_OBJECT": "}", "OPEN_ARRAY": "[", "CLOSE_ARRAY": "]"}
_CLOSERS = {"OPEN_OBJECT": "}", "OPEN_ARRAY": "]"}
_UNCLOSED = {'"': "This string has no closing quote on its line.", "/": "Write a comment as '// …' or '/* … */'."}
_MOST_SLIPS = 100


@cache
def _parser() -> Lark:
    return Lark.open("json.lark", rel_to=__file__, parser="lalr", lexer="basic")


def parse_json(source: Source) -> None:
    """Fill in a source's data and positions from its text."""
    lark = _parser()
    parser: Any = lark.parse_interactive()
    opened: list[Any] = []
    try:
        for token in lark.lex(source.text or "", dont_ignore=True):
            _check_spelling(source, token)
            if token.type not in lark.ignore_tokens:
                parser.feed_token(token)
            if token.type in _CLOSERS:
                opened.append(token)
                source.check_limits(depth=len(opened), offset=token.start_pos)
            elif token.type.startswith("CLOSE"):
                opened.pop()
        source.data = _value(source, parser.feed_eof(), ())
    except UnexpectedCharacters as error:
        source.give_up(_UNCLOSED.get(error.char, f"{error.char!r} does not belong here."), error.pos_in_stream)
    except UnexpectedToken as error:
        culprit = opened[-1] if opened and error.token.type == "$END" else error.token
        source.give_up(_out_of_place(error.token, parser.accepts(), opened), culprit.start_pos, len(culprit))


def _out_of_place(token: Token, accepted: set[str], opened: list[Any]) -> str:
    if opened and token.type == "$END":
        return f"This {opened[-1].value!r} is never closed. Add a {_CLOSERS[opened[-1].type]!r}."
    if "$END" in accepted:
        return "The flow has ended, but the file goes on. Look for a '}' too many above this."
    if "COMMA" not in accepted:
        return "A value is missing here."
    if "CLOSE_OBJECT" in accepted and token.type != "CLOSE_ARRAY":
        return "Expected a key in double quotes, or a '}' to close the object above."
    last = opened[-1]
    return f"The {last.value!r} on line {last.line} is still open. Add a {_CLOSERS[last.type]!r} before this."


def _check_spelling(source: Source, token: Token) -> None:
    if token.type in _MARKS and token != _MARKS[token.type]:
        name = token.type.lower() if token.type in ("COMMA", "COLON") else "bracket"
        fault = "not JSON" if token.isascii() else f"a full-width {name}"
        _slip(source, token.start_pos, 1, f"{token.value!r} is {fault}. Use {_MARKS[token.type]!r}.")
    elif token.type == "HASH":
        _slip(source, token.start_pos, len(token), "A comment starts with '//', not '#'.")
    elif token.type == "ODD_SPACE":
        name = f"{unicodedata.name(token[0], 'control code').lower()}, U+{ord(token[0]):04X}"
        _slip(source, token.start_pos, len(token), f"This is not a plain space ({name}). Delete it.", "odd_space")


def _value(source: Source, node: Any, address: Address) -> Any:
    token: Any = node if isinstance(node, Token) else node.children[0]
    source.values[address] = token.start_pos, token.end_pos
    if token is node:
        return _word(source, token) if token.type == "WORD" else _string(source, token)
    members: dict[Any, Any] = {}
    comma_due = None
    for child in node.children[1:-1]:
        if isinstance(child, Token) and child.type == "COMMA":
            if comma_due is None:
                _slip(source, child.start_pos, 1, "This comma is one too many. Delete it.", "extra_comma")
            comma_due = None
            continue
        if comma_due:
            _slip(source, comma_due, 1, "A comma is missing here.", "missing_mark")
        key, value = _pair(source, child, address, members) if node.data == "object" else (len(members), child)
        members[key] = _value(source, value, (*address, key))
        comma_due = (value if isinstance(value, Token) else value.children[-1]).end_pos
    return members if node.data == "object" else list(members.values())


def _pair(source: Source, pair: Any, address: Address, members: dict[Any, Any]) -> tuple[str, Any]:
    token, colon, value = pair.children
    key = _string(source, token)
    source.keys[(*address, key)] = token.start_pos, token.end_pos
    if key in members:
        _slip(source, token.start_pos, len(token), f"The key {key!r} is repeated. Keep one.", "repeated")
    if not colon:
        _slip(source, token.end_pos, 1, "A colon is missing here.", "missing_mark")
    return key, value


def _word(source: Source, token: Token) -> Any:
    if _LITERAL.fullmatch(token) and (value := json.loads(token)) not in (math.inf, -math.inf):
        return value
    meant = _MEANT_WORDS.get(token.lower(), token.value)
    with suppress(ValueError):
        meant = float(token) if math.isfinite(float(token)) else meant
    _slip(source, token.start_pos, len(token), f"{token} is not JSON. Write {json.dumps(meant, ensure_ascii=False)}.")
    return meant


def _string(source: Source, token: Any) -> str:
    if token.type != "STRING":
        _slip(
            source, token.start_pos, len(token), 'JSON puts keys and strings in straight double quotes: "…".', "quotes"
        )
        return str(token if token.type == "WORD" else token[1:-1])
    try:
        return str(json.loads(token, strict=False).encode().decode())  # Encoding refuses half a surrogate pair.
    except ValueError as error:
        _slip(source, token.start_pos + getattr(error, "pos", 0), 2, "JSON has no such escape. Double the backslash.")
        return str(token[1:-1])


def _slip(source: Source, offset: int | None, length: int, message: str, code: str = "syntax") -> None:
    source.fault_at(offset or 0, length, message, code=code)
    if len(source.faults) >= _MOST_SLIPS:
        source.give_up("This does not look like JSON, so the rest was not read.")
