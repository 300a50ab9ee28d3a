"""A report as one printable page, which has no script and loads nothing."""

import re
from collections.abc import Sequence
from functools import cache, partial
from importlib.resources import files
from typing import Any

from jinja2 import Environment, StrictUndefined, Template
from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markupsafe import Markup

from leadline.core.text.language import language
from leadline.research.citations.cleaning import MARK
from leadline.research.citations.records import Citation
from leadline.research.export import Exportable
from leadline.research.export.markdown import place, signature
from leadline.research.export.paths import without_paths
from leadline.research.phrases import phrase

CONTEXT_CHARACTERS = 110
CARD_CHARACTERS = 320


def to_html(report: Exportable) -> str:
    report = without_paths(report)
    return _template().render(
        report=report,
        signature=signature(report),
        lang={"en": "en", "zh": "zh"}.get(language(report.question), ""),
        body=_body(report),
        say=partial(_say, report.question),
        place=partial(place, report=report),
        excerpt=_excerpt,
    )


def _say(question: str, key: str, **values: object) -> str:
    return phrase(key, question, **values)


@cache
def _template() -> Template:
    folder = files(__package__)
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    style = Markup(folder.joinpath("report.css").read_text("utf-8"))
    return environment.from_string(folder.joinpath("report.html.jinja").read_text("utf-8"), {"style": style})


def _body(report: Exportable) -> Markup:
    citations = {citation.n: citation for citation in report.citations}

    def read_mark(state: StateInline, silent: bool) -> bool:
        mark = MARK.match(state.src, state.pos) if state.src[state.pos] == "[" else None
        if not mark or int(mark[1]) not in citations:
            return False
        if not silent:
            state.pending = state.pending.rstrip(" ")
            state.push("mark", "", 0).content = mark[1]
        state.pos = mark.end()
        return True

    def draw_mark(_: Any, tokens: Sequence[Token], at: int, *__: Any) -> str:
        cited = citations[int(tokens[at].content)]
        quote = cited.quote if len(cited.quote) <= CARD_CHARACTERS else f"{cited.quote[:CARD_CHARACTERS]}…"
        mark = '&NoBreak;<a class="mark" href="#source-{0}">{0}<span class="card"><b>{1}</b>{2}</span></a>'
        return str(Markup(mark).format(cited.n, place(cited, report), quote))

    parser = (
        MarkdownIt("commonmark", {"html": False}).enable("table").disable(["link", "image", "autolink", "reference"])
    )
    parser.inline.ruler.before("emphasis", "mark", read_mark)
    parser.add_render_rule("mark", draw_mark)
    flags = "|".join(re.escape(phrase(kind, report.question)) for kind in ("weak", "uncited"))
    return Markup(re.sub(rf"<em>\(({flags})\)</em>", r'<span class="flag">\1</span>', parser.render(report.markdown)))


def _excerpt(cited: Citation) -> list[tuple[str, bool]]:
    """A citation's quote with a little on either side, in pieces, each with whether the report rests on it."""
    origin, text = cited.start or 0, cited.text
    spans = sorted((span.start - origin, span.end - origin) for span in cited.spans) or [(0, len(text))]
    before, after = text[: spans[0][0]], text[max(end for _, end in spans) :]
    if len(before) > CONTEXT_CHARACTERS:
        before = "…" + re.sub(r"^[!-~]* ", " ", before[-CONTEXT_CHARACTERS:])
    if len(after) > CONTEXT_CHARACTERS:
        after = re.sub(r" [!-~]*$", " ", after[:CONTEXT_CHARACTERS]) + "…"
    pieces, at = [(before, False)], spans[0][0]
    for start, end in spans:
        pieces += [(text[at:start], False), (text[max(at, start) : end], True)]
        at = max(at, end)
    return [piece for piece in (*pieces, (after, False)) if piece[0]]
