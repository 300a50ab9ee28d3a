"""What every face shows first: the short answer, apart from the body, or the passages that came nearest to one."""

from collections.abc import Sequence

from leadline.core.records import Hit, Span
from leadline.research.export import Exportable

_NEAREST = 3
_SENTENCE_CHARACTERS = 300


def body_start(report: Exportable) -> int:
    """Where the Markdown goes on after the paragraph that gives the short answer, which has marks but is no claim."""
    first, gap, _ = report.markdown.partition("\n\n")
    marked = report.answer and first.endswith(f"[{report.answer.citations[-1]}]")
    return len(first + gap) if marked and all(claim.start > len(first) for claim in report.claims) else 0


def body(report: Exportable) -> str:
    return report.markdown[body_start(report) :]


def nearest(report: Exportable) -> Sequence[Hit]:
    """The best passages of a refusal."""
    return report.evidence[:_NEAREST] if report.status == "no_evidence" else ()


def likeliest_sentence(hit: Hit) -> str:
    """On one line. A passage that was not read gives its opening."""
    origin = hit.start or 0
    best = max(hit.spans, key=lambda span: span.score, default=Span(origin, origin + len(hit.text)))
    text = " ".join(hit.text[best.start - origin : best.end - origin].split())
    return text if len(text) <= _SENTENCE_CHARACTERS else f"{text[:_SENTENCE_CHARACTERS]}…"
