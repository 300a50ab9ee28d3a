"""A report as Markdown, and the names of its sources."""

from pathlib import PurePath

from leadline.core.records import Hit
from leadline.core.text.markdown import escape
from leadline.research.export import Exportable
from leadline.research.phrases import phrase


def to_markdown(report: Exportable) -> str:
    parts = [f"# {escape(report.question)}", report.markdown]
    if report.status == "partial":
        parts.insert(1, f"*{phrase('partial', report.question)}*")
    if report.citations:
        sources = (f"{cited.n}. {escape(place(cited, report))}" for cited in report.citations)
        parts += [f"## {phrase('sources', report.question)}", "\n".join(sources)]
    return "\n\n".join(parts) + "\n"


def place(hit: Hit, report: Exportable) -> str:
    """Where a reader finds a cited passage: its file or URL, then its record, page and heading."""
    parts = [_short_source(hit.source, {cited.source for cited in report.citations}) or hit.title or hit.id]
    if hit.document_id not in ("", hit.source):
        parts.append(hit.title or hit.document_id)
    if hit.page:
        parts.append(phrase("page", report.question, page=hit.page))
    if headings := [heading for heading in hit.headings if heading != hit.title]:
        parts.append(" › ".join(headings[-2:]))
    return ", ".join(parts)


def _short_source(source: str, cited: set[str]) -> str:
    """A URL whole; of a path, as few last parts as tell it from the other cited files."""
    if "://" in source or not source:
        return source
    parts = PurePath(source).parts
    others = [PurePath(other).parts for other in cited - {source}]
    depth = next((n for n in range(1, len(parts)) if all(other[-n:] != parts[-n:] for other in others)), len(parts))
    return str(PurePath(*parts[-depth:]))
