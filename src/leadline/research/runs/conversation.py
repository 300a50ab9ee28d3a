"""Runs that follow one another up, and the history that they give to the next."""

from leadline.core.errors import RunError
from leadline.core.records import Record
from leadline.core.sources import WEB
from leadline.research.citations.cleaning import MARK
from leadline.research.export.markdown import to_markdown
from leadline.research.export.paths import to_json
from leadline.research.report import Report
from leadline.research.runs.run import Request, Run
from leadline.research.turn import MOST_TURNS, Turn


class Conversation(Record, frozen=True):
    """A run and all that follow it up, oldest first, with their reports. It has the id of the run that began it."""

    id: str
    runs: tuple[Run, ...]

    @property
    def reports(self) -> tuple[Report, ...]:
        """Those of the runs that have one."""
        return tuple(run.report for run in self.runs if run.report)

    def to_markdown(self) -> str:
        """All the reports as one document. Each numbers its own sources."""
        return to_markdown(*self.reports) if self.reports else ""

    def to_html(self) -> str:
        """All the reports as one printable page."""
        from leadline.research.export.html import to_html  # Jinja is slow to import.

        return to_html(*self.reports) if self.reports else ""

    def to_docx(self) -> bytes:
        """All the reports as one Word file."""
        from leadline.research.export.word.document import to_docx

        return to_docx(*self.reports) if self.reports else b""

    def _repr_markdown_(self) -> str:
        return self.to_markdown()


def exported(what: Report | Conversation, form: str) -> str | bytes:
    """A file in the form `md`, `html`, `docx` or `json`, which for a conversation is the list of its reports."""
    if isinstance(what, Conversation) and not what.reports:
        raise RunError(f"No run of the conversation {what.id} has a report.")
    if form == "json":
        return to_json(what.reports if isinstance(what, Conversation) else what)
    if form == "docx":
        return what.to_docx()
    return what.to_html() if form == "html" else what.to_markdown()


def history(request: Request, earlier: list[Run]) -> list[Turn]:
    """What came before a request, oldest first. `earlier` has the runs that led to it, in that order.

    A search engine sees the resolved question, so a run with `web` gets none of the words of the user's documents.
    """
    given = (earlier[0].request if earlier else request).history
    turns = [Turn(each["question"], "" if request.web else each["answer"]) for each in given]
    return [*turns, *(_turn(run, request.web) for run in earlier)][-MOST_TURNS:]


def _turn(run: Run, for_web: bool) -> Turn:
    if not (report := run.report) or (for_web and any(cited.collection != WEB for cited in report.citations)):
        return Turn(run.question)
    return Turn(
        question=run.question if for_web else report.resolved_question,
        answer=MARK.sub("", report.markdown) if report.citations else "",
        short_answer=report.answer.text if report.answer else "",
        cited=report.citations,
        resolved=not for_web,
    )
