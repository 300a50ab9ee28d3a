"""From a rule's text to its tree, with a plain word for each common slip."""

import re
import unicodedata
from functools import cache
from importlib.resources import files

from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedToken

from leadline.core.errors import RuleError, did_you_mean

WORD_OPERATORS = ("and", "or", "not", "in", "contains", "startsWith", "endsWith", "matches")
CURES = {
    "=": "Compare with '=='.",
    "&": "Join conditions with '&&'.",
    "|": "Join conditions with '||'.",
    "^": "Rules have no powers.",
    ".": "A field's name must follow the dot.",
    "is": "Compare with '==' or '!='.",
    "if": "Choose with 'condition ? a : b'.",
    "(": "Rules have functions and operators but no methods: len(Hits), Query contains 'a'.",
    **dict.fromkeys("\"'`", "The string has no closing quote."),
    **dict.fromkeys("“”‘’", "It is a curly quote. Use a straight one."),
}
ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "\\": "\\", "'": "'", '"': '"'}


@cache
def _parser() -> Lark:
    grammar = files(__package__).joinpath("grammar.lark").read_text(encoding="utf-8")
    return Lark(grammar, parser="lalr", lexer="basic", propagate_positions=True)


def parse(text: str, max_depth: int) -> Tree[Token]:
    try:
        tree = _parser().parse(text)
    except UnexpectedCharacters as error:
        raise _unexpected(error.char, error.pos_in_stream or 0) from None
    except UnexpectedToken as error:
        if error.token.type != "$END":
            raise _unexpected(str(error.token), error.token.start_pos or 0) from None
        closers = {"RPAR": ")", "RSQB": "]", "RBRACE": "}", "COLON": ":"}
        missing = next((f"A {closers[name]!r}" for name in closers if name in (error.accepts or ())), "A value")
        raise RuleError(f"The rule ends too soon. {missing} is missing.", len(text.rstrip()) + 1) from None
    level = [tree]
    for _ in range(max_depth + 1):
        level = [child for node in level for child in node.children if isinstance(child, Tree)]
    if level:
        raise RuleError(f"The rule nests more than {max_depth} deep (limits.rule_depth).", column(level[0]))
    return tree


def column(node: Tree[Token] | Token) -> int:
    """Where a part of a rule starts, counting from 1 through any line breaks."""
    return ((node if isinstance(node, Token) else node.meta).start_pos or 0) + 1


def unquote(token: str, start: int) -> str:
    """`start` is the column of its opening quote."""
    if token[0] == "`" or "\\" not in token:
        return token[1:-1]

    def unescape(match: re.Match[str]) -> str:
        if len(match[1]) > 1:
            return chr(int(match[1][1:], 16))
        if match[1] not in ESCAPES:
            cure = "Double the backslash, or put the pattern between backticks."
            raise RuleError(f"{match[0]} is not an escape. {cure}", start + 1 + match.start())
        return ESCAPES[match[1]]

    return re.sub(r"\\(u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|.)", unescape, token[1:-1])


def _unexpected(found: str, offset: int) -> RuleError:
    narrow = unicodedata.normalize("NFKC", found)
    if found in CURES:
        cure = f" {CURES[found]}"
    elif narrow != found and narrow.isascii():
        cure = f" It is full-width. Use {narrow!r}."
    else:
        cure = "" if found in WORD_OPERATORS else did_you_mean(found, WORD_OPERATORS)
    return RuleError(f"Unexpected {found!r}.{cure}", offset + 1)
