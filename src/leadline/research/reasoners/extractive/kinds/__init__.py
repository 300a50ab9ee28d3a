"""The reports that take their shape from the kind of question, and draw on whole documents as well as on hits."""

from collections.abc import Callable

from leadline.core.errors import LeadlineError
from leadline.research.reasoners.base import Draft
from leadline.research.reasoners.extractive.kinds import (
    contrast,
    editions,
    lists,
    mentions,
    named,
    outline,
    places,
    summary,
    timeline,
)
from leadline.research.reasoners.extractive.page import Page
from leadline.research.reasoners.extractive.question import parts
from leadline.research.reasoners.extractive.request import Kind, Request, request
from leadline.research.state import ResearchState


def _write_fact(page: Page, state: ResearchState, asked: Request) -> None:
    named.write_if_defined(page, state, asked)
    if not page.quoted:
        lists.write_if_announced(page, state, asked)


_WRITERS: dict[Kind, Callable[[Page, ResearchState, Request], None]] = {
    "fact": _write_fact,
    "list": lists.write_list,
    "howto": lists.write_how_to,
    "definition": named.write_definition,
    "section": named.write_section,
    "documents": mentions.write,
    "comparison": contrast.write,
    "changes": editions.write,
    "summary": summary.write,
    "timeline": timeline.write,
}


def draft(state: ResearchState) -> Draft | None:
    """The report of the question's kind. None if it has no shape of its own, or the documents have nothing so shaped.

    A draft with no passages says that what was asked for is not there, and that nothing else would do in its place.
    """
    page, asked = Page(state.question), request(state.question)
    try:
        if places.write_if_asked(page, state):
            return page.draft()
        outline.write_if_asked(page, state)
        if (write := _WRITERS.get(asked.kind)) and not (page.quoted or parts(state.question)):
            write(page, state, asked)
    except LeadlineError as error:
        state.warn(f"The report rests on the best hits alone. {error}", "degraded")
        return None
    return written if (written := page.draft()).text else None
