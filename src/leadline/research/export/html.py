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

from leadline.core.answers import SURE, Answer
from leadline.core.text.language import language
from leadline.research.citations.cleaning import MARK
from leadline.research.citations.records import Citation
from leadline.research.export import Exportable
from leadline.research.export.markdown import place, signature
from leadline.research.export.outcome import body, likeliest_sentence, nearest
from leadline.research.export.paths import without_paths
from leadline.research.phrases import FLAGS, confidence, headline, phrase

CONTEXT_CHARACTERS = 110
CARD_CHARACTERS = 320


def to_html(*reports: Exportable) -> str:
    """One report, or those of a conversation."""
    anchors = ["source", *(f"turn-{turn}-source" for turn in range(2, len(reports) + 1))]
    return _template("page").render(
        title=reports[0].question,
        lang={"en": "en", "zh": "zh"}.get(language(reports[0].question), ""),
        style=Markup(files(__package__).joinpath("report.css").read_text("utf-8")),
        reports=[Markup(_section(*each)) for each in zip(without_paths(reports), anchors, strict=True)],
    )


def _section(report: Exportable, anchor: str) -> str:
    """`anchor` tells this report's sources from those of the others on the page."""
    return _template("report").render(
        report=report,
        anchor=anchor,
        signature=signature(report),
        lead=report.answer and _rendered(headline(report.answer, report.question), report, anchor),
        sure=SURE,
        confidence=partial(confidence, question=report.question),
        body=_rendered(body(report), report, anchor),
        nearest=[(hit, likeliest_sentence(hit)) for hit in nearest(report)],
        say=partial(_say, report.question),
        place=partial(place, report=report),
        excerpt=partial(_excerpt, answer=report.answer),
    )


def _say(question: str, key: str, **values: object) -> str:
    return phrase(key, question, **values)


@cache
def _template(name: str) -> Template:
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    return environment.from_string(files(__package__).joinpath(f"{name}.html.jinja").read_text("utf-8"))


def _rendered(markdown: str, report: Exportable, anchor: str) -> Markup:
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
        mark = '&NoBreak;<a class="mark" href="#{3}-{0}">{0}<span class="card"><b>{1}</b>{2}</span></a>'
        return str(Markup(mark).format(cited.n, place(cited, report), quote, anchor))

    parser = (
        MarkdownIt("commonmark", {"html": False}).enable("table").disable(["link", "image", "autolink", "reference"])
    )
    parser.inline.ruler.before("emphasis", "mark", read_mark)
    parser.add_render_rule("mark", draw_mark)
    flags = "|".join(re.escape(phrase(kind, report.question)) for kind in FLAGS)
    return Markup(re.sub(rf"<em>\(({flags})\)</em>", r'<span class="flag">\1</span>', parser.render(markdown)))


def _excerpt(cited: Citation, answer: Answer | None) -> Markup:
    """A citation's quote with a little on either side, marked where the report rests on it, and on the answer."""
    origin, text = cited.start or 0, cited.text
    spans = sorted((span.start - origin, span.end - origin) for span in cited.spans) or [(0, len(text))]
    before, after = text[: spans[0][0]], text[max(end for _, end in spans) :]
    if len(before) > CONTEXT_CHARACTERS:
        before = "…" + re.sub(r"^[!-~]* ", " ", before[-CONTEXT_CHARACTERS:])
    if len(after) > CONTEXT_CHARACTERS:
        after = re.sub(r" [!-~]*$", " ", after[:CONTEXT_CHARACTERS]) + "…"

    def emphasised(start: int, end: int) -> str:
        if answer and answer.citations[0] == cited.n and answer.start is not None and answer.end is not None:
            first, last = max(start, answer.start - origin), min(end, answer.end - origin)
            if first < last:
                return Markup("{}<strong>{}</strong>{}").format(text[start:first], text[first:last], text[last:end])
        return text[start:end]

    pieces, at = [before], spans[0][0]
    for start, end in spans:
        if end > at:
            pieces += [emphasised(at, start), Markup("<mark>{}</mark>").format(emphasised(max(at, start), end))]
            at = end
    return Markup().join([*pieces, after])
