"""Asking, and the runs that it leaves."""

import asyncio
from collections.abc import Callable, Coroutine
from contextlib import suppress
from functools import partial
from typing import Annotated, Any, Literal

import msgspec
from fastapi import APIRouter, Query, Response

from leadline.app.client import AsyncLeadline
from leadline.core.errors import RunError
from leadline.core.events import Event, Listener, ignore
from leadline.core.records import Record
from leadline.core.threads import run_blocking
from leadline.research.export.blocks import blocks
from leadline.research.report import Finished, Report
from leadline.research.runs.conversation import Conversation, exported
from leadline.research.runs.run import Run
from leadline.server.bodies import AskBody, RunBody, StrictJson
from leadline.server.replies import Deleted, EventStream, as_json, returns
from leadline.server.service import Client, Service, Serving

BUDGETS = ("max_rounds", "token_budget", "time_budget")
WORD = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
MEDIA_TYPES = {"md": "text/markdown", "html": "text/html", "docx": WORD, "json": "application/json"}

Attempt = Callable[[Listener], Coroutine[Any, Any, Report]]

router = APIRouter(route_class=StrictJson)


class FinishedWithBlocks(Finished, frozen=True, tag="finished"):
    """`blocks` is the report's Markdown, parsed."""

    blocks: list[Any]


class RunWithBlocks(Run, frozen=True, kw_only=True):
    """A run. `blocks` is its report's Markdown, parsed."""

    blocks: list[Any]


class ConversationWithBlocks(Record, frozen=True):
    """A run and all that follow it up, oldest first."""

    id: str
    runs: list[RunWithBlocks]


class DeletedRuns(Record, frozen=True):
    """The ids of the runs."""

    deleted: list[str]


class Cancelled(Record, frozen=True):
    """The id of the run."""

    cancelled: str


@router.post("/ask", responses=returns(Report, EventStream.media_type))
async def ask(body: AskBody, service: Serving, client: Client) -> Response:
    """Research a question and write a cited report. Closing the connection stops the run, unless it is detached."""
    return await _reply(partial(_ask, body, service, client), body)


@router.get("/runs", responses=returns(list[Run]))
async def list_runs(client: Client, limit: Annotated[int, Query(ge=1, le=10_000)] = 100) -> Response:
    """The user's saved runs, newest first, without their reports."""
    return as_json(await client.runs(limit=limit))


@router.get("/runs/{run_id}", responses=returns(RunWithBlocks))
async def get_run(run_id: str, client: Client) -> Response:
    """A run as it stands, with its report if it has one."""
    return as_json(_with_blocks(await client.get_run(run_id)))


@router.get("/runs/{run_id}/events", responses=returns(list[dict[str, Any]]))
async def list_events(run_id: str, client: Client, after: Annotated[int, Query(ge=0, le=10**9)] = 0) -> Response:
    """A run's events so far, but for the first `after`."""
    return as_json(await client.events(run_id, after=after))


@router.get("/runs/{run_id}/export", responses=returns(Report, "text/markdown", "text/html", WORD))
async def export_run(run_id: str, client: Client, format: Literal["md", "html", "json", "docx"] = "md") -> Response:
    """A run's report as a file."""
    run = await client.get_run(run_id)
    if run.report is None:
        raise RunError(f"The run {run.run_id} is {run.state}, and has no report.")
    return await _file(run.report, f"report-{run.run_id}", format)


@router.post("/runs/{run_id}/resume", responses=returns(Report, EventStream.media_type))
async def resume_run(run_id: str, client: Client, body: RunBody | None = None) -> Response:
    """Go on with a run that was interrupted or failed, and repeat no search or call that it finished."""
    run = await client.get_run(run_id)
    if run.state == "finished":
        raise RunError(f"The run {run.run_id} has finished.")
    if run.request.sources or run.request.web:  # No request has the server read a path, or turns the web on.
        raise RunError(f"The run {run.run_id} was given --from or --web. Resume it with `leadline runs resume`.")
    return await _reply(lambda listener: client.resume(run.run_id, listener=listener), body or RunBody())


@router.post("/runs/{run_id}/cancel", responses=returns(Cancelled))
async def cancel_run(run_id: str, client: Client) -> Response:
    """Stop a run, whichever worker is making it."""
    await client.cancel(run_id)
    return as_json(Cancelled(run_id))


@router.delete("/runs/{run_id}", responses=returns(Deleted))
async def delete_run(run_id: str, client: Client) -> Response:
    """Delete a saved run, with the passages that it holds."""
    return as_json(Deleted(await client.remove_run(run_id)))


@router.get("/conversations/{run_id}", responses=returns(ConversationWithBlocks))
async def get_conversation(run_id: str, client: Client) -> Response:
    """The whole conversation that a run belongs to."""
    conversation = await client.get_conversation(run_id)
    runs = await run_blocking(lambda: list(map(_with_blocks, conversation.runs)))
    return as_json(ConversationWithBlocks(conversation.id, runs))


@router.get("/conversations/{run_id}/export", responses=returns(list[Report], "text/markdown", "text/html", WORD))
async def export_conversation(
    run_id: str, client: Client, format: Literal["md", "html", "json", "docx"] = "md"
) -> Response:
    """All the reports of a run's conversation as one file."""
    conversation = await client.get_conversation(run_id)
    return await _file(conversation, f"conversation-{conversation.id}", format)


@router.delete("/conversations/{run_id}", responses=returns(DeletedRuns))
async def delete_conversation(run_id: str, client: Client) -> Response:
    """Delete every run of the conversation that a run belongs to."""
    return as_json(DeletedRuns(await client.remove_conversation(run_id)))


def _with_blocks(run: Run) -> RunWithBlocks:
    return RunWithBlocks(**msgspec.structs.asdict(run), blocks=blocks(run.report) if run.report else [])


async def _file(what: Report | Conversation, name: str, form: str) -> Response:
    headers = {"Content-Disposition": f'attachment; filename="{name}.{form}"'}
    return Response(await run_blocking(exported, what, form), headers=headers, media_type=MEDIA_TYPES[form])


async def _reply(run: Attempt, body: RunBody) -> Response:
    if not body.stream:
        return as_json(await _outcome(run(ignore), body.detach))

    async def work(listener: Listener) -> Event:
        report = await _outcome(
            run(lambda event: None if isinstance(event, Finished) else listener(event)), body.detach
        )
        return FinishedWithBlocks(report, blocks(report))

    return EventStream(work)


async def _ask(body: AskBody, service: Service, client: AsyncLeadline, listener: Listener) -> Report:
    asked = body.model_dump(include=set(BUDGETS), exclude_none=True)
    budgets = {name: min(value, getattr(service.settings, name) or value) for name, value in asked.items()}
    earlier = body.model_dump(include={"history", "after"})
    return await client.ask(
        body.question,
        collections=body.collections or (),
        within=body.within,
        where=body.where,
        flow=body.flow,
        listener=listener,
        **earlier,
        **budgets,
    )


async def _outcome(run: Coroutine[Any, Any, Report], detach: bool) -> Report:
    try:
        return await (_to_its_end(asyncio.create_task(run)) if detach else run)
    except asyncio.CancelledError:
        if (task := asyncio.current_task()) and task.cancelling():
            raise
        raise RunError("The run was cancelled by another request.", code="cancelled") from None


async def _to_its_end(run: asyncio.Task[Report]) -> Report:
    """The request stays until its run ends, so that the run still counts towards `server.concurrency`."""
    while not run.done():
        with suppress(asyncio.CancelledError):
            await asyncio.wait([run])
    return run.result()
