"""What is known of a run: what was asked, how it stands, and its report once it has one."""

import os
import secrets
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from leadline.core.errors import SettingsError, did_you_mean
from leadline.core.records import Record
from leadline.core.settings import Settings
from leadline.research.report import Report

State = Literal["running", "finished", "interrupted", "failed"]

RUN_SETTINGS = (
    *("llm", "llm_url", "planner", "reader", "writer", "context_window", "evidence_tokens"),
    *("max_rounds", "token_budget", "time_budget"),
)
"""The settings that one `ask` may give for itself, and that its run keeps."""


class Request(Record, frozen=True, kw_only=True):
    """What a run was asked. `flow` is a name, a file or a flow's data, or None for a `Flow`, which cannot be saved.

    A follow-up has the `history` that it was given, or the id of the run that it comes `after`. It keeps no copy of
    that run, whose text would then outlive its removal.
    """

    question: str
    sources: tuple[str, ...]
    collections: tuple[str, ...]
    where: dict[str, Any]
    flow: str | dict[str, Any] | None
    web: bool = False
    settings: dict[str, Any] = {}  # noqa: RUF012
    history: tuple[dict[str, str], ...] = ()
    after: str | None = None
    within: tuple[str, ...] = ()
    """Whole sources and folders. With `sources`, which are read only when the run begins, they may be names."""

    def following(self, run: "Run") -> "Request":
        """This request as a run's follow-up, with as much of that run's scope as it does not give itself."""
        earlier, collections = run.request, self.collections
        within = self.within
        if not (self.sources or collections):
            within = within or earlier.within
            collections = (*earlier.collections, *([ad_hoc_name(earlier.sources)] if earlier.sources else ()))
        return self.replace(after=run.run_id, collections=collections, within=within, where=earlier.where | self.where)

    def settle(self, base: Settings, overrides: Mapping[str, Any]) -> tuple["Request", Settings]:
        """The run's settings, which are its own saved ones under these overrides, and the request that holds them."""
        for name in overrides:
            if name not in RUN_SETTINGS:
                raise SettingsError(f"{name!r} is no option of one run.{did_you_mean(name, RUN_SETTINGS)}")
        settings = base.model_copy(update=self.settings).but(**overrides)
        return self.replace(settings=settings.model_dump(include=set(RUN_SETTINGS))), settings


class Run(Record, frozen=True, kw_only=True):
    """A saved `ask`. One that was cancelled, or whose process died, is `interrupted`. `started` is in ISO 8601.

    `conversation` is the id of the run that began its conversation, which may be its own. A server's user must be able
    to read all the collections in `grants` to see the run. An admin's run has none.
    """

    run_id: str
    question: str
    state: State
    started: str
    request: Request
    error: str | None = None
    report: Report | None = None
    conversation: str = ""
    grants: tuple[str, ...] = ()


def ad_hoc_name(sources: Sequence[str]) -> str:
    """The collection that a run's own sources are synced into."""
    return "from " + " + ".join(sources)


def new_run(request: Request, earlier: Run | None = None) -> Run:
    """Its id sorts by time. `earlier` is the run that it follows up."""
    now = datetime.now(UTC)
    run_id = f"{now:%Y%m%d-%H%M%S}-{now.microsecond // 4000:02x}{secrets.token_hex(2)}"
    started = now.isoformat(timespec="seconds")
    return Run(
        run_id=run_id,
        question=request.question,
        state="running",
        started=started,
        request=request,
        conversation=earlier.conversation if earlier else run_id,
        grants=earlier.grants if earlier else (),
    )


def saved_flow(flow: object) -> str | dict[str, Any] | None:
    """A flow in a form that still means the same from another working folder."""
    if isinstance(flow, str | os.PathLike):
        path = Path(flow).expanduser()
        return str(path.resolve()) if path.suffix and path.is_file() else os.fspath(flow)
    return dict(flow) if isinstance(flow, Mapping) else None
