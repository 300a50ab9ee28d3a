"""A report as Markdown, and the names of its sources."""

from pathlib import PurePath

from leadline.core.records import Hit
from leadline.core.text.markdown import escape
from leadline.core.text.names import name_key
from leadline.research.export import Exportable
from leadline.research.export.outcome import body, likeliest_sentence, nearest
from leadline.research.export.paths import short_names
from leadline.research.phrases import confidence, headline, phrase

_AUTHORS = 3


def to_markdown(*reports: Exportable) -> str:
    """One report, or those of a conversation."""
    return "\n\n".join([*map(_section, reports), f"*{signature(reports[-1])}*"]) + "\n"


def _section(report: Exportable) -> str:
    parts = [f"# {escape(report.question)}"]
    if report.resolved_question != report.question:
        parts.append(f"*{phrase('resolved', report.question, text=escape(report.resolved_question))}*")
    if report.status == "partial":
        parts.append(f"*{phrase('partial', report.question)}*")
    if answer := report.answer:
        parts.append(f"{headline(answer, report.question)} · {confidence(answer.confidence, report.question)}")
    parts.append(body(report))
    if hits := nearest(report):
        passages = (f"- {escape(place(hit, report))}\n  > {escape(likeliest_sentence(hit))}" for hit in hits)
        parts += [f"## {phrase('nearest', report.question)}", "\n".join(passages)]
    if report.citations:
        sources = (f"{cited.n}. {escape(place(cited, report))}" for cited in report.citations)
        parts += [f"## {phrase('sources', report.question)}", "\n".join(sources)]
    return "\n\n".join(parts)


def signature(report: Exportable) -> str:
    """The last line, by which `parsers.reports` knows that a file is a report and no evidence."""
    return f"Leadline · {report.run_id}"


def place(hit: Hit, report: Exportable) -> str:
    """Where a reader finds a passage: its title, authors and date, its file or URL, then its page and heading."""
    names = short_names([hit.source, *(shown.source for shown in report.citations or nearest(report))])
    file = names.get(hit.source, hit.source)
    record = hit.document_id.removeprefix(hit.source) if hit.document_id != hit.source else ""
    # A document with no title of its own was given its file's name.
    titled = hit.title and name_key(hit.title) not in (name_key(file), name_key(PurePath(file).stem))
    first, *parts = [name for name in ((hit.title, file) if titled else (file, record)) if name] or [hit.id]
    parts.insert(0, f"{first} ({credit})" if (credit := _byline(hit, report.question)) else first)
    if hit.page:
        parts.append(phrase("page", report.question, page=hit.page))
    if headings := [heading for heading in hit.headings if heading != hit.title]:
        parts.append(" › ".join(headings[-2:]))
    return ", ".join(parts)


def _byline(hit: Hit, question: str) -> str:
    author = hit.metadata.get("author") or ""
    authors = [str(name).strip() for name in (author if isinstance(author, list) else str(author).split(";"))]
    who = "; ".join(authors) if len(authors) <= _AUTHORS else phrase("et_al", question, name=authors[0])
    return ", ".join(filter(None, (who, str(hit.metadata.get("date") or ""))))
