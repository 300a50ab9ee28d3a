"""What can be evaluated: anything that searches like a flow, or writes a report like the research loop."""

from collections.abc import Callable, Sequence

from leadline.core.errors import SearchError
from leadline.core.records import Hit, Record
from leadline.flow.result import SearchResult
from leadline.models.replies import Reply, meter
from leadline.research.report import Report


class Response(Record, frozen=True, kw_only=True):
    """What a system made of one question. `markdown`, the short `answer` and `status` are a report's."""

    hits: Sequence[Hit] = ()
    warnings: Sequence[str] = ()
    llm_calls: int = 0
    tokens: int = 0
    markdown: str = ""
    answer: str | None = None
    status: str | None = None


class System(Record, frozen=True):
    """A way to respond to a question. One that `writes` reports is also judged by their answers."""

    respond: Callable[[str], Response]
    writes: bool = False


def searcher(search: Callable[[str], SearchResult]) -> System:
    """A system from a blocking `search`, which should ask for as many hits as the evaluation reads."""

    def respond(question: str) -> Response:
        replies: list[Reply] = []
        metering = meter.set(replies.append)
        try:
            result = search(question)
        finally:
            meter.reset(metering)
        if result.recalls_failed and not result.hits:
            raise SearchError(f"Every recall failed. {' '.join(result.warnings)}")
        tokens = sum(reply.input_tokens + reply.output_tokens for reply in replies)
        return Response(hits=result.hits, warnings=result.warnings, llm_calls=len(replies), tokens=tokens)

    return System(respond)


def researcher(ask: Callable[[str], Report]) -> System:
    """A system from a blocking `ask`. Its evidence, best first, is its ranking."""

    def respond(question: str) -> Response:
        report = ask(question)
        return Response(
            hits=report.evidence,
            warnings=report.warnings,
            llm_calls=report.usage.llm_calls,
            tokens=report.usage.input_tokens + report.usage.output_tokens,
            markdown=report.markdown,
            answer=report.answer.text if report.answer else None,
            status=report.status,
        )

    return System(respond, writes=True)
