"""From a draft's numbers to checked citations. A writer only cites; code decides what the marks mean."""

import re

from leadline.records import Hit
from leadline.research.inquiry import Inquiry
from leadline.research.phrases import phrase
from leadline.research.reasoners.base import Draft
from leadline.research.report import Citation, Claim

_MARK = re.compile(r"(?<!\\)\[(\d+)\]")
_QUOTED_CLAIM = re.compile(r"(?:- )?(\S.*?(?:(?<!\\)\[\d+\])+)")


def check_citations(draft: Draft, inquiry: Inquiry) -> tuple[str, tuple[Citation, ...], tuple[Claim, ...]]:
    """The report's Markdown, renumbered by first appearance, with its citations and claims."""
    numbers: dict[int, int] = {}

    def renumber(mark: re.Match[str]) -> str:
        given = int(mark[1])
        return f"[{numbers.setdefault(given, len(numbers) + 1)}]" if 1 <= given <= len(draft.passages) else ""

    markdown = _MARK.sub(renumber, draft.text).strip()
    if not numbers:
        return markdown or phrase("no_evidence", inquiry.question), (), ()
    claims = tuple(
        Claim(*claim.span(1), tuple(map(int, _MARK.findall(claim[1]))), support=1.0, weak=False)
        for claim in _QUOTED_CLAIM.finditer(markdown)
    )
    return markdown, tuple(_cite(n, draft.passages[given - 1]) for given, n in numbers.items()), claims


def _cite(n: int, hit: Hit) -> Citation:
    origin = hit.start or 0
    quote = hit.text
    if hit.spans:
        quote = quote[min(span.start for span in hit.spans) - origin : max(span.end for span in hit.spans) - origin]
    return Citation(n=n, quote=quote, **{field: getattr(hit, field) for field in Hit.__struct_fields__})
